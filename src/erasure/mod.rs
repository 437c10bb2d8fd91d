//! The one path that every erasure takes: plan, apply, receipt, log, scrub.
//!
//! No store is read while the ledger's write lock is held, because the application would have to wait for that
//! store too. So `targets` first looks up all that only stores know. A `Batch` then takes the lock and does the
//! ledger's part. The stores' part follows after that has committed.

mod batch;
mod large_erasures;
pub mod ledger;
pub mod order;
mod outcome;
pub mod reappeared;
pub mod receipt;
pub mod scrub;
pub mod stores;
mod targets;
mod trial;

use anyhow::Result;

pub use self::batch::Batch;
pub use self::large_erasures::{List, erase_list};
use self::order::Order;
pub use self::outcome::Outcome;
pub use self::stores::run::StoreError;
pub use self::targets::holds::{Holds, Skipped};
pub use self::trial::{Needs, perform};
use crate::audit::{Change, Writer};
use crate::subjects::placement::Checks;

#[derive(Clone, Copy)]
pub struct Run {
    pub extent: Extent,
    /// Refuse a plan that would leave anything.
    pub require_full: bool,
    /// Search the stores for what their maps missed.
    pub searches: bool,
    /// The operator vouches that no library has a vector folder open.
    pub libraries_are_stopped: bool,
}

/// How far an erasure goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// A dry run that precedes a real one. It lists nothing, and only fails if the real one must not begin.
    Trial,
    /// Takes every step but the scrub, lists the records, and rolls back.
    DryRun,
    DeferScrub,
    Full,
}

impl Run {
    pub fn is_dry_run(self) -> bool {
        matches!(self.extent, Extent::Trial | Extent::DryRun)
    }

    /// Whether all of the run's work in the ledger must be one transaction.
    fn is_one_turn(self) -> bool {
        self.is_dry_run() || self.require_full
    }
}

/// Carries out an order that a person gave. `recheck` runs under the write lock before anything changes,
/// and fails if the order is no longer valid.
pub fn erase_one(
    writer: &Writer,
    order: Order,
    checks: Checks,
    run: Run,
    recheck: impl Fn(&Change<'_>) -> Result<()>,
) -> Result<Outcome> {
    let holds = targets::prepare(writer, [order.project.clone()].into(), run)?;
    let resolved = targets::resolve(writer, &holds, vec![order], checks, true)?;
    erase_resolved(writer, &holds, resolved, checks, run, recheck)
}

/// Does the ledger's part of all the orders in one transaction, and then finishes them.
fn erase_resolved(
    writer: &Writer,
    holds: &Holds,
    resolved: targets::Resolved,
    checks: Checks,
    run: Run,
    first_step: impl Fn(&Change<'_>) -> Result<()>,
) -> Result<Outcome> {
    perform(writer, run, Needs { real_writes: false, keep_trial: true }, |writer, run| {
        let mut batch = Batch::begin(writer, run, holds.clone())?;
        first_step(&batch.change)?;
        batch.erase_resolved(resolved.clone(), checks)?;
        batch.finish()
    })
}
