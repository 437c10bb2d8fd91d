//! Receipts and plans, for people.

use std::collections::HashSet;

use serde::Serialize;

use super::output::{self, short};
use crate::base::text::{counted, quoted, quoted_list};
use crate::erasure::Outcome;
use crate::erasure::view::ReceiptView;
use crate::proof::receipt::{Counters, Mode, Receipt, Remaining, Scope, ScrubState, Status, StoreReport};

pub const HEADINGS: &[&str] = &["RECEIPT", "DATE", "PROJECT", "ACTION", "RECORDS", "SCRUB"];
/// How many subjects a plan names for one receipt.
const NAMED_IN_PLAN: usize = 10;

/// The JSON of several receipts, with whatever else the command reports.
#[derive(Serialize)]
pub struct Receipts<'a, Rest> {
    receipts: &'a [ReceiptView],
    count: usize,
    #[serde(flatten)]
    rest: Rest,
}

impl<'a, Rest> Receipts<'a, Rest> {
    pub fn of(outcome: &'a Outcome, rest: Rest) -> Self {
        Self { receipts: &outcome.receipts, count: outcome.receipts.len(), rest }
    }
}

pub fn warnings(outcome: &Outcome) -> Vec<String> {
    // In a real run a store's failure is the error.
    let failing = outcome.store_errors.iter().filter(|_| outcome.shortfall.is_none());
    let of_stores = failing.map(|error| format!("the store {} would fail: {}", error.store, error.message));
    let mut seen = HashSet::new();
    outcome
        .receipts
        .iter()
        .flat_map(ReceiptView::warnings)
        .chain(of_stores)
        .filter(|warning| seen.insert(warning.clone()))
        .collect()
}

fn tally<const N: usize>(counts: [(u64, &str); N]) -> String {
    counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn counters(counters: Counters) -> String {
    let Counters { facts_disabled, facts_deleted, conflict_sets_deleted, events_deleted, traces_deleted } = counters;
    tally([
        (facts_disabled + facts_deleted, "fact"),
        (events_deleted, "event"),
        (conflict_sets_deleted, "conflict set"),
        (traces_deleted, "trace"),
    ])
}

pub fn remaining(remaining: Option<Remaining>) -> String {
    let Remaining { events, conflict_sets, traces } = remaining.unwrap_or_default();
    tally([(events, "event"), (conflict_sets, "conflict set"), (traces, "trace")])
}

pub fn store(report: &StoreReport) -> (&'static str, String) {
    let rows: Vec<_> = report.rows_deleted.iter().map(|(table, count)| format!("{count} from {table}")).collect();
    let mut parts = vec![if report.failed {
        "not done".to_owned()
    } else if rows.is_empty() {
        "no rows".to_owned()
    } else {
        rows.join(", ")
    }];
    parts.extend((report.scrub == Some(ScrubState::Pending) && !report.failed).then(|| "scrub pending".to_owned()));
    parts.extend(
        (!report.rows_shared.is_empty()).then(|| format!("{} shared, left", report.rows_shared.values().sum::<u64>())),
    );
    parts.extend((!report.uncovered.is_empty()).then(|| format!("not covered: {}", report.uncovered.join(", "))));
    ("Store", format!("{}: {}", report.name, parts.join("; ")))
}

fn action(receipt: &Receipt) -> String {
    let replayed = if receipt.detail.replay_of.is_some() { " again" } else { "" };
    receipt.detail.policy.clone().unwrap_or_else(|| format!("{} {}{replayed}", receipt.mode, receipt.scope))
}

fn record_count(receipt: &Receipt) -> u64 {
    let Receipt { counters, detail, .. } = receipt;
    match receipt.mode {
        Mode::Disable => counters.facts_disabled,
        Mode::Delete => detail.leaf_count.saturating_sub(detail.not_found_count),
    }
}

pub fn row(view: &ReceiptView) -> Vec<String> {
    let receipt = &view.receipt;
    let (records, state) = match receipt.status {
        Status::Unfinished => (String::new(), receipt.status.to_string()),
        Status::DryRun => (record_count(receipt).to_string(), receipt.status.to_string()),
        Status::Ok => (record_count(receipt).to_string(), view.scrub.to_string()),
    };
    let id = if receipt.status == Status::DryRun { "-".to_owned() } else { short(&receipt.forget_id) };
    vec![id, receipt.created_at.day(), receipt.project_id.clone(), action(receipt), records, state]
}

fn effects(receipt: &Receipt) -> impl Iterator<Item = (&'static str, String)> {
    let (detail, records) = (&receipt.detail, counters(receipt.counters));
    let records = match receipt.scope {
        Scope::Request => format!("the text of {}", counted(detail.deleted_count, "request")),
        _ if records.is_empty() => "no records".to_owned(),
        _ => records,
    };
    let not_found = if detail.target_ids.len() > 1 { tally([(detail.not_found_count, "id")]) } else { String::new() };
    [("Ledger", records)]
        .into_iter()
        .chain(detail.stores.iter().map(store))
        .chain([("Not found", not_found), ("Remaining", remaining(detail.remaining))])
}

fn card(view: &ReceiptView) -> String {
    let receipt = &view.receipt;
    if receipt.status == Status::DryRun {
        return format!("Dry run: nothing was changed.\n{}", plan(std::slice::from_ref(view)));
    }
    let state = if receipt.status == Status::Unfinished { " (unfinished)" } else { "" };
    let scrub = view.method.as_ref().map_or(view.scrub.to_string(), |method| format!("{} ({method})", view.scrub));
    let head = [
        ("Action", format!("{} in {}", action(receipt), quoted(&receipt.project_id))),
        ("Subject ref", receipt.subject_ref.as_ref().map(ToString::to_string).unwrap_or_default()),
    ];
    let tail = [
        ("Request", receipt.detail.request.as_ref().map(|request| request.id.clone()).unwrap_or_default()),
        ("Scrub", scrub),
        ("Proof hash", receipt.proof_hash.map(|hash| hash.to_string()).unwrap_or_default()),
        ("By", format!("{} at {}", receipt.actor, receipt.created_at.to_the_second())),
    ];
    output::fields(
        &format!("Receipt {}{state}", receipt.forget_id),
        head.into_iter().chain(effects(receipt)).chain(tail),
    )
}

pub fn plan(views: &[ReceiptView]) -> String {
    let one = |view: &ReceiptView| {
        let receipt = &view.receipt;
        let logged = Vec::from_iter(receipt.detail.target_ids.iter().map(ToString::to_string));
        let named = if view.subjects.is_empty() { &logged } else { &view.subjects };
        let more = named.len().saturating_sub(NAMED_IN_PLAN);
        let ids = quoted_list(named.iter().take(NAMED_IN_PLAN))
            + &if more > 0 { format!(" and {more} more") } else { String::new() };
        let activity = ("Last activity", view.last_activity.map(|time| time.to_the_second()).unwrap_or_default());
        let heading = format!("Plan: {} in {}", action(receipt), quoted(&receipt.project_id));
        output::fields(&heading, [("Ids", ids)].into_iter().chain(effects(receipt)).chain([activity]))
    };
    views.iter().map(one).collect::<Vec<_>>().join("\n")
}

/// One receipt in full, or a table of several, and then the records that a dry run lists.
pub fn render(views: &[ReceiptView]) -> String {
    let receipts = match views {
        [] => return String::new(),
        [view] => card(view),
        _ => output::table(HEADINGS, views.iter().map(row)),
    };
    let records: Vec<_> = views
        .iter()
        .flat_map(|view| view.records.iter().flatten())
        .map(|record| vec![record.keyspace.to_string(), record.id.to_string()])
        .collect();
    if records.is_empty() { receipts } else { format!("{receipts}\n\n{}", output::table(&["KEYSPACE", "ID"], records)) }
}
