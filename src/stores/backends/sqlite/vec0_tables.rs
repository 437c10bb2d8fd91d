//! Lets a map read a `vec0` table, whose module this build lacks. A table in memory takes its name, and
//! holds its rows without their vectors.

use anyhow::{Context, Result};
use rusqlite::params_from_iter;

use super::database::SqliteDatabase;
use super::table::FileTable;
use crate::base::text::quoted;
use crate::sqlite_file::vec0::Layout;
use crate::sqlite_file::{Query, identifier};
use crate::stores::api::{KeyPart, Row};
use crate::stores::map::Map;

impl SqliteDatabase {
    /// Copies into memory the `vec0` tables that the map may cover. Returns whether there were any.
    pub fn load_vec0_tables(&mut self, map: &Map) -> Result<bool> {
        let mut wanted = Vec::new();
        for (name, table) in self.tables.iter().filter(|(_, table)| table.vectors.is_none()) {
            let Some(layout) = Layout::of(&self.db, &table.info) else { continue };
            let is_named =
                map.tables.iter().any(|(mapped, rule)| mapped.eq_ignore_ascii_case(name) && !rule.is_impersonal());
            let subject_column = map.each_table.as_ref().map(|each| &each.subject_column);
            let has_subject = layout
                .as_ref()
                .is_ok_and(|layout| layout.columns.iter().any(|column| Some(&column.name) == subject_column));
            if is_named || has_subject {
                let filled = layout.and_then(|layout| self.copy_into_memory(&layout).map(|()| layout));
                wanted.push(filled.with_context(|| format!("cannot read the vector table {}", quoted(name)))?);
            }
        }
        let has_any = !wanted.is_empty();
        for layout in wanted {
            let mut table = FileTable::new(&self.db, self.tables[&layout.name].info.clone());
            table.primary_key = Vec::from_iter(layout.key().map(|key| key.name.clone()));
            self.tables.insert(layout.name.clone(), FileTable { vectors: Some(layout), ..table });
        }
        Ok(has_any)
    }

    fn copy_into_memory(&self, layout: &Layout) -> Result<()> {
        let name = identifier(&layout.name);
        let columns = Vec::from_iter(layout.columns.iter().filter(|column| !column.is_vector()));
        let typed =
            Vec::from_iter(columns.iter().map(|column| format!("{} {}", identifier(&column.name), column.affinity)));
        let names = String::from_iter(columns.iter().map(|column| format!(", {}", identifier(&column.name))));
        let insert = format!("INSERT INTO temp.{name} (_rowid_{names}) VALUES (?{})", ", ?".repeat(columns.len()));
        self.with_temporary_writes(|| {
            self.db.run(&format!("CREATE TEMP TABLE {name} ({})", typed.join(", ")), [])?;
            layout.each_row(&self.db, |rowid, values| {
                self.db.run(&insert, params_from_iter([rowid.into()].into_iter().chain(values))).map(drop)
            })?;
            for column in columns.iter().filter(|column| !column.is_auxiliary()) {
                let index = identifier(&format!("{} by {}", layout.name, column.name));
                self.db.run(&format!("CREATE INDEX temp.{index} ON {name} ({})", identifier(&column.name)), [])?;
            }
            Ok(())
        })
    }

    /// Whether this is a shadow table of a `vec0` table that has been copied into memory.
    pub fn is_part_of_vectors(&self, table: &FileTable) -> bool {
        self.tables
            .values()
            .filter_map(|table| table.vectors.as_ref())
            .any(|layout| layout.parts().contains(&table.info.name))
    }

    /// If the row is one of a copied `vec0` table: that table's layout, and the row's rowid there.
    pub fn vec0_row(&self, row: &Row) -> Option<(&Layout, i64)> {
        let [KeyPart::Integer(rowid)] = *row.key else { return None };
        Some((self.tables[&*row.table].vectors.as_ref()?, rowid))
    }
}
