//! What the schema says that a delete's triggers write to.

use std::collections::BTreeSet;

use super::compile::Write;
use super::session::Session;
use super::table::Table;
use crate::base::text::quoted;
use crate::stores::rows::{Rows, by_table};

pub fn writes(table: &Table) -> impl Iterator<Item = &Write> {
    table.on_delete.iter().flatten()
}

impl Session {
    /// Why a table's rows cannot be deleted with a true result.
    pub(super) fn obstacle(&self, table: &Table) -> Option<String> {
        let name = quoted(&table.name);
        if let Err(cause) = &table.on_delete {
            return Some(format!("rows of {name} cannot be deleted: {cause}"));
        }
        writes(table).find_map(|write| {
            let (trigger, written) = (quoted(write.trigger.as_ref()?), self.tables.get(&write.table)?);
            let is_known =
                written.is_full_text() || self.is_covered(&written.name) || self.is_impersonal(&written.name);
            let written = quoted(&written.name);
            (!is_known).then(|| {
                format!(
                    "deleting from {name} makes the trigger {trigger} write to {written}, which the map does not cover"
                )
            })
        })
    }
}

/// What deleting these rows may write to, and deleting from those tables in turn.
pub fn reachable_writes<'s>(session: &'s Session, rows: &Rows) -> BTreeSet<&'s Write> {
    let mut waiting: Vec<_> = by_table(rows).into_keys().map(|name| &session.tables[name]).collect();
    let mut all = BTreeSet::new();
    while let Some(table) = waiting.pop() {
        waiting.extend(
            writes(table).filter(|&write| all.insert(write)).filter_map(|write| session.tables.get(&write.table)),
        );
    }
    all
}
