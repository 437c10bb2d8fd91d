//! Tells, after a crash, whether a transaction committed. The ticket is the transaction's id, whose
//! outcome the server records.

use anyhow::{Context, Result, bail, ensure};
use postgres::types::Type;

use super::connection::Connection;

/// Returns the ticket of the open transaction. After a crash, the server reuses any id that had not
/// reached its WAL on disk, and would then report another transaction's commit as ours. Committing
/// a later id first prevents that.
pub fn issue(db: &Connection) -> Result<String> {
    let id: String = db.value("SELECT pg_current_xact_id()::text", &[])?;
    second_connection(db)?
        .run("SET LOCAL synchronous_commit = local; SELECT pg_logical_emit_message(true, 'forgetctl', '')")?;
    Ok(format!("{} {id}", db.identity()?))
}

/// Fails if `issue` would, and writes nothing.
pub fn require_possible(db: &Connection) -> Result<()> {
    let sql = "SELECT bool_and(has_function_privilege(oid, 'EXECUTE')) FROM pg_proc
               WHERE proname = 'pg_logical_emit_message' AND proargtypes[2] = 'text'::regtype";
    ensure!(second_connection(db)?.value::<bool>(sql, &[])?, "permission denied for function pg_logical_emit_message");
    Ok(())
}

fn second_connection(db: &Connection) -> Result<Connection> {
    db.another().context("an erasure needs a second connection")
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
