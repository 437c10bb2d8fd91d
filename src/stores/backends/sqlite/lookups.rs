//! A map's lookups: queries that run once, into indexed tables in memory, so that a batch does not
//! read a large table again for each subject.

use std::cell::Cell;

use anyhow::{Result, ensure};

use super::compile::Read;
use super::database::SqliteDatabase;
use crate::sqlite_file::{Query, identifier};
use crate::stores::map::invalid;

pub struct Lookups {
    store: String,
    declared: Vec<Lookup>,
    /// A `WITH` clause that goes before each query, and gives the lookups their names.
    /// The tables themselves have other names, since two maps of one file may use the same name for a lookup.
    pub prefix: String,
    are_filled: Cell<bool>,
}

struct Lookup {
    /// In lower case.
    name: String,
    table: String,
    query: String,
    reads: Vec<Read>,
}

impl Lookups {
    pub fn of(store: &str) -> Self {
        Self { store: store.to_owned(), declared: Vec::new(), prefix: String::new(), are_filled: Cell::new(false) }
    }

    /// Creates a lookup's table, still empty, so that conditions can be compiled. Returns what the lookup reads.
    pub fn declare(&mut self, database: &SqliteDatabase, name: &str, query: &str) -> Result<Vec<Read>> {
        let is_taken = database.db.any("SELECT 1 FROM pragma_table_list(?1)", [name])?;
        ensure!(!is_taken, invalid("it has a view of that name"));
        let query = format!("{}SELECT DISTINCT * FROM ({query}\n)", self.prefix);
        let compiled = database.compiler.query(&database.db, &query)?;

        // In hex, because the names of stores may differ only in case, and those of tables may not.
        let table = format!("{name} of {}", hex::encode(&self.store));
        let sql_name = identifier(&table);
        database.write_temporary(&format!("CREATE TEMP TABLE {sql_name} AS {query} LIMIT 0"))?;
        for column in database.db.column::<String>("SELECT name FROM pragma_table_info(?1)", [&table])? {
            let index = identifier(&format!("{table} by {column}"));
            database.write_temporary(&format!("CREATE INDEX temp.{index} ON {sql_name} ({})", identifier(&column)))?;
        }
        let opening = if self.prefix.is_empty() { "WITH" } else { "," };
        self.prefix += &format!("{opening} {} AS NOT MATERIALIZED (SELECT * FROM temp.{sql_name}) ", identifier(name));
        self.declared.push(Lookup { name: name.to_ascii_lowercase(), table, query, reads: compiled.reads.clone() });
        Ok(compiled.reads)
    }

    /// Fills the tables when they are first used. In an erasure, that is under the write lock and before any delete.
    pub fn fill(&self, database: &SqliteDatabase) -> Result<()> {
        if !self.are_filled.get() {
            for Lookup { table, query, .. } in &self.declared {
                database.write_temporary(&format!("INSERT INTO temp.{} {query}", identifier(table)))?;
            }
            self.are_filled.set(true);
        }
        Ok(())
    }

    /// Whether the lookups have to be filled before this SQL runs. Returns true if that is uncertain.
    pub fn may_be_read_by(&self, sql: &str) -> bool {
        let is_named =
            |Lookup { name, .. }: &Lookup| name.contains(['"', '`', '\'']) || sql.to_ascii_lowercase().contains(name);
        !self.are_filled.get() && self.declared.iter().any(is_named)
    }

    /// The temporary table behind a lookup's name.
    pub fn table_of(&self, name: &str) -> Option<&String> {
        self.declared.iter().find(|lookup| lookup.name == name).map(|lookup| &lookup.table)
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.declared.iter().any(|lookup| lookup.table == table)
    }

    /// The tables that these reads come from, directly or through lookups.
    pub fn sources<'a>(&'a self, reads: impl IntoIterator<Item = &'a Read>) -> Vec<&'a str> {
        let mut tables: Vec<&str> = reads.into_iter().map(|(table, _)| table.as_str()).collect();
        // A lookup can read only the lookups declared before it, so one pass backwards finds all.
        for lookup in self.declared.iter().rev() {
            if tables.contains(&&*lookup.table) {
                // SQLite reports its JSON functions as tables, but they only unpack a value of another table.
                let read = lookup.reads.iter().map(|(table, _)| table.as_str());
                tables.extend(read.filter(|table| !matches!(*table, "json_each" | "json_tree")));
            }
        }
        tables.retain(|table| !self.has_table(table));
        tables
    }
}
