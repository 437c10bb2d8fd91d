//! An erasure locks only the rows that it deletes, so another session may insert rows that the
//! erasure's snapshot does not show.

use anyhow::{Result, anyhow};
use postgres::types::Type;

use super::connection::poll;
use super::database::{PostgresDatabase, READ_ONLY};
use crate::stores::api::{Commit, Deletion, Matched};
use crate::stores::sql::select_claims;

impl PostgresDatabase {
    /// After the commit, waits for the writes that are in flight and then selects again.
    pub fn check_for_concurrent_writes(&self, deletion: &Deletion<'_>) -> Result<Commit> {
        let tables = self.maps.iter().flat_map(|map| self.personal_tables(map));
        let tables = Vec::from_iter(tables.flat_map(|table| &table.members).copied());
        let sql = "SELECT DISTINCT coalesce('the session ' || pid, 'a prepared transaction') || ' (' || virtualtransaction || ')'
                   FROM pg_locks WHERE relation = ANY ($1) AND mode = 'RowExclusiveLock'
                     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        let writers = || self.db.column::<String>(sql, &[(&tables, Type::OID_ARRAY)]);
        let mut in_flight = writers()?;
        let late = poll(self.db.wait, || {
            if !in_flight.is_empty() {
                let now = writers()?;
                in_flight.retain(|writer| now.contains(writer));
            }
            Ok(in_flight.clone())
        })?;
        if !late.is_empty() {
            let late = late.join(", ");
            return Ok(Commit::WriteInFlight(anyhow!(
                "its rows are deleted, but {late} is still writing to its tables, and may add one"
            )));
        }
        self.db.begin(READ_ONLY)?;
        let is_new =
            |matched: &Matched| matched.rows.difference(&matched.shared).any(|row| !deletion.held.contains(row));
        Ok(if select_claims(self, deletion.claims)?.iter().any(is_new) { Commit::SelectAgain } else { Commit::Done })
    }
}
