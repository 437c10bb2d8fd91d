//! The one path that every erasure takes: plan, apply, receipt, log, scrub.

mod anonymize;
mod apply;
mod doubts;
mod draft;
pub mod enable;
mod first_receipt;
mod guard;
mod in_stores;
pub mod leftovers;
mod mentions;
pub mod order;
mod overtaken;
mod plan;
mod quotes;
pub mod scrubbing;
mod sealing;
mod store_holds;
mod store_plan;
mod store_report;
mod survey;
pub mod view;

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use self::draft::Draft;
use self::in_stores::Pass;
pub use self::in_stores::StoreError;
use self::order::Order;
use self::scrubbing::Scrubbing;
use self::view::ReceiptView;
use crate::audit::{Change, Writer};
use crate::base::error::{Failure, Kind};
use crate::proof::receipt::{Coverage, Mode, ScrubState, Status};
use crate::sqlite::scrub::Method;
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
    Rehearsal,
    DeferScrub,
    Full,
}

impl Run {
    pub fn is_rehearsal(self) -> bool {
        self.extent == Extent::Rehearsal
    }
}

#[derive(Default)]
pub struct Outcome {
    pub receipts: Vec<ReceiptView>,
    pub store_errors: Vec<StoreError>,
    /// Set if the erasure stands but is not finished, or if a rehearsal foresees that.
    pub shortfall: Option<Failure>,
}

/// Erasures that share one transaction and one scrub.
pub struct Batch<'w> {
    pub change: Change<'w>,
    run: Run,
    drafts: Vec<Draft>,
    needs_scrub: bool,
}

impl<'w> Batch<'w> {
    pub fn new(change: Change<'w>, run: Run) -> Self {
        Self { change, run, drafts: Vec::new(), needs_scrub: false }
    }

    pub fn erase(&mut self, orders: Vec<Order>, checks: Checks) -> Result<()> {
        let mut plans = plan::make(&self.change, orders, self.run.is_rehearsal())?;
        survey::survey(&self.change, &mut plans)?;
        guard::check(&self.change, &plans, checks)?;
        apply::apply(&self.change, &plans)?;
        let drafts = plans.into_iter().map(|plan| Draft::record(&mut self.change, plan)).collect::<Result<Vec<_>>>()?;
        anonymize::anonymize(
            self.change.db,
            drafts.iter().filter(|draft| !draft.is_unfinished()).map(|draft| &draft.order),
        )?;
        self.needs_scrub |= drafts.iter().any(|draft| draft.order.mode == Mode::Delete);
        self.drafts.extend(drafts);
        Ok(())
    }

    /// Scrubs at the end even if nothing here deletes.
    pub fn require_scrub(&mut self) {
        self.needs_scrub = true;
    }

    pub fn finish(self) -> Result<Outcome> {
        let Self { mut change, run, mut drafts, needs_scrub } = self;
        let writer = change.writer;
        if run.require_full {
            require_full(&change, drafts.clone())?;
        }
        if run.is_rehearsal() {
            let store_errors = Pass::Rehearsal(&change).through_stores(&mut drafts);
            close(&mut change, &mut drafts)?;
            let receipts = views(writer, drafts)?.into_iter().map(ReceiptView::into_dry_run).collect();
            let causes = Vec::from_iter(store_errors.iter().map(StoreError::foreseen));
            let shortfall =
                (!causes.is_empty()).then(|| Kind::StoreFailed.because(causes.join("\n")).hint("nothing was changed"));
            return Ok(Outcome { receipts, store_errors, shortfall });
        }
        let scrubs = run.extent == Extent::Full && needs_scrub;
        let (store_errors, trouble) = if drafts.iter().any(Draft::is_unfinished) {
            change.commit()?;
            let store_errors = Pass::Real { writer, require_full: run.require_full }.through_stores(&mut drafts);
            let closed = writer.resume().and_then(|mut change| {
                close(&mut change, &mut drafts)?;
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
        let receipts = views(writer, drafts)?;
        let shortfall = shortfall(&receipts, &store_errors, trouble);
        Ok(Outcome { receipts, store_errors, shortfall })
    }
}

/// Rehearses the stores' part while the ledger's can still be rolled back.
fn require_full(change: &Change<'_>, mut drafts: Vec<Draft>) -> Result<()> {
    let store_errors = change.tentatively(|| Pass::Rehearsal(change).through_stores(&mut drafts))?;
    let details = drafts.iter().map(|draft| &draft.receipt.detail);
    let partial: Vec<_> = details.filter(|detail| detail.coverage_now() == Coverage::Partial).collect();
    if partial.is_empty() {
        return Ok(());
    }
    let mut causes: BTreeSet<_> = store_errors.iter().map(StoreError::foreseen).collect();
    for detail in partial {
        causes.extend(leftovers::of(detail).into_iter().map(|leftover| leftover.what));
        causes.extend(detail.stores_not_reached.iter().map(|store| format!("it does not reach the store {store}")));
    }
    let message =
        format!("nothing was changed, since the erasure would be partial:\n{}", Vec::from_iter(causes).join("\n"));
    bail!(Kind::PartialCoverage.because(message).hint("mend that, or leave out --require-full"))
}

fn close(change: &mut Change<'_>, drafts: &mut [Draft]) -> Result<()> {
    let mut waiting: Vec<_> = drafts.iter_mut().filter(|draft| draft.is_unfinished()).collect();
    waiting.iter_mut().try_for_each(|draft| draft.close(change))?;
    anonymize::anonymize(change.db, waiting.iter().filter(|draft| !draft.is_unfinished()).map(|draft| &draft.order))
}

/// Returns what kept the scrub from finishing.
fn commit(mut change: Change<'_>, scrubs: bool) -> Result<Option<Failure>> {
    overtaken::finish(&mut change)?;
    if !scrubs {
        return change.commit().map(|()| None);
    }
    Ok(match scrubbing::commit_and_scrub(change, Method::Sweep, &[])? {
        Scrubbing::Done(scrubbed) => scrubbed.failure(),
        Scrubbing::Stopped(failure) => Some(failure),
    })
}

fn views(writer: &Writer, drafts: Vec<Draft>) -> Result<Vec<ReceiptView>> {
    drafts.into_iter().map(|draft| ReceiptView::of_draft(&writer.ledger.db, draft)).collect()
}

fn is_unfinished(view: &ReceiptView) -> bool {
    view.receipt.status == Status::Unfinished
}

fn shortfall(receipts: &[ReceiptView], store_errors: &[StoreError], trouble: Option<Failure>) -> Option<Failure> {
    if receipts.iter().any(is_unfinished) {
        let of_stores = store_errors.iter().map(|error| format!("the store {} failed: {}", error.store, error.message));
        let causes: Vec<_> = of_stores.chain(trouble.map(|trouble| trouble.message)).collect();
        let message = format!("the erasure is unfinished: {}", causes.join("\n"));
        return Some(Kind::StoreFailed.because(message).hint("mend that, then run the same command again"));
    }
    if !receipts.is_empty() && receipts.iter().all(|view| view.scrub != ScrubState::Pending) {
        return None;
    }
    let trouble = trouble?;
    let message = format!("the records are erased, but their bytes may remain: {}", trouble.message);
    Some(if trouble.kind == Kind::LedgerCorrupt { Failure { message, ..trouble } } else { scrubbing::pending(message) })
}
