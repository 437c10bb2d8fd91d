//! Tells a message that is stored again from one that was said again.
//!
//! A checkpoint holds its whole conversation so far, and a run the history that it was given.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use crate::decode::Message;

#[derive(Default)]
pub struct Repeats {
    hasher: RandomState,
    by_words: HashMap<u64, Tally>,
    ids: HashSet<u64>,
    details: HashSet<u64>,
}

#[derive(Default)]
struct Tally {
    shown: u32,
    ids: u32,
}

impl Repeats {
    /// For each of one row's messages, whether it is new. Words were said as often as they have ids,
    /// or as one snapshot has them.
    pub fn sift(&mut self, conversation: usize, messages: &[Message], is_snapshot: bool) -> Vec<bool> {
        let mut in_row = HashMap::<u64, u32>::new();
        let is_new = |Message { speaker, text, id, .. }: &Message| {
            let words = self.hasher.hash_one((conversation, speaker, text));
            let has_new_id = id.as_ref().map(|id| self.ids.insert(self.hasher.hash_one((words, id))));
            if !is_snapshot {
                return has_new_id.unwrap_or(true);
            }
            let tally = self.by_words.entry(words).or_default();
            let in_row = in_row.entry(words).or_default();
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
