//! Overwrites the columns that a map's `keep` names, in rows that stay.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::compile::Write;
use super::session::Session;
use super::table::{self, Table};
use crate::base::text::quoted;
use crate::sqlite_file::catalog::TableKind;
use crate::sqlite_file::{Query, identifier};
use crate::stores::api::row::{Row, Rows, by_table};
use crate::stores::map::invalid;
use crate::stores::map::keep::{self, Constraints, Keep};

pub struct Overwrite {
    /// For one row.
    statement: String,
    /// What it writes to, triggers included.
    pub writes: Vec<Write>,
}

/// `None` if the rows stay whole.
pub fn fit(session: &Session, table: &Table, keep: &mut Keep) -> Result<Option<Overwrite>> {
    if keep.set.is_empty() {
        return Ok(None);
    }
    let is_ordinary = table.info.kind == TableKind::Ordinary;
    ensure!(is_ordinary, invalid("it is a virtual table, whose old values a \"set\" would not remove"));
    keep.spell(|name| table.column(name).cloned())?;
    keep.require_possible(&constraints(session, table)?)?;
    let assignments =
        keep.set.iter().map(|(column, constant)| format!("{} = {}", identifier(column), literal(constant)));
    // Without OR ABORT, a constraint could say to delete the row in the way, or to skip this one.
    let statement = format!(
        "UPDATE OR ABORT {} SET {} WHERE {}",
        table.sql_name(),
        Vec::from_iter(assignments).join(", "),
        table.is_row()
    );
    let writes = session.writes_of(&statement).map_err(|cause| invalid(format!("its \"keep\" fails: {cause}")))?;
    Ok(Some(Overwrite { statement, writes }))
}

fn constraints(session: &Session, table: &Table) -> Result<Constraints> {
    let db = &session.db;
    let name = &*table.name;
    let pointing = session.foreign_keys.iter().filter(|key| key.parent == name);
    let pointed_at = pointing.flat_map(|key| &key.parent_columns).filter_map(|column| table.column(column));
    let indexes: Vec<String> =
        db.column("SELECT name FROM pragma_index_list(?1) WHERE \"unique\" AND NOT partial", [name])?;
    let columns_of = |index| db.column("SELECT coalesce(name, '') FROM pragma_index_info(?1)", [index]);
    Ok(Constraints {
        required: db.column("SELECT name FROM pragma_table_info(?1) WHERE \"notnull\"", [name])?,
        keys: table.primary_key.iter().chain(pointed_at).cloned().collect(),
        unique: indexes.iter().map(columns_of).collect::<Result<_>>()?,
    })
}

fn literal(constant: &Value) -> String {
    if constant.is_number() || constant.is_boolean() { format!("({constant} + 0)") } else { keep::literal(constant) }
}

/// A condition that is true of a row that holds all the constants.
pub fn is_done(keep: &Keep) -> String {
    let holds = |(column, constant): (&String, &Value)| {
        format!(" AND {} IS {} COLLATE BINARY", identifier(column), literal(constant))
    };
    format!("(1{})", String::from_iter(keep.set.iter().map(holds)))
}

impl Session {
    pub(super) fn keeping(&self, table: &str) -> Option<(&Keep, Option<&Overwrite>)> {
        self.entries(table).find_map(|mapped| Some((mapped.rule.keep.as_ref()?, mapped.overwrite.as_ref())))
    }

    pub(super) fn overwrite_of(&self, table: &str) -> Option<&Overwrite> {
        self.keeping(table)?.1
    }

    pub(super) fn yet_to_overwrite(&self, kept: &Rows) -> Result<Rows> {
        let mut found = Rows::new();
        for (name, rows) in by_table(kept) {
            let (table, Some((keep, _))) = (&self.tables[name], self.keeping(name)) else { continue };
            let sql = table.select_keys(&format!("{} AND NOT {}", table.is_row(), is_done(keep)));
            for row in rows {
                found.extend(self.rows_at(table, &sql, &row.key)?);
            }
        }
        Ok(found)
    }

    pub(super) fn overwrite(&self, rows: &Rows) -> Result<()> {
        for (name, rows) in by_table(rows) {
            let cannot = || format!("cannot overwrite the kept rows of {}", quoted(name));
            let mut statement = self.db.prepare(&self.overwrite_of(name).with_context(cannot)?.statement)?;
            for row in rows {
                ensure!(!self.db.is_autocommit(), "{}: the transaction has ended", cannot());
                table::bind(&mut statement, &row.key)?;
                self.timed(|| statement.raw_execute()).with_context(cannot)?;
            }
        }
        Ok(())
    }

    /// After the deletes, since their cascades and triggers may reach these rows too.
    pub(super) fn require_overwritten(&self, rows: &Rows) -> Result<()> {
        let fails = |row: &Row, how: &str| format!("cannot overwrite the kept rows of {}: {how}", quoted(&row.table));
        if let Some(row) = self.yet_to_overwrite(rows)?.first() {
            anyhow::bail!(fails(row, "a trigger kept the old values"));
        }
        for row in rows {
            ensure!(self.exists(row)?, fails(row, "a trigger or a cascade deletes one"));
            let table = &self.tables[&*row.table];
            let keep = self.keeping(&row.table);
            let is_set = |columns| keep.is_some_and(|(keep, _)| keep.detaches(columns));
            for key in self.foreign_keys.iter().filter(|key| *key.child == *row.table && is_set(&key.child_columns)) {
                let dangling = table.select_keys(&format!("{} AND {}", table.is_row(), key.dangles()));
                let how = format!("its constant is the key of no row of {}", quoted(&key.parent));
                ensure!(self.rows_at(table, &dangling, &row.key)?.is_empty(), fails(row, &how));
            }
        }
        Ok(())
    }
}
