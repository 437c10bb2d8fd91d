//! What a call that erases returns: its receipts, and whatever kept it from finishing.

use anyhow::Result;
use rusqlite::Connection;

use super::receipt::paging::{self, Issued};
use super::receipt::view::ReceiptView;
use super::{Skipped, StoreError, scrub};
use crate::base::error::{Failure, Kind};
use crate::proof::receipt::{ScrubState, Status};

#[derive(Default)]
pub struct Outcome {
    /// All receipts of a dry run. A real run may have too many to hold, so these are only its first page.
    pub receipts: Vec<ReceiptView>,
    /// The receipts after the first page.
    later_pages: Vec<Issued>,
    pub skipped_held: Vec<Skipped>,
    /// The lines of a list that a stopped run of it had erased already. They get no second receipt.
    pub lines_done_earlier: Vec<u64>,
    pub store_errors: Vec<StoreError>,
    /// Set if the erasure has committed but is not finished, or if a dry run predicts that.
    pub shortfall: Option<Failure>,
}

impl Outcome {
    pub(super) fn of_dry_run(
        receipts: Vec<ReceiptView>,
        skipped_held: Vec<Skipped>,
        store_errors: Vec<StoreError>,
    ) -> Self {
        let shortfall = StoreError::foresee(&store_errors);
        Self { receipts, skipped_held, store_errors, shortfall, ..Self::default() }
    }

    /// `late_failure` is the error that stopped the sealing or the scrub, if there was one.
    pub(super) fn of_real_run(
        db: &Connection,
        mut issued: Vec<Issued>,
        skipped_held: Vec<Skipped>,
        store_errors: Vec<StoreError>,
        late_failure: Option<Failure>,
    ) -> Result<Self> {
        let receipts = paging::first_page(db, &issued)?;
        issued.drain(..receipts.len());
        let mut outcome = Self { receipts, later_pages: issued, skipped_held, store_errors, ..Self::default() };
        outcome.shortfall = outcome.find_shortfall(db, late_failure)?;
        Ok(outcome)
    }

    pub fn count(&self) -> usize {
        self.receipts.len() + self.later_pages.len()
    }

    /// Visits every receipt, a page at a time.
    pub fn each_page(&self, db: &Connection, mut visit: impl FnMut(&[ReceiptView]) -> Result<()>) -> Result<()> {
        visit(&self.receipts)?;
        let mut rest = &self.later_pages[..];
        while !rest.is_empty() {
            let page = paging::first_page(db, rest)?;
            visit(&page)?;
            rest = &rest[page.len()..];
        }
        Ok(())
    }

    fn find_shortfall(&self, db: &Connection, late_failure: Option<Failure>) -> Result<Option<Failure>> {
        let mut is_unfinished = false;
        // A replay may scrub although it issues no receipt.
        let mut awaits_scrub = self.receipts.is_empty();
        self.each_page(db, |page| {
            is_unfinished |= page.iter().any(|view| view.receipt.status == Status::Unfinished);
            awaits_scrub |= page.iter().any(|view| view.scrub == ScrubState::Pending);
            Ok(())
        })?;
        if is_unfinished {
            let store_causes =
                self.store_errors.iter().map(|error| format!("the store {} failed: {}", error.store, error.message));
            let causes = Vec::from_iter(store_causes.chain(late_failure.map(|late_failure| late_failure.message)));
            let message = format!("the erasure is unfinished: {}", causes.join("\n"));
            return Ok(Some(Kind::StoreFailed.because(message).hint("mend that, then run the same command again")));
        }
        let Some(late_failure) = late_failure else { return Ok(None) };
        if !awaits_scrub {
            return Ok(None);
        }
        let message = format!("the records are erased, but their bytes may remain: {}", late_failure.message);
        Ok(Some(if late_failure.kind == Kind::LedgerCorrupt {
            Failure { message, ..late_failure }
        } else {
            scrub::pending(message)
        }))
    }
}
