//! Tells, after a crash, whether a transaction committed. SQLite keeps no record of that and the file
//! is not ours to mark, so the ticket is a sample of the rows that were to go.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::session::Session;
use crate::stores::rows::{KeyPart, Row, Rows};

const SAMPLE: usize = 64;

#[derive(Serialize, Deserialize)]
struct Witness {
    table: String,
    key: Vec<KeyPart>,
    /// Those that say whose it is. The others may be updated meanwhile, and its key may be used again.
    columns: Vec<String>,
    digest: Option<String>,
}

impl Session {
    pub(super) fn ticket(&self, doomed: &Rows) -> Result<String> {
        let witness = |row: &Row| {
            let entries = self.maps.values().filter_map(|map| map.tables.get(&*row.table));
            let mut columns: Vec<_> = entries.flat_map(|mapped| mapped.conditions.owner_columns.clone()).collect();
            if columns.is_empty() {
                columns = self.tables[&*row.table].columns.clone();
            }
            Ok(Witness {
                table: row.table.to_string(),
                key: row.key.to_vec(),
                digest: self.digest(row, &columns)?,
                columns,
            })
        };
        let sample = doomed.iter().step_by(doomed.len() / SAMPLE + 1).map(witness);
        Ok(serde_json::to_string(&sample.collect::<Result<Vec<_>>>()?)?)
    }

    /// They went together or not at all, so the majority decides where the application has changed some.
    pub(super) fn shows_committed(&self, ticket: &str) -> Result<bool> {
        let witnesses: Vec<Witness> = serde_json::from_str(ticket)?;
        let stands = |witness: &&Witness| {
            self.tables.get(&witness.table).is_some_and(|table| {
                let row = Row { table: table.name.clone(), key: witness.key.as_slice().into() };
                self.digest(&row, &witness.columns).is_ok_and(|digest| digest == witness.digest)
            })
        };
        Ok(witnesses.iter().filter(stands).count() * 2 < witnesses.len())
    }

    /// `None` if the row is gone.
    pub(super) fn digest(&self, row: &Row, columns: &[String]) -> Result<Option<String>> {
        let values = self.values(row, columns)?.map(|values| serde_json::to_vec(&values)).transpose()?;
        Ok(values.map(|values| hex::encode(Sha256::digest(values))))
    }
}
