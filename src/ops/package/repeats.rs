//! Tells a second stored copy of a message from a message that really was sent twice.
//!
//! Copies are common: a checkpoint holds its whole conversation so far, and a run holds the history
//! that it was given.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use crate::decode::Message;

#[derive(Default)]
pub struct Repeats {
    hasher: RandomState,
    by_text: HashMap<u64, Tally>,
    ids: HashSet<u64>,
    details: HashSet<u64>,
}

#[derive(Default)]
struct Tally {
    shown: u32,
    ids: u32,
}

impl Repeats {
    /// Returns whether each of one row's messages is new, and not a copy of a message already seen.
    ///
    /// A snapshot is a row that holds the whole conversation so far. A text in snapshots counts as
    /// sent once for each distinct id that it has, or as often as it occurs within one snapshot,
    /// whichever is more. In other rows, a message is new unless it was already seen with the same
    /// id.
    pub fn mark_new(&mut self, conversation: usize, messages: &[Message], is_snapshot: bool) -> Vec<bool> {
        let mut in_row = HashMap::<u64, u32>::new();
        let is_new = |Message { speaker, text, id, .. }: &Message| {
            let text_hash = self.hasher.hash_one((conversation, speaker, text));
            let has_new_id = id.as_ref().map(|id| self.ids.insert(self.hasher.hash_one((text_hash, id))));
            if !is_snapshot {
                return has_new_id.unwrap_or(true);
            }
            let tally = self.by_text.entry(text_hash).or_default();
            let in_row = in_row.entry(text_hash).or_default();
            *in_row += 1;
            tally.ids += u32::from(has_new_id == Some(true));
            let is_new = tally.ids.max(*in_row) > tally.shown;
            tally.shown += u32::from(is_new);
            is_new
        };
        messages.iter().map(is_new).collect()
    }

    pub fn has_new_details(&mut self, conversation: usize, Message { text, rest, .. }: &Message) -> bool {
        self.details.insert(self.hasher.hash_one((conversation, text, rest.to_json())))
    }
}
