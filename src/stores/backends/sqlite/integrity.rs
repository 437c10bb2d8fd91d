//! Damage that a deletion's side effects may do without an error.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::compile::Action;
use super::database::SqliteDatabase;
use super::triggers::reachable_writes;
use crate::base::text::quoted;
use crate::sqlite_file::catalog::TableKind;
use crate::sqlite_file::{self, Query};
use crate::stores::api::Deletion;

/// Counts that are taken before and after a deletion, in the tables that its triggers and foreign keys write to.
pub struct Integrity<'a> {
    /// By full-text index, how far its count of rows is from the true one.
    miscounts: BTreeMap<&'a str, Option<i64>>,
    /// Rows of an index that no covered row accounts for.
    unmirrored: BTreeMap<&'a str, Option<u64>>,
    /// Rows with a dangling foreign key. Only a dry run counts them, since a commit checks for itself.
    dangling: BTreeMap<&'a str, Option<u64>>,
}

impl<'a> Integrity<'a> {
    pub fn measure(database: &'a SqliteDatabase, deletion: &Deletion<'_>) -> Self {
        let mut written = reachable_writes(database, deletion);
        written.retain(|write| write.trigger.is_some() || write.action == Action::Update);
        let is_written = |name: &str| written.iter().any(|write| write.table == name);
        let mut integrity = Self { miscounts: BTreeMap::new(), unmirrored: BTreeMap::new(), dangling: BTreeMap::new() };
        for (name, table) in database.tables.iter().filter(|(name, _)| is_written(name)) {
            if table.is_full_text() && !database.maps.is_covered(name) && !database.maps.is_impersonal(name) {
                integrity.unmirrored.insert(name, database.count_unmirrored(table).ok());
            }
            // An index without text takes the `delete` command on trust, and is damaged if it never had that row.
            if let TableKind::FullText(index) = table.info.kind
                && !table.keeps_inserted_rows()
                && !table.info.definition.contains("contentless_delete")
            {
                integrity.miscounts.insert(name, sqlite_file::miscount(&database.db, name, index));
            }
        }
        if database.is_dry_run {
            for key in &database.catalog.foreign_keys {
                let child = &*key.child.name;
                if is_written(child) || is_written(&key.parent.name) {
                    let count = || database.db.value("SELECT count(*) FROM pragma_foreign_key_check(?1)", [child]).ok();
                    integrity.dangling.entry(child).or_insert_with(count);
                }
            }
        }
        integrity
    }

    pub fn require_no_worse(&self, before: &Self) -> Result<()> {
        if let Some((index, _)) = self.miscounts.iter().find(|&(name, now)| before.miscounts.get(name) != Some(now)) {
            bail!(
                "a trigger would damage the full-text index {} by taking out a row that it never had; \
                 have the application rebuild the index",
                quoted(index)
            );
        }
        if let Some((index, _)) = self.unmirrored.iter().find(|&(name, now)| before.unmirrored.get(name) < Some(now)) {
            bail!("the triggers leave a deleted row in the full-text index {}; give it a \"where\"", quoted(index));
        }
        if let Some((table, _)) = self.dangling.iter().find(|&(name, now)| before.dangling.get(name) < Some(now)) {
            bail!("cannot commit: FOREIGN KEY constraint failed in {}", quoted(table));
        }
        Ok(())
    }
}
