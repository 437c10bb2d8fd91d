//! Changing policies, and running the retention rules.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use rusqlite::{Connection, params};
use serde::Serialize;
use strum::VariantArray;

use super::purges;
use crate::audit::{Change, Writer};
use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::base::time::{Period, Timestamp};
use crate::erasure::order::{Order, Origin, Target};
use crate::erasure::{self, Batch, Holds, Needs, Outcome, Run};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::policies::{PURGE_STORE, Policy};
use crate::ledger::records::IN_PROJECT;
use crate::ledger::tables::Table;
use crate::ledger::{holds, projects, receipts, requests};
use crate::proof::entry::{Event, PolicyState};
use crate::proof::ids::{LoggedId, Reference};
use crate::proof::receipt::Mode;
use crate::sqlite_file::{Query, readable};

/// A receipt lists every id and is read into memory whole, so a rule with more records than this issues several.
const RECORDS_PER_RECEIPT: usize = 50_000;

/// A policy's current state and its title.
#[derive(Serialize)]
pub struct Described {
    #[serde(flatten)]
    pub state: PolicyState,
    pub name: &'static str,
}

pub fn list(db: &Connection) -> Result<Vec<Described>> {
    let fixed = Policy::VARIANTS.iter().map(|policy| Ok(Described { state: policy.state(db)?, name: policy.title() }));
    let of_stores = purges::rules(db, None)?.into_iter();
    fixed
        .chain(of_stores.map(|(_, state)| Ok(Described { state, name: "Delete the store's idle conversations" })))
        .collect()
}

pub fn named(db: &Connection, id: &str) -> Result<Described> {
    let mut all = list(db)?;
    if let Some(position) = all.iter().position(|policy| policy.state.id == id) {
        return Ok(all.swap_remove(position));
    }
    let known = Vec::from_iter(all.into_iter().map(|policy| policy.state.id)).join(", ");
    let unknown =
        Kind::PolicyNotFound.because(format!("there is no policy {}; the known ones are {known}", quoted(id)));
    bail!(if id.starts_with(PURGE_STORE) {
        unknown.hint("a store has one if its map gives a table a \"time\"")
    } else {
        unknown
    })
}

/// Flips the policy, unless `enabled` gives the value.
pub fn toggle(writer: &Writer, id: &str, enabled: Option<bool>) -> Result<Described> {
    update(writer, id, |state| {
        state.enabled = enabled.unwrap_or(!state.enabled);
        Ok(())
    })
}

pub fn set_age(writer: &Writer, id: &str, after: Period) -> Result<Described> {
    update(writer, id, |state| set_age_of(state, after))
}

pub fn set_age_of(state: &mut PolicyState, after: Period) -> Result<()> {
    let has_no_age = Kind::InvalidInput.because(format!("the policy {} has no age to set", state.id)).field("after");
    *state.after.as_mut().ok_or(has_no_age)? = after;
    Ok(())
}

fn update(writer: &Writer, id: &str, edit: impl FnOnce(&mut PolicyState) -> Result<()>) -> Result<Described> {
    writer.commit(|change| {
        let mut policy = named(change.db, id)?;
        edit(&mut policy.state)?;
        change.record(Event::Policy(policy.state.clone()))?;
        Ok(policy)
    })
}

/// The records and stores that a policy run skipped.
#[derive(Default, Serialize)]
pub struct Skipped {
    /// Records that were due, but whose subject is under a legal hold.
    pub skipped_held: u64,
    pub unreadable: Vec<Unreadable>,
    /// Rows of stores that stay because the age of their conversation cannot be told.
    pub skipped_undated: u64,
    pub stores_not_reached: Vec<String>,
}

impl Skipped {
    pub fn add(&mut self, held: u64, undated: u64) {
        self.skipped_held += held;
        self.skipped_undated += undated;
    }
}

/// A record whose time cannot be read, so that no age rule will erase it.
#[derive(Serialize)]
pub struct Unreadable {
    pub policy: String,
    pub keyspace: String,
    pub id: String,
}

/// Which records a rule looks at, and which time it counts from.
#[derive(Clone, Copy)]
struct Rule {
    table: Table,
    condition: &'static str,
    time: &'static str,
}

fn rule(policy: Policy) -> Option<Rule> {
    const STATUS_SINCE: &str = "coalesce(status_changed_at, recorded_to)";
    let (table, condition, time) = match policy {
        Policy::ExpireFacts => (Table::Facts, "status IN ('active', 'candidate') AND valid_to IS NOT NULL", "valid_to"),
        Policy::PurgeDisabled => (Table::Facts, "status = 'disabled'", STATUS_SINCE),
        Policy::PurgeSuperseded => (Table::Facts, "status = 'superseded'", STATUS_SINCE),
        Policy::PurgeEvents => (Table::Events, "true", "coalesce(occurred_at, recorded_at)"),
        Policy::PurgeTraces => (Table::ContextTraces, "true", "created_at"),
        Policy::BlockReimport | Policy::FourEyes | Policy::RedactRequests => return None,
    };
    Some(Rule { table, condition, time })
}

/// Returns the time at or before which a record is due, or `None` if the policy is off.
fn cutoff(db: &Connection, policy: Policy, now: Timestamp) -> Result<Option<Timestamp>> {
    let state = policy.state(db)?;
    Ok(state.enabled.then(|| state.after.map_or(now, |after| now.minus(after))))
}

pub fn run(writer: &Writer, project: Option<&str>, run: Run) -> Result<(Outcome, Skipped)> {
    writer.require_current_log()?;
    let now = Timestamp::now();
    // With an age of zero, one rule deletes the facts that another has just disabled.
    let purges_at_once = cutoff(&writer.ledger.db, Policy::PurgeDisabled, now)? == Some(now);
    let needs = Needs { real_writes: purges_at_once, keep_trial: false };
    erasure::perform(writer, run, needs, |writer, run| run_rules(writer, project, purges_at_once, run))
}

enum Step<'a> {
    /// A policy of the ledger, with the rowids of records that may be due under it.
    Ledger(Policy, &'a [i64]),
    Stores(Vec<Order>),
}

fn run_rules(writer: &Writer, project: Option<&str>, purges_at_once: bool, run: Run) -> Result<(Outcome, Skipped)> {
    let db = &writer.ledger.db;
    let holds = Holds::read(writer, projects::covered(db, project)?)?;
    let candidates = candidates(db, project, purges_at_once)?;
    let mut selection = Selection { project, held: HashSet::new(), skipped: Skipped::default() };
    let (purges, unreadable_stores) = purges::due(writer, project, &mut selection.skipped)?;

    let mut steps = Vec::new();
    for (policy, rowids) in &candidates {
        steps.extend(rowids.chunks(RECORDS_PER_RECEIPT).map(|rowids| Step::Ledger(*policy, rowids)));
    }
    steps.extend([Step::Ledger(Policy::RedactRequests, &[]), Step::Stores(purges)]);
    let mut batch = if purges_at_once {
        Batch::begin_with(writer, run, holds, Writer::begin)?
    } else {
        Batch::begin(writer, run, holds)?
    };
    // An earlier run may have been killed before its scrub, and nothing may be due now.
    if receipts::any_policy_awaits_scrub(batch.change.db)? {
        batch.require_scrub();
    }
    let mut outcome = batch.in_turns(steps, |batch, step| {
        let orders = match step {
            Step::Ledger(policy, rowids) => selection.orders(batch, policy, rowids)?,
            Step::Stores(orders) => orders,
        };
        batch.erase(orders)
    })?;
    outcome.each_page(db, |page| {
        for report in page.iter().flat_map(|view| &view.receipt.detail.stores) {
            selection.skipped.add(report.rows_held.values().sum(), report.rows_undated.values().sum());
        }
        Ok(())
    })?;
    outcome.shortfall = outcome.shortfall.take().or(unreadable_stores);
    Ok((outcome, selection.skipped))
}

/// Returns, for each policy, the rowids of the records that may be due. This reads whole tables, so it runs without the
/// write lock.
fn candidates(db: &Connection, project: Option<&str>, purges_at_once: bool) -> Result<Vec<(Policy, Vec<i64>)>> {
    let mut found: Vec<(Policy, Vec<i64>)> = Vec::new();
    for &policy in Policy::VARIANTS {
        let cutoff = cutoff(db, policy, Timestamp::now())?;
        let Some(Rule { table, condition, time }) = rule(policy) else { continue };
        let Some(cutoff) = cutoff else { continue };
        let mut rowids = Vec::new();
        if purges_at_once && policy == Policy::PurgeDisabled {
            // The facts that this run is about to disable will be due as well.
            for (earlier_policy, expiring) in &found {
                if *earlier_policy == Policy::ExpireFacts {
                    rowids.extend_from_slice(expiring);
                }
            }
        }
        let sql = format!("SELECT rowid, {time} FROM {table} WHERE {condition} AND (?1 IS NULL OR {IN_PROJECT})");
        db.each(&sql, [project], |row| {
            if Timestamp::read(&readable(row.get_ref(1)?)).is_none_or(|time| time <= cutoff) {
                rowids.push(row.get(0)?);
            }
            Ok(())
        })?;
        rowids.sort_unstable();
        rowids.dedup();
        found.push((policy, rowids));
    }
    Ok(found)
}

struct Selection<'a> {
    project: Option<&'a str>,
    /// The references of held subjects.
    held: HashSet<Reference>,
    skipped: Skipped,
}

/// The ids of the records that are due, by project.
type Due = BTreeMap<String, Vec<String>>;

impl Selection<'_> {
    /// Returns an order for each project that has records due. The policy, the holds and the candidates are checked
    /// again here, under the write lock, since they may have changed.
    fn orders(&mut self, batch: &Batch<'_>, policy: Policy, candidates: &[i64]) -> Result<Vec<Order>> {
        let change = &batch.change;
        let Some(cutoff) = cutoff(change.db, policy, change.now)? else { return Ok(Vec::new()) };
        self.held.clear();
        let standing = holds::standing(change.db, self.project)?;
        for project in HashSet::<_>::from_iter(standing.into_iter().map(|hold| hold.state.project_id)) {
            self.held.extend(batch.holds.in_project(&project)?.keys().cloned());
        }
        let mode = if policy == Policy::ExpireFacts { Mode::Disable } else { Mode::Delete };
        let (keyspace, due) = match rule(policy) {
            Some(rule) => (Keyspace::Records(rule.table), self.due_records(change, policy, rule, cutoff, candidates)?),
            None => (Keyspace::Requests, self.due_requests(change, cutoff)?),
        };
        let order = |(project, mut ids): (String, Vec<String>)| {
            ids.sort_unstable();
            let targets = ids.into_iter().map(LoggedId::impersonal).map(Target::impersonal).collect();
            Order::new(&project, mode, keyspace.clone(), targets, Origin::Policy(policy))
        };
        Ok(due.into_iter().map(order).collect())
    }

    fn due_records(
        &mut self,
        change: &Change<'_>,
        policy: Policy,
        Rule { table, condition, time }: Rule,
        cutoff: Timestamp,
        candidates: &[i64],
    ) -> Result<Due> {
        let sql = format!(
            "SELECT id, project_id, subject_id, {time} FROM {table}
             WHERE rowid IN (SELECT value FROM json_each(?2)) AND {condition} AND (?1 IS NULL OR +{IN_PROJECT})"
        );
        let checks_holds = policy != Policy::ExpireFacts && !self.held.is_empty();
        let mut due = Due::new();
        change.db.each(&sql, params![self.project, serde_json::to_string(candidates)?], |row| {
            let text = |position: usize| row.get_ref(position).map(readable);
            match Timestamp::read(&text(3)?) {
                None => self.skipped.unreadable.push(Unreadable {
                    policy: policy.to_string(),
                    keyspace: table.to_string(),
                    id: text(0)?,
                }),
                Some(time) if time > cutoff => {}
                Some(_) if checks_holds && self.held.contains(&change.key.subject_ref(&text(1)?, &text(2)?)) => {
                    self.skipped.skipped_held += 1
                }
                Some(_) => due.entry(text(1)?).or_default().push(text(0)?),
            }
            Ok(())
        })?;
        Ok(due)
    }

    fn due_requests(&mut self, change: &Change<'_>, cutoff: Timestamp) -> Result<Due> {
        let mut due = Due::new();
        for request in requests::list(change.db, self.project)? {
            let state = &request.state;
            let has_text = request.has_text();
            if !has_text || state.decided_at.is_none_or(|decided| decided > cutoff) {
                continue;
            }
            let requester = change.key.subject_ref(&state.project_id, &request.requester);
            if state
                .target_ids
                .iter()
                .filter_map(LoggedId::as_reference)
                .chain([requester])
                .any(|reference| self.held.contains(&reference))
            {
                self.skipped.skipped_held += 1;
            } else {
                due.entry(request.state.project_id).or_default().push(request.state.id);
            }
        }
        Ok(due)
    }
}
