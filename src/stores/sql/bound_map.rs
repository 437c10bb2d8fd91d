//! A map whose names have been resolved to the tables of one database.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Context, Result};

use super::catalog::{ForeignKey, Table};
use super::conditions::Conditions;
use super::listings::Listings;
use crate::stores::map::Rule;

/// `S` is what the engine keeps for each map.
pub struct BoundMap<S> {
    pub project: String,
    pub pattern: Option<String>,
    pub is_preset: bool,
    /// By `Table::name`.
    pub tables: BTreeMap<Rc<str>, MappedTable>,
    pub out_of_reach: Vec<String>,
    pub listings: Listings,
    pub state: S,
}

/// A table that a map names.
pub struct MappedTable {
    pub table: Rc<Table>,
    /// The map's entry, with its conditions as `Binder::adapt` returned them.
    pub rule: Rule,
    /// What its `where` reads.
    pub reads: Reads,
    pub belongs_to: Option<ForeignKey>,
    pub conditions: Conditions,
    /// The table once more for each case in the `when` of its `keep`, with that case's `where`.
    pub keep_cases: Vec<MappedTable>,
}

/// The tables and columns that a piece of SQL reads.
#[derive(Default)]
pub struct Reads {
    /// The columns of the row that a condition is about.
    pub own: Vec<String>,
    /// The columns of any table or lookup, the condition's own table included.
    pub columns: BTreeSet<ColumnRef>,
    /// The other tables that it reads, directly or through views and lookups.
    pub sources: BTreeSet<Rc<str>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ColumnRef {
    /// The table's name after `FROM`.
    pub table: String,
    pub column: String,
}

/// The maps that are bound to one database, by store.
pub struct BoundMaps<S>(BTreeMap<String, BoundMap<S>>);

impl<S> Default for BoundMaps<S> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<S> BoundMaps<S> {
    pub fn insert(&mut self, store: &str, map: BoundMap<S>) {
        self.0.insert(store.to_owned(), map);
    }

    pub fn get(&self, store: &str) -> Result<&BoundMap<S>> {
        self.0.get(store).with_context(|| format!("the store {store} is not open"))
    }

    pub fn iter(&self) -> impl Iterator<Item = &BoundMap<S>> {
        self.0.values()
    }

    /// Each map's entry for a table, or for a table that it inherits from.
    pub fn entries<'a>(&'a self, table: &'a str) -> impl Iterator<Item = (&'a BoundMap<S>, &'a MappedTable)> {
        self.iter().flat_map(move |map| {
            let covers = move |mapped: &&MappedTable| mapped.table.members.iter().any(|member| **member == *table);
            map.tables.values().filter(covers).map(move |mapped| (map, mapped))
        })
    }

    /// Whether any map has a `where` for the table.
    pub fn is_covered(&self, table: &str) -> bool {
        self.entries(table).any(|(_, mapped)| mapped.rule.condition.is_some())
    }

    /// Whether a map names the table, and all that name it say that it holds no personal data.
    pub fn is_impersonal(&self, table: &str) -> bool {
        let mut entries = self.entries(table).peekable();
        entries.peek().is_some() && entries.all(|(_, mapped)| mapped.rule.is_impersonal())
    }
}
