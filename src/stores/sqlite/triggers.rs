//! What the schema says that a delete's triggers write to.

use super::compile::Write;
use super::session::Session;
use super::table::Table;
use crate::base::text::quoted;

pub fn writes(table: &Table) -> impl Iterator<Item = &Write> {
    table.on_delete.iter().flatten()
}

impl Session {
    /// Whether a trigger on a covered table keeps this full-text index in step.
    pub(super) fn follows_triggers(&self, index: &Table) -> bool {
        let keeps_it =
            |table: &Table| writes(table).any(|write| write.trigger.is_some() && *write.table == *index.name);
        index.is_full_text() && self.tables.values().any(|table| keeps_it(table) && self.is_covered(&table.name))
    }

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
