//! Finds the rows that name a subject though no map gives them to that subject.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use anyhow::Result;

use super::similar_ids::is_edge;
use crate::base::error::{Failure, Kind};
use crate::ledger::attachments::Attachment;
use crate::stores::api::row::Rows;
use crate::stores::api::session::{Claim, Reader, Selector};
use crate::stores::map::Map;

/// One set for each claim.
pub fn mentions(reader: &dyn Reader, stores: &[Attachment], claims: &[Claim<'_>]) -> Result<Vec<Rows>> {
    let mut found = reader.mentions(claims)?;
    for store in stores.iter().filter(|store| Map::of(store).is_ok_and(|map| map.pattern.is_some())) {
        let (positions, subjects): (Vec<_>, Vec<_>) = (claims.iter().enumerate())
            .filter_map(|(position, claim)| match claim.selector {
                Selector::Subject(subject) if claim.store == store.name => Some((position, subject)),
                _ => None,
            })
            .unzip();
        if !subjects.is_empty() {
            for (subject, rows) in under_other_names(reader, &store.name, &subjects)? {
                found[positions[subject]].extend(rows);
            }
        }
    }
    Ok(found)
}

/// A pattern gives every name that fits it to someone. But `ida_2` and `acme.ida` may be Ida's, though
/// `{subject}` gives them to others. Returns such rows by the subject's position.
fn under_other_names(reader: &dyn Reader, store: &str, subjects: &[&str]) -> Result<HashMap<usize, Rows>> {
    let finder = AhoCorasick::new(subjects)?;
    let mut names = BTreeSet::new();
    reader.each_id_holder(store, subjects, &mut |name| {
        let words = finder.find_overlapping_iter(name).filter(|word| is_word(name, word.range()));
        names.extend(
            words.filter(|word| word.len() < name.len()).map(|word| (word.pattern().as_usize(), name.to_owned())),
        );
    })?;
    let mut found: HashMap<_, Rows> = HashMap::new();
    for table in &reader.requestable(store) {
        let selectors = Vec::from_iter(names.iter().map(|(_, id)| Selector::Key { table, id }));
        match reader.matching(store, &selectors) {
            Ok(matched) => names
                .iter()
                .zip(matched)
                .for_each(|((subject, _), matched)| found.entry(*subject).or_default().extend(matched.rows)),
            // Its key has several columns.
            Err(error) if Failure::of(&error).kind == Kind::InvalidRequest => {}
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}

/// A dot carries an e-mail address on: `jo.ann@example.com` is not Ann's.
fn is_word(name: &str, Range { start, end }: Range<usize>) -> bool {
    let goes_on = name[start..end].contains('@') && (name[..start].ends_with('.') || name[end..].starts_with('.'));
    is_edge(name, start) && is_edge(name, end) && !goes_on
}
