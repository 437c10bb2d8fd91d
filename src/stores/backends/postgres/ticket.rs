//! Tells, after a crash, whether a transaction committed. The ticket is the transaction's id, whose
//! outcome the server records.

use anyhow::{Result, bail};
use postgres::types::Type;

use super::connection::Connection;

/// Returns the ticket of the open transaction. After a crash, the server reuses any id that had not
/// reached its WAL on disk, and would then report another transaction's commit as ours. Committing
/// a later id first prevents that.
pub fn issue(db: &Connection) -> Result<String> {
    let id: String = db.value("SELECT pg_current_xact_id()::text", &[])?;
    db.another()?.run("SET synchronous_commit = local; SELECT pg_logical_emit_message(true, 'forgetctl', '')")?;
    Ok(format!("{} {id}", db.identity()?))
}

pub fn has_committed(db: &Connection, ticket: &str) -> Result<bool> {
    // A store that was attached again may be another database, in which the id means nothing.
    let Some(id) = ticket.strip_prefix(&format!("{} ", db.identity()?)) else { return Ok(false) };
    // An id in the server's future means that it was restored from a backup, which undid the
    // transaction.
    let sql = "SELECT CASE WHEN $1::xid8 >= pg_snapshot_xmax(pg_current_snapshot()) THEN 'aborted'
                           ELSE pg_xact_status($1::xid8) END";
    match db.value::<Option<String>>(sql, &[(&id, Type::TEXT)])?.as_deref() {
        Some("committed") => Ok(true),
        Some("aborted") => Ok(false),
        Some(_) => bail!("the transaction {id} of an earlier erasure is still open"),
        None => bail!("the server no longer knows whether the transaction {id} of an earlier erasure committed"),
    }
}
