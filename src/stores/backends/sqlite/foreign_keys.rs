//! The ties between tables, and the rows that they join.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::Connection;

use super::session::Session;
use super::table::{self, Table, column_list};
use crate::sqlite_file::{Query, identifier};
use crate::stores::api::row::{Rows, by_table};
use crate::stores::api::session::{Link, OnDelete};

#[derive(Clone)]
pub struct ForeignKey {
    pub child: String,
    pub child_columns: Vec<String>,
    pub parent: String,
    pub parent_columns: Vec<String>,
    pub tie: OnDelete,
}

pub fn declared(db: &Connection, tables: &BTreeMap<String, Table>) -> Result<Vec<ForeignKey>> {
    let sql = "SELECT schema.name, key.\"table\", key.on_delete,
                      json_group_array(json_array(key.\"from\", key.\"to\") ORDER BY key.seq)
               FROM sqlite_schema AS schema, pragma_foreign_key_list(schema.name) AS key
               WHERE schema.type = 'table' GROUP BY schema.name, key.id";
    let mut keys = Vec::new();
    for (child, parent, action, pairs) in db.rows(sql, [], |row| <(String, String, String, String)>::try_from(row))? {
        let Some(parent) = table::find(tables, &parent) else { continue };
        let (child_columns, named): (Vec<String>, Vec<Option<String>>) =
            serde_json::from_str::<Vec<_>>(&pairs)?.into_iter().unzip();
        let parent_columns =
            named.into_iter().collect::<Option<Vec<_>>>().unwrap_or_else(|| parent.primary_key.clone());
        let tie = match &*action {
            "CASCADE" => OnDelete::Cascade,
            "SET NULL" | "SET DEFAULT" => OnDelete::Clear,
            _ => OnDelete::Restrict,
        };
        // One that matches no key makes SQLite refuse the delete, which is then named.
        let is_sound = parent_columns.len() == child_columns.len()
            && parent_columns.iter().all(|column| parent.column(column).is_some());
        if is_sound && tables.contains_key(&child) {
            keys.push(ForeignKey { child, child_columns, parent: parent.info.name.clone(), parent_columns, tie });
        }
    }
    Ok(keys)
}

impl ForeignKey {
    /// The parent's columns come first, since a foreign key compares by their collation.
    fn join(&self, parent: &str, child: &str) -> String {
        format!("({}) = ({})", column_list(parent, &self.parent_columns), column_list(child, &self.child_columns))
    }

    /// A condition on the child's table.
    pub fn has_parent(&self) -> String {
        let join = self.join("\"its parent\"", &identifier(&self.child));
        format!("EXISTS (SELECT 1 FROM main.{} AS \"its parent\" WHERE {join})", identifier(&self.parent))
    }

    /// A condition on the child's table.
    pub fn dangles(&self) -> String {
        let is_set = |column: &String| format!("{}.{} IS NOT NULL AND ", identifier(&self.child), identifier(column));
        format!("({}NOT {})", String::from_iter(self.child_columns.iter().map(is_set)), self.has_parent())
    }
}

impl Session {
    pub(super) fn links_from(&self, rows: &Rows) -> Result<Vec<Link>> {
        let parents = by_table(rows);
        let mut links = Vec::new();
        for key in &self.foreign_keys {
            let parent = &self.tables[&key.parent];
            let child = &self.tables[&key.child];
            let sql = format!(
                "SELECT {} FROM {} AS parent JOIN {} AS child ON {} WHERE {}",
                column_list("child", &child.key),
                parent.sql_name(),
                child.sql_name(),
                key.join("parent", "child"),
                parent.has_key("parent")
            );
            let is_cut_by_keep = self.keeping(&key.child).is_some_and(|(keep, _)| keep.detaches(&key.child_columns));
            for &row in parents.get(&*key.parent).into_iter().flatten() {
                let children = self.rows_at(child, &sql, &row.key)?;
                let link = |child| Link { parent: row.clone(), child, tie: key.tie, is_cut_by_keep };
                links.extend(children.into_iter().map(link));
            }
        }
        Ok(links)
    }
}
