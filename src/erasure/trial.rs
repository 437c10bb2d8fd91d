//! Decides on which ledger a dry run works, and whether a real run is tried as a dry run first.

use anyhow::Result;
use rusqlite::Connection;

use super::{Extent, Run};
use crate::audit::Writer;
use crate::ledger::attachments::{self, Attachment};
use crate::stores::map_of;

/// The extra steps that one kind of erasure needs.
#[derive(Clone, Copy)]
pub struct Needs {
    /// A later step depends on what an earlier one wrote to the ledger's records, so a dry run has to write too.
    pub real_writes: bool,
    /// Whether a `keep` breaks a constraint can depend on the rows, so it is tried before anything changes.
    pub keep_trial: bool,
}

/// Calls `erase`. If the run must change nothing unless the stores' part will succeed, it is first tried as a dry run.
pub fn perform<T>(writer: &Writer, run: Run, needs: Needs, erase: impl Fn(&Writer, Run) -> Result<T>) -> Result<T> {
    let db = &writer.ledger.db;
    if attachments::names(db, None)?.is_empty() {
        return erase(writer, run);
    }
    // A dry run that writes keeps its transaction open while it reads the stores. On a copy, that blocks nobody.
    let dry_run = |run| {
        if needs.real_writes || writer.ledger.dry_run_must_write()? {
            erase(&writer.on_private_copy()?, run)
        } else {
            erase(writer, run)
        }
    };
    if run.is_dry_run() {
        return dry_run(run);
    }
    if run.require_full || (needs.keep_trial && !stores_that_keep(db)?.is_empty()) {
        dry_run(Run { extent: Extent::Trial, ..run })?;
    }
    erase(writer, run)
}

/// Returns the stores whose map has a `keep` rule.
pub fn stores_that_keep(db: &Connection) -> Result<Vec<Attachment>> {
    let mut stores = attachments::list(db, None)?;
    stores.retain(|store| map_of(store).is_ok_and(|map| map.keeps()));
    Ok(stores)
}
