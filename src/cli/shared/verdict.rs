//! The first lines of a result: whether anything was left, and what to type next.

use std::collections::BTreeSet;

use super::output::{self, short};
use crate::base::text::counted;
use crate::erasure::Outcome;
use crate::erasure::reappeared::before_scrub;
use crate::erasure::receipt::view::ReceiptView;
use crate::proof::receipt::{Coverage, Mode, Scope, ScrubState, Status};

/// A summary of a command's receipts. A flag is set if it is true of at least one receipt.
#[derive(Default)]
pub struct Verdict {
    is_dry_run: bool,
    is_unfinished: bool,
    deletes: bool,
    found_data: bool,
    is_partial: bool,
    leaves_more_than_kept: bool,
    is_uncounted: bool,
    has_other_spellings: bool,
    skips_held: bool,
    is_pending: bool,
    is_limited: bool,
    /// A late scrub found rows under an erased id, or could not look for them.
    may_have_rows_again: bool,
    /// The stores that the erasures passed through.
    stores: BTreeSet<String>,
    has_unsearched_store: bool,
    reaches_ledger: bool,
    next: Vec<String>,
}

/// Adds `views` to the verdict and renders it. A single, scrubbed receipt also gets the command that shows its proof.
pub fn of(mut verdict: Verdict, views: &[ReceiptView]) -> String {
    views.iter().for_each(|view| verdict.add(view));
    if let [view] = views
        && matches!(view.scrub, ScrubState::Complete | ScrubState::Limited)
    {
        verdict.next.push(format!("forgetctl proof show {} --json", short(&view.receipt.forget_id)));
    }
    verdict.to_text()
}

impl Verdict {
    /// Starts a verdict with what no receipt records: the lines that `--skip-held` left out.
    pub fn before_receipts(outcome: &Outcome) -> Self {
        Self { skips_held: !outcome.skipped_held.is_empty(), ..Self::default() }
    }

    pub fn add(&mut self, view: &ReceiptView) {
        let receipt = &view.receipt;
        let detail = &view.receipt.detail;
        self.is_dry_run |= receipt.status == Status::DryRun;
        self.is_unfinished |= receipt.status == Status::Unfinished;
        self.deletes |= receipt.mode == Mode::Delete;
        self.found_data |= detail.deleted_count > 0 || detail.has_overwritten();
        self.is_partial |= detail.coverage == Some(Coverage::Partial);
        self.leaves_more_than_kept |= detail.coverage == Some(Coverage::Partial) && !detail.leaves_only_kept_rows();
        self.stores.extend(detail.stores.iter().map(|store| store.name.clone()));
        self.reaches_ledger |= receipt.scope != Scope::StoreRow;
        self.has_unsearched_store |= detail.stores.iter().any(|store| !store.searched);
        self.is_uncounted |= detail.coverage.is_none();
        self.has_other_spellings |= detail.other_spellings > 0;
        self.is_pending |= view.scrub == ScrubState::Pending;
        self.is_limited |= matches!(view.scrub, ScrubState::Limited | ScrubState::Unknown(_));
        for store in &detail.stores {
            // A dry run gives the limits that it foresees only in its stores' reports.
            self.is_limited |= receipt.status == Status::DryRun && store.scrub != Some(ScrubState::NotNeeded);
            self.may_have_rows_again |= store.out_of_reach.iter().any(|limit| before_scrub::is_about_rows(limit));
        }
        for step in view.leftovers.iter().filter_map(|leftover| leftover.next.as_ref()) {
            if !self.next.contains(step) {
                self.next.push(step.clone());
            }
        }
    }

    fn what_was_left(&self) -> &'static str {
        match self {
            Self { skips_held: true, .. } => "some data was left",
            Self {
                is_partial: true,
                leaves_more_than_kept: false,
                has_other_spellings: false,
                is_limited: false,
                ..
            } => "only rows that a map keeps were left",
            Self { is_partial: true, .. } => "some data was left",
            Self { has_other_spellings: true, .. } => "data under another spelling was left",
            Self { is_uncounted: true, .. } => "what was left is not all counted",
            Self { may_have_rows_again: true, .. } => "a store may have rows under an erased id again",
            Self { is_limited: true, .. } => "no row was left, but some bytes are out of reach",
            Self { is_pending: true, .. } => "no row was left",
            Self { has_unsearched_store: false, .. } if !self.stores.is_empty() => {
                "a search found nothing of theirs left"
            }
            _ => "nothing was left",
        }
    }

    /// Where the command looked.
    fn scope(&self) -> String {
        match self.stores.len() {
            0 => "the ledger".to_owned(),
            count if !self.reaches_ledger => counted(count as u64, "store"),
            count => format!("the ledger and {}", counted(count as u64, "store")),
        }
    }

    fn leaves_data(&self) -> bool {
        self.is_partial || self.has_other_spellings || self.skips_held
    }

    pub fn summary_of_plan(&self, records: &str) -> String {
        let left = if self.leaves_data() { ", and leaves some data" } else { "" };
        format!("This erases {records} from {}{left}.", self.scope())
    }

    pub fn to_text(&self) -> String {
        let left = self.what_was_left();
        let scope = self.scope();
        let (verdict, first_step) = if self.is_dry_run {
            let would_leave = match self {
                _ if self.leaves_data() => "some data",
                Self { is_limited: true, .. } => "no row, but some bytes,",
                _ => "nothing",
            };
            (format!("Dry run: nothing was changed. The real run would leave {would_leave} in {scope}."), None)
        } else if self.is_unfinished {
            ("Not finished: a store may still hold rows.".to_owned(), Some("forgetctl check  # says what to run again"))
        } else if !self.deletes {
            ("Disabled; nothing was deleted.".to_owned(), None)
        } else if self.is_pending {
            (format!("Deleted from {scope}, and {left}. The bytes remain until the scrub."), Some("forgetctl scrub"))
        } else if self.found_data {
            (format!("Erased from {scope}; {left}."), None)
        } else if self.leaves_data() {
            (format!("Nothing was found to erase in {scope}; some data may be left."), None)
        } else {
            (format!("Nothing was found to erase in {scope}."), None)
        };
        let steps = first_step.map(str::to_owned).into_iter().chain(self.next.clone());
        // Only the first step is labelled.
        let labels = std::iter::once("Next").chain(std::iter::repeat(""));
        output::fields(&verdict, labels.zip(steps))
    }
}
