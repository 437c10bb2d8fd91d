//! A file's tables, as a draft of a map needs them.

use anyhow::Result;

use super::database::SqliteDatabase;
use super::table::FileTable;
use crate::sqlite_file::Query;

use crate::sqlite_file::vec0::Layout;
use crate::stores::api::{ColumnOutline, Reference, TableOutline};

impl SqliteDatabase {
    pub fn outline(&self) -> Result<Vec<TableOutline>> {
        let layouts = Vec::from_iter(self.tables.values().filter_map(|table| Layout::of(&self.db, &table.info)?.ok()));
        let parts = Vec::from_iter(layouts.iter().flat_map(Layout::parts));
        let is_derived = |table: &FileTable| parts.contains(&table.info.name) || table.has_external_content();
        let outline = |table: &FileTable| match layouts.iter().find(|layout| *layout.name == *table.name) {
            Some(layout) => Ok(vec0_outline(layout)),
            None => self.table_outline(table),
        };
        self.tables.values().filter(|table| !is_derived(table)).map(outline).collect()
    }

    fn table_outline(&self, table: &FileTable) -> Result<TableOutline> {
        let sql = "SELECT name, \"notnull\" OR pk, upper(type) IN ('', 'BLOB', 'ANY') FROM pragma_table_info(?1)";
        let column = |row: &rusqlite::Row<'_>| {
            Ok(ColumnOutline { name: row.get(0)?, is_required: row.get(1)?, is_untyped: row.get(2)? })
        };
        let keys = self.catalog.keys_of(self.catalog.get(&table.name)?);
        let references = keys.map(|key| Reference {
            columns: key.child_columns.clone(),
            parent: key.parent.name.to_string(),
            parent_columns: key.parent_columns.clone(),
            on_delete: Some(key.on_delete),
        });
        Ok(TableOutline {
            name: table.info.name.clone(),
            columns: if table.columns.is_empty() { Vec::new() } else { self.db.rows(sql, [&*table.name], column)? },
            primary_key: table.primary_key.clone(),
            references: references.collect(),
        })
    }
}

fn vec0_outline(layout: &Layout) -> TableOutline {
    let columns = layout.columns.iter().filter(|column| !column.is_vector());
    TableOutline {
        name: layout.name.clone(),
        columns: columns
            .map(|column| ColumnOutline { name: column.name.clone(), is_required: false, is_untyped: false })
            .collect(),
        primary_key: Vec::from_iter(layout.key().map(|key| key.name.clone())),
        references: Vec::new(),
    }
}
