//! Damage that a deletion's side effects may do without an error.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::compile::Action;
use super::session::Session;
use super::triggers::reachable_writes;
use crate::base::text::quoted;
use crate::sqlite_file::catalog::TableKind;
use crate::sqlite_file::{self, Query};
use crate::stores::api::session::{Deletion, Purpose};

/// Measures of the tables that side effects write to.
pub struct Soundness<'a> {
    miscounts: BTreeMap<&'a str, Option<i64>>,
    /// Rows of an index that no covered row accounts for.
    unmirrored: BTreeMap<&'a str, Option<u64>>,
    /// Rows with a dangling foreign key. Only a rehearsal counts them, since a commit checks for itself.
    dangling: BTreeMap<&'a str, Option<u64>>,
}

impl<'a> Soundness<'a> {
    pub fn measure(session: &'a Session, deletion: &Deletion<'_>) -> Self {
        let mut written = reachable_writes(session, deletion);
        written.retain(|write| write.trigger.is_some() || write.action == Action::Update);
        let is_written = |name: &str| written.iter().any(|write| write.table == name);
        let mut soundness = Self { miscounts: BTreeMap::new(), unmirrored: BTreeMap::new(), dangling: BTreeMap::new() };
        for (name, table) in session.tables.iter().filter(|(name, _)| is_written(name)) {
            if table.is_full_text() && !session.is_covered(name) && !session.is_impersonal(name) {
                soundness.unmirrored.insert(name, session.count_unmirrored(table).ok());
            }
            // Only the `delete` command takes an index's word for it that the row was there.
            if let TableKind::FullText(index) = table.info.kind
                && !table.keeps_inserted_rows()
                && !table.info.definition.contains("contentless_delete")
            {
                soundness.miscounts.insert(name, sqlite_file::miscount(&session.db, name, index));
            }
        }
        for key in session.foreign_keys.iter().filter(|_| session.purpose == Purpose::DryRun) {
            if is_written(&key.child) || is_written(&key.parent) {
                let count = || session.db.value("SELECT count(*) FROM pragma_foreign_key_check(?1)", [&key.child]).ok();
                soundness.dangling.entry(&key.child).or_insert_with(count);
            }
        }
        soundness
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
