//! What a map's names meant when it was attached. After a migration a name can still compile and mean another column.
//! For example, a column that a subquery's table has lost is then taken from the outer table.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::catalog::Relations;
use crate::base::text::{escape, quoted};
use crate::stores::map::invalid;
use crate::stores::sql::ColumnRef;

/// A table, a column's name and the column's number, which stays with a column that is renamed.
/// The number is 0 in a lookup, and in a preset, whose library may reorder its columns.
type Column = (String, String, i16);

/// By the text of each piece of SQL, the columns that it reads.
#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<String, BTreeSet<Column>>);

impl Fingerprint {
    pub fn note(&mut self, sql: String, reads: &BTreeSet<ColumnRef>, relations: &Relations, is_preset: bool) {
        let column = |read: &ColumnRef| {
            let number = if is_preset { None } else { relations.column_number(read) };
            (read.table.clone(), read.column.clone(), number.unwrap_or(0))
        };
        self.0.insert(sql, reads.iter().map(column).collect());
    }

    /// Fails if the SQL reads a column that it did not read before, or if a column that it read is gone or renamed.
    pub fn require_same_meaning(&self, earlier: &Self, relations: &Relations) -> Result<()> {
        let is_gone = |(table, column, number): &&Column| {
            let now = relations.column_number(&ColumnRef { table: table.clone(), column: column.clone() });
            relations.has_sql_name(table) && now.is_none_or(|now| *number != 0 && now != *number)
        };
        for (now, before) in self.0.iter().filter_map(|(sql, now)| Some((now, earlier.0.get(sql)?))) {
            if let Some((table, column, _)) =
                before.difference(now).filter(is_gone).chain(now.difference(before)).next()
            {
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
