//! Steps inside a transaction that can be rolled back on their own.

use anyhow::Result;
use rusqlite::Connection;

/// Keeps what `work` wrote only if it succeeds.
pub fn attempt<T>(db: &Connection, work: impl FnOnce() -> Result<T>) -> Result<T> {
    within_savepoint(db, work, Result::is_ok)
}

/// Runs `work` for its result, and rolls back what it wrote.
pub fn try_and_roll_back<T>(db: &Connection, work: impl FnOnce() -> Result<T>) -> Result<T> {
    within_savepoint(db, work, |_| false)
}

/// At either end of a savepoint, full-text indexes write out the postings that they hold in memory.
fn within_savepoint<T>(db: &Connection, work: impl FnOnce() -> Result<T>, keep: fn(&Result<T>) -> bool) -> Result<T> {
    db.execute_batch("SAVEPOINT step")?;
    let outcome = work();
    // After a failed write SQLite has rolled back the whole transaction, savepoint included.
    if !db.is_autocommit() {
        let ending = if keep(&outcome) { "SAVEPOINT flush; RELEASE step" } else { "ROLLBACK TO step; RELEASE step" };
        db.execute_batch(ending)?;
    }
    outcome
}

/// Turns an error of one index into `None`, since it only limits the scrub. An I/O or locking error is passed on.
pub fn tolerate<T>(db: &Connection, outcome: Result<T>) -> Result<Option<T>> {
    use rusqlite::ErrorCode::{ConstraintViolation, DatabaseCorrupt, Unknown};
    let Err(error) = outcome else { return outcome.map(Some) };
    let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    match code {
        None | Some(Unknown | DatabaseCorrupt | ConstraintViolation) if !db.is_autocommit() => Ok(None),
        _ => Err(error),
    }
}
