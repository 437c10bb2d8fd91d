//! An erasure blocks only the rows that it deletes, so others may be inserted beside it, unseen.

use anyhow::Result;
use postgres::types::Type;

use super::connection::poll;
use super::session::{BEGIN, Session};
use crate::stores::boundary::Deletion;

impl Session {
    /// After the commit: lets the writes in flight land, and counts again.
    pub(super) fn has_latecomers(&self, deletion: &Deletion<'_>) -> Result<bool> {
        let tables = self.maps.values().flat_map(|map| self.mapped(map)).flat_map(|(table, _)| &table.members);
        let tables = Vec::from_iter(tables.copied());
        let sql = "SELECT virtualtransaction FROM pg_locks WHERE relation = ANY ($1) AND mode = 'RowExclusiveLock'
                     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        let writers = || self.db.column::<String>(sql, &[(&tables, Type::OID_ARRAY)]);
        let mut in_flight = writers()?;
        // One that outlasts the wait also holds up the scrub, which names it.
        poll(self.db.wait, || {
            if !in_flight.is_empty() {
                let now = writers()?;
                in_flight.retain(|writer| now.contains(writer));
            }
            Ok(in_flight.clone())
        })?;
        self.db.run(&format!("{BEGIN} READ ONLY"))?;
        let claimed = self.claimed(deletion.claims)?;
        Ok(claimed
            .iter()
            .any(|matched| matched.rows.difference(&matched.shared).any(|row| !deletion.held.contains(row))))
    }
}
