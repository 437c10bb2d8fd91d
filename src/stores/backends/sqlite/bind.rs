//! SQLite's part in binding a map. It compiles each piece of SQL, and SQLite's authorizer reports what that reads.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::catalog::{self, ROWID_NAMES};
use super::compile::{Read, Write};
use super::database::{Map, SqliteDatabase};
use super::lookups::Lookups;
use super::overwrite;
use super::schema_fingerprint::Fingerprint;
use crate::base::sql::{column_list, identifier};
use crate::sqlite_file::Query;
use crate::sqlite_file::catalog::TableKind;
use crate::stores::api::StoreConfig;
use crate::stores::map::keep::{Constraints, Keep};
use crate::stores::map::{self, invalid};
use crate::stores::sql::syntax::bracketed;
use crate::stores::sql::syntax::names::{Names, RelationName};
use crate::stores::sql::{Binder, ColumnRef, Reads, Table, Usage};

pub struct MapState {
    pub lookups: Lookups,
    /// By table, what the map's `keep` writes to when it overwrites a row, triggers included.
    pub overwrite_writes: BTreeMap<Rc<str>, Vec<Write>>,
    fingerprint: Fingerprint,
}

impl Binder for SqliteDatabase {
    fn begin_binding(&mut self, store: &StoreConfig, map: &map::Map) -> Result<MapState> {
        if self.load_vec0_tables(map)? {
            self.catalog = catalog::read(&self.db, &self.tables)?;
        }
        Ok(MapState {
            lookups: Lookups::of(&store.name),
            overwrite_writes: BTreeMap::new(),
            fingerprint: Fingerprint::default(),
        })
    }

    fn describe_place(&self, _: &Map) -> String {
        "it".to_owned()
    }

    /// The catalog has no views, and `obstacle` reports a table that SQLite cannot delete from.
    fn require_mappable(&self, _: &Table) -> Result<()> {
        Ok(())
    }

    fn columns_of(&self, map: &Map, relation: &RelationName) -> Option<Vec<String>> {
        let name = map.state.lookups.table_of(&relation.name).unwrap_or(&relation.name);
        let mut columns: Vec<String> = self.db.column("SELECT name FROM pragma_table_xinfo(?1)", [name]).ok()?;
        if columns.is_empty() {
            return None;
        }
        columns.extend(ROWID_NAMES.iter().map(|&name| name.to_owned()));
        Some(columns)
    }

    fn compiles(&self, map: &Map, query: &str) -> bool {
        self.compiler
            .query(&self.db, &format!("{}SELECT * FROM {}", map.state.lookups.prefix, bracketed(query)))
            .is_ok()
    }

    fn declare_lookup(&self, map: &mut Map, name: &str, query: &str, _: &Names) -> Result<()> {
        let reads = map.state.lookups.declare(self, name, query)?;
        map.state.fingerprint.note(query, &reads);
        Ok(())
    }

    fn inspect(&self, map: &mut Map, sql: &str, usage: Usage<'_>, _: &Names) -> Result<Reads> {
        let prefix = &map.state.lookups.prefix;
        let (Usage::Condition(table) | Usage::Time(table)) = usage else {
            let compiled = self.compiler.query(&self.db, &format!("{prefix}SELECT * FROM {}", bracketed(sql)))?;
            map.state.fingerprint.note(sql, &compiled.reads);
            return Ok(Reads::default());
        };
        let query = format!("SELECT 1 FROM {} WHERE {}", table.sql_name, bracketed(sql));
        let compiled = self.compiler.query(&self.db, &format!("{prefix}{query}"))?;
        map.state.fingerprint.note(&query, &compiled.reads);
        Ok(self.describe_reads(map, table, BTreeSet::from_iter(compiled.reads)))
    }

    fn note_id_columns(&self, map: &mut Map, table: &Table, columns: &[String]) -> Result<()> {
        let reads = Vec::from_iter(columns.iter().map(|column| (table.name.to_string(), column.clone())));
        map.state.fingerprint.note(&column_list(&table.sql_name, columns), &reads);
        Ok(())
    }

    fn adapt(&self, _: &Map, _: &Table, condition: &str) -> Result<String> {
        Ok(condition.to_owned())
    }

    fn tables_named_by(&self, _: &Map, query: &str) -> Result<Vec<Rc<Table>>> {
        let sql = format!("SELECT * FROM {}", bracketed(query));
        self.compiler.query(&self.db, &sql)?;
        let names: Vec<String> = self.timed(|| self.db.prepare(&sql)?.query_map([], |row| row.get(0))?.collect())?;
        Ok(names.iter().filter_map(|name| self.catalog.tables.get(&**name)).cloned().collect())
    }

    fn constraints(&self, table: &Table) -> Result<Constraints> {
        let name = &*table.name;
        let indexes: Vec<String> =
            self.db.column("SELECT name FROM pragma_index_list(?1) WHERE \"unique\" AND NOT partial", [name])?;
        let columns_of = |index| self.db.column("SELECT coalesce(name, '') FROM pragma_index_info(?1)", [index]);
        Ok(Constraints {
            required: self.db.column("SELECT name FROM pragma_table_info(?1) WHERE \"notnull\"", [name])?,
            keys: Vec::new(),
            unique: indexes.iter().map(columns_of).collect::<Result<_>>()?,
        })
    }

    fn check_keep(&self, map: &mut Map, table: &Table, keep: &Keep) -> Result<()> {
        let table = self.file_table(table);
        ensure!(
            table.info.kind == TableKind::Ordinary,
            invalid("it is a virtual table, whose old values a \"set\" would not remove")
        );
        let writes = self.compiler.writes_of(&self.db, &overwrite::statement(table, keep));
        let writes = writes.map_err(|cause| invalid(format!("its \"keep\" fails: {cause}")))?;
        map.state.overwrite_writes.insert(table.name.clone(), writes);
        Ok(())
    }

    fn array_items(&self, table: &Table, column: &str) -> Result<String> {
        let column = table.qualified(column);
        Ok(format!(
            "SELECT DISTINCT item.atom FROM {}, json_each(CASE WHEN json_valid({column}) THEN {column} END) AS item
             WHERE typeof(item.key) = 'integer'",
            table.sql_name
        ))
    }

    fn finish_binding(&mut self, store: &StoreConfig, mut map: Map) -> Result<String> {
        let fingerprint = &mut map.state.fingerprint;
        if !map.is_preset {
            fingerprint.note_layouts(self);
        }
        if let Some(earlier) = &store.fingerprint {
            fingerprint.require_same_meaning(&serde_json::from_str(earlier)?)?;
        }
        let fingerprint = serde_json::to_string(fingerprint)?;
        self.maps.insert(&store.name, map);
        Ok(fingerprint)
    }
}

impl SqliteDatabase {
    fn describe_reads(&self, map: &Map, table: &Table, reads: BTreeSet<Read>) -> Reads {
        let lookups = &map.state.lookups;
        let of_table = reads.iter().filter(|(name, _)| **name == *table.name);
        // A view's columns are reported too, but so are the columns of the tables behind it.
        let stored = reads.iter().filter(|(name, column)| {
            lookups.has_table(name) || self.tables.get(name).is_some_and(|table| table.column(column).is_some())
        });
        Reads {
            own: of_table.filter_map(|(_, column)| table.column(column)).cloned().collect(),
            columns: stored
                .map(|(name, column)| ColumnRef { table: identifier(name), column: column.clone() })
                .collect(),
            sources: lookups
                .sources(&reads)
                .into_iter()
                .filter(|source| **source != *table.name)
                .map(Rc::from)
                .collect(),
        }
    }
}
