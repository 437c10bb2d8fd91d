//! Works out from the schema which tables a deletion's triggers write to.

use std::collections::BTreeSet;

use super::compile::Write;
use super::database::SqliteDatabase;
use super::table::FileTable;
use crate::base::text::quoted;
use crate::stores::api::Deletion;
use crate::stores::api::by_table;

/// What deleting a row of the table writes to.
pub fn writes(table: &FileTable) -> impl Iterator<Item = &Write> {
    table.on_delete.iter().flatten()
}

impl SqliteDatabase {
    /// Returns why deleting the table's rows would fail, or could give a false receipt.
    pub fn obstacle_to_deleting(&self, table: &FileTable) -> Option<String> {
        let name = quoted(&table.name);
        if let Err(cause) = &table.on_delete {
            return Some(format!("rows of {name} cannot be deleted: {cause}"));
        }
        self.unknown_write(&format!("deleting from {name}"), writes(table))
    }

    /// Returns why overwriting the table's kept rows could give a false receipt, if it could.
    pub fn obstacle_to_overwriting(&self, table: &FileTable) -> Option<String> {
        let doing = format!("overwriting a row of {}", quoted(&table.name));
        self.unknown_write(&doing, self.overwrite_writes(&table.name).flatten())
    }

    /// Describes the first write by a trigger to a table that no map accounts for.
    fn unknown_write<'w>(&self, doing: &str, mut writes: impl Iterator<Item = &'w Write>) -> Option<String> {
        writes.find_map(|write| {
            let trigger = quoted(write.trigger.as_ref()?);
            let written = self.tables.get(&write.table)?;
            let is_known =
                written.is_full_text() || self.maps.is_covered(&written.name) || self.maps.is_impersonal(&written.name);
            let written = quoted(&written.name);
            (!is_known).then(|| {
                format!("{doing} makes the trigger {trigger} write to {written}, which the map does not cover")
            })
        })
    }
}

/// All that a deletion may write to. This includes what deleting from each of those tables would write to in turn.
pub fn reachable_writes<'s>(database: &'s SqliteDatabase, deletion: &Deletion<'_>) -> BTreeSet<&'s Write> {
    let overwritten = deletion.overwrites.iter().map(|overwrite| &*overwrite.table);
    let mut all = BTreeSet::from_iter(overwritten.flat_map(|table| database.overwrite_writes(table)).flatten());
    let by_triggers = all.iter().filter(|write| write.trigger.is_some()).map(|write| &*write.table);
    let mut waiting: Vec<_> = by_table(deletion.to_delete)
        .into_keys()
        .chain(by_triggers)
        .filter_map(|name| database.tables.get(name))
        .collect();
    while let Some(table) = waiting.pop() {
        waiting.extend(
            writes(table).filter(|&write| all.insert(write)).filter_map(|write| database.tables.get(&write.table)),
        );
    }
    all
}
