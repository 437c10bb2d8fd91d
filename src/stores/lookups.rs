//! A map's lookups: queries that run once, into indexed tables in memory, so that a batch does not
//! read a large table again for each subject.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::Store;
use super::map::invalid;
use crate::base::text::quoted;
use crate::sqlite::{Query, identifier};

impl Store {
    /// Makes their tables, still empty, so that conditions can be compiled.
    pub(super) fn declare_lookups(&mut self, lookups: BTreeMap<String, String>) -> Result<()> {
        // They hold subjects' ids, which must reach no temporary file.
        self.db.execute_batch("PRAGMA temp_store = MEMORY")?;
        for (name, query) in lookups {
            let query = format!("SELECT DISTINCT * FROM ({query}\n)");
            self.declare(&name, &query).with_context(|| format!("lookup {}", quoted(&name)))?;
            self.lookups.insert(name, query);
        }
        Ok(())
    }

    fn declare(&mut self, name: &str, query: &str) -> Result<()> {
        let is_taken = self.db.any("SELECT 1 FROM pragma_table_list(?1)", [name])?;
        ensure!(!is_taken, invalid("the file has a table of that name"));
        ensure!(self.inspect_query(query)?.parameters.is_empty(), invalid("a lookup takes no parameter"));
        let table = identifier(name);
        self.write_lookup(&format!("CREATE TEMP TABLE {table} AS {query} LIMIT 0"))?;
        for column in self.db.column::<String>("SELECT name FROM pragma_table_info(?1)", [name])? {
            let index = identifier(&format!("{name} by {column}"));
            self.write_lookup(&format!("CREATE INDEX temp.{index} ON {table} ({})", identifier(&column)))?;
        }
        Ok(())
    }

    /// On first use, which for an erasure is under the write lock and before any delete.
    pub(super) fn fill_lookups(&self) -> Result<()> {
        if !self.lookups_are_filled.get() {
            for (name, query) in &self.lookups {
                self.write_lookup(&format!("INSERT INTO temp.{} {query}", identifier(name)))?;
            }
            self.lookups_are_filled.set(true);
        }
        Ok(())
    }

    /// A store that is open for reading refuses even temporary tables.
    fn write_lookup(&self, sql: &str) -> Result<()> {
        let was_query_only: bool = self.db.value("PRAGMA query_only", [])?;
        self.db.pragma_update(None, "query_only", false)?;
        let outcome = self.db.execute(sql, []);
        self.db.pragma_update(None, "query_only", was_query_only)?;
        Ok(outcome.map(drop)?)
    }
}
