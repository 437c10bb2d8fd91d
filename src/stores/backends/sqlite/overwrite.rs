//! Overwrites the columns that a map's `keep` names, in rows that stay.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::compile::Write;
use super::database::SqliteDatabase;
use super::table::{self, FileTable};
use crate::base::sql::{identifier, string_literal};
use crate::base::text::quoted;
use crate::stores::api::Overwrite;
use crate::stores::map::keep::{self, Keep};

/// The statement that overwrites one row.
pub fn statement(table: &FileTable, keep: &Keep) -> String {
    let assign = |(column, constant): (&String, &Value)| format!("{} = {}", identifier(column), literal(constant));
    let assignments = Vec::from_iter(keep.set.iter().map(assign)).join(", ");
    // Without OR ABORT, a constraint could say to delete the row in the way, or to skip this one.
    format!("UPDATE OR ABORT {} SET {assignments} WHERE {}", table.sql_name(), table.is_row())
}

/// A condition that is true of a row that holds all the constants.
pub fn holds_constants(keep: &Keep) -> String {
    let holds = |(column, constant): (&String, &Value)| {
        format!(" AND {} IS {} COLLATE BINARY", identifier(column), literal(constant))
    };
    format!("(1{})", String::from_iter(keep.set.iter().map(holds)))
}

/// Conditions are assembled as text, so a constant cannot be bound.
fn literal(constant: &Value) -> String {
    if constant.is_number() || constant.is_boolean() {
        return format!("({constant} + 0)");
    }
    keep::text_of(constant).map_or("NULL".to_owned(), |text| string_literal(&text))
}

impl SqliteDatabase {
    /// For each map with a `keep` that overwrites the table: what that writes to, triggers included.
    pub fn overwrite_writes<'a>(&'a self, table: &str) -> impl Iterator<Item = &'a Vec<Write>> + use<'a> {
        Vec::from_iter(self.maps.iter().filter_map(|map| map.state.overwrite_writes.get(table))).into_iter()
    }

    pub fn overwrite(&self, Overwrite { table, keep, rows }: &Overwrite) -> Result<()> {
        let cannot = || format!("cannot overwrite the kept rows of {}", quoted(table));
        let mut statement = self.db.prepare(&statement(&self.tables[&**table], keep))?;
        for row in rows {
            ensure!(!self.db.is_autocommit(), "{}: the transaction has ended", cannot());
            table::bind(&mut statement, &row.key)?;
            self.timed(|| statement.raw_execute()).with_context(cannot)?;
        }
        Ok(())
    }

    /// This is checked after the deletes, since their cascades and triggers may reach the kept rows too.
    pub fn require_overwritten(&self, Overwrite { table: name, keep, rows }: &Overwrite) -> Result<()> {
        let table = &self.tables[&**name];
        let fails = |how: &str| format!("cannot overwrite the kept rows of {}: {how}", quoted(name));
        let changed_keys =
            self.catalog.keys_of(self.catalog.get(name)?).filter(|key| keep.detaches(&key.child_columns));
        for row in rows {
            let is_true = |condition: &str| {
                let sql = table.select_keys(&format!("{} AND {condition}", table.is_row()));
                self.rows_at(table, &sql, &row.key).map(|found| !found.is_empty())
            };
            ensure!(self.exists(row)?, fails("a trigger or a cascade deletes one"));
            ensure!(is_true(&holds_constants(keep))?, fails("a trigger kept the old values"));
            for key in changed_keys.clone() {
                let how = format!("its constant is the key of no row of {}", quoted(&key.parent.name));
                ensure!(!is_true(&key.dangles())?, fails(&how));
            }
        }
        Ok(())
    }
}
