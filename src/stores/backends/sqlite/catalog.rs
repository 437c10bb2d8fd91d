//! Describes a file's tables and foreign keys to the shared SQL code.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use rusqlite::Connection;

use super::table::{self, FileTable};
use crate::sqlite_file::Query;
use crate::stores::api::OnDelete;
use crate::stores::sql::{Catalog, ForeignKey, Table};

pub const ROWID_NAMES: &[&str] = &["rowid", "oid", "_rowid_"];

pub fn read(db: &Connection, file_tables: &BTreeMap<String, FileTable>) -> Result<Catalog> {
    let tables = BTreeMap::from_iter(file_tables.values().map(|table| (table.name.clone(), Rc::new(describe(table)))));
    let sql = "SELECT schema.name, key.\"table\", key.on_delete,
                      json_group_array(json_array(key.\"from\", key.\"to\") ORDER BY key.seq)
               FROM sqlite_schema AS schema, pragma_foreign_key_list(schema.name) AS key
               WHERE schema.type = 'table' GROUP BY schema.name, key.id";
    let mut foreign_keys = Vec::new();
    for (child, parent, action, pairs) in db.rows(sql, [], |row| <(String, String, String, String)>::try_from(row))? {
        let (Some(child), Some(parent)) = (tables.get(&*child), table::find(file_tables, &parent)) else { continue };
        let parent = &tables[&parent.name];
        let (child_columns, named): (Vec<String>, Vec<Option<String>>) =
            serde_json::from_str::<Vec<_>>(&pairs)?.into_iter().unzip();
        let parent_columns =
            named.into_iter().collect::<Option<Vec<_>>>().unwrap_or_else(|| parent.primary_key.clone());
        let on_delete = match &*action {
            "CASCADE" => OnDelete::Cascade,
            "SET NULL" | "SET DEFAULT" => OnDelete::Clear,
            _ => OnDelete::Restrict,
        };
        // A key that names no columns of its parent is left out here. SQLite refuses the delete, and that is reported.
        if parent_columns.len() == child_columns.len()
            && parent_columns.iter().all(|name| parent.column(name).is_some())
        {
            foreign_keys.push(ForeignKey {
                child: child.clone(),
                child_columns,
                parent: parent.clone(),
                parent_columns,
                on_delete,
            });
        }
    }
    Ok(Catalog { tables, foreign_keys })
}

fn describe(table: &FileTable) -> Table {
    Table {
        name: table.name.clone(),
        sql_name: table.sql_name(),
        alias: table.sql_name(),
        columns: table.columns.clone(),
        hidden_columns: ROWID_NAMES,
        primary_key: table.primary_key.clone(),
        record_key: table.record_key().to_vec(),
        members: vec![table.name.clone()],
        ignores_case: true,
    }
}
