//! Reads every table of a file for a search.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::{Result, ensure};
use rusqlite::types::ValueRef;

use super::content::displayed;
use super::database::SqliteDatabase;
use super::table::FileTable;
use super::triggers::reachable_writes;
use crate::sqlite_file::{Query, readable};
use crate::stores::api::{Deletion, Search};
use crate::stores::sql::Inspector;

impl SqliteDatabase {
    pub fn search(&self, search: &mut Search<'_>) -> Result<()> {
        self.db.each("SELECT tbl_name, sql FROM main.sqlite_schema WHERE sql NOT NULL", [], |object| {
            search.names(&object.get_ref(0)?.as_str()?.into(), [object.get_ref(1)?.as_str()?]);
            Ok(())
        })?;
        for table in self.catalog.tables.values() {
            let file_table = self.file_table(table);
            // An index only repeats what its table holds. A virtual table whose module is missing has no columns, and
            // keeps its data in ordinary tables.
            if !self.is_derived(table) && !file_table.columns.is_empty() {
                let outcome = self.search_table(file_table, search);
                search.note_failure(&table.name, outcome);
            }
        }
        Ok(())
    }

    /// As `Session::search_written`.
    pub fn search_after_triggers(&self, deletion: &Deletion<'_>, search: &mut Search<'_>) -> Vec<Rc<str>> {
        let writes = reachable_writes(self, deletion).into_iter().filter(|write| write.trigger.is_some());
        let written = BTreeSet::from_iter(writes.map(|write| &*write.table));
        let mut searched = Vec::new();
        for table in written.into_iter().filter_map(|name| self.tables.get(name)) {
            if self.maps.is_impersonal(&table.name) {
                let outcome = self.search_table(table, search);
                search.note_failure(&table.name, outcome);
                searched.push(table.name.clone());
            }
        }
        searched
    }

    fn search_table(&self, table: &FileTable, search: &mut Search<'_>) -> Result<()> {
        // Without a `where`, an index that is not called impersonal is reported as uncovered.
        let has_only_terms = !table.keeps_inserted_rows() && self.maps.is_impersonal(&table.name);
        ensure!(
            !has_only_terms || !table.info.holds_data(&self.db),
            "it is a full-text index that keeps no text to search"
        );
        let selected = [&table.key[..], &table.columns].concat();
        let positions = table.record_key().iter().filter_map(|name| selected.iter().position(|column| column == name));
        let shown_key = Vec::from_iter(positions);
        self.db.each(&table.select(&selected, "true"), [], |result| {
            search.count_row();
            let identify = || {
                let key = shown_key.iter().map(|&position| result.get_ref(position).map(displayed));
                Ok((table.row(result)?, key.collect::<Result<Vec<_>, _>>()?.join(", ")))
            };
            for (column, position) in table.columns.iter().zip(table.key.len()..) {
                match result.get_ref(position)? {
                    ValueRef::Null => {}
                    ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                        search.value(&table.name, column, bytes, identify)?
                    }
                    number => search.value(&table.name, column, readable(number).as_bytes(), identify)?,
                }
            }
            Ok(())
        })
    }
}
