//! Brings a ledger of an earlier format up to date. Until its first change it is read as it is.

mod incomplete;

use anyhow::{Context, Result, bail};
use rusqlite::types::FromSql;
use rusqlite::{Connection, Row};

pub use self::incomplete::{fill_missing_fingerprint, resolve_ticketless};
use crate::base::error::{Failure, Kind};
use crate::sqlite_file::Query;

/// The first leads from format 1 to format 2. A released one never changes.
const STEPS: [&str; 3] = [include_str!("2.sql"), include_str!("3.sql"), include_str!("4.sql")];
pub const FORMAT: usize = STEPS.len() + 1;

/// The ledger's format, if this release can read it.
pub fn format_of(db: &Connection) -> Result<usize> {
    let path = db.path().unwrap_or_default();
    match usize::try_from(db.value::<i64>("PRAGMA user_version", [])?) {
        Ok(format @ 1..=FORMAT) => Ok(format),
        Ok(0) | Err(_) => bail!(Failure::corrupt(format!("{path} has no format"))),
        Ok(format) => bail!(
            Kind::LedgerTooNew
                .because(format!("{path} has format {format}, and this release reads up to {FORMAT}"))
                .hint("upgrade forgetctl")
        ),
    }
}

/// Runs inside the caller's write transaction, so a change that is refused or rehearsed migrates nothing.
pub fn migrate(db: &Connection) -> Result<()> {
    for (step, format) in STEPS.iter().zip(2_u32..).skip(format_of(db)? - 1) {
        db.execute_batch(step).with_context(|| format!("cannot bring the ledger to format {format}"))?;
        db.pragma_update(None, "user_version", format)?;
    }
    Ok(())
}

/// Whether the ledger has the tables about people that format 3 added.
pub fn knows_people(db: &Connection) -> Result<bool> {
    Ok(format_of(db)? >= 3)
}

/// Reads a column that a migration added, and that a ledger may not have yet.
pub fn added_column<T: FromSql>(row: &Row<'_>, name: &str) -> rusqlite::Result<Option<T>> {
    match row.get(name) {
        Err(rusqlite::Error::InvalidColumnName(_)) => Ok(None),
        value => value,
    }
}
