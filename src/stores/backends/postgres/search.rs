//! Reads every table of a database for a search. The rows are fetched and searched here, so that what is sought
//! reaches no server's log.

use std::rc::Rc;

use anyhow::{Result, ensure};

use super::catalog::{Column, Kind, Oid, Relation};
use super::ctids;
use super::database::PostgresDatabase;
use crate::base::sql::identifier;
use crate::stores::api::{Search, StoreConfig};
use crate::stores::sql::Base;

/// A schema that the role may not use is no part of the store. A materialized view that was never filled has no rows.
const READABLE: &str = "SELECT oid FROM pg_class WHERE relispopulated AND has_schema_privilege(relnamespace, 'USAGE')";
/// No id has one of these types, and vectors are most of some tables' bytes.
const TYPES_WITHOUT_IDS: [&str; 4] = ["bool", "vector", "halfvec", "sparsevec"];
/// The columns of the query that come before the row's values.
const KEY_COLUMNS: usize = 3;

impl PostgresDatabase {
    pub fn search(&self, store: &StoreConfig, search: &mut Search<'_>) -> Result<()> {
        let map = self.maps.get(&store.name)?;
        let readable: Vec<Oid> = self.db.column(READABLE, &[])?;
        for relation in readable.iter().filter_map(|oid| self.relations.tables.get(oid)) {
            let name = Rc::from(self.display_name(map, &self.catalog.tables[&relation.full_name]));
            let columns = relation.columns.iter().map(|column| column.name.as_str());
            search.names(&name, columns.chain([&*relation.full_name]));
            search.has_triggers |= !relation.triggers.is_empty() || !relation.delete_rules.is_empty();
            // A partition's rows are read through its parent.
            if relation.kind != Kind::View && !relation.is_partition {
                let outcome = self.guarded(map, || self.search_table(relation, &name, search));
                search.note_failure(&name, outcome);
            }
        }
        Ok(())
    }

    fn search_table(&self, table: &Relation, name: &Rc<str>, search: &mut Search<'_>) -> Result<()> {
        ensure!(table.kind != Kind::Foreign, "its rows are on another server");
        self.db.run("SET LOCAL statement_timeout = 0")?;
        let columns =
            Vec::from_iter(table.columns.iter().filter(|column| !TYPES_WITHOUT_IDS.contains(&&*column.type_name)));
        let values = String::from_iter(columns.iter().map(|column| format!(", {}", as_bytes(column))));
        let sql =
            format!("SELECT {}, {}{values} FROM {} AS own", ctids::columns("own"), table.key_text("own"), table.only());
        let mut has_large_objects = false;
        self.db.each(&sql, &[], |result| {
            search.count_row();
            for (column, position) in columns.iter().zip(KEY_COLUMNS..) {
                if let Some(bytes) = result.try_get::<usize, Option<&[u8]>>(position)? {
                    has_large_objects |= column.type_name == "oid";
                    let identify = || Ok((ctids::read(&self.relations, &result, 0)?, result.try_get(KEY_COLUMNS - 1)?));
                    search.value(name, &column.name, bytes, identify)?;
                }
            }
            Ok(())
        })?;
        ensure!(!has_large_objects || !self.is_impersonal(table.oid), "it refers to large objects, which are not read");
        Ok(())
    }
}

fn as_bytes(column: &Column) -> String {
    let value = format!("own.{}", identifier(&column.name));
    match &*column.type_name {
        "bytea" => format!("{value}::bytea"),
        "_bytea" => format!("(SELECT string_agg(part, ' '::bytea) FROM unnest({value}) AS part)"),
        _ => format!("convert_to({value}::text, 'UTF8')"),
    }
}
