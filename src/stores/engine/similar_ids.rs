//! Finds the stored ids that differ from a subject's only in spelling.
//!
//! A map gives a condition and not a list of subjects. So candidates are cut out of the values that the condition
//! reads, and each candidate is tried as a subject.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use anyhow::Result;

use crate::base::text::{fold, unpadded};
use crate::stores::api::{Listing, Rows, Selector, Session};
use crate::stores::map::id_text::{MOST_BYTES_CUT, is_edge};

pub fn near(session: &dyn Session, store: &str, subjects: &[&str]) -> Result<Vec<String>> {
    let folded: HashSet<_> = subjects.iter().map(|subject| fold(subject)).collect();
    let finder = AhoCorasick::new(&folded)?;
    let mut candidates = BTreeSet::new();
    let mut cut_candidates = |value: &str| {
        let (text, origins) = fold_with_offsets(value);
        let found = finder.find_overlapping_iter(&text).map(|found| (origins[found.start()], origins[found.end()]));
        for (start, end) in found.filter(|&(start, end)| is_edge(value, start) && is_edge(value, end)) {
            // The stored id may include the whitespace on either side of the match.
            let padded_start = value[..start].trim_end().len();
            let padded_end = value.len() - value[end..].trim_start().len();
            let spans = [(start, end), (padded_start, end), (start, padded_end), (padded_start, padded_end)];
            candidates.extend(spans.map(|(start, end)| value[start..end].to_owned()));
        }
        if unpadded(value).len() <= MOST_BYTES_CUT && folded.contains(&fold(value)) {
            candidates.insert(value.to_owned());
        }
    };
    session.list(store, Listing::IdValues { like: subjects }, &mut |values| {
        values.iter().for_each(|value| cut_candidates(value))
    })?;
    let named: HashSet<_> = subjects.iter().copied().collect();
    candidates.retain(|candidate| !named.contains(&**candidate) && folded.contains(&fold(candidate)));
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let rows_of = |ids: Vec<&str>| session.select(store, &Vec::from_iter(ids.into_iter().map(Selector::Subject)));
    // Under a collation that ignores case, both spellings name the same rows.
    let theirs: Rows = rows_of(subjects.to_vec())?.into_iter().flat_map(|matched| matched.rows).collect();
    let matched = rows_of(candidates.iter().map(String::as_str).collect())?;
    let others = candidates.into_iter().zip(matched).filter(|(_, matched)| !matched.rows.is_subset(&theirs));
    Ok(others.map(|(candidate, _)| candidate).collect())
}

/// Folds the text character by character. Also returns, for each byte of the result and for its end, the offset in `value`.
fn fold_with_offsets(value: &str) -> (String, Vec<usize>) {
    let mut text = String::with_capacity(value.len());
    let mut origins = Vec::with_capacity(value.len() + 1);
    for (at, character) in value.char_indices() {
        if character.is_ascii() {
            text.push(character.to_ascii_lowercase());
        } else {
            text.push_str(&fold(character.encode_utf8(&mut [0; 4])));
        }
        origins.resize(text.len(), at);
    }
    origins.push(value.len());
    (text, origins)
}
