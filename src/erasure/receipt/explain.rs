//! What a receipt admits to leaving, in words, and what the operator can do about each part.

use std::collections::BTreeSet;

use crate::base::text::{counted, quoted_list};
use crate::ledger::keyspace::Keyspace;
use crate::proof::receipt::{Detail, Remaining, RowCounts, StoreReport};

pub struct Leftover {
    pub what: String,
    /// A command, and what it is for.
    pub next: Option<String>,
}

fn rows(counts: &RowCounts) -> String {
    format!("{} of {}", counted(counts.values().sum(), "row"), quoted_list(counts.keys()))
}

/// All that makes a coverage partial, but for stores that are not reached or not done.
pub fn of(detail: &Detail) -> Vec<Leftover> {
    let mut left = Vec::new();
    let mut add = |applies: bool, what: String, next: Option<&str>| {
        left.extend(applies.then(|| Leftover { what, next: next.map(str::to_owned) }));
    };
    let remaining = detail.remaining.unwrap_or_default();
    add(
        Remaining { facts: 0, ..remaining } != Remaining::default(),
        "events, conflict sets or traces may still quote the fact; `forget fact --cascade` deletes them".to_owned(),
        Some("forgetctl forget fact ID --mode delete --cascade  # deletes what quotes it"),
    );
    add(
        remaining.facts > 0,
        format!("{} drawn from the same events may say the same", counted(remaining.facts, "other fact")),
        Some("forgetctl fact list --subject ID  # shows the other facts"),
    );
    add(
        !detail.uncovered.is_empty(),
        format!("these tables hold rows and are not covered: {}", quoted_list(&detail.uncovered)),
        None,
    );
    add(
        !detail.skipped_held.is_empty(),
        format!("{} of the request left out for a legal hold", counted(detail.skipped_held.len() as u64, "id")),
        Some("forgetctl hold list  # file a new request once the hold has ended"),
    );
    let is_prune = Keyspace::named(&detail.target_keyspace) == Some(Keyspace::Orphans);
    left.extend(detail.stores.iter().flat_map(|report| of_store(report, is_prune)));
    left
}

fn of_store(report: &StoreReport, is_prune: bool) -> impl Iterator<Item = Leftover> {
    let StoreReport { name, uncovered, rows_shared, rows_held, rows_kept, rows_without_subject, out_of_reach, .. } =
        report;
    let StoreReport { rows_newer, rows_undated, kept_reasons, .. } = report;
    let reasons = Vec::from_iter(BTreeSet::from_iter(kept_reasons.values().map(String::as_str))).join("; ");
    let scan = || Some("forgetctl scan TEXT  # finds where a text still stands".to_owned());
    [
        (uncovered.len(), format!("has rows in tables that are not covered: {}", quoted_list(uncovered)), scan()),
        (
            rows_shared.len(),
            format!("keeps {} that may be both the subject's and someone else's", rows(rows_shared)),
            scan(),
        ),
        (
            rows_held.len(),
            format!("keeps {} under someone's legal hold", rows(rows_held)),
            Some("forgetctl hold list  # erase again once the hold has ended".to_owned()),
        ),
        (rows_kept.len(), format!("keeps {} on purpose: {reasons}", rows(rows_kept)), None),
        (
            rows_newer.len(),
            format!("keeps {} from after the erasure, which may repeat older text", rows(rows_newer)),
            Some("forgetctl check  # names who is back".to_owned()),
        ),
        (rows_undated.len(), format!("keeps {} whose age cannot be told", rows(rows_undated)), None),
        (
            rows_without_subject.len(),
            format!("has {} without a subject, which may be anyone's", rows(rows_without_subject)),
            if is_prune {
                scan()
            } else {
                Some(format!("forgetctl store prune {name} --dry-run  # lists those that are orphans"))
            },
        ),
        (out_of_reach.len(), format!("does not reach {}", quoted_list(out_of_reach)), None),
    ]
    .into_iter()
    .filter(|(count, ..)| *count > 0)
    .map(move |(_, what, next)| Leftover { what: format!("the store {name} {what}"), next })
}
