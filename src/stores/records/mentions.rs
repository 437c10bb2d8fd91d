//! Finds what names a subject without being theirs, so that the receipt can count it as left.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use aho_corasick::AhoCorasick;
use anyhow::Result;

use super::{Layout, Records, row};
use crate::stores::api::Rows;
use crate::stores::map::id_text::is_edge;

/// The table under which a receipt counts the collections whose own name or metadata mentions the subject.
const COLLECTIONS: &str = "collection_metadata";

pub fn of<'s>(subjects: &HashSet<&'s str>, records: &impl Records, layout: &Layout) -> Result<HashMap<&'s str, Rows>> {
    let mut found: HashMap<_, Rows> = HashMap::new();
    if subjects.is_empty() {
        return Ok(found);
    }
    // In a record only a whole value counts, or a short id would be found in every text.
    records.list(&mut |record| {
        let mut note = |text: &str| {
            if let Some(&subject) = subjects.get(text) {
                found.entry(subject).or_default().insert(record.row.clone());
            }
        };
        note(&record.id);
        record.fields.each_text(&mut note);
        Ok(())
    })?;

    let listed = Vec::from_iter(subjects.iter().copied());
    let table = Rc::from(COLLECTIONS);
    let finder = AhoCorasick::new(&listed)?;
    for collection in &layout.collections {
        for label in &collection.labels {
            let places = finder.find_overlapping_iter(label);
            for word in places.filter(|place| is_edge(label, place.start()) && is_edge(label, place.end())) {
                found.entry(listed[word.pattern()]).or_default().insert(row(&table, &collection.name));
            }
        }
    }
    Ok(found)
}
