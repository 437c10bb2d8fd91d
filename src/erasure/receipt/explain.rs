//! Describes the data that a receipt reports as remaining, and what the operator can do about each part.

use std::collections::BTreeSet;

use crate::base::text::{counted, quoted_list};
use crate::ledger::keyspace::Keyspace;
use crate::proof::receipt::{Detail, RowCounts, StoreReport};

pub struct Leftover {
    pub what: String,
    /// A command, and what it is for.
    pub next: Option<String>,
}

fn rows(counts: &RowCounts) -> String {
    format!("{} of {}", counted(counts.values().sum(), "row"), quoted_list(counts.keys()))
}

/// Lists everything that makes the coverage partial, except stores that were not reached or not finished.
pub fn of(detail: &Detail) -> Vec<Leftover> {
    let mut left = Vec::new();
    let mut add = |what: String, next: Option<&str>| left.push(Leftover { what, next: next.map(str::to_owned) });
    let remaining = detail.remaining.unwrap_or_default();
    if remaining.events > 0 || remaining.conflict_sets > 0 || remaining.traces > 0 {
        add(
            "events, conflict sets or traces may still quote the fact; `forget fact --cascade` deletes them".to_owned(),
            Some("forgetctl forget fact ID --mode delete --cascade  # deletes what quotes it"),
        );
    }
    if remaining.facts > 0 {
        add(
            format!("{} drawn from the same events may say the same", counted(remaining.facts, "other fact")),
            Some("forgetctl fact list --subject ID  # shows the other facts"),
        );
    }
    if !detail.uncovered.is_empty() {
        add(format!("these tables hold rows and are not covered: {}", quoted_list(&detail.uncovered)), None);
    }
    if !detail.skipped_held.is_empty() {
        add(
            format!("{} of the request left out for a legal hold", counted(detail.skipped_held.len() as u64, "id")),
            Some("forgetctl hold list  # file a new request once the hold has ended"),
        );
    }
    let is_prune = Keyspace::named(&detail.target_keyspace) == Some(Keyspace::Orphans);
    left.extend(detail.stores.iter().flat_map(|report| of_store(report, is_prune)));
    left
}

fn of_store(report: &StoreReport, is_prune: bool) -> Vec<Leftover> {
    const SCAN: &str = "forgetctl scan TEXT  # finds where a text still stands";
    let name = &report.name;
    let mut left = Vec::new();
    let mut add = |what: String, next: Option<&str>| {
        left.push(Leftover { what: format!("the store {name} {what}"), next: next.map(str::to_owned) });
    };
    if !report.uncovered.is_empty() {
        add(format!("has rows in tables that are not covered: {}", quoted_list(&report.uncovered)), Some(SCAN));
    }
    if !report.rows_shared.is_empty() {
        add(
            format!("keeps {} that may be both the subject's and someone else's", rows(&report.rows_shared)),
            Some(SCAN),
        );
    }
    if !report.rows_held.is_empty() {
        add(
            format!("keeps {} under someone's legal hold", rows(&report.rows_held)),
            Some("forgetctl hold list  # erase again once the hold has ended"),
        );
    }
    if !report.rows_kept.is_empty() {
        let reasons: BTreeSet<&str> = report.kept_reasons.values().map(String::as_str).collect();
        let reasons = Vec::from_iter(reasons).join("; ");
        add(format!("keeps {} on purpose: {reasons}", rows(&report.rows_kept)), None);
    }
    if !report.rows_newer.is_empty() {
        add(
            format!("keeps {} from after the erasure, which may repeat older text", rows(&report.rows_newer)),
            Some("forgetctl check  # names who is back"),
        );
    }
    if !report.rows_undated.is_empty() {
        add(format!("keeps {} whose age cannot be told", rows(&report.rows_undated)), None);
    }
    if !report.rows_without_subject.is_empty() {
        let prune = format!("forgetctl store prune {name} --dry-run  # lists those that are orphans");
        let next = if is_prune { SCAN } else { &prune };
        add(format!("has {} without a subject, which may be anyone's", rows(&report.rows_without_subject)), Some(next));
    }
    if !report.out_of_reach.is_empty() {
        add(format!("does not reach {}", quoted_list(&report.out_of_reach)), None);
    }
    left
}
