//! The first lines of a result: whether anything was left, and what to type next.

use super::output::{self, short};
use crate::erasure::view::ReceiptView;
use crate::proof::receipt::{Coverage, Mode, ScrubState, Status};

pub fn of(views: &[ReceiptView]) -> String {
    let any = |test: fn(&ReceiptView) -> bool| views.iter().any(test);
    let is_partial = any(|view| view.receipt.detail.coverage == Some(Coverage::Partial));
    let has_lookalikes = any(|view| view.receipt.detail.other_spellings > 0);
    let left = match (is_partial, has_lookalikes) {
        (true, _) => "some data was left",
        (false, true) => "data under another spelling was left",
        _ if any(|view| view.receipt.detail.coverage.is_none()) => "what was left is not all counted",
        _ if any(|view| view.scrub == ScrubState::Limited) => "no row was left, but some bytes are out of reach",
        _ if any(|view| view.scrub == ScrubState::Pending) => "no row was left",
        _ => "nothing was left",
    };
    let mut next: Vec<String> = Vec::new();
    let verdict = if any(|view| view.receipt.status == Status::DryRun) {
        let would_leave = if is_partial || has_lookalikes { "some data" } else { "nothing" };
        format!("Dry run: nothing was changed. The real run would leave {would_leave}.")
    } else if any(|view| view.receipt.status == Status::Unfinished) {
        next.push("forgetctl check  # says what to run again".to_owned());
        "Not finished: a store may still hold rows.".to_owned()
    } else if !any(|view| view.receipt.mode == Mode::Delete) {
        "Disabled; nothing was deleted.".to_owned()
    } else if any(|view| view.scrub == ScrubState::Pending) {
        next.push("forgetctl scrub".to_owned());
        format!("Deleted, and {left}. The bytes remain until the scrub.")
    } else if any(|view| view.receipt.detail.deleted_count > 0) {
        format!("Erased; {left}.")
    } else {
        format!("Nothing was found to erase; {left}.")
    };
    for step in views.iter().flat_map(|view| &view.leftovers).filter_map(|leftover| leftover.next.as_ref()) {
        if !next.contains(step) {
            next.push(step.clone());
        }
    }
    if let [view] = views
        && matches!(view.scrub, ScrubState::Complete | ScrubState::Limited)
    {
        next.push(format!("forgetctl proof show {} --json", short(&view.receipt.forget_id)));
    }
    let labels = std::iter::once("Next").chain(std::iter::repeat(""));
    output::fields(&verdict, labels.zip(next))
}
