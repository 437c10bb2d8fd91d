//! What is particular to SQLite in a store's coverage: full-text indexes, vector tables and other virtual tables.

use std::rc::Rc;

use anyhow::{Result, bail};

use super::compile::Write;
use super::database::{Map, SqliteDatabase};
use super::table::FileTable;
use super::triggers::writes;
use crate::sqlite_file::is_kept_with_other_text;
use crate::stores::api::{Rows, TableCoverage};
use crate::stores::map::invalid;
use crate::stores::sql::{BlindSpot, Inspector, Table};

impl Inspector for SqliteDatabase {
    fn tables_in_scope(&self, _: &Map) -> Vec<&Rc<Table>> {
        self.catalog.tables.values().collect()
    }

    fn is_derived(&self, table: &Table) -> bool {
        let file_table = self.file_table(table);
        file_table.has_external_content() || self.is_part_of_vectors(file_table) || self.follows_by_trigger(table)
    }

    fn follows_by_trigger(&self, table: &Table) -> bool {
        self.mirrored_rows(self.file_table(table)).is_some()
    }

    fn count_underived_rows(&self, table: &Table) -> Result<u64> {
        self.count_unmirrored(self.file_table(table))
    }

    fn blind_spot(&self, table: &Table, coverage: TableCoverage) -> BlindSpot {
        let table = self.file_table(table);
        match coverage {
            TableCoverage::Derived if self.misses_overwrites(table) => BlindSpot::Always,
            TableCoverage::Covered if table.may_keep_deleted_bytes() => BlindSpot::Always,
            // The table has an index that only its own program can read, through which queries may have missed rows.
            TableCoverage::Covered if table.on_delete.is_err() => BlindSpot::WhileItHasRows,
            _ => BlindSpot::None,
        }
    }

    fn keeps_copies(&self, map: &Map, table: &Table, to_delete: &Rows) -> bool {
        map.tables.contains_key(&table.name)
            && self.file_table(table).may_keep_deleted_bytes()
            && !table.rows_among(to_delete).is_empty()
    }

    /// A row of an SQLite table holds all of its data.
    fn out_of_reach(&self, _: &Rows) -> Vec<String> {
        Vec::new()
    }

    fn obstacle(&self, _: &Map, table: &Table, coverage: TableCoverage) -> Result<Option<String>> {
        let table = self.file_table(table);
        if let Some(obstacle) = self.obstacle_to_overwriting(table) {
            bail!(invalid(obstacle));
        }
        Ok(match coverage {
            TableCoverage::Derived | TableCoverage::NotPersonal => None,
            _ => self.obstacle_to_deleting(table),
        })
    }
}

impl SqliteDatabase {
    /// Whether a `keep` overwrites rows whose words this index holds, no trigger updates the index, and the scrub
    /// cannot notice that.
    fn misses_overwrites(&self, index: &FileTable) -> bool {
        let writes_index = |write: &Write| *write.table == *index.name;
        let is_checked_by_scrub = || {
            index.has_external_content()
                && is_kept_with_other_text(&self.db, &index.name).is_ok_and(|has_other_text| !has_other_text)
        };
        let is_missed = |source: &FileTable| {
            writes(source).any(writes_index)
                && self.overwrite_writes(&source.name).any(|writes| !writes.iter().any(writes_index))
        };
        self.tables.values().any(is_missed) && !is_checked_by_scrub()
    }
}
