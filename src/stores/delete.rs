//! Deletes selected rows from a store, or names what stands in the way.

use anyhow::{Context, Result, bail};

use super::{Selection, Store};
use crate::base::text::quoted;

impl Store {
    pub fn check_deletable(&self, selection: &Selection) -> Result<()> {
        for (name, key) in selection.iter() {
            let table = &self.tables[name];
            if let Some(obstacle) = &table.obstacle {
                bail!("{obstacle}");
            }
            for link in table.children.iter().filter(|link| !link.cascades) {
                if self.children(table, key, link)?.iter().any(|child| !selection.contains(&link.table, child)) {
                    bail!(
                        "a foreign key of {} points at a row of {}, and the map does not select the rows that do",
                        quoted(&link.table),
                        quoted(name)
                    );
                }
            }
        }
        Ok(())
    }

    pub fn delete(&self, selection: &Selection) -> Result<()> {
        for (name, key) in selection.iter() {
            let table = &self.tables[name];
            let sql = format!("DELETE FROM {} WHERE {}", table.sql_name(), table.key_is(&table.sql_name()));
            let cannot_delete = || format!("cannot delete from {}", quoted(name));
            // No change is fine where a cascade came first, but not where a trigger kept the row.
            if self.at_row(&sql, key)?.raw_execute().with_context(cannot_delete)? == 0
                && self.at_row(&table.select_keys(&table.key_is(&table.sql_name())), key)?.raw_query().next()?.is_some()
            {
                bail!("{}: a trigger kept the row", cannot_delete());
            }
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        self.db.execute_batch("COMMIT").context("cannot commit")
    }
}
