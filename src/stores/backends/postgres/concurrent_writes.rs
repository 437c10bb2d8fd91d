//! An erasure blocks only the rows that it deletes, so others may be inserted beside it, unseen.

use anyhow::{Result, anyhow};
use postgres::types::Type;

use super::connection::poll;
use super::session::{BEGIN, Session};
use crate::stores::api::session::{Commit, Deletion, Matched};

impl Session {
    /// After the commit: lets the writes in flight land, and counts again.
    pub(super) fn settle(&self, deletion: &Deletion<'_>) -> Result<Commit> {
        let tables =
            self.maps.values().flat_map(|map| self.mapped(map)).filter(|(_, mapped)| !mapped.rule.is_impersonal());
        let tables = Vec::from_iter(tables.flat_map(|(table, _)| &table.members).copied());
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
            return Ok(Commit::Unsettled(anyhow!(
                "its rows are deleted, but {late} is still writing to its tables, and may add one"
            )));
        }
        self.db.run(&format!("{BEGIN} READ ONLY"))?;
        let is_new =
            |matched: &Matched| matched.rows.difference(&matched.shared).any(|row| !deletion.held.contains(row));
        Ok(if self.claimed(deletion.claims)?.iter().any(is_new) { Commit::Overtaken } else { Commit::Done })
    }
}
