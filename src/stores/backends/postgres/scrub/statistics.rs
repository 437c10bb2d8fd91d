//! The planner's statistics hold samples of a table's values.

use anyhow::Result;
use postgres::types::Type;

use super::vacuum;
use crate::stores::backends::postgres::catalog::Oid;
use crate::stores::backends::postgres::connection::Connection;

/// Takes them anew, and drops those that cannot be. Returns whether none of the old ones is left to read.
pub fn renew(db: &Connection, tables: &[Oid]) -> Result<bool> {
    let parameters = [(&tables as _, Type::OID_ARRAY)];
    // A partition is analyzed with its whole.
    let wholes: Vec<Oid> =
        db.column("SELECT oid FROM pg_class WHERE oid = ANY ($1) AND NOT relispartition", &parameters)?;
    vacuum::maintain(db, "ANALYZE", &wholes)?;
    if !db.value::<bool>(include_str!("may_be_stale.sql"), &parameters)? {
        return Ok(true);
    }
    let stale = || db.column::<Option<String>>(include_str!("stale_statistics.sql"), &parameters);
    let found = stale()?;
    for statement in found.iter().flatten() {
        // A view on the column forbids this, for one. What is left is counted below.
        _ = db.run(statement);
    }
    Ok(found.is_empty() || stale()?.is_empty())
}

/// Rewrites the catalogs that hold the old ones' bytes. Returns whether it could.
pub fn rewrite(db: &Connection) -> Result<bool> {
    let catalogs: Vec<Oid> =
        db.value("SELECT ARRAY['pg_statistic', 'pg_statistic_ext_data']::regclass[]::oid[]", &[])?;
    if !vacuum::not_maintainable(db, &catalogs)?.is_empty() {
        return Ok(false);
    }
    vacuum::remove_old_rows(db, &catalogs)?;
    vacuum::rewrite(db, &catalogs).map(|()| true)
}
