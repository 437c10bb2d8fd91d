//! Everything that knows of earlier ledger formats.
//!
//! The first change to such a ledger migrates it. Until then, `views` shows it in the current shape.

mod incomplete;
#[cfg(test)]
mod tests;
mod views;

use anyhow::{Context, Result, bail};
use rusqlite::Connection;

pub use self::incomplete::{fill_missing_fingerprint, resolve_ticketless};
use crate::base::error::{Failure, Kind};
use crate::sqlite_file::Query;

/// The migration to each format from 2 on. A released migration never changes.
const STEPS: [&str; 3] = [include_str!("2.sql"), include_str!("3.sql"), include_str!("4.sql")];
/// The format that this release writes.
pub const FORMAT: usize = STEPS.len() + 1;

/// Keeps one connection's picture of the ledger in the current format.
#[derive(Clone, Copy, Default)]
pub struct Compatibility {
    /// Whether the ledger had an earlier format when it was opened. If not, it never needs views.
    needs_views: bool,
}

impl Compatibility {
    /// Fails if this release cannot read the ledger's format.
    pub fn of(db: &Connection) -> Result<Self> {
        Ok(Self { needs_views: !is_current(db)? })
    }

    /// Creates or drops views to suit the ledger's present format, which another process may have changed.
    pub fn refresh(self, db: &Connection) -> Result<()> {
        if self.needs_views {
            views::refresh(db)?;
        }
        Ok(())
    }

    /// Runs inside the caller's write transaction, so a refused change or a dry run migrates nothing.
    pub fn migrate(self, db: &Connection) -> Result<()> {
        if self.needs_views {
            views::remove(db)?;
        }
        for (step, format) in STEPS.iter().zip(2_u32..).skip(format_of(db)? - 1) {
            db.execute_batch(step).with_context(|| format!("cannot bring the ledger to format {format}"))?;
            db.pragma_update(None, "user_version", format)?;
        }
        Ok(())
    }
}

/// Whether the ledger can be changed without a migration.
pub fn is_current(db: &Connection) -> Result<bool> {
    Ok(format_of(db)? == FORMAT)
}

/// Returns the ledger's format, or fails if this release cannot read it.
fn format_of(db: &Connection) -> Result<usize> {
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
