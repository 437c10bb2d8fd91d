//! Works out which of the ledger's rows an order reaches. Changes nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use rusqlite::Connection;
use serde::Serialize;
use strum::VariantArray;

use super::related_records::{Claim, Sought};
use crate::audit::Change;
use crate::base::progress;
use crate::base::time::Timestamp;
use crate::erasure::order::{Order, Origin};
use crate::keys::{Key, RecordRef};
use crate::ledger::journal::Leaf;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::records::{self, Record, RecordReader};
use crate::ledger::requests;
use crate::ledger::tables::{FactStatus, Table};
use crate::proof::document::redacted_leaf;
use crate::proof::merkle;
use crate::proof::receipt::{Counters, Mode, Remaining};
use crate::sqlite_file::readable;

/// What there is for a target.
#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    Nothing,
    Data,
    /// Nothing that could be read; a store could not be.
    Unknown,
    /// A fact whose status allows no disable.
    Immovable(FactStatus),
}

#[derive(Clone, Serialize)]
pub struct RecordId {
    pub keyspace: Box<str>,
    pub id: Box<str>,
    /// A store's row has a reference for its id, and this for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Box<str>>,
}

/// How much a plan works out.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Only what the guard needs.
    Outline,
    Rows,
    /// Also the records' ids, for a rehearsal.
    Listing,
}

pub struct Plan {
    pub order: Order,
    /// One for each target.
    pub found: Vec<Found>,
    /// The rowids to disable or delete.
    pub rows: BTreeMap<Table, Vec<i64>>,
    /// Facts already disabled with their subject, which from now on are disabled on their own.
    pub claimed: Vec<i64>,
    pub leaves: Vec<Leaf>,
    pub record_refs: Vec<RecordRef>,
    /// The subjects of the records that were named by id, or go with them.
    pub owners: BTreeSet<String>,
    pub remaining: Option<Remaining>,
    /// For a subject that was named, the stored ids that are spelt much like it.
    pub other_spellings: BTreeMap<String, Vec<String>>,
    pub postdated: Vec<String>,
    pub last_activity: Option<Timestamp>,
    /// Kept only for a rehearsal.
    pub records: Option<Vec<RecordId>>,
    now: Timestamp,
}

/// How many records an order names, without those that only quote them.
pub fn count_records(db: &Connection, order: &Order) -> Result<usize> {
    match order.keyspace {
        Keyspace::Subjects => order.ids().map(|(_, id)| records::count_of_subject(db, &order.project, id)).sum(),
        _ => Ok(order.targets.len()),
    }
}

/// `gone` has the rowids of the facts that a rehearsal has only pretended to delete.
pub fn make(change: &Change<'_>, orders: Vec<Order>, depth: Depth, gone: &HashSet<i64>) -> Result<Vec<Plan>> {
    let mut plans = Vec::with_capacity(orders.len());
    let mut sought: BTreeMap<String, Sought> = BTreeMap::new();
    for order in orders {
        let mut plan = Plan::new(order.clone(), change.now, depth == Depth::Listing);
        let seeks_quotes = plan.remaining.is_some() && (order.cascade || depth != Depth::Outline);
        for (target, id) in order.ids() {
            plan.found[target as usize] = match &order.keyspace {
                Keyspace::Subjects => {
                    let has_data = match depth {
                        Depth::Outline => records::has_subject(change.db, &order.project, id)?,
                        _ => plan.add_subject(change, target, id)? == Found::Data,
                    };
                    // Another of its ids may have had some.
                    if has_data { Found::Data } else { continue }
                }
                Keyspace::Records(table) => {
                    let mut reader = RecordReader::new(change.db, *table)?;
                    let Some(rowid) = reader.find(&order.project, id)? else { continue };
                    reader.with(rowid, |record| {
                        if seeks_quotes {
                            sought.entry(order.project.clone()).or_default().add(record, (plans.len(), target));
                        }
                        plan.add_named(change.key, target, record)
                    })?
                }
                Keyspace::Requests => plan.add_request(change, target, id)?,
                Keyspace::Store { .. } | Keyspace::Orphans | Keyspace::Expired => Found::Nothing,
            };
        }
        plans.push(plan);
    }
    for (project, sought) in sought {
        for ((table, _, rowid), claims) in sought.find(change.db, &project)? {
            RecordReader::new(change.db, table)?
                .with(rowid, |record| place_quote(change.key, &mut plans, &claims, record))?;
        }
        for claims in sought.siblings(change.db, &project, gone)? {
            for plan in BTreeSet::from_iter(claims.iter().map(|&(plan, _)| plan)) {
                plans[plan].leave(Table::Facts);
            }
        }
    }
    Ok(plans)
}

/// A record that quotes deleted facts goes with the first plan that cascades, or else remains.
fn place_quote(key: &Key, plans: &mut [Plan], claims: &BTreeSet<Claim>, record: &Record<'_>) -> Result<()> {
    match claims.iter().find(|&&(plan, _)| plans[plan].order.cascade) {
        Some(&(plan, target)) if plans[plan].predates(key, record) => {
            plans[plan].owners.insert(record.subject());
            plans[plan].add(key, target, record)?;
        }
        Some(_) => {}
        None => {
            for plan in BTreeSet::from_iter(claims.iter().map(|&(plan, _)| plan)) {
                plans[plan].leave(record.table);
            }
        }
    }
    Ok(())
}

impl Plan {
    fn new(order: Order, now: Timestamp, list_records: bool) -> Self {
        let deletes_facts = order.mode == Mode::Delete && order.keyspace == Keyspace::Records(Table::Facts);
        Self {
            found: vec![Found::Nothing; order.targets.len()],
            order,
            rows: BTreeMap::new(),
            claimed: Vec::new(),
            leaves: Vec::new(),
            record_refs: Vec::new(),
            owners: BTreeSet::new(),
            remaining: deletes_facts.then(Remaining::default),
            other_spellings: BTreeMap::new(),
            postdated: Vec::new(),
            last_activity: None,
            records: list_records.then(Vec::new),
            now,
        }
    }

    fn add_subject(&mut self, change: &Change<'_>, target: u32, subject: &str) -> Result<Found> {
        let mut found = Found::Nothing;
        for &table in Table::VARIANTS {
            let mut reader = RecordReader::new(change.db, table)?;
            let rowids = reader.of_subject(&self.order.project, subject)?;
            let bar = progress::bar("Reading records", rowids.len() as u64);
            for rowid in bar.wrap_iter(rowids.into_iter()) {
                found = Found::Data;
                reader.with(rowid, |record| {
                    let is_served = || {
                        table == Table::Facts
                            && matches!(record.status(), Some(FactStatus::Active | FactStatus::Candidate))
                    };
                    if (self.order.mode == Mode::Delete || is_served()) && self.predates(change.key, record) {
                        self.add(change.key, target, record)?;
                    }
                    Ok(())
                })?;
            }
        }
        Ok(found)
    }

    fn add_named(&mut self, key: &Key, target: u32, record: &Record<'_>) -> Result<Found> {
        self.owners.insert(record.subject());
        match (self.order.mode, record.status().filter(|_| record.table == Table::Facts)) {
            (Mode::Disable, Some(status @ (FactStatus::Superseded | FactStatus::Deleted))) => {
                return Ok(Found::Immovable(status));
            }
            (Mode::Disable, Some(FactStatus::Disabled)) => self.claimed.push(record.rowid()?),
            // An application may have set the status and left the text.
            (Mode::Delete, Some(FactStatus::Deleted)) if is_tombstone(record) => {}
            _ => self.add(key, target, record)?,
        }
        Ok(Found::Data)
    }

    fn add_request(&mut self, change: &Change<'_>, target: u32, id: &str) -> Result<Found> {
        if requests::find(change.db, id)?.is_none() {
            return Ok(Found::Nothing);
        }
        self.leaves.push(Leaf { target, hash: redacted_leaf(id) });
        self.list(&Keyspace::Requests.to_string(), id);
        Ok(Found::Data)
    }

    fn add(&mut self, key: &Key, target: u32, record: &Record<'_>) -> Result<()> {
        let table = record.table;
        let id = record.id();
        let written = record.time(record.table.recorded());
        self.rows.entry(table).or_default().push(record.rowid()?);
        self.last_activity = self.last_activity.max(written);
        if written > Some(self.effective_at()) {
            self.postdated.push(hex::encode(key.record_ref(table.into(), &id)));
        }
        if self.order.mode == Mode::Delete {
            self.leaves.push(Leaf { target, hash: merkle::leaf(record.line()) });
            let reference = if self.order.deletes_subjects() { Key::subjects_record_ref } else { Key::record_ref };
            self.record_refs.push(reference(key, table.into(), &id));
        }
        self.list(table.into(), &id);
        Ok(())
    }

    fn leave(&mut self, table: Table) {
        let remaining = self.remaining.get_or_insert_default();
        *match table {
            Table::ConflictSets => &mut remaining.conflict_sets,
            Table::ContextTraces => &mut remaining.traces,
            Table::Events => &mut remaining.events,
            Table::Facts => &mut remaining.facts,
        } += 1;
    }

    fn list(&mut self, keyspace: &str, id: &str) {
        if let Some(records) = &mut self.records {
            records.push(RecordId { keyspace: keyspace.into(), id: id.into(), key: None });
        }
    }

    /// When the erasure counts as having happened.
    pub fn effective_at(&self) -> Timestamp {
        if let Origin::Replay { original, .. } = &self.order.origin { original.created_at } else { self.now }
    }

    fn predates(&self, key: &Key, record: &Record<'_>) -> bool {
        !self.order.spares(key, record, self.now)
    }

    pub fn add_to(&self, counters: &mut Counters) {
        for (table, rows) in &self.rows {
            *match table {
                Table::Facts if self.order.mode == Mode::Disable => &mut counters.facts_disabled,
                Table::Facts => &mut counters.facts_deleted,
                Table::Events => &mut counters.events_deleted,
                Table::ConflictSets => &mut counters.conflict_sets_deleted,
                Table::ContextTraces => &mut counters.traces_deleted,
            } += rows.len() as u64;
        }
    }
}

fn is_tombstone(fact: &Record<'_>) -> bool {
    let is_blank = |column: &&str| readable(fact.field(column)).is_empty();
    readable(fact.field("value")) == "null"
        && ["predicate", "qualifiers", "confidence", "version", "embedding", "extra"].iter().all(is_blank)
}
