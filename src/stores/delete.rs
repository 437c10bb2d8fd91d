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

    /// Every row of the tables that a delete's triggers insert into.
    pub fn trigger_filled_rows(&self) -> Result<Selection> {
        let mut rows = Selection::default();
        for (name, table) in self.tables.iter().filter(|(_, table)| !table.filled_by.is_empty()) {
            self.keys_where(table, "1", "")?.into_iter().for_each(|key| _ = rows.insert(name, key));
        }
        Ok(rows)
    }

    /// A map may miss a trigger's copy, as when it finds the owner through a row that is now gone.
    /// A copy may also have taken the key of a `deleted` row.
    pub fn require_no_copies(&self, before: &Selection, deleted: &Selection) -> Result<()> {
        for (name, key) in self.trigger_filled_rows()?.iter() {
            if !before.contains(name, key) || deleted.contains(name, key) {
                let triggers: Vec<_> = self.tables[name].filled_by.iter().map(|trigger| quoted(trigger)).collect();
                bail!(
                    "the trigger {} adds a row to {} that this erasure does not select, and that may be a copy",
                    triggers.join(" or "),
                    quoted(name)
                );
            }
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        self.db.execute_batch("COMMIT").context("cannot commit")
    }
}
