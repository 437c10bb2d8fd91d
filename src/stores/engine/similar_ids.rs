//! A map gives a condition, not a list of subjects. So ids are cut out of the values that its
//! conditions read, and each is tried as a subject.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use anyhow::Result;

use crate::base::text::{MAX_ID_LENGTH, fold, unpadded};
use crate::stores::api::row::Rows;
use crate::stores::api::session::{Reader, Selector};
use crate::stores::map::PLACEHOLDER;

/// Of a long value, only this many bytes are cut into possible ids.
const MOST_BYTES_CUT: usize = 4_096;
/// The most words and separators in an id that stands inside a longer value.
const MOST_PIECES: usize = 16;

pub fn near(reader: &dyn Reader, store: &str, subjects: &[&str]) -> Result<Vec<String>> {
    let folded: HashSet<_> = subjects.iter().map(|subject| fold(subject)).collect();
    let finder = AhoCorasick::new(&folded)?;
    let mut candidates = BTreeSet::new();
    reader.each_id_holder(store, subjects, &mut |value| {
        let (text, origins) = fold_in_place(value);
        let found = finder.find_overlapping_iter(&text).map(|found| (origins[found.start()], origins[found.end()]));
        for (start, end) in found.filter(|&(start, end)| is_edge(value, start) && is_edge(value, end)) {
            let padded = (value[..start].trim_end().len(), value.len() - value[end..].trim_start().len());
            let spans = [(start, end), (padded.0, end), (start, padded.1), padded];
            candidates.extend(spans.map(|(start, end)| value[start..end].to_owned()));
        }
        if unpadded(value).len() <= MOST_BYTES_CUT && folded.contains(&fold(value)) {
            candidates.insert(value.to_owned());
        }
    })?;
    let named: HashSet<_> = subjects.iter().copied().collect();
    candidates.retain(|candidate| !named.contains(&**candidate) && folded.contains(&fold(candidate)));
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let rows_of = |ids: Vec<&str>| reader.matching(store, &Vec::from_iter(ids.into_iter().map(Selector::Subject)));
    // Under a collation that ignores case, both spellings name the same rows.
    let theirs: Rows = rows_of(subjects.to_vec())?.into_iter().flat_map(|matched| matched.rows).collect();
    let matched = rows_of(candidates.iter().map(String::as_str).collect())?;
    let others = candidates.into_iter().zip(matched).filter(|(_, matched)| !matched.rows.is_subset(&theirs));
    Ok(others.map(|(candidate, _)| candidate).collect())
}

/// The text folded character by character, and for each of its bytes and its end, where that came from.
fn fold_in_place(value: &str) -> (String, Vec<usize>) {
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

pub fn is_edge(text: &str, at: usize) -> bool {
    text.is_char_boundary(at)
        && !(text[..at].ends_with(char::is_alphanumeric) && text[at..].starts_with(char::is_alphanumeric))
}

/// Whatever in a value could be an id: all of it, what fills the pattern, and each stretch that cuts no word in two.
pub fn possible_ids<'a>(value: &'a str, pattern: Option<&str>) -> Vec<&'a str> {
    let filling = pattern
        .and_then(|pattern| pattern.split_once(PLACEHOLDER))
        .and_then(|(before, after)| value.strip_prefix(before)?.strip_suffix(after));
    let edges: Vec<_> = (0..=value.len().min(MOST_BYTES_CUT)).filter(|&at| is_edge(value, at)).collect();
    let stretches =
        (1..=MOST_PIECES).flat_map(|pieces| edges.windows(pieces + 1).map(move |cut| &value[cut[0]..cut[pieces]]));
    [value].into_iter().chain(filling).chain(stretches).filter(|id| id.chars().count() <= MAX_ID_LENGTH).collect()
}
