//! What a map's names meant when it was attached. After a migration a name can still compile and mean
//! another column: one that a subquery's table has lost is taken from the outer table, and matches everyone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::reads::Read;
use crate::base::text::{escape, quoted};
use crate::stores::map::invalid;

/// By the text of each query, the columns that it named: table, name and number.
#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<String, BTreeSet<(String, String, i16)>>);

impl Fingerprint {
    /// A preset's library decides the order of its columns, so only their names are kept.
    pub fn note(&mut self, query: String, reads: &BTreeSet<Read>, is_preset: bool) {
        let pin = |read: &Read| (read.table.clone(), read.column.clone(), if is_preset { 0 } else { read.number });
        self.0.insert(query, reads.iter().map(pin).collect());
    }

    pub fn require_same_meaning(&self, earlier: &Self) -> Result<()> {
        for (now, pinned) in self.0.iter().filter_map(|(query, now)| Some((now, earlier.0.get(query)?))) {
            if let Some((table, column, _)) = pinned.difference(now).chain(now.difference(pinned)).next() {
                bail!(invalid(format!(
                    "the schema has changed, and the name {} no longer means what it did in {}; \
                     check the map, then run `forgetctl store add` again",
                    quoted(column),
                    escape(table)
                )));
            }
        }
        Ok(())
    }
}
