//! The one path that every erasure takes: plan, apply, receipt, log, scrub.

mod anonymize;
mod apply;
mod draft;
pub mod enable;
mod guard;
mod in_stores;
pub mod lookup;
mod mentions;
pub mod order;
mod plan;
mod quotes;
pub mod scrubbing;
pub mod view;

use anyhow::Result;

use self::draft::Draft;
pub use self::in_stores::StoreError;
use self::order::Order;
use self::view::ReceiptView;
use crate::audit::{Change, Writer};
use crate::base::error::{Failure, Kind};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::receipts;
use crate::proof::receipt::{Mode, ScrubState, Status};
use crate::sqlite::scrub::Method;

/// How far an erasure goes. The first two take every step in the ledger, and roll back.
#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    /// To show a plan before asking.
    Preview,
    /// As a preview, but it lists the records.
    Dry,
    DeferScrub,
    Full,
}

impl Run {
    pub fn is_rehearsal(self) -> bool {
        matches!(self, Self::Preview | Self::Dry)
    }
}

/// How strictly subjects' ids are taken.
#[derive(Clone, Copy, Default)]
pub struct Checks {
    pub exact: bool,
    pub require_match: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub receipts: Vec<ReceiptView>,
    pub store_errors: Vec<StoreError>,
    /// Set if the erasure stands but is not finished.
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
        let plans = plan::make(&self.change, orders, self.run == Run::Dry)?;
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
        if run.is_rehearsal() {
            let store_errors = in_stores::pass(writer, Some(&change), &mut drafts);
            close(&mut change, &mut drafts)?;
            let receipts = views(writer, drafts)?.into_iter().map(ReceiptView::into_dry_run).collect();
            return Ok(Outcome { receipts, store_errors, shortfall: None });
        }
        let scrubs = run == Run::Full && needs_scrub;
        let (store_errors, trouble) = if drafts.iter().any(Draft::is_unfinished) {
            change.commit()?;
            let store_errors = in_stores::pass(writer, None, &mut drafts);
            // The ledger's part stands, so from here on an error leaves the erasure unfinished.
            let closed = writer.resume().and_then(|mut change| {
                close(&mut change, &mut drafts)?;
                commit(change, scrubs)
            });
            match closed.map_err(|error| Failure::of(&error)) {
                Err(overtaken) if overtaken.kind == Kind::RequestNotPending => return Err(overtaken.into()),
                closed => (store_errors, closed.unwrap_or_else(Some)),
            }
        } else {
            (Vec::new(), commit(change, scrubs)?)
        };
        let receipts = views(writer, drafts)?;
        let shortfall = shortfall(&receipts, &store_errors, trouble);
        Ok(Outcome { receipts, store_errors, shortfall })
    }
}

fn close(change: &mut Change<'_>, drafts: &mut [Draft]) -> Result<()> {
    let mut waiting: Vec<_> = drafts.iter_mut().filter(|draft| draft.is_unfinished()).collect();
    waiting.iter_mut().try_for_each(|draft| draft.close(change))?;
    anonymize::anonymize(change.db, waiting.iter().filter(|draft| !draft.is_unfinished()).map(|draft| &draft.order))
}

/// Returns what kept the scrub from finishing.
fn commit(change: Change<'_>, scrubs: bool) -> Result<Option<Failure>> {
    if !scrubs {
        return change.commit().map(|()| None);
    }
    Ok(scrubbing::commit_and_scrub(change, Method::Sweep, &[])?
        .map_or_else(|error| Some(Failure::of(&error)), |scrubbed| scrubbed.failure()))
}

/// Read back from the ledger, so that what is shown is what was stored.
fn views(writer: &Writer, drafts: Vec<Draft>) -> Result<Vec<ReceiptView>> {
    let db = &writer.ledger.db;
    let view = |Draft { order, receipt, matched, last_activity, records }| {
        let view = ReceiptView::of(db, receipts::get(db, &receipt.forget_id)?)?;
        let detail = &view.receipt.detail;
        let matched = matched
            || detail.deleted_count > 0
            || detail.stores.iter().any(|store| store.failed || !store.rows_shared.is_empty());
        let subjects =
            order.ids().filter(|_| order.keyspace == Keyspace::Subjects).map(|(_, id)| id.to_owned()).collect();
        Ok(ReceiptView { line: order.line, records, subjects, last_activity, matched, ..view })
    };
    drafts.into_iter().map(view).collect()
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
    let trouble =
        trouble.filter(|_| receipts.is_empty() || receipts.iter().any(|view| view.scrub == ScrubState::Pending))?;
    let message = format!("the records are erased, but their bytes may remain: {}", trouble.message);
    Some(if trouble.kind == Kind::LedgerCorrupt { Failure { message, ..trouble } } else { scrubbing::pending(message) })
}
