//! What a map's names meant when it was attached. After a migration a name can still compile and mean
//! another column: one that a subquery's table has lost is taken from the outer table, and matches everyone.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::compile::Read;
use super::database::SqliteDatabase;
use crate::base::text::quoted;
use crate::stores::map::invalid;

#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprint {
    /// By the text of each query, the columns that it named, in lower case.
    reads: BTreeMap<String, Vec<Read>>,
    /// The columns of each table that was read, in order. Empty for a preset, whose library may reorder them.
    layouts: BTreeMap<String, Vec<String>>,
}

impl Fingerprint {
    pub fn note(&mut self, query: &str, reads: &[Read]) {
        let lower = |(table, column): &Read| (table.to_ascii_lowercase(), column.to_ascii_lowercase());
        self.reads.insert(query.to_owned(), reads.iter().map(lower).collect());
    }

    pub fn note_layouts(&mut self, database: &SqliteDatabase) {
        for (name, _) in self.reads.values().flatten() {
            if let Some(table) = database.table(name) {
                self.layouts
                    .insert(name.clone(), table.columns.iter().map(|column| column.to_ascii_lowercase()).collect());
            }
        }
    }

    pub fn require_same_meaning(&self, earlier: &Self) -> Result<()> {
        for (query, reads) in &self.reads {
            let Some(recorded) = earlier.reads.get(query) else { continue };
            let times = |reads: &[Read], read: &Read| reads.iter().filter(|other| *other == read).count();
            let is_changed = |read: &&Read| times(reads, read) < times(recorded, read) || self.has_moved(read, earlier);
            if let Some((table, column)) = recorded.iter().find(is_changed) {
                bail!(invalid(format!(
                    "the schema has changed, and a name no longer means the column {} of {} as it did; \
                     add the store again with a mended map, or if the map is right, remove the store first",
                    quoted(column),
                    quoted(table)
                )));
            }
        }
        Ok(())
    }

    /// Whether the name has passed to another column, judging by its position. Renaming or dropping other columns
    /// does not count.
    fn has_moved(&self, (table, column): &Read, earlier: &Self) -> bool {
        let Some((now, before)) = self.layouts.get(table).zip(earlier.layouts.get(table)) else { return false };
        let position = now.iter().position(|name| name == column);
        let surviving = before.iter().filter(|name| now.contains(name));
        position != before.iter().position(|name| name == column)
            && position != surviving.into_iter().position(|name| name == column)
    }
}
