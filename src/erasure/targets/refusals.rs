//! Everything that can refuse a plan. All of it is named at once.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::holds::Holds;
use crate::audit::Change;
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::erasure::ledger::plan::{Found, Plan};
use crate::erasure::order::{Order, Origin};
use crate::erasure::stores::holds::StoreHolds;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::policies::Policy;
use crate::ledger::tables::Table;
use crate::ledger::unfinished::{self, Rerun};
use crate::ledger::{attachments, receipts};
use crate::proof::receipt::Mode;
use crate::stores::{self, Database, Spared};
use crate::subjects::placement::Checks;
use crate::subjects::presence;

/// How many refusals a message spells out.
const MOST_NAMED: usize = 1_000;

/// With the line of the list that it concerns.
pub type Refusal = (Option<u64>, Failure);

pub fn refusals(change: &Change<'_>, plans: &[Plan], checks: Checks) -> Result<Vec<Refusal>> {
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
    let stores = attachments::list(change.db, None)?;
    let holds = &mut Holds::default();
    let mut refusals = Vec::new();
    for plan in plans {
        let order = &plan.order;
        let mut of_plan =
            [misspellings(change, plan, checks)?, bad_facts(plan), held_subjects(change, plan, holds)?].concat();
        for store in stores.iter().filter(|store| store.project_id == order.project && order.reaches(&store.name)) {
            store.require_bound(&change.writer.ledger)?;
            if let Keyspace::Store { .. } = order.keyspace {
                of_plan.extend(refused_rows(change, order, &Database::of(&change.writer.ledger, store.clone())?)?);
            }
        }
        refusals.extend(of_plan.into_iter().map(|refusal| (order.line, refusal)));
    }
    Ok(refusals)
}

pub fn refuse(mut refusals: Vec<Refusal>) -> Result<()> {
    refusals.sort_by_key(|(line, _)| *line);
    let Some((_, first)) = refusals.first() else { return Ok(()) };
    let describe =
        |(line, refusal): &Refusal| line.map_or(String::new(), |line| format!("line {line}: ")) + &refusal.message;
    let mut lines: Vec<_> = refusals.iter().take(MOST_NAMED).map(describe).collect();
    if refusals.len() > 1 {
        lines.insert(0, format!("nothing was changed, for {} reasons:", refusals.len()));
    }
    bail!(Failure { message: lines.join("\n"), ..first.clone() })
}

fn bad_facts(Plan { order, found, .. }: &Plan) -> Vec<Failure> {
    if !matches!((&order.origin, &order.keyspace), (Origin::Direct, Keyspace::Records(Table::Facts))) {
        return Vec::new();
    }
    let refusal = |(target, id): (u32, &str)| match found[target as usize] {
        Found::Data => None,
        Found::Nothing | Found::Unknown => Some(fact_not_found(id)),
        Found::Immovable(status) => Some(
            Kind::IllegalStatusTransition
                .because(format!("the fact {} is {status}, so it cannot be disabled", quoted(id))),
        ),
    };
    order.ids().filter_map(refusal).collect()
}

/// The same words for another project's fact as for an unknown one.
pub fn fact_not_found(id: &str) -> Failure {
    Kind::FactNotFound
        .because(format!("there is no fact {} in this project", quoted(id)))
        .hint("see `forgetctl fact list`; a fact's id is never shortened")
}

/// An id without data is taken for a mistake if a stored one is spelt much like it, unless it was erased before.
fn misspellings(change: &Change<'_>, plan: &Plan, checks: Checks) -> Result<Vec<Failure>> {
    let project = &plan.order.project;
    let mut refusals = Vec::new();
    for (target, id) in plan.order.named_ids() {
        let found = plan.found[target as usize];
        if found == Found::Data {
            continue;
        }
        if let Some(stored) = plan.other_spellings.get(id)
            && !checks.exact
            && !receipts::any_for_subject(change.db, &change.key.subject_ref(project, id))?
        {
            refusals.push(presence::misspelt(project, id, stored));
        } else if checks.require_match
            && found == Found::Nothing
            && unfinished::find(change.db, project, &Rerun::Subject(id.to_owned()))?.is_none()
        {
            refusals.push(presence::not_found(id));
        }
    }
    Ok(refusals)
}

/// The holds that a deletion would break.
fn held_subjects(change: &Change<'_>, Plan { order, owners, .. }: &Plan, holds: &mut Holds) -> Result<Vec<Failure>> {
    if order.mode == Mode::Disable {
        return Ok(Vec::new());
    }
    let mut held = BTreeSet::new();
    for owner in owners {
        held.extend(holds.cover(change, &order.project, owner)?.then(|| owner.clone()));
    }
    for target in order.targets.iter().filter(|_| !matches!(order.keyspace, Keyspace::Records(_))) {
        held.extend(holds.subject_of(change, order, target)?);
    }
    Ok(held.iter().map(|subject| legal_hold(&order.project, subject)).collect())
}

const RELEASE_HINT: &str = "see `forgetctl hold list`; `forgetctl hold release` ends a hold";

pub fn legal_hold(project: &str, subject: &str) -> Failure {
    Kind::LegalHold
        .because(format!("the subject {} is under a legal hold in {}", quoted(subject), quoted(project)))
        .hint(RELEASE_HINT)
}

/// A request for rows is refused if they are held, or are not all one subject's.
fn refused_rows(change: &Change<'_>, order: &Order, database: &Database<'_>) -> Result<Option<Failure>> {
    let holds = StoreHolds::of(&change.writer.ledger, change.key, database)?;
    if holds.lack_an_id() {
        let refusal = Kind::LegalHold.because("a replayed hold has lost its subject's id, so it may cover these rows");
        return Ok(Some(refusal.hint("name the subject again with `forgetctl hold add`")));
    }
    let claims: Vec<_> = order.claims(&database.stores[0].name).map(|(_, claim)| claim).collect();
    let selection = database
        .read(|store| holds.concern(store))
        .and_then(|reader| stores::select(&*reader, &claims, &Spared::held(holds.rows(&*reader)?)));
    Ok(match selection.map_err(|error| Failure::of(&error)) {
        Ok(selection) => selection.shares.iter().any(|share| !share.held.is_empty()).then(|| {
            Kind::LegalHold.because("the request names rows of a subject who is under a legal hold").hint(RELEASE_HINT)
        }),
        Err(refusal) if matches!(refusal.kind, Kind::AmbiguousSubject | Kind::InvalidRequest) => Some(refusal),
        // The store will fail in its turn, and be named.
        Err(_) if holds.is_empty() => None,
        Err(failure) => Some(failure),
    })
}
