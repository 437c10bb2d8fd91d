//! Everything that can refuse a plan. All of it is named at once.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::Checks;
use super::lookup::{self, Holdings};
use super::order::{Order, Origin};
use super::plan::{Found, Plan};
use crate::audit::Change;
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::policies::Policy;
use crate::ledger::records::Reader;
use crate::ledger::tables::Table;
use crate::ledger::{attachments, holds, unfinished};
use crate::proof::receipt::Mode;
use crate::stores::Store;

/// How many refusals a message spells out.
const MOST_NAMED: usize = 1_000;

pub fn check(change: &Change<'_>, plans: &[Plan], checks: Checks) -> Result<()> {
    let plans: Vec<_> = plans.iter().filter(|plan| !matches!(plan.order.origin, Origin::Replay { .. })).collect();
    let is_direct_delete =
        |plan: &&Plan| plan.order.mode == Mode::Delete && matches!(plan.order.origin, Origin::Direct);
    if plans.iter().any(is_direct_delete) && Policy::FourEyes.state(change.db)?.enabled {
        bail!(
            Kind::ApprovalRequired
                .because("the policy four-eyes allows no direct delete")
                .hint("file it with `forgetctl request create`, and have someone else approve it")
        );
    }
    let mut refusals = misspellings(change, &plans, checks)?;
    for plan in plans {
        let order = &plan.order;
        for store in
            attachments::list(change.db, Some(&order.project))?.iter().filter(|store| order.reaches(&store.name))
        {
            store.require_bound(&change.writer.ledger)?;
        }
        let of_plan = bad_facts(plan).chain(held(change, order, plan.owners.iter().map(String::as_str))?);
        refusals.extend(of_plan.map(|refusal| (order.line, refusal)));
    }
    refuse(refusals)
}

fn refuse(mut refusals: Vec<(Option<u64>, Failure)>) -> Result<()> {
    refusals.sort_by_key(|(line, _)| *line);
    let Some((_, first)) = refusals.first() else { return Ok(()) };
    let describe = |(line, refusal): &(Option<u64>, Failure)| {
        line.map_or(String::new(), |line| format!("line {line}: ")) + &refusal.message
    };
    let mut lines: Vec<_> = refusals.iter().take(MOST_NAMED).map(describe).collect();
    if refusals.len() > 1 {
        lines.insert(0, format!("nothing was changed, for {} reasons:", refusals.len()));
    }
    bail!(Failure { message: lines.join("\n"), ..first.clone() })
}

fn bad_facts(plan: &Plan) -> impl Iterator<Item = Failure> {
    let order = &plan.order;
    let is_direct_fact = matches!(order.origin, Origin::Direct) && order.keyspace == Keyspace::Records(Table::Facts);
    order.ids().filter(move |_| is_direct_fact).filter_map(|(target, id)| match plan.found[target as usize] {
        Found::Data => None,
        Found::Nothing => Some(fact_not_found(id)),
        Found::Immovable(status) => Some(
            Kind::IllegalStatusTransition
                .because(format!("the fact {} is {status}, so it cannot be disabled", quoted(id))),
        ),
    })
}

/// The same words for another project's fact as for an unknown one.
pub fn fact_not_found(id: &str) -> Failure {
    Kind::FactNotFound
        .because(format!("there is no fact {} in this project", quoted(id)))
        .hint("see `forgetctl fact list`; a fact's id is never shortened")
}

fn misspellings(change: &Change<'_>, plans: &[&Plan], checks: Checks) -> Result<Vec<(Option<u64>, Failure)>> {
    let mut not_in_ledger: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for Plan { order, found, .. } in plans.iter().filter(|plan| plan.order.keyspace == Keyspace::Subjects) {
        for (_, id) in order.ids().filter(|&(target, _)| found[target as usize] == Found::Nothing) {
            not_in_ledger.entry(&order.project).or_default().push((order.line, id));
        }
    }
    let mut refusals = Vec::new();
    for (project, subjects) in not_in_ledger {
        let (holdings, mut absent) = (Holdings::open(&change.writer.ledger, project)?, Vec::new());
        for (line, id) in subjects {
            if !holdings.has(id)? {
                absent.push((line, id));
            }
        }
        let ids: Vec<_> = absent.iter().filter(|_| !checks.exact).map(|&(_, id)| id).collect();
        let mut ambiguous = holdings.ambiguous(change.key, &ids)?;
        for (line, id) in absent {
            let is_required = checks.require_match
                && !holdings.may_have(id)?
                && unfinished::find(change.db, project, Some(id), None)?.is_none();
            refusals.extend(
                ambiguous
                    .remove(id)
                    .or_else(|| is_required.then(|| lookup::not_found(id)))
                    .map(|refusal| (line, refusal)),
            );
        }
    }
    Ok(refusals)
}

/// The holds that a deletion would break. `owners` are the subjects of records named by id.
pub fn held<'a>(change: &Change<'_>, order: &'a Order, owners: impl Iterator<Item = &'a str>) -> Result<Vec<Failure>> {
    if order.mode == Mode::Disable {
        return Ok(Vec::new());
    }
    let mut subjects: Vec<String> = owners.map(str::to_owned).collect();
    match &order.keyspace {
        Keyspace::Subjects => subjects.extend(order.ids().map(|(_, id)| id.to_owned())),
        Keyspace::Store { store, .. } => subjects.extend(held_in_store(change, order, store)?),
        Keyspace::Records(_) | Keyspace::Requests => {}
    }
    let mut refusals = Vec::new();
    for subject in subjects {
        if holds::on(change.db, &change.key.subject_ref(&order.project, &subject))?.is_some() {
            refusals.push(
                Kind::LegalHold
                    .because(format!(
                        "the subject {} is under a legal hold in {}",
                        quoted(&subject),
                        quoted(&order.project)
                    ))
                    .hint("see `forgetctl hold list`; `forgetctl hold release` ends a hold"),
            );
        }
    }
    Ok(refusals)
}

/// The held subjects that may own rows which a request names by key.
fn held_in_store(change: &Change<'_>, order: &Order, store: &str) -> Result<Vec<String>> {
    let standing = holds::standing(change.db, Some(&order.project))?;
    if standing.is_empty() {
        return Ok(Vec::new());
    }
    let store = Store::open_for_reading(&change.writer.ledger, &attachments::get(change.db, store)?)?;
    let named = order.ids().map(|(_, id)| store.select(order.wanted(id))).collect::<Result<Vec<_>>>()?;
    let mut subjects = Vec::new();
    for hold in standing {
        let Some(subject) = hold.subject_id else {
            bail!(
                Kind::LegalHold
                    .because("a replayed hold has lost its subject's id, so it may cover these rows")
                    .hint("name the subject again with `forgetctl hold add`")
            );
        };
        let theirs = store.all_rows_of(&subject)?;
        subjects.extend(named.iter().any(|rows| rows.overlaps(&theirs)).then_some(subject));
    }
    // A table such as mem0's history names no user, but its keys are the ids of imported facts.
    let mut facts = Reader::new(change.db, Table::Facts)?;
    for (_, id) in order.ids() {
        subjects.extend(
            facts.find(&order.project, id)?.map(|rowid| facts.with(rowid, |fact| Ok(fact.subject()))).transpose()?,
        );
    }
    subjects.sort();
    subjects.dedup();
    Ok(subjects)
}
