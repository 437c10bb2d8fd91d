//! Which tables and columns a map's SQL reads. PostgreSQL reports that only for a view, and creating one would write
//! to the application's database. So the names that the parser found are looked up in the catalog.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::database::{Map, PostgresDatabase};
use crate::base::sql::identifier;
use crate::stores::sql::syntax::names::{Names, RelationName};
use crate::stores::sql::{ColumnRef, Reads, Table};

/// A query of a map that its conditions read as a table.
pub struct Lookup {
    pub name: String,
    pub columns: Vec<String>,
    /// The tables that it reads.
    pub sources: BTreeSet<Rc<str>>,
}

/// A table, view or lookup that a query reads.
pub struct Source {
    sql_name: String,
    pub columns: Vec<String>,
    /// Itself, and the tables behind it.
    tables: BTreeSet<Rc<str>>,
}

impl PostgresDatabase {
    /// Looks up a name as the server would: among the lookups first, and then along the search path.
    pub fn source(&self, map: &Map, RelationName { schema, name }: &RelationName) -> Option<Source> {
        if let Some(lookup) = map.state.lookups.iter().find(|lookup| schema.is_none() && lookup.name == *name) {
            return Some(Source {
                sql_name: identifier(name),
                columns: lookup.columns.clone(),
                tables: lookup.sources.clone(),
            });
        }
        let relation = match schema {
            Some(schema) => self.relations.named(schema, name)?,
            None => map.state.search_path.iter().find_map(|schema| self.relations.named(schema, name))?,
        };
        let behind = self.relations.sources(relation.oid).into_iter().filter_map(|oid| self.relations.get(oid).ok());
        Some(Source {
            sql_name: relation.sql_name(),
            columns: relation.columns.iter().map(|column| column.name.clone()).collect(),
            tables: behind.map(|table| table.full_name.clone()).collect(),
        })
    }

    /// A column counts as read in every table that the SQL reads and that has a column of that name.
    pub fn reads(&self, map: &Map, about: Option<&Table>, names: &Names) -> Reads {
        let mut reads = Reads::default();
        for source in names.relations.iter().filter_map(|relation| self.source(map, relation)) {
            let named = source.columns.into_iter().filter(|column| names.columns.contains(column));
            reads.columns.extend(named.map(|column| ColumnRef { table: source.sql_name.clone(), column }));
            reads.sources.extend(source.tables);
        }
        if let Some(table) = about {
            reads.own = table.columns.iter().filter(|column| names.own.contains(*column)).cloned().collect();
            let own =
                reads.own.iter().map(|column| ColumnRef { table: table.sql_name.clone(), column: column.clone() });
            reads.columns.extend(own);
            reads.sources.retain(|source| !table.members.contains(source));
        }
        reads
    }
}
