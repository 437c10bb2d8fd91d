//! Tells, after a crash, whether a transaction committed. SQLite keeps no record of that and the file
//! is not ours to mark, so the ticket is a sample of the rows that were to go.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::session::Session;
use super::table::Table;
use crate::sqlite_file::Query;
use crate::stores::api::row::{KeyPart, Row, Rows};

const SAMPLE: usize = 64;

/// The sampled rows of one table. They are known by their values, since a `VACUUM` or a `REPLACE` changes rowids.
#[derive(Serialize, Deserialize)]
struct Witnesses {
    columns: Vec<String>,
    /// Its key, and the columns that say whose a row is.
    identity: Vec<String>,
    /// Whether its key is a rowid, which SQLite gives to a new row once it is free.
    reuses_keys: bool,
    /// Of each row's columns, and of its identity.
    digests: Vec<(Option<String>, Option<String>)>,
}

impl Session {
    pub(super) fn ticket(&self, to_delete: &Rows) -> Result<String> {
        let mut ticket = BTreeMap::new();
        for row in to_delete.iter().step_by(to_delete.len() / SAMPLE + 1) {
            let witnesses = ticket.entry(&*row.table).or_insert_with(|| self.no_witnesses(&self.tables[&*row.table]));
            witnesses.digests.push((self.digest(row, &witnesses.columns)?, self.digest(row, &witnesses.identity)?));
        }
        Ok(serde_json::to_string(&ticket)?)
    }

    fn no_witnesses(&self, table: &Table) -> Witnesses {
        let entries = self.maps.values().filter_map(|map| map.tables.get(&*table.name));
        let owner_columns = entries.flat_map(|mapped| mapped.conditions.owner_columns.clone());
        let key = if table.primary_key.is_empty() { &table.key } else { &table.primary_key };
        let has_own_key = self.db.any("SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'", [&*table.name]);
        Witnesses {
            columns: table.columns.clone(),
            identity: key.iter().cloned().chain(owner_columns).collect(),
            reuses_keys: !has_own_key.unwrap_or(false)
                && !table.info.definition.to_uppercase().contains("AUTOINCREMENT"),
            digests: Vec::new(),
        }
    }

    /// They went together or not at all, so the majority decides where the application has changed some.
    pub(super) fn shows_committed(&self, ticket: &str) -> Result<bool> {
        let mut standing = 0;
        let mut gone = 0;
        for (name, witnesses) in serde_json::from_str::<BTreeMap<String, Witnesses>>(ticket)? {
            let (wholes, identities): (HashSet<_>, HashSet<_>) = witnesses.digests.iter().cloned().unzip();
            let wholes = self.digests_found(&name, &witnesses.columns, &wholes)?;
            let identities = self.digests_found(&name, &witnesses.identity, &identities)?;
            for (whole, identity) in &witnesses.digests {
                match (wholes.contains(whole), identities.contains(identity)) {
                    (false, false) => gone += 1,
                    // The row was updated, or a new one has its key.
                    (false, true) if witnesses.reuses_keys => {}
                    _ => standing += 1,
                }
            }
        }
        Ok(standing == 0 || standing < gone)
    }

    fn digests_found(
        &self,
        table: &str,
        columns: &[String],
        wanted: &HashSet<Option<String>>,
    ) -> Result<HashSet<Option<String>>> {
        let mut found = HashSet::new();
        let has_columns =
            |table: &&Table| columns.iter().all(|name| table.column(name).is_some() || table.key.contains(name));
        if let Some(table) = self.tables.get(table).filter(has_columns) {
            self.db.each(&table.select(columns, "1"), [], |result| {
                let values = (0..columns.len()).map(|at| result.get_ref(at).map(KeyPart::from));
                found.extend(wanted.get(&Some(digest_of(&values.collect::<Result<Vec<_>, _>>()?)?)).cloned());
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// `None` if the row is gone.
    pub(super) fn digest(&self, row: &Row, columns: &[String]) -> Result<Option<String>> {
        self.values(row, columns)?.as_deref().map(digest_of).transpose()
    }
}

fn digest_of(values: &[KeyPart]) -> Result<String> {
    Ok(hex::encode(Sha256::digest(serde_json::to_vec(values)?)))
}
