//! What the schema says that a deletion's triggers write to.

use std::collections::BTreeSet;

use super::compile::Write;
use super::session::Session;
use super::table::Table;
use crate::base::text::quoted;
use crate::stores::api::row::by_table;
use crate::stores::api::session::Deletion;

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
        self.unknown_write(&format!("deleting from {name}"), writes(table))
    }

    pub(super) fn obstacle_to_keeping(&self, table: &Table) -> Option<String> {
        let doing = format!("overwriting a row of {}", quoted(&table.name));
        self.unknown_write(&doing, self.overwrite_of(&table.name)?.writes.iter())
    }

    fn unknown_write<'w>(&self, doing: &str, mut writes: impl Iterator<Item = &'w Write>) -> Option<String> {
        writes.find_map(|write| {
            let trigger = quoted(write.trigger.as_ref()?);
            let written = self.tables.get(&write.table)?;
            let is_known =
                written.is_full_text() || self.is_covered(&written.name) || self.is_impersonal(&written.name);
            let written = quoted(&written.name);
            (!is_known).then(|| {
                format!("{doing} makes the trigger {trigger} write to {written}, which the map does not cover")
            })
        })
    }
}

/// What a deletion may write to, and deleting from those tables in turn.
pub fn reachable_writes<'s>(session: &'s Session, deletion: &Deletion<'_>) -> BTreeSet<&'s Write> {
    let overwrites = by_table(deletion.overwritten).into_keys().filter_map(|name| session.overwrite_of(name));
    let mut all = BTreeSet::from_iter(overwrites.flat_map(|overwrite| &overwrite.writes));
    let by_triggers = all.iter().filter(|write| write.trigger.is_some()).map(|write| &*write.table);
    let mut waiting: Vec<_> = by_table(deletion.to_delete)
        .into_keys()
        .chain(by_triggers)
        .filter_map(|name| session.tables.get(name))
        .collect();
    while let Some(table) = waiting.pop() {
        waiting.extend(
            writes(table).filter(|&write| all.insert(write)).filter_map(|write| session.tables.get(&write.table)),
        );
    }
    all
}
