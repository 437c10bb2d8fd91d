//! Erases a list of subjects or facts. A long list is first checked as a whole, without the write lock, and then
//! erased in turns.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use anyhow::Result;
use rusqlite::Connection;

use super::batch::{RECEIPT, TURN};
use super::ledger::plan::{self, Depth};
use super::order::Order;
use super::targets::lookup::Lookup;
use super::targets::{self, Resolved, refusals};
use super::trial::stores_that_keep;
use super::{Batch, Holds, Outcome, Run, Skipped, erase_resolved};
use crate::audit::Writer;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished;
use crate::proof::ids::Reference;
use crate::subjects::placement::Checks;

/// The orders of one call. Each is made when it is needed, since there may be very many.
pub struct List<'a> {
    /// Identifies the list, so that a rerun of it is recognised.
    pub name: Reference,
    pub projects: BTreeSet<String>,
    pub length: usize,
    pub order: &'a dyn Fn(usize) -> Order,
}

/// An order that has passed every check.
struct CheckedOrder {
    /// Its position in the list.
    position: usize,
    /// The work that it takes, in records.
    load: usize,
    /// If the order names a fact, a hash of the fact's subject.
    owner: Option<u64>,
    /// If the order names a subject, the order with its aliases and the result of the lookup in the stores.
    resolved: Option<Box<(Order, Lookup)>>,
}

/// If anything refuses one order of the list, none is carried out.
pub fn erase_list(writer: &Writer, list: &List<'_>, checks: Checks, run: Run) -> Result<Outcome> {
    let db = &writer.ledger.db;
    let holds = targets::prepare(writer, list.projects.clone(), run)?;
    // A stopped run has erased the whole list, and only its scrub is left.
    if list.length == 0 && unfinished::has_list(db, &list.name)? {
        let mut batch = Batch::begin(writer, run, holds)?;
        unfinished::end_list(batch.change.db, &list.name)?;
        batch.require_scrub();
        return batch.finish();
    }
    let resolve = |positions: Range<usize>, is_whole_call| {
        targets::resolve(writer, &holds, positions.map(list.order).collect(), checks, is_whole_call)
    };
    // A `keep` that fails must leave everything unchanged, as must a run that requires full coverage.
    let is_one_turn = run.is_one_turn() || !stores_that_keep(db)?.is_empty();
    let is_short = list.length * RECEIPT <= TURN;
    let mut checker = ListChecker { writer, holds: &holds, checks, checked: Vec::new(), resolved: Resolved::default() };
    // Subjects are looked up all at once, since one of them may be another's alias or other spelling.
    if is_one_turn || is_short || (list.order)(0).keyspace == Keyspace::Subjects {
        let resolved = resolve(0..list.length, true)?;
        if is_one_turn || (is_short && fits_one_turn(db, &resolved.orders)?) {
            // A list of facts counts as stopped until after its scrub, so that a rerun gives no second receipts.
            let lists_facts = resolved.orders.iter().any(|order| order.line.is_some() && !order.names_people());
            let note = if lists_facts { unfinished::begin_list } else { unfinished::end_list };
            let outcome = erase_resolved(writer, &holds, resolved, checks, run, |change| note(change.db, &list.name))?;
            if lists_facts && !run.is_dry_run() {
                // If this fails, the erasure is still complete, and the next run of the list ends it.
                _ = end_list(writer, &list.name);
            }
            return Ok(outcome);
        }
        checker.add(resolved, list, 0..list.length)?;
    } else {
        for start in (0..list.length).step_by(TURN) {
            let end = list.length.min(start + TURN);
            let is_all_that_is_left = checker.checked.is_empty() && end == list.length;
            checker.add(resolve(start..end, is_all_that_is_left)?, list, start..end)?;
        }
    }
    let ListChecker { checked, resolved: Resolved { refusals: refused, skipped_held, .. }, .. } = checker;
    refusals::refuse(refused)?;
    erase_in_turns(Batch::begin(writer, run, holds)?, list, into_turns(checked), skipped_held, checks)
}

/// Whether the orders are small enough for one transaction. The first is not counted, since an order is never split.
fn fits_one_turn(db: &Connection, orders: &[Order]) -> Result<bool> {
    let mut load = 0;
    for order in orders.iter().skip(1) {
        load += RECEIPT + plan::count_records(db, order)?;
        if load > TURN {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Checks the orders of a list in a dry run, and keeps only what the turns will need of each.
struct ListChecker<'a> {
    writer: &'a Writer,
    holds: &'a Holds,
    checks: Checks,
    checked: Vec<CheckedOrder>,
    /// Gathers the refusals and the skipped targets of all parts of the list.
    resolved: Resolved,
}

impl ListChecker<'_> {
    /// `part` was resolved from the orders at these positions.
    fn add(&mut self, part: Resolved, list: &List<'_>, positions: Range<usize>) -> Result<()> {
        let by_line = HashMap::<_, _>::from_iter(positions.map(|position| ((list.order)(position).line, position)));
        self.resolved.refusals.extend(part.refusals);
        self.resolved.skipped_held.extend(part.skipped_held);
        let change = self.writer.begin_dry_run()?;
        let mut plans = plan::make(&change, part.orders, Depth::Outline, &HashSet::new())?;
        plans.iter_mut().zip(&part.lookups).for_each(|(plan, lookup)| lookup.clone().add_to(plan));
        self.resolved.refusals.extend(refusals::of_plans(&change, self.holds, &plans, self.checks)?);
        for (plan, lookup) in plans.into_iter().zip(part.lookups) {
            self.checked.push(CheckedOrder {
                position: by_line[&plan.order.line],
                load: RECEIPT + plan::count_records(change.db, &plan.order)?,
                owner: plan.owners.first().map(|owner| BuildHasherDefault::<DefaultHasher>::new().hash_one(owner)),
                resolved: (plan.order.keyspace == Keyspace::Subjects).then(|| Box::new((plan.order, lookup))),
            });
        }
        Ok(())
    }
}

/// Splits the orders into turns. The facts of one subject stay in one turn, up to eight times the usual size. Otherwise
/// the first turn's receipts would count the facts of later turns as remaining.
fn into_turns(mut orders: Vec<CheckedOrder>) -> Vec<Vec<CheckedOrder>> {
    orders.sort_by_key(|checked| checked.owner);
    let mut turns = Vec::new();
    let mut turn = Vec::<CheckedOrder>::new();
    let mut load = 0;
    for checked in orders {
        let is_same_owner = checked.owner.is_some() && turn.last().is_some_and(|last| last.owner == checked.owner);
        let limit = if is_same_owner { 8 * TURN } else { TURN };
        if load >= limit {
            turns.push(std::mem::take(&mut turn));
            load = 0;
        }
        load += checked.load;
        turn.push(checked);
    }
    turns.push(turn);
    turns
}

fn erase_in_turns(
    mut batch: Batch<'_>,
    list: &List<'_>,
    turns: Vec<Vec<CheckedOrder>>,
    skipped_held: Vec<Skipped>,
    checks: Checks,
) -> Result<Outcome> {
    let names_facts = turns[0][0].owner.is_some();
    // Deleting a subject changes pages all over the index of ids. Deleting a named fact leaves its entry there.
    if !names_facts {
        batch.change.writer.ledger.enlarge_cache()?;
    }
    batch.is_reordered = names_facts;
    batch.skipped_held = skipped_held;
    unfinished::begin_list(batch.change.db, &list.name)?;
    let writer = batch.change.writer;
    let outcome = batch.in_turns(turns, |batch, turn| {
        let resolve = |checked: CheckedOrder| match checked.resolved {
            Some(resolved) => *resolved,
            None => ((list.order)(checked.position), Lookup::default()),
        };
        let (orders, lookups) = turn.into_iter().map(resolve).unzip();
        // It is no mistake if a subject has lost its data since the list was checked.
        batch.erase_resolved(
            Resolved { orders, lookups, ..Resolved::default() },
            Checks { require_match: false, ..checks },
        )
    })?;
    // The list counts as stopped until after its scrub, which may be killed too. If this last write fails, the erasure
    // is still complete, and the next run of the list ends it.
    _ = end_list(writer, &list.name);
    Ok(outcome)
}

fn end_list(writer: &Writer, list: &Reference) -> Result<()> {
    let change = writer.resume()?;
    unfinished::end_list(change.db, list)?;
    change.commit()
}
