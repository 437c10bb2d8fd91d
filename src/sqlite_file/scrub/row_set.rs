//! A set of rowids that takes about a bit for each, since they mostly come in runs.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct RowSet(BTreeMap<i64, u64>);

impl RowSet {
    pub fn insert(&mut self, row: i64) {
        *self.0.entry(row >> 6).or_default() |= 1 << (row & 63);
    }

    pub fn contains(&self, row: i64) -> bool {
        self.0.get(&(row >> 6)).is_some_and(|bits| bits >> (row & 63) & 1 == 1)
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|bits| u64::from(bits.count_ones())).sum()
    }
}
