//! The signed log: in the ledger, mirrored to the audit log file, and the only way to change either.

pub mod comparison;
pub mod log;
pub mod mirror;
pub mod proofs;
mod transaction;
pub mod verify;
mod writer;

use anyhow::Result;

pub use transaction::Change;
pub use writer::Writer;

use crate::ledger::{Ledger, Location};

/// Opens a ledger whose records may be shown: one that is not a backup awaiting its replay.
pub fn open_current(location: &Location) -> Result<Ledger> {
    let ledger = Ledger::open(location)?;
    mirror::standing(&location.audit_log, &ledger.db)?.require_current(&location.audit_log)?;
    Ok(ledger)
}
