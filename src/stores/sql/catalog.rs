//! A database's tables and foreign keys, in the terms that all SQL engines share.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};

use crate::base::error::Failure;
use crate::base::sql::{column_list, identifier};
use crate::base::text::quoted;
use crate::stores::api::{OnDelete, Row, Rows, of_table};
use crate::stores::map::invalid;

#[derive(Default)]
pub struct Catalog {
    pub tables: BTreeMap<Rc<str>, Rc<Table>>,
    pub foreign_keys: Vec<ForeignKey>,
}

pub struct Table {
    /// Its name in a `Row`.
    pub name: Rc<str>,
    /// Its name after `FROM`.
    pub sql_name: String,
    /// Its name before a column, in a condition on the table.
    pub alias: String,
    pub columns: Vec<String>,
    /// Columns that every row has although the table does not declare them, such as SQLite's `rowid`.
    pub hidden_columns: &'static [&'static str],
    pub primary_key: Vec<String>,
    /// The columns that identify a row across sessions: the primary key, or else what the engine
    /// offers. May be empty.
    pub record_key: Vec<String>,
    /// The tables whose rows a query of this one returns: itself, its partitions, and the tables that inherit from it.
    pub members: Vec<Rc<str>>,
    /// Whether column names match in any letter case. If not, a name matches only as it is written,
    /// or in lower case.
    pub ignores_case: bool,
}

/// A declared foreign key, or a map's `belongs_to`.
#[derive(Clone)]
pub struct ForeignKey {
    pub child: Rc<Table>,
    pub child_columns: Vec<String>,
    pub parent: Rc<Table>,
    pub parent_columns: Vec<String>,
    pub on_delete: OnDelete,
}

impl Catalog {
    pub fn get(&self, name: &str) -> Result<&Rc<Table>> {
        self.tables.get(name).with_context(|| format!("there is no table {}", quoted(name)))
    }

    /// The foreign keys that a table declares.
    pub fn keys_of<'a>(&'a self, child: &'a Table) -> impl Iterator<Item = &'a ForeignKey> + Clone {
        self.foreign_keys.iter().filter(move |key| key.child.name == child.name)
    }

    /// Whether a row is one that a query of the named table returns.
    pub fn is_in(&self, row: &Row, table: &str) -> bool {
        self.tables.get(table).is_some_and(|table| table.members.contains(&row.table))
    }
}

impl Table {
    /// Looks up a name from a map, and returns it as the table spells it.
    pub fn column(&self, name: &str) -> Option<&String> {
        let lower = name.to_ascii_lowercase();
        let is_alike = |column: &&String| **column == lower || (self.ignores_case && column.eq_ignore_ascii_case(name));
        self.columns.iter().find(|column| *column == name).or_else(|| self.columns.iter().find(is_alike))
    }

    /// Returns the names as the table spells them, or fails on one that is no column.
    pub fn spelled<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> Result<Vec<String>, Failure> {
        let spell = |name: &String| match self.column(name) {
            Some(column) => Ok(column.clone()),
            None if self.hidden_columns.contains(&name.as_str()) => Ok(name.clone()),
            None => Err(invalid(format!("no such column: {name}"))),
        };
        names.into_iter().map(spell).collect()
    }

    pub fn qualified(&self, column: &str) -> String {
        format!("{}.{}", self.alias, identifier(column))
    }

    /// Returns those of the rows that a query of this table returns.
    pub fn rows_among<'r>(&self, rows: &'r Rows) -> Vec<&'r Row> {
        self.members.iter().flat_map(|member| of_table(rows, member)).collect()
    }
}

impl ForeignKey {
    /// The parent's columns come first, since SQLite compares a foreign key by their collation.
    pub fn join(&self, parent: &str, child: &str) -> String {
        format!("({}) = ({})", column_list(parent, &self.parent_columns), column_list(child, &self.child_columns))
    }

    /// A condition on the child's table: the row points at no existing parent, be its reference set or null.
    pub fn lacks_parent(&self) -> String {
        let alias = "\"its parent\"";
        let join = self.join(alias, &self.child.alias);
        format!("NOT EXISTS (SELECT 1 FROM {} AS {alias} WHERE {join})", self.parent.sql_name)
    }

    /// A condition on the child's table: the row's reference is set, and the parent is gone.
    pub fn dangles(&self) -> String {
        let is_set = |column: &String| format!("{} IS NOT NULL AND ", self.child.qualified(column));
        String::from_iter(self.child_columns.iter().map(is_set)) + &self.lacks_parent()
    }
}
