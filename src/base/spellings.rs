//! Finds near spellings of some ids in a sorted index, without reading every entry.

use std::collections::{BTreeSet, HashSet};
use std::ops::Bound;

use super::text::{fold, skeleton};

pub struct Spellings {
    folds: HashSet<String>,
    skeletons: BTreeSet<String>,
}

impl Spellings {
    pub fn of(ids: &[&str]) -> Self {
        Self {
            folds: ids.iter().map(|id| fold(id)).collect(),
            skeletons: ids.iter().map(|id| skeleton(id).collect()).collect(),
        }
    }

    pub fn include(&self, id: &str) -> bool {
        self.folds.contains(&fold(id))
    }

    /// Returns the bytes to seek past. They sort at or after `id`, and no near spelling lies between the two.
    pub fn skip_from(&self, id: &[u8]) -> Vec<u8> {
        match self.shortest_impossible_prefix(id) {
            Some(beginning) => [beginning, &[u8::MAX]].concat().max(id.to_vec()),
            None => id.to_vec(),
        }
    }

    /// Returns the shortest prefix of `id` that no near spelling begins with.
    fn shortest_impossible_prefix<'a>(&self, id: &'a [u8]) -> Option<&'a [u8]> {
        let chunk = id.utf8_chunks().next()?;
        let mut so_far = String::new();
        for (at, character) in chunk.valid().char_indices() {
            let end = at + character.len_utf8();
            so_far.extend(skeleton(&chunk.valid()[at..end]));
            if !self.may_begin_with(&so_far) {
                return Some(&id[..end]);
            }
        }
        // An invalid UTF-8 sequence is known to be invalid only with the byte after it, so the prefix includes that
        // byte.
        let broken = id.get(..=chunk.valid().len() + chunk.invalid().len())?;
        so_far.push(char::REPLACEMENT_CHARACTER);
        if self.may_begin_with(&so_far) { None } else { Some(broken) }
    }

    fn may_begin_with(&self, beginning: &str) -> bool {
        let mut from_there = self.skeletons.range::<str, _>((Bound::Included(beginning), Bound::Unbounded));
        from_there.next().is_some_and(|skeleton| skeleton.starts_with(beginning))
    }
}
