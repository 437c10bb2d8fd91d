//! A file's tables, as a draft of a map needs them.

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::database::SqliteDatabase;
use super::table::FileTable;
use crate::base::sql::{identifier, string_literal};
use crate::sqlite_file::vec0::Layout;
use crate::sqlite_file::{Query, readable};
use crate::stores::api::{ColumnOutline, Reference, TableOutline};
use crate::stores::sql::Binder;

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
        let described = self.catalog.get(&table.name)?;
        let sql =
            r#"SELECT name, "notnull" OR pk, upper(type), hidden > 1 FROM pragma_table_xinfo(?1) WHERE hidden <> 1"#;
        let column = |row: &rusqlite::Row<'_>| {
            let declared_type: String = row.get(2)?;
            Ok(ColumnOutline {
                name: row.get(0)?,
                is_required: row.get(1)?,
                is_generated: row.get(3)?,
                is_text: ["CHAR", "CLOB", "TEXT"].iter().any(|part| declared_type.contains(part)),
                is_untyped: ["", "BLOB", "ANY"].contains(&&*declared_type),
                ..ColumnOutline::default()
            })
        };
        let mut columns = Vec::new();
        // A virtual table whose module is missing has no columns, and cannot be asked for any.
        if !table.columns.is_empty() {
            columns = self.db.rows(sql, [&*table.name], column)?;
            let unique = self.constraints(described)?.unique;
            columns
                .iter_mut()
                .for_each(|column| column.is_unique = unique.iter().any(|index| *index == [&*column.name]));
        }
        let references = self.catalog.keys_of(described).map(|key| Reference {
            columns: key.child_columns.clone(),
            parent: key.parent.name.to_string(),
            parent_columns: key.parent_columns.clone(),
            on_delete: key.on_delete,
        });
        Ok(TableOutline {
            name: table.info.name.clone(),
            sql_name: identifier(&table.name),
            other_schema: None,
            rows_sampled: self.sample(table, &mut columns).ok(),
            columns,
            primary_key: table.primary_key.clone(),
            references: references.collect(),
            json_field,
        })
    }

    /// Returns how many rows it read.
    fn sample(&self, table: &FileTable, columns: &mut [ColumnOutline]) -> Result<usize> {
        let start = |column: &ColumnOutline| {
            format!("substr({}, 1, {})", identifier(&column.name), TableOutline::LONGEST_SAMPLE)
        };
        let starts = Vec::from_iter(columns.iter().map(start)).join(", ");
        let sql = format!("SELECT {starts} FROM {} LIMIT {}", table.sql_name(), TableOutline::MOST_ROWS_SAMPLED);
        let mut count = 0;
        self.db.each(&sql, [], |row| {
            count += 1;
            for (position, column) in columns.iter_mut().enumerate() {
                match row.get_ref(position)? {
                    ValueRef::Null => {}
                    value => column.add_value(&readable(value)),
                }
            }
            Ok(())
        })?;
        Ok(count)
    }
}

/// Any column may hold JSON in some rows, and other text in others.
fn json_field(column: &ColumnOutline, path: &[String]) -> Option<String> {
    let column = identifier(&column.name);
    let keys = String::from_iter(path.iter().map(|key| format!(".{}", serde_json::Value::from(&**key))));
    Some(format!(
        "CASE WHEN json_valid({column}) THEN CAST({column} ->> {} AS TEXT) END",
        string_literal(&format!("${keys}"))
    ))
}

fn vec0_outline(layout: &Layout) -> TableOutline {
    let columns = layout.columns.iter().filter(|column| !column.is_vector());
    TableOutline {
        name: layout.name.clone(),
        sql_name: identifier(&layout.name),
        other_schema: None,
        columns: columns
            .map(|column| ColumnOutline { name: column.name.clone(), ..ColumnOutline::default() })
            .collect(),
        primary_key: Vec::from_iter(layout.key().map(|key| key.name.clone())),
        references: Vec::new(),
        rows_sampled: None,
        json_field,
    }
}
