//! The one path that every erasure takes: plan, apply, receipt, log, scrub.

pub mod large_erasures;
pub mod ledger;
pub mod order;
pub mod reappeared;
pub mod receipt;
pub mod scrub;
pub mod stores;
pub mod targets;

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail, ensure};
use rusqlite::Connection;

pub use self::large_erasures::List;
use self::ledger::plan::{Depth, Plan};
use self::order::Order;
use self::receipt::open::OpenReceipt;
use self::receipt::paging::Issued;
use self::receipt::view::ReceiptView;
use self::scrub::Scrubbing;
use self::stores::run::Pass;
pub use self::stores::run::StoreError;
use self::targets::holds::Holds;
pub use self::targets::holds::Skipped;
use self::targets::refusals::Refusal;
use crate::audit::{Change, Writer};
use crate::base::error::{Failure, Kind};
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::tables::Table;
use crate::proof::receipt::{Coverage, Mode, ScrubState, Status};
use crate::sqlite_file::scrub::Method;
use crate::stores::{Store, map_of};
use crate::subjects::placement::Checks;

#[derive(Clone, Copy)]
pub struct Run {
    pub extent: Extent,
    /// Refuse a plan that would leave anything.
    pub require_full: bool,
}

/// How far an erasure goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Takes every step but the scrub, lists the records, and rolls back.
    DryRun,
    DeferScrub,
    Full,
}

impl Run {
    pub fn is_dry_run(self) -> bool {
        self.extent == Extent::DryRun
    }

    fn is_one_turn(self) -> bool {
        self.is_dry_run() || self.require_full
    }
}

#[derive(Default)]
pub struct Outcome {
    /// All of a rehearsal's. Of a real run's, which may be too many to hold, the first page.
    pub receipts: Vec<ReceiptView>,
    further: Vec<Issued>,
    pub skipped_held: Vec<Skipped>,
    pub store_errors: Vec<StoreError>,
    /// Set if the erasure stands but is not finished, or if a rehearsal foresees that.
    pub shortfall: Option<Failure>,
}

impl Outcome {
    pub fn count(&self) -> usize {
        self.receipts.len() + self.further.len()
    }

    /// Visits every receipt, a page at a time.
    pub fn each_page(&self, db: &Connection, mut visit: impl FnMut(&[ReceiptView]) -> Result<()>) -> Result<()> {
        visit(&self.receipts)?;
        let mut rest = &self.further[..];
        while !rest.is_empty() {
            let page = receipt::paging::first_page(db, rest)?;
            visit(&page)?;
            rest = &rest[page.len()..];
        }
        Ok(())
    }
}

/// Erasures that share one scrub, and one transaction unless they are taken in turns.
pub struct Batch<'w> {
    pub change: Change<'w>,
    run: Run,
    /// Those that are needed again: a real run lets go of each as soon as it is sealed.
    open_receipts: Vec<OpenReceipt>,
    issued: Vec<Issued>,
    skipped_held: Vec<Skipped>,
    /// The rowids of the facts that a rehearsal has left in place, where the real run deletes them.
    facts_deleted_in_dry_run: HashSet<i64>,
    /// The work of this turn so far, in records.
    load: usize,
    /// Whether turns have taken a list in another order than its own.
    is_reordered: bool,
    needs_scrub: bool,
}

impl<'w> Batch<'w> {
    pub fn begin(writer: &'w Writer, run: Run) -> Result<Self> {
        Ok(Self::new(if run.is_dry_run() { writer.begin_dry_run()? } else { writer.begin()? }, run))
    }

    pub fn new(change: Change<'w>, run: Run) -> Self {
        let (open_receipts, issued, skipped_held, facts_deleted_in_dry_run) = Default::default();
        Self {
            change,
            run,
            open_receipts,
            issued,
            skipped_held,
            facts_deleted_in_dry_run,
            load: 0,
            is_reordered: false,
            needs_scrub: false,
        }
    }

    pub fn erase(&mut self, mut orders: Vec<Order>, checks: Checks) -> Result<()> {
        let refusals = self.resolve_targets(&mut orders, checks, true)?;
        let mut plans = self.plan(orders)?;
        targets::lookup::survey(&self.change, &mut plans)?;
        self.carry_out(plans, checks, refusals)
    }

    /// Adds the aliases, and leaves out repeats and those to be skipped.
    fn resolve_targets(
        &mut self,
        orders: &mut Vec<Order>,
        checks: Checks,
        is_whole_call: bool,
    ) -> Result<Vec<Refusal>> {
        let refusals = targets::aliases::widen(&self.change, orders, checks.exact)?;
        self.skipped_held.extend(Holds::default().skip(&self.change, orders, checks.skip_held, is_whole_call)?);
        Ok(refusals)
    }

    fn plan(&self, orders: Vec<Order>) -> Result<Vec<Plan>> {
        let depth = if self.run.is_dry_run() { Depth::Listing } else { Depth::Rows };
        ledger::plan::make(&self.change, orders, depth, &self.facts_deleted_in_dry_run)
    }

    fn carry_out(&mut self, plans: Vec<Plan>, checks: Checks, refusals: Vec<Refusal>) -> Result<()> {
        targets::refusals::refuse([refusals, targets::refusals::refusals(&self.change, &plans, checks)?].concat())?;
        ledger::apply::apply(&self.change, &plans)?;
        for plan in &plans {
            self.load +=
                large_erasures::RECEIPT + plan.rows.values().map(Vec::len).sum::<usize>().max(plan.found.len());
            if !self.change.has_lock && plan.order.mode == Mode::Delete {
                self.facts_deleted_in_dry_run.extend(plan.rows.get(&Table::Facts).into_iter().flatten());
            }
        }
        let open_receipts =
            plans.into_iter().map(|plan| OpenReceipt::record(&mut self.change, plan)).collect::<Result<Vec<_>>>()?;
        ledger::anonymize::anonymize(
            self.change.db,
            open_receipts.iter().filter(|open| !open.is_unfinished()).map(|open| &open.order),
        )?;
        self.needs_scrub |= open_receipts.iter().any(|open| open.order.mode == Mode::Delete);
        if !self.run.is_dry_run() {
            self.issued.extend(open_receipts.iter().map(Issued::of));
        }
        self.open_receipts
            .extend(open_receipts.into_iter().filter(|open| open.is_unfinished() || self.run.is_one_turn()));
        Ok(())
    }

    /// Scrubs at the end even if nothing here deletes.
    pub fn require_scrub(&mut self) {
        self.needs_scrub = true;
    }

    pub fn finish(self) -> Result<Outcome> {
        let Self { mut change, run, mut open_receipts, mut issued, skipped_held, needs_scrub, is_reordered, .. } = self;
        let writer = change.writer;
        if run.require_full {
            require_full(&change, open_receipts.clone())?;
        }
        if run.is_dry_run() {
            let store_errors = Pass::DryRun(&change).through_stores(&mut open_receipts);
            close(&mut change, &mut open_receipts)?;
            let receipts = open_receipts
                .into_iter()
                .map(|open| ReceiptView::of_dry_run(change.db, open))
                .collect::<Result<_>>()?;
            let causes = Vec::from_iter(store_errors.iter().map(StoreError::foreseen));
            let shortfall =
                (!causes.is_empty()).then(|| Kind::StoreFailed.because(causes.join("\n")).hint("nothing was changed"));
            return Ok(Outcome { receipts, further: Vec::new(), skipped_held, store_errors, shortfall });
        }
        if !run.require_full {
            require_keepable(&change, &open_receipts)?;
        }
        let scrubs = run.extent == Extent::Full && needs_scrub;
        let (store_errors, trouble) = if open_receipts.iter().any(OpenReceipt::is_unfinished) {
            change.commit()?;
            let store_errors = Pass::Real { writer, require_full: run.require_full }.through_stores(&mut open_receipts);
            let closed = writer.resume().and_then(|mut change| {
                close(&mut change, &mut open_receipts)?;
                commit(change, scrubs)
            });
            match closed.map_err(|error| Failure::of(&error)) {
                Ok(trouble) => (store_errors, trouble),
                Err(overtaken) if overtaken.kind == Kind::RequestNotPending => bail!(overtaken),
                // The ledger's part stands, so this leaves the erasure unfinished.
                Err(failure) => (store_errors, Some(failure)),
            }
        } else {
            (Vec::new(), commit(change, scrubs)?)
        };
        if is_reordered {
            issued.sort_by_key(Issued::line);
        }
        let receipts = receipt::paging::first_page(&writer.ledger.db, &issued)?;
        issued.drain(..receipts.len());
        let outcome = Outcome { receipts, further: issued, skipped_held, store_errors, shortfall: None };
        Ok(Outcome { shortfall: shortfall(&writer.ledger.db, &outcome, trouble)?, ..outcome })
    }
}

/// Rehearses the stores' part while the ledger's can still be rolled back.
fn require_full(change: &Change<'_>, mut open_receipts: Vec<OpenReceipt>) -> Result<()> {
    let store_errors = change.tentatively(|| Pass::DryRun(change).through_stores(&mut open_receipts))?;
    let details = open_receipts.iter().map(|open| &open.receipt.detail);
    let partial: Vec<_> = details.filter(|detail| detail.coverage_now() == Coverage::Partial).collect();
    if partial.is_empty() {
        return Ok(());
    }
    let mut causes: BTreeSet<_> = store_errors.iter().map(StoreError::foreseen).collect();
    for detail in partial {
        causes.extend(receipt::explain::of(detail).into_iter().map(|leftover| leftover.what));
        causes.extend(detail.stores_not_reached.iter().map(|store| format!("it does not reach the store {store}")));
    }
    let message =
        format!("nothing was changed, since the erasure would be partial:\n{}", Vec::from_iter(causes).join("\n"));
    bail!(Kind::PartialCoverage.because(message).hint("mend that, or leave out --require-full"))
}

fn stores_that_keep(db: &Connection) -> Result<Vec<Attachment>> {
    Ok(attachments::list(db, None)?.into_iter().filter(|store| map_of(store).is_ok_and(|map| map.keeps())).collect())
}

/// Whether a `keep` breaks a constraint may depend on the rows, so it is tried before anything commits.
fn require_keepable(change: &Change<'_>, open_receipts: &[OpenReceipt]) -> Result<()> {
    let mut keeping = stores_that_keep(change.db)?;
    // One that is out of reach fails in its turn, as any other does.
    keeping.retain(|store| Store::open(&change.writer.ledger, store).is_ok());
    let mut trials = Vec::new();
    for open in open_receipts.iter().filter(|open| open.order.is_from_person() && !keeping.is_empty()) {
        let mut trial = open.clone();
        trial.receipt.detail.stores.retain(|report| keeping.iter().any(|store| store.name == report.name));
        trials.push(trial);
    }
    let errors = change.tentatively(|| Pass::DryRun(change).through_stores(&mut trials))?;
    let causes = Vec::from_iter(errors.iter().map(StoreError::foreseen));
    ensure!(causes.is_empty(), Kind::StoreFailed.because(causes.join("\n")).hint("nothing was changed"));
    Ok(())
}

fn close(change: &mut Change<'_>, open_receipts: &mut [OpenReceipt]) -> Result<()> {
    let mut waiting: Vec<_> = open_receipts.iter_mut().filter(|open| open.is_unfinished()).collect();
    waiting.iter_mut().try_for_each(|open| open.close(change))?;
    ledger::anonymize::anonymize(change.db, waiting.iter().filter(|open| !open.is_unfinished()).map(|open| &open.order))
}

/// Returns what kept the scrub from finishing.
fn commit(mut change: Change<'_>, scrubs: bool) -> Result<Option<Failure>> {
    receipt::superseded::finish(&mut change)?;
    if !scrubs {
        return change.commit().map(|()| None);
    }
    Ok(match scrub::commit_and_scrub(change, Method::Sweep, &[])? {
        Scrubbing::Done(scrubbed) => scrubbed.failure(),
        Scrubbing::Stopped(failure) => Some(failure),
    })
}

fn shortfall(db: &Connection, outcome: &Outcome, trouble: Option<Failure>) -> Result<Option<Failure>> {
    let mut is_unfinished = false;
    let mut is_pending = outcome.receipts.is_empty();
    outcome.each_page(db, |page| {
        is_unfinished |= page.iter().any(|view| view.receipt.status == Status::Unfinished);
        is_pending |= page.iter().any(|view| view.scrub == ScrubState::Pending);
        Ok(())
    })?;
    if is_unfinished {
        let of_stores =
            outcome.store_errors.iter().map(|error| format!("the store {} failed: {}", error.store, error.message));
        let causes: Vec<_> = of_stores.chain(trouble.map(|trouble| trouble.message)).collect();
        let message = format!("the erasure is unfinished: {}", causes.join("\n"));
        return Ok(Some(Kind::StoreFailed.because(message).hint("mend that, then run the same command again")));
    }
    Ok(trouble.filter(|_| is_pending).map(|trouble| {
        let message = format!("the records are erased, but their bytes may remain: {}", trouble.message);
        if trouble.kind == Kind::LedgerCorrupt { Failure { message, ..trouble } } else { scrub::pending(message) }
    }))
}
