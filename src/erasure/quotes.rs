//! Finds the records in which a deleted fact's text may also stand: its source events, and the
//! conflict sets and traces that name the fact or one of those events.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use super::plan::Plan;
use crate::audit::Change;
use crate::base::sqlite::readable;
use crate::ledger::records::{self, Reader, Record};
use crate::ledger::tables::Table;

/// A plan's position, and a target's within it.
type Claim = (usize, u32);

/// Gathered for a whole batch, so that each table is read once.
#[derive(Default)]
pub struct Sought {
    /// Keyed by id in lower case.
    facts: HashMap<String, Vec<Claim>>,
    events: HashMap<String, Vec<Claim>>,
}

/// Whatever could be an id in a text, JSON or not.
pub fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '-' && character != '_')
        .filter(|id| !id.is_empty())
}

impl Sought {
    pub fn add(&mut self, fact: &Record<'_>, plan: usize, target: u32) {
        self.facts.entry(fact.id().to_ascii_lowercase()).or_default().push((plan, target));
        for event in ids_in(&readable(fact.field("source_event_ids"))).filter(|id| *id != "null") {
            self.events.entry(event.to_ascii_lowercase()).or_default().push((plan, target));
        }
    }

    /// Adds what it finds to the plans that cascade, and counts it as remaining in the others.
    pub fn find(self, change: &Change<'_>, plans: &mut [Plan]) -> Result<()> {
        let projects: BTreeSet<_> =
            self.facts.values().flatten().map(|&(plan, _)| &plans[plan].order.project).collect();
        let mut quoting: BTreeMap<(Table, String, i64), BTreeSet<Claim>> = BTreeMap::new();
        for project in projects {
            let in_project = |claim: &&Claim| plans[claim.0].order.project == *project;
            let events = Reader::new(change.db, Table::Events)?;
            for (id, claims) in &self.events {
                if let Some(rowid) = events.find(project, id)? {
                    quoting
                        .entry((Table::Events, id.clone(), rowid))
                        .or_default()
                        .extend(claims.iter().filter(in_project));
                }
            }
            for table in [Table::ConflictSets, Table::ContextTraces] {
                records::each_in_project(change.db, table, project, |record| {
                    for column in ["fact_ids", "reason", "packet", "decisions", "extra"] {
                        let text = readable(record.field(column)).to_ascii_lowercase();
                        let named = ids_in(&text).filter_map(|id| self.facts.get(id).or_else(|| self.events.get(id)));
                        for &claim in named.flatten().filter(in_project) {
                            quoting
                                .entry((table, record.id().to_ascii_lowercase(), record.rowid()?))
                                .or_default()
                                .insert(claim);
                        }
                    }
                    Ok(())
                })?;
            }
        }
        for ((table, _, rowid), claims) in quoting {
            match claims.iter().find(|&&(plan, _)| plans[plan].order.cascade) {
                Some(&(plan, target)) => Reader::new(change.db, table)?.with(rowid, |record| {
                    let plan = &mut plans[plan];
                    if !plan.predates(change.key, record) {
                        return Ok(());
                    }
                    plan.owners.insert(record.subject());
                    plan.add(change.key, target, record)
                })?,
                None => BTreeSet::from_iter(claims.iter().map(|&(plan, _)| plan))
                    .into_iter()
                    .for_each(|plan| count(&mut plans[plan], table)),
            }
        }
        Ok(())
    }
}

fn count(plan: &mut Plan, table: Table) {
    let remaining = plan.remaining.get_or_insert_default();
    *match table {
        Table::ConflictSets => &mut remaining.conflict_sets,
        Table::ContextTraces => &mut remaining.traces,
        Table::Events | Table::Facts => &mut remaining.events,
    } += 1;
}
