//! Finds how a store spells an id that it does not have exactly.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Store, Wanted};
use crate::base::text::fold;
use crate::sqlite::{Query, identifier, readable};

/// How many bytes another spelling may take, for each byte of the id and then for padding.
const GROWTH: usize = 3;
const PADDING: usize = 4;

impl Store {
    /// A map gives a condition, not a list of subjects. So candidates are cut out of the values
    /// that its conditions read, and each is tried as a subject.
    pub fn near_spellings(&self, subjects: &[&str]) -> Result<BTreeSet<String>> {
        let folded: Vec<_> = subjects.iter().map(|subject| fold(subject)).collect();
        let columns: BTreeSet<_> = self.tables.values().flat_map(|table| &table.reads).collect();
        let mut candidates = BTreeSet::new();
        let is_stored = |(table, column): &&(String, String)| {
            self.lookups.contains_key(table) || self.table(table).is_some_and(|table| table.has_column(column))
        };
        self.fill_lookups()?;
        for (table, column) in columns.into_iter().filter(is_stored) {
            self.db.each(&format!("SELECT DISTINCT {} FROM {}", identifier(column), identifier(table)), [], |row| {
                let value = readable(row.get_ref(0)?);
                let whole = fold(&value);
                for id in folded.iter().filter(|id| whole.contains(*id)) {
                    candidates.extend(
                        words(&value, id.len() * GROWTH + PADDING).filter(|word| fold(word) == *id).map(str::to_owned),
                    );
                }
                Ok(())
            })?;
        }
        let mut found = BTreeSet::new();
        for candidate in candidates.into_iter().filter(|candidate| !subjects.contains(&candidate.as_str())) {
            if !self.select(Wanted::Subject(&candidate))?.is_empty() {
                found.insert(candidate);
            }
        }
        Ok(found)
    }
}

/// Every stretch of at most `longest` bytes that does not cut a word in two.
fn words(text: &str, longest: usize) -> impl Iterator<Item = &str> {
    let is_edge = move |at: &usize| {
        text.is_char_boundary(*at)
            && !(text[..*at].ends_with(char::is_alphanumeric) && text[*at..].starts_with(char::is_alphanumeric))
    };
    (0..text.len()).filter(is_edge).flat_map(move |start| {
        (start + 1..=text.len().min(start + longest)).filter(is_edge).map(move |end| &text[start..end])
    })
}
