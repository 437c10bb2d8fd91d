//! Clears deleted values out of the planner's statistics, which hold samples of a table's values.

use anyhow::Result;
use postgres::types::Type;

use super::vacuum;
use crate::stores::backends::postgres::catalog::Oid;
use crate::stores::backends::postgres::connection::Connection;

/// Recomputes the tables' statistics, and drops those that `ANALYZE` did not replace. Returns
/// whether all the old ones are gone.
pub fn renew(db: &Connection, tables: &[Oid]) -> Result<bool> {
    let parameters = [(&tables as _, Type::OID_ARRAY)];
    // Analyzing a partitioned table also analyzes its partitions.
    let non_partitions: Vec<Oid> =
        db.column("SELECT oid FROM pg_class WHERE oid = ANY ($1) AND NOT relispartition", &parameters)?;
    vacuum::maintain(db, "ANALYZE", &non_partitions)?;
    if !db.value::<bool>(include_str!("may_be_stale.sql"), &parameters)? {
        return Ok(true);
    }
    let stale = || db.column::<Option<String>>(include_str!("stale_statistics.sql"), &parameters);
    let found = stale()?;
    for statement in found.iter().flatten() {
        // This can fail, as when a view uses the column. The statistics that remain are detected
        // below.
        _ = db.run(statement);
    }
    Ok(found.is_empty() || stale()?.is_empty())
}

/// Rewrites the system catalogs that hold the bytes of old statistics. Returns false if the role
/// may not.
pub fn rewrite(db: &Connection) -> Result<bool> {
    let catalogs: Vec<Oid> =
        db.value("SELECT ARRAY['pg_statistic', 'pg_statistic_ext_data']::regclass[]::oid[]", &[])?;
    if !vacuum::not_maintainable(db, &catalogs)?.is_empty() {
        return Ok(false);
    }
    vacuum::remove_old_rows(db, &catalogs)?;
    vacuum::rewrite(db, &catalogs).map(|()| true)
}
