//! Large erasures commit in turns, so that the application's writers get in between. Each receipt
//! commits whole, with its own records.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::Result;

use super::ledger::plan::{self, Depth, Plan};
use super::order::Order;
use super::targets::{aliases, lookup, refusals};
use super::{Batch, Outcome, Skipped, stores_that_keep};
use crate::base::error::{Failure, Kind};
use crate::base::text::counted;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished;
use crate::proof::ids::Reference;
use crate::subjects::placement::Checks;

/// The work of a turn, in records. Each turn writes the pages of the indexes anew, so it is not smaller.
const TURN: usize = 12_000;
/// Signing and storing a receipt takes about as long as deleting this many records.
pub const RECEIPT: usize = 6;

/// The orders of one call, made when they are needed.
pub struct List<'a> {
    /// The same for a rerun.
    pub name: Reference,
    pub length: usize,
    pub order: &'a dyn Fn(usize) -> Order,
}

/// An order that has passed the guard.
struct Cleared {
    position: usize,
    load: usize,
    /// Stands for the subject of a named fact.
    owner: Option<u64>,
    /// Kept for a subject, since surveying it again would read the stores under the ledger's lock.
    outline: Option<Box<Plan>>,
}

impl Batch<'_> {
    /// Takes each step, and finishes. A rehearsal, or a call that promises all or nothing, has one turn.
    pub fn in_turns<T>(
        mut self,
        steps: impl IntoIterator<Item = T>,
        mut step: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<Outcome> {
        let mut stored = 0;
        let work = || {
            for item in steps {
                if self.load >= TURN && !self.run.is_one_turn() {
                    let writer = self.change.writer;
                    self.change.commit_and_pause()?;
                    stored = self.issued.len();
                    (self.change, self.load) = (writer.resume()?, 0);
                }
                step(&mut self, item)?;
            }
            self.finish()
        };
        work().map_err(|error| if stored == 0 { error } else { stopped(stored, &Failure::of(&error)).into() })
    }

    /// Erases, and finishes. If anything refuses an order of the list, none is carried out.
    pub fn erase_list(mut self, list: &List<'_>, checks: Checks) -> Result<Outcome> {
        if self.run.is_one_turn() || !stores_that_keep(self.change.db)?.is_empty() || self.has_room_for(list, checks)? {
            unfinished::end_list(self.change.db, &list.name)?;
            self.erase((0..list.length).map(list.order).collect(), checks)?;
            return self.finish();
        }
        let writer = self.change.writer;
        let run = self.run;
        drop(self);
        let (cleared, skipped_held) = Batch::new(writer.begin_dry_run()?, run).clear(list, checks)?;
        let turns = into_turns(cleared);
        let is_reordered = turns[0][0].owner.is_some();
        let last = turns.len() - 1;
        // A subject's records are all over the index of ids, and a named fact keeps its entry there.
        if !is_reordered {
            writer.ledger.enlarge_cache()?;
        }
        let batch = Batch { is_reordered, skipped_held, ..Batch::begin(writer, run)? };
        unfinished::begin_list(batch.change.db, &list.name)?;
        batch.in_turns(turns.into_iter().enumerate(), |batch, (number, turn)| {
            if number == last {
                unfinished::end_list(batch.change.db, &list.name)?;
            }
            let order = |cleared: &Cleared| match &cleared.outline {
                Some(outline) => outline.order.clone(),
                None => (list.order)(cleared.position),
            };
            let mut plans = batch.plan(turn.iter().map(order).collect())?;
            for (plan, cleared) in plans.iter_mut().zip(turn) {
                cleared.outline.into_iter().for_each(|outline| plan.take_survey(*outline));
            }
            // A subject that has lost its data since the list was cleared is no mistake.
            batch.carry_out(plans, Checks { require_match: false, ..checks }, Vec::new())
        })
    }

    fn has_room_for(&self, list: &List<'_>, checks: Checks) -> Result<bool> {
        if list.length * RECEIPT > TURN {
            return Ok(false);
        }
        // One receipt is never split.
        let mut orders = Vec::from_iter((1..list.length).map(list.order));
        let mut load = 0;
        aliases::widen(&self.change, &mut orders, checks.exact)?;
        for order in orders {
            load += RECEIPT + plan::count_records(self.change.db, &order)?;
            if load > TURN {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn clear(mut self, list: &List<'_>, checks: Checks) -> Result<(Vec<Cleared>, Vec<Skipped>)> {
        let names_subjects = (list.order)(0).keyspace == Keyspace::Subjects;
        // Subjects are surveyed together, since one may be another's other spelling.
        let together = if names_subjects { list.length } else { TURN };
        let mut cleared = Vec::with_capacity(list.length);
        let mut refusals = Vec::new();
        for start in (0..list.length).step_by(together) {
            let mut orders = Vec::from_iter((start..list.length.min(start + together)).map(list.order));
            let positions = HashMap::<_, _>::from_iter(orders.iter().map(|order| order.line).zip(start..));
            let is_all_that_is_left = cleared.is_empty() && start + together >= list.length;
            refusals.extend(self.resolve_targets(&mut orders, checks, is_all_that_is_left)?);
            let mut plans = plan::make(&self.change, orders, Depth::Outline, &self.facts_deleted_in_dry_run)?;
            lookup::survey(&self.change, &mut plans)?;
            refusals.extend(refusals::refusals(&self.change, &plans, checks)?);
            for plan in plans {
                cleared.push(Cleared {
                    position: positions[&plan.order.line],
                    load: RECEIPT + plan::count_records(self.change.db, &plan.order)?,
                    owner: plan.owners.first().map(|owner| BuildHasherDefault::<DefaultHasher>::new().hash_one(owner)),
                    outline: names_subjects.then(|| Box::new(plan)),
                });
            }
        }
        refusals::refuse(refusals).map(|()| (cleared, self.skipped_held))
    }
}

/// A subject's facts go in one turn, within reason: a receipt counts those that are left as remaining.
fn into_turns(mut orders: Vec<Cleared>) -> Vec<Vec<Cleared>> {
    orders.sort_by_key(|cleared| cleared.owner);
    let mut turns = Vec::new();
    let mut turn = Vec::<Cleared>::new();
    let mut load = 0;
    for cleared in orders {
        let is_same_owner = cleared.owner.is_some() && turn.last().is_some_and(|last| last.owner == cleared.owner);
        if load >= if is_same_owner { 8 * TURN } else { TURN } {
            turns.push(std::mem::take(&mut turn));
            load = 0;
        }
        load += cleared.load;
        turn.push(cleared);
    }
    turns.push(turn);
    turns
}

fn stopped(stored: usize, cause: &Failure) -> Failure {
    let done = counted(stored as u64, "receipt");
    Kind::ErasureUnfinished
        .because(format!("the erasure stopped after {done}, which stand but are not scrubbed: {}", cause.message))
        .hint("mend that, then run the same command again")
}
