//! `VACUUM` silently keeps every dead row that some transaction might still see. This module waits
//! for such transactions, and checks afterwards that no such row was kept.

use anyhow::{Result, ensure};
use postgres::types::Type;

use crate::base::text::{escape, quoted_list};
use crate::stores::backends::postgres::catalog::Oid;
use crate::stores::backends::postgres::connection::{Connection, poll};

/// A transaction id that is later than all that have ended so far.
pub struct Fence(String);

impl Fence {
    /// Takes a fence, and waits until nothing can still need a row that was deleted before it.
    pub fn pass(db: &Connection, tables: &[Oid]) -> Result<Self> {
        let fence = Self(db.value("SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text", &[])?);
        let obstacles = poll(db.wait, || {
            db.column(include_str!("obstacles.sql"), &[(&fence.0, Type::TEXT), (&tables, Type::OID_ARRAY)])
        })?;
        ensure!(obstacles.is_empty(), "the old rows are kept for {}", escape(&obstacles.join(", and for ")));
        Ok(fence)
    }

    /// Fails unless the tables are frozen past the fence. Such a table holds no row version that a
    /// transaction before the fence deleted. Counts of dead rows and `VACUUM`'s own report do not
    /// prove that.
    pub fn require_frozen(&self, db: &Connection, tables: &[Oid]) -> Result<()> {
        let sql = "SELECT DISTINCT own.relname::text FROM pg_class own JOIN pg_class part ON part.oid IN (own.oid, own.reltoastrelid)
                   WHERE own.oid = ANY ($1) AND age(part.relfrozenxid) > age($2::xid)";
        let behind: Vec<String> = db.column(sql, &[(&tables, Type::OID_ARRAY), (&self.0, Type::TEXT)])?;
        ensure!(
            behind.is_empty(),
            "VACUUM left old rows in {}: an old snapshot, or a setting such as vacuum_defer_cleanup_age, keeps them",
            quoted_list(behind)
        );
        Ok(())
    }
}
