//! Which columns a map's SQL names. PostgreSQL tells that only of a view, and making one would write to
//! the application's database. So the names in the text are looked up in the catalog.

use std::collections::BTreeSet;

use super::catalog::{Catalog, Oid, Table};
use super::connection::identifier;
use super::syntax::{self, Name};

/// A query of a map that its conditions read as a table.
pub struct Lookup {
    pub name: String,
    pub columns: Vec<String>,
    pub sources: BTreeSet<Oid>,
}

#[derive(Default)]
pub struct Reads {
    /// Of the row that a condition is about.
    pub own: Vec<String>,
    /// Of any table, view or lookup, the condition's own table included.
    pub columns: BTreeSet<Read>,
    /// The tables that its subqueries read, be it through views and lookups.
    pub sources: BTreeSet<Oid>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    /// As SQL.
    pub table: String,
    pub column: String,
    /// Stays with a column that is renamed. 0 in a lookup.
    pub number: i16,
}

/// Where names are looked up.
pub struct Scope<'a> {
    pub catalog: &'a Catalog,
    pub schemas: &'a [String],
    pub lookups: &'a [Lookup],
}

impl Scope<'_> {
    pub fn reads(&self, sql: &str, about: Option<&Table>) -> Reads {
        let names = syntax::names(sql);
        let mut reads = Reads::default();
        let is_named = |column: &str| names.iter().any(|name| name.text == column && !name.is_call);
        let columns_of = |table: &Table| {
            let named = table.columns.iter().filter(|column| is_named(&column.name));
            Vec::from_iter(named.map(|own| Read {
                table: table.sql_name(),
                column: own.name.clone(),
                number: own.number,
            }))
        };
        for name in names.iter().filter(|name| name.is_table && (name.in_subquery || about.is_none())) {
            if let Some(lookup) =
                self.lookups.iter().find(|lookup| name.qualifier.is_none() && lookup.name == name.text)
            {
                let read =
                    |column: &String| Read { table: identifier(&lookup.name), column: column.clone(), number: 0 };
                reads.columns.extend(lookup.columns.iter().filter(|column| is_named(column)).map(read));
                reads.sources.extend(&lookup.sources);
            } else if let Some(table) = self.table(name) {
                reads.columns.extend(columns_of(table));
                reads.sources.extend(self.catalog.sources(table.oid));
            }
        }
        let Some(table) = about else { return reads };
        // In a subquery, a bare name is the outer row's only if no table there has it.
        let means_own = |name: &Name| match &name.qualifier {
            Some(qualifier) => *qualifier == table.name,
            None => !name.in_subquery || !reads.columns.iter().any(|read| read.column == name.text),
        };
        let mut own = columns_of(table);
        own.retain(|read| names.iter().any(|name| name.text == read.column && means_own(name)));
        reads.own = own.iter().map(|read| read.column.clone()).collect();
        reads.columns.extend(own);
        reads
    }

    fn table(&self, name: &Name) -> Option<&Table> {
        match &name.qualifier {
            Some(schema) => self.catalog.named(schema, &name.text),
            None => self.schemas.iter().find_map(|schema| self.catalog.named(schema, &name.text)),
        }
    }
}
