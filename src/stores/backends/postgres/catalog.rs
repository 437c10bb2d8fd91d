//! What PostgreSQL's own catalog says of a database's tables and views, and of the foreign keys between them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::connection::Connection;
use crate::base::sql::{column_list, identifier};
use crate::stores::api::OnDelete;
use crate::stores::sql::{Catalog, ColumnRef, ForeignKey, Table};

pub type Oid = u32;

const PAGE_BYTES: u64 = 8_192;

pub struct Relations {
    pub tables: BTreeMap<Oid, Relation>,
    pub foreign_keys: Vec<Constraint>,
    oids: BTreeMap<Rc<str>, Oid>,
}

/// A table or a view.
#[derive(Deserialize)]
pub struct Relation {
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
    /// The triggers that a delete or an update fires.
    pub triggers: Vec<String>,
    pub delete_rules: Vec<String>,
    /// What a view reads.
    drawn_from: Vec<Oid>,
    /// `schema.name`, which is the name of the table in a `Row`.
    #[serde(skip)]
    pub full_name: Rc<str>,
    /// The tables whose rows a query of this one gives: itself, its partitions, and the tables that inherit from it.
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
    /// For a domain, the name of its base type.
    #[serde(rename = "type")]
    pub type_name: String,
    pub is_generated: bool,
    pub is_required: bool,
}

impl Column {
    /// For an array, the name of its items' type.
    pub fn item_type(&self) -> Option<&str> {
        self.type_name.strip_prefix('_')
    }
    pub fn is_text(&self) -> bool {
        ["text", "varchar", "bpchar", "citext"].contains(&&*self.type_name)
    }
}

#[derive(Deserialize)]
struct Declared {
    columns: Vec<i16>,
    parent: Oid,
    parent_columns: Vec<i16>,
    action: char,
}

/// A declared foreign key.
#[derive(Clone)]
pub struct Constraint {
    pub child: Oid,
    pub child_columns: Vec<String>,
    pub parent: Oid,
    pub parent_columns: Vec<String>,
    pub on_delete: OnDelete,
}

impl Relations {
    pub fn read(db: &Connection) -> Result<Self> {
        let mut tables = BTreeMap::new();
        for json in db.column::<String>(include_str!("catalog.sql"), &[])? {
            let table: Relation = serde_json::from_str(&json)?;
            tables
                .insert(table.oid, Relation { full_name: format!("{}.{}", table.schema, table.name).into(), ..table });
        }
        let oids = tables.values().map(|table| (table.full_name.clone(), table.oid)).collect();
        let mut relations = Self { tables, foreign_keys: Vec::new(), oids };
        for oid in Vec::from_iter(relations.tables.keys().copied()) {
            for ancestor in relations.reach(oid, |table| &table.parents) {
                relations.tables.entry(ancestor).and_modify(|table| _ = table.members.insert(oid));
            }
        }
        let declared =
            relations.tables.values().flat_map(|child| child.foreign_keys.iter().map(move |key| (child, key)));
        relations.foreign_keys = declared.filter_map(|(child, key)| relations.resolve(child, key)).collect();
        Ok(relations)
    }

    /// Describes the tables and foreign keys to the shared SQL code.
    pub fn catalog(&self) -> Catalog {
        let describe = |relation: &Relation| Table {
            name: relation.full_name.clone(),
            sql_name: relation.sql_name(),
            alias: identifier(&relation.name),
            columns: relation.columns.iter().map(|column| column.name.clone()).collect(),
            hidden_columns: &[],
            primary_key: relation.primary_key(),
            record_key: relation.primary_key(),
            members: self.members(relation).map(|member| member.full_name.clone()).collect(),
            ignores_case: false,
        };
        let tables: BTreeMap<_, _> =
            self.tables.values().map(|relation| (relation.full_name.clone(), Rc::new(describe(relation)))).collect();
        let table = |oid| tables[&self.tables[&oid].full_name].clone();
        let foreign_key = |key: &Constraint| ForeignKey {
            child: table(key.child),
            child_columns: key.child_columns.clone(),
            parent: table(key.parent),
            parent_columns: key.parent_columns.clone(),
            on_delete: key.on_delete,
        };
        Catalog { foreign_keys: self.foreign_keys.iter().map(foreign_key).collect(), tables }
    }

    /// Looks up a table by its name in `catalog`. Panics on any other name.
    pub fn by_full_name(&self, name: &str) -> &Relation {
        &self.tables[&self.oids[name]]
    }

    pub fn has_sql_name(&self, sql_name: &str) -> bool {
        self.tables.values().any(|table| table.sql_name() == sql_name)
    }

    /// `None` for a column of a lookup, and for one that is gone.
    pub fn column_number(&self, ColumnRef { table, column }: &ColumnRef) -> Option<i16> {
        let has_column = |relation: &&Relation| relation.columns.iter().any(|own| own.name == *column);
        let relation = self.tables.values().filter(has_column).find(|relation| relation.sql_name() == *table)?;
        Some(relation.column(column)?.number)
    }

    fn resolve(&self, child: &Relation, key: &Declared) -> Option<Constraint> {
        Some(Constraint {
            child: child.oid,
            child_columns: child.names_of(&key.columns),
            parent: key.parent,
            parent_columns: self.tables.get(&key.parent)?.names_of(&key.parent_columns),
            on_delete: match key.action {
                'c' => OnDelete::Cascade,
                'n' | 'd' => OnDelete::Clear,
                _ => OnDelete::Restrict,
            },
        })
    }

    /// Returns the table and all that `next` leads to from it, in any number of steps.
    fn reach(&self, from: Oid, next: impl Fn(&Relation) -> &[Oid]) -> BTreeSet<Oid> {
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
    pub fn changed_by_deletes_from<'a>(&'a self, tables: impl Iterator<Item = &'a Relation>) -> BTreeSet<Oid> {
        let mut losing = BTreeSet::new();
        let mut cleared = BTreeSet::new();
        let mut waiting = Vec::from_iter(tables);
        while let Some(table) = waiting.pop() {
            for &member in table.members.iter().filter(|member| losing.insert(**member)) {
                for key in self.foreign_keys.iter().filter(|key| key.parent == member) {
                    match key.on_delete {
                        OnDelete::Cascade => waiting.push(&self.tables[&key.child]),
                        OnDelete::Clear => cleared.extend(&self.tables[&key.child].members),
                        OnDelete::Restrict => {}
                    }
                }
            }
        }
        &losing | &cleared
    }

    pub fn get(&self, oid: Oid) -> Result<&Relation> {
        self.tables.get(&oid).context("a table was made while the database was being read")
    }

    /// The table under which the rows stored in this one are counted. For a partition, that is the partitioned table.
    pub fn root(&self, oid: Oid) -> Result<&Relation> {
        let table = self.get(oid)?;
        match table.parents[..] {
            [parent] if table.is_partition => self.root(parent),
            _ => Ok(table),
        }
    }

    pub fn named(&self, schema: &str, name: &str) -> Option<&Relation> {
        self.tables.values().find(|table| table.schema == schema && table.name == name)
    }

    /// Finds a table by a name from a map or a request: as it is written, in lower case, or as `schema.name`.
    pub fn find(&self, schema: &str, name: &str) -> Option<&Relation> {
        let elsewhere = || self.tables.values().find(|table| *table.full_name == *name);
        self.named(schema, name).or_else(|| self.named(schema, &name.to_ascii_lowercase())).or_else(elsewhere)
    }

    pub fn members<'a>(&'a self, table: &'a Relation) -> impl Iterator<Item = &'a Relation> {
        table.members.iter().filter_map(|member| self.tables.get(member))
    }

    pub fn bytes(&self) -> u64 {
        self.tables.values().map(|table| table.pages * PAGE_BYTES).sum()
    }
}

impl Relation {
    pub fn sql_name(&self) -> String {
        format!("{}.{}", identifier(&self.schema), identifier(&self.name))
    }

    /// The table's name for a `FROM` clause. It excludes the tables that inherit from this one,
    /// since this table's keys do not apply to them.
    pub fn only(&self) -> String {
        format!("{}{}", if self.kind == Kind::Partitioned { "" } else { "ONLY " }, self.sql_name())
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        let named = |name: &str| self.columns.iter().find(|column| column.name == name);
        named(name).or_else(|| named(&name.to_ascii_lowercase()))
    }

    pub fn primary_key(&self) -> Vec<String> {
        self.names_of(&self.primary_key)
    }

    /// An expression for a row's key, as it is shown to people.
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
