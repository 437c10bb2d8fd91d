//! What an erasure's receipt says, in words for the person who asked.

use anyhow::Result;

use super::{Body, decided_on};
use crate::audit::proofs;
use crate::base::error::{Failure, Kind};
use crate::base::text::{counted, quoted, quoted_list};
use crate::erasure::receipt::view::ReceiptView;
use crate::ledger::{Ledger, receipts};
use crate::ops::package::{place, unconfirmed, unsearched};
use crate::proof::entry::RequestState;
use crate::proof::receipt::{
    Coverage, Detail, Receipt, Remaining, RowCounts, Scope, ScrubState, StoreNote, StoreReport,
};

pub(super) fn describe(body: &mut Body, ledger: &Ledger, request: &RequestState, forget_id: &str) -> Result<()> {
    let stored = receipts::get(&ledger.db, forget_id)?;
    // Use the receipt as it was stored. Its view merges the scrub's limits into the list of live
    // data that was not reached, and the letter reports the two separately.
    let receipt = stored.receipt.clone();
    let view = ReceiptView::of(&ledger.db, stored)?;
    let detail = &receipt.detail;
    let day = decided_on(request);

    let erased = erased_items(&receipt);
    let is_partial = detail.stated_coverage() == Coverage::Partial;
    if is_partial {
        body.add_paragraph("We met your request only in part.");
    }
    if erased.is_empty() && detail.finished_by.is_empty() {
        body.add_paragraph(format!("On {day} we found nothing that we could erase, so nothing was erased."));
    }
    let has_erased = !erased.is_empty();
    body.list(&format!("On {day} we erased:"), erased);
    if !detail.finished_by.is_empty() {
        body.add_paragraph(
            "Another erasure of the same data, which has a receipt of its own, did what this one had left undone.",
        );
    } else if detail.deleted_count > 0 && detail.not_found_count > 0 {
        let missing = detail.not_found_count;
        let all = detail.target_ids.len() + detail.skipped_held.len();
        body.add_paragraph(format!(
            "For {missing} of the {all} identifiers in your request we found nothing to erase."
        ));
    }
    let aliases = detail.aliases.values().map(|ids| ids.len() as u64).sum();
    if aliases > 0 {
        body.add_paragraph(format!(
            "We also looked under {} by which we knew you.",
            counted(aliases, "other identifier")
        ));
    }
    if receipt.scope != Scope::Subject {
        body.add_paragraph(
            "This concerned only the records that your request named, and not all that we hold about you.",
        );
    }
    body.list("Some data about you remains, or may remain:", remaining_items(detail));
    if has_erased {
        body.add_paragraph(scrub_sentence(&view));
        body.add_paragraph("This erasure does not reach backups, or copies kept outside these systems.");
    }
    offer_proof(body, ledger, forget_id)?;
    body.right_to_complain(request.regulation);
    Ok(())
}

fn records(counts: &RowCounts) -> String {
    counted(counts.values().sum(), "record")
}

fn erased_items(Receipt { counters, detail, .. }: &Receipt) -> Vec<String> {
    let in_ledger = [
        (counters.facts_deleted, "remembered fact"),
        (counters.events_deleted, "recorded event"),
        (counters.conflict_sets_deleted + counters.traces_deleted, "working record"),
    ];
    let word = |(count, noun)| format!("{} in {}", counted(count, noun), place(None));
    let mut items = Vec::from_iter(in_ledger.into_iter().filter(|&(count, _)| count > 0).map(word));
    for StoreReport { name, rows_deleted, columns_overwritten, .. } in &detail.stores {
        let place = place(Some(name));
        if !rows_deleted.is_empty() {
            items.push(format!("{} in {place}", records(rows_deleted)));
        }
        for (table, columns) in columns_overwritten {
            items.push(format!(
                "the values of {} in your records of {} in {place}",
                quoted_list(columns),
                quoted(table)
            ));
        }
    }
    items
}

fn remaining_items(detail: &Detail) -> Vec<String> {
    let mut items = unsearched(&place(None), &detail.uncovered, &[], &RowCounts::new());
    if detail.remaining.unwrap_or_default() != Remaining::default() {
        items.push(format!("Other records in {} may still repeat what was erased.", place(None)));
    }
    if !detail.skipped_held.is_empty() {
        let held = detail.skipped_held.len();
        let all = held + detail.target_ids.len();
        items.push(format!(
            "For {held} of the {all} identifiers in your request we erased nothing, since we must preserve that \
             data for legal reasons."
        ));
    }
    if detail.aliases_left > 0 {
        items.push(
            "We left data that is stored under another identifier of yours, which may also be someone else's."
                .to_owned(),
        );
    }
    items.extend(detail.stores.iter().flat_map(remaining_in_store));
    for name in &detail.stores_not_reached {
        items.push(format!("We did not search {}.", place(Some(name))));
    }
    if detail.other_spellings > 0 {
        items.push(
            "We left data that is stored under an identifier spelt much like yours, which may be someone else's."
                .to_owned(),
        );
    }
    items
}

fn remaining_in_store(report: &StoreReport) -> Vec<String> {
    let place = place(Some(&report.name));
    let mut items = Vec::new();
    for (table, &count) in &report.rows_kept {
        let reason =
            report.kept_reasons.get(table).map(|reason| format!(" The reason is: {reason}")).unwrap_or_default();
        let but = if report.columns_overwritten.contains_key(table) { ", without the values named above" } else { "" };
        items.push(format!("We kept {} of {} in {place}{but}.{reason}", counted(count, "record"), quoted(table)));
    }
    for (counts, why) in [
        (&report.rows_held, "that we must preserve for legal reasons"),
        (&report.rows_shared, "that you may share with someone else"),
        (&report.rows_mentioning, "in which your identifier appears, but which may be someone else's"),
        (&report.rows_newer, "from after the day on which we first erased your data"),
        (&report.rows_undated, "whose age we could not tell"),
    ] {
        if !counts.is_empty() {
            items.push(format!("We kept {} in {place} {why}.", records(counts)));
        }
    }
    if report.failed {
        items.push(format!("This erasure did not finish in {place}."));
    }
    if report.notes.contains(&StoreNote::RunningNotChecked) {
        items.push(format!("We could not check that no running program would write data back to {place}."));
    }
    items.extend(unconfirmed(&place, report.not_searched, report.ids_unmatched));
    items.extend(unsearched(&place, &report.uncovered, &report.out_of_reach, &report.rows_without_subject));
    items
}

fn scrub_sentence(view: &ReceiptView) -> &'static str {
    match view.scrub {
        ScrubState::Complete => {
            "We also overwrote the traces that deleting these records left in the databases' files."
        }
        ScrubState::Pending | ScrubState::NotNeeded => {
            "These records are deleted, but we have yet to overwrite the traces that they left in the databases' files."
        }
        ScrubState::Limited | ScrubState::Rewritten | ScrubState::Vacuumed | ScrubState::Unknown(_) => {
            "These records are deleted, but we could not overwrite every trace of them. Some may remain in a \
             database's own logs, replicas, indexes or unused space."
        }
    }
}

fn offer_proof(body: &mut Body, ledger: &Ledger, forget_id: &str) -> Result<()> {
    match proofs::issue(&ledger.db, forget_id).map_err(|error| Failure::of(&error)) {
        Ok(proof) => {
            body.add_paragraph(
                "On request we will send you a signed proof of this, proof.json, and separately our public key, \
                 verifier.key. Anyone can check the proof with the free tool forgetctl:",
            );
            body.paragraphs.push("    forgetctl proof verify proof.json --verifier-key verifier.key".to_owned());
            body.add_paragraph(format!("It should name this proof hash: {}", proof.proof_hash));
        }
        Err(failure) if failure.kind == Kind::ProofUnavailable => body.warnings.push(failure.message),
        Err(failure) => return Err(failure.into()),
    }
    Ok(())
}
