//! Overwrites the columns that a map's `keep` names, in rows that stay.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::compile::Write;
use super::database::SqliteDatabase;
use super::table::{self, FileTable};
use crate::base::sql::{identifier, string_literal};
use crate::base::text::quoted;
use crate::stores::api::{KeyPart, Overwrite, Row};
use crate::stores::map::keep::{self, Keep, NewValue, Placeholder};

/// The statement that overwrites one row. It takes `parameters`.
pub fn statement(table: &FileTable, keep: &Keep) -> String {
    let assign = |(column, value): (&String, &NewValue)| {
        let value = match value {
            NewValue::Constant(constant) => literal(constant),
            NewValue::Placeholder(placeholder) => {
                placeholder.sql(&format!("substr(lower(hex(randomblob(16))), 1, {})", Placeholder::DIGITS))
            }
            NewValue::WithoutSubject => without_ids(&qualified(table, column), &subjects_parameter(table)),
        };
        format!("{} = {value}", identifier(column))
    };
    let assignments = Vec::from_iter(keep.set.iter().map(assign)).join(", ");
    // Without OR ABORT, a constraint could say to delete the row in the way, or to skip this one.
    format!("UPDATE OR ABORT {} SET {assignments} WHERE {}", table.sql_name(), table.is_row())
}

/// A condition that is true of a row that the `keep` need not change. `subjects` is the parameter for its ids.
pub fn is_overwritten(table: &FileTable, keep: &Keep, subjects: &str) -> String {
    let holds = |(column, value): (&String, &NewValue)| {
        let column = qualified(table, column);
        match value {
            NewValue::Constant(constant) => format!(" AND {column} IS {} COLLATE BINARY", literal(constant)),
            NewValue::Placeholder(placeholder) => format!(" AND {}", placeholder.sql_matches(&column)),
            NewValue::WithoutSubject => format!(" AND NOT {}", has_ids(&column, subjects)),
        }
    };
    format!("(1{})", String::from_iter(keep.set.iter().map(holds)))
}

fn qualified(table: &FileTable, column: &str) -> String {
    format!("{}.{}", table.sql_name(), identifier(column))
}

/// The row's key, and then the ids to remove from its arrays.
fn parameters(row: &Row, keep: &Keep) -> Vec<KeyPart> {
    let subjects = keep.removes_subject().then(|| KeyPart::Text(keep.subjects_as_json().into_bytes().into()));
    row.key.iter().cloned().chain(subjects).collect()
}

fn subjects_parameter(table: &FileTable) -> String {
    format!("?{}", table.key.len() + 1)
}

/// A condition that the `item` of a JSON array is one of the ids.
fn is_id(subjects: &str) -> String {
    format!(
        "(item.type IN ('text', 'integer') AND CAST(item.atom AS TEXT) IN (SELECT value FROM json_each({subjects})))"
    )
}

/// This looks further than `without_ids`, so that an id which that leaves fails the erasure.
fn has_ids(column: &str, subjects: &str) -> String {
    format!(
        "CASE WHEN json_valid({column}) THEN EXISTS (SELECT 1 FROM json_tree({column}) AS item WHERE {})
              ELSE EXISTS (SELECT 1 FROM json_each({subjects}) AS id WHERE instr({column}, id.value)) END",
        is_id(subjects)
    )
}

fn without_ids(column: &str, subjects: &str) -> String {
    format!(
        "CASE WHEN NOT json_valid({column}) THEN {column}
              WHEN json_type({column}) = 'array' AND {}
              THEN (SELECT json_group_array(json({column} -> item.fullkey)) FROM json_each({column}) AS item WHERE NOT {})
              ELSE {column} END",
        has_ids(column, subjects),
        is_id(subjects)
    )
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
            table::bind(&mut statement, &parameters(row, keep))?;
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
        let is_overwritten = is_overwritten(table, keep, &subjects_parameter(table));
        for row in rows {
            let is_true = |condition: &str, parameters: &[KeyPart]| {
                let sql = table.select_keys(&format!("{} AND {condition}", table.is_row()));
                self.rows_at(table, &sql, parameters).map(|found| !found.is_empty())
            };
            ensure!(self.exists(row)?, fails("a trigger or a cascade deletes one"));
            ensure!(
                is_true(&is_overwritten, &parameters(row, keep))?,
                fails(&format!("{}a trigger kept the old values", keep.other_cause_of_failure()))
            );
            for key in changed_keys.clone() {
                let how = format!("its constant is the key of no row of {}", quoted(&key.parent.name));
                ensure!(!is_true(&key.dangles(), &row.key)?, fails(&how));
            }
        }
        Ok(())
    }
}
