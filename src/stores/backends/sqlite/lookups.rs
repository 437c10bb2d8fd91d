//! A map's lookups: queries that run once, into indexed tables in memory, so that a batch does not
//! read a large table again for each subject.

use std::cell::Cell;

use anyhow::{Result, ensure};

use super::compile::Read;
use super::session::Session;
use crate::sqlite_file::{Query, identifier};
use crate::stores::map::invalid;

#[derive(Default)]
pub struct Lookups {
    declared: Vec<Lookup>,
    /// Goes before a query, and gives the lookups their names. Two maps of one file may use the same.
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
    /// Makes its table, still empty, so that conditions can be compiled. Returns what it reads.
    pub fn declare(&mut self, session: &Session, store: &str, name: &str, query: &str) -> Result<Vec<Read>> {
        let is_taken = session.db.any("SELECT 1 FROM pragma_table_list(?1)", [name])?;
        ensure!(!is_taken, invalid("the file has a table of that name"));
        let query = format!("{}SELECT DISTINCT * FROM ({query}\n)", self.prefix);
        let compiled = session.compile(&query)?;
        ensure!(compiled.parameters.is_empty(), invalid("a lookup takes no parameter"));

        // In hex, because the names of stores may differ only in case, and those of tables may not.
        let table = format!("{name} of {}", hex::encode(store));
        let sql_name = identifier(&table);
        session.write_temporary(&format!("CREATE TEMP TABLE {sql_name} AS {query} LIMIT 0"))?;
        for column in session.db.column::<String>("SELECT name FROM pragma_table_info(?1)", [&table])? {
            let index = identifier(&format!("{table} by {column}"));
            session.write_temporary(&format!("CREATE INDEX temp.{index} ON {sql_name} ({})", identifier(&column)))?;
        }
        let opening = if self.prefix.is_empty() { "WITH" } else { "," };
        self.prefix += &format!("{opening} {} AS NOT MATERIALIZED (SELECT * FROM temp.{sql_name}) ", identifier(name));
        self.declared.push(Lookup { name: name.to_ascii_lowercase(), table, query, reads: compiled.reads.clone() });
        Ok(compiled.reads)
    }

    /// On first use, which for an erasure is under the write lock and before any delete.
    pub fn fill(&self, session: &Session) -> Result<()> {
        if !self.are_filled.get() {
            for Lookup { table, query, .. } in &self.declared {
                session.write_temporary(&format!("INSERT INTO temp.{} {query}", identifier(table)))?;
            }
            self.are_filled.set(true);
        }
        Ok(())
    }

    /// Errs towards yes. Once they are filled it does not matter.
    pub fn may_be_read_by(&self, sql: &str) -> bool {
        let is_named =
            |Lookup { name, .. }: &Lookup| name.contains(['"', '`', '\'']) || sql.to_ascii_lowercase().contains(name);
        !self.are_filled.get() && self.declared.iter().any(is_named)
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.declared.iter().any(|lookup| lookup.table == table)
    }

    /// The tables that these reads come from, be it through lookups.
    pub fn sources<'a>(&'a self, reads: impl IntoIterator<Item = &'a Read>) -> Vec<&'a str> {
        let mut tables: Vec<&str> = reads.into_iter().map(|(table, _)| table.as_str()).collect();
        // A lookup reads only those before it.
        for lookup in self.declared.iter().rev() {
            if tables.contains(&&*lookup.table) {
                tables.extend(lookup.reads.iter().map(|(table, _)| table.as_str()));
            }
        }
        tables.retain(|table| !self.has_table(table));
        tables
    }
}

impl Session {
    pub(super) fn write_temporary(&self, sql: &str) -> Result<()> {
        self.with_temporary_writes(|| self.timed(|| self.db.execute(sql, [])).map(drop))
    }

    /// A file that is open for reading refuses even temporary tables.
    pub(super) fn with_temporary_writes(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let was_query_only: bool = self.db.value("PRAGMA query_only", [])?;
        self.db.pragma_update(None, "query_only", false)?;
        let outcome = write();
        self.db.pragma_update(None, "query_only", was_query_only)?;
        outcome
    }
}
