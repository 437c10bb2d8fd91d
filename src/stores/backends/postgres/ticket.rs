//! Tells, after a crash, whether a transaction committed. The ticket is its id, whose fate the server keeps.

use anyhow::{Result, bail};
use postgres::types::Type;

use super::connection::Connection;

/// After a crash the server gives out again an id that its log on disk does not hold, and would then
/// report another transaction's commit as ours. Committing a later id first prevents that.
pub fn issue(db: &Connection) -> Result<String> {
    let id: String = db.value("SELECT pg_current_xact_id()::text", &[])?;
    db.another()?.run("SET synchronous_commit = local; SELECT pg_logical_emit_message(true, 'forgetctl', '')")?;
    Ok(format!("{} {id}", db.identity()?))
}

pub fn has_committed(db: &Connection, ticket: &str) -> Result<bool> {
    // A store that was attached again may be another database, in which the id means nothing.
    let Some(id) = ticket.strip_prefix(&format!("{} ", db.identity()?)) else { return Ok(false) };
    // An id that is yet to come was lost when the server went back to a backup, and its work with it.
    let sql = "SELECT CASE WHEN $1::xid8 >= pg_snapshot_xmax(pg_current_snapshot()) THEN 'aborted'
                           ELSE pg_xact_status($1::xid8) END";
    match db.value::<Option<String>>(sql, &[(&id, Type::TEXT)])?.as_deref() {
        Some("committed") => Ok(true),
        Some("aborted") => Ok(false),
        Some(_) => bail!("the transaction {id} of an earlier erasure is still open"),
        None => bail!("the server no longer knows whether the transaction {id} of an earlier erasure committed"),
    }
}
