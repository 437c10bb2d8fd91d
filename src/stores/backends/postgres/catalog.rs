//! The tables of a database, and the ties between them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::connection::{Connection, identifier};
use crate::stores::api::session::OnDelete;

pub type Oid = u32;

const PAGE_BYTES: u64 = 8_192;

pub struct Catalog {
    pub tables: BTreeMap<Oid, Table>,
    pub foreign_keys: Vec<ForeignKey>,
}

#[derive(Deserialize)]
pub struct Table {
    pub oid: Oid,
    pub schema: String,
    pub name: String,
    pub kind: Kind,
    /// Changes when the table is rewritten.
    pub file: Oid,
    pages: u64,
    pub is_partition: bool,
    parents: Vec<Oid>,
    pub columns: Vec<Column>,
    primary_key: Vec<i16>,
    foreign_keys: Vec<Declared>,
    /// Those that a delete or an update fires.
    pub triggers: Vec<String>,
    pub delete_rules: Vec<String>,
    /// What a view reads.
    drawn_from: Vec<Oid>,
    /// With its schema.
    #[serde(skip)]
    pub full_name: Rc<str>,
    /// The tables whose rows a query of this one gives: itself, its partitions, and its heirs.
    #[serde(skip)]
    pub members: BTreeSet<Oid>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Kind {
    #[serde(rename = "r")]
    Ordinary,
    #[serde(rename = "p")]
    Partitioned,
    #[serde(rename = "f")]
    Foreign,
    #[serde(rename = "m")]
    MaterializedView,
    #[serde(rename = "v")]
    View,
}

#[derive(Deserialize)]
pub struct Column {
    pub name: String,
    pub number: i16,
    /// For a domain, that of its base.
    #[serde(rename = "type")]
    pub type_name: String,
    pub is_generated: bool,
    pub is_required: bool,
}

#[derive(Deserialize)]
struct Declared {
    columns: Vec<i16>,
    parent: Oid,
    parent_columns: Vec<i16>,
    action: char,
}

#[derive(Clone)]
pub struct ForeignKey {
    pub child: Oid,
    pub child_columns: Vec<String>,
    pub parent: Oid,
    pub parent_columns: Vec<String>,
    pub tie: OnDelete,
}

impl Catalog {
    pub fn read(db: &Connection) -> Result<Self> {
        let mut tables = BTreeMap::new();
        for json in db.column::<String>(include_str!("catalog.sql"), &[])? {
            let table: Table = serde_json::from_str(&json)?;
            tables.insert(table.oid, Table { full_name: format!("{}.{}", table.schema, table.name).into(), ..table });
        }
        let mut catalog = Self { tables, foreign_keys: Vec::new() };
        for oid in Vec::from_iter(catalog.tables.keys().copied()) {
            for ancestor in catalog.reach(oid, |table| &table.parents) {
                catalog.tables.entry(ancestor).and_modify(|table| _ = table.members.insert(oid));
            }
        }
        let declared = catalog.tables.values().flat_map(|child| child.foreign_keys.iter().map(move |key| (child, key)));
        catalog.foreign_keys = declared.filter_map(|(child, key)| catalog.resolve(child, key)).collect();
        Ok(catalog)
    }

    fn resolve(&self, child: &Table, key: &Declared) -> Option<ForeignKey> {
        Some(ForeignKey {
            child: child.oid,
            child_columns: child.names_of(&key.columns),
            parent: key.parent,
            parent_columns: self.tables.get(&key.parent)?.names_of(&key.parent_columns),
            tie: match key.action {
                'c' => OnDelete::Cascade,
                'n' | 'd' => OnDelete::Clear,
                _ => OnDelete::Restrict,
            },
        })
    }

    /// The table, and all that `next` leads to from it.
    fn reach(&self, from: Oid, next: impl Fn(&Table) -> &[Oid]) -> BTreeSet<Oid> {
        let mut reached = BTreeSet::new();
        let mut waiting = vec![from];
        while let Some(oid) = waiting.pop() {
            if let Some(table) = self.tables.get(&oid)
                && reached.insert(oid)
            {
                waiting.extend(next(table));
            }
        }
        reached
    }

    /// A table itself, or a view with the tables that it reads.
    pub fn sources(&self, table: Oid) -> BTreeSet<Oid> {
        self.reach(table, |table| &table.drawn_from)
    }

    /// The tables, with those that their foreign keys cascade to or clear a reference in.
    pub fn changed_by_deletes_from<'a>(&'a self, tables: impl Iterator<Item = &'a Table>) -> BTreeSet<Oid> {
        let mut losing = BTreeSet::new();
        let mut cleared = BTreeSet::new();
        let mut waiting = Vec::from_iter(tables);
        while let Some(table) = waiting.pop() {
            for &member in table.members.iter().filter(|member| losing.insert(**member)) {
                for key in self.foreign_keys.iter().filter(|key| key.parent == member) {
                    match key.tie {
                        OnDelete::Cascade => waiting.push(&self.tables[&key.child]),
                        OnDelete::Clear => cleared.extend(&self.tables[&key.child].members),
                        OnDelete::Restrict => {}
                    }
                }
            }
        }
        &losing | &cleared
    }

    pub fn get(&self, oid: Oid) -> Result<&Table> {
        self.tables.get(&oid).context("a table was made while the database was being read")
    }

    /// The table under which rows stored in this one are counted: for a partition, the whole.
    pub fn home(&self, oid: Oid) -> Result<&Table> {
        let table = self.get(oid)?;
        match table.parents[..] {
            [parent] if table.is_partition => self.home(parent),
            _ => Ok(table),
        }
    }

    pub fn named(&self, schema: &str, name: &str) -> Option<&Table> {
        self.tables.values().find(|table| table.schema == schema && table.name == name)
    }

    /// As a map or a request names it: exactly, in a case that SQL would fold, or with another schema.
    pub fn find(&self, schema: &str, name: &str) -> Option<&Table> {
        let elsewhere = || self.tables.values().find(|table| *table.full_name == *name);
        self.named(schema, name).or_else(|| self.named(schema, &name.to_ascii_lowercase())).or_else(elsewhere)
    }

    pub fn members<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a Table> {
        table.members.iter().filter_map(|member| self.tables.get(member))
    }

    pub fn bytes(&self) -> u64 {
        self.tables.values().map(|table| table.pages * PAGE_BYTES).sum()
    }
}

impl Table {
    pub fn sql_name(&self) -> String {
        format!("{}.{}", identifier(&self.schema), identifier(&self.name))
    }

    /// Without its heirs, to which its keys do not apply.
    pub fn only(&self) -> String {
        format!("{}{}", if self.kind == Kind::Partitioned { "" } else { "ONLY " }, self.sql_name())
    }

    /// What a map's conditions call it.
    pub fn alias(&self) -> String {
        identifier(&self.name)
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        let named = |name: &str| self.columns.iter().find(|column| column.name == name);
        named(name).or_else(|| named(&name.to_ascii_lowercase()))
    }

    pub fn primary_key(&self) -> Vec<String> {
        self.names_of(&self.primary_key)
    }

    /// An expression for a row's key, for people.
    pub fn key_text(&self, alias: &str) -> String {
        match &self.primary_key()[..] {
            [] => format!("{alias}.ctid::text"),
            key => format!("concat_ws(', ', {})", column_list(alias, key)),
        }
    }

    fn names_of(&self, numbers: &[i16]) -> Vec<String> {
        let named = |number: &i16| self.columns.iter().find(|column| column.number == *number);
        numbers.iter().filter_map(named).map(|column| column.name.clone()).collect()
    }
}

impl ForeignKey {
    pub fn join(&self, parent: &str, child: &str) -> String {
        format!("({}) = ({})", column_list(parent, &self.parent_columns), column_list(child, &self.child_columns))
    }
}

/// `alias."a", alias."b"`
pub fn column_list(alias: &str, columns: &[String]) -> String {
    Vec::from_iter(columns.iter().map(|column| format!("{alias}.{}", identifier(column)))).join(", ")
}
