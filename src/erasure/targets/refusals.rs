//! The checks that can refuse a plan. Their refusals are collected and reported together.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::holds::Holds;
use crate::audit::{Change, Writer};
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

/// A failure, with the line of the list that it concerns.
pub type Refusal = (Option<u64>, Failure);

/// Returns the refusals that can be decided from the ledger, without reading a store.
pub fn of_plans(change: &Change<'_>, holds: &Holds, plans: &[Plan], checks: Checks) -> Result<Vec<Refusal>> {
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

    let mut refusals = Vec::new();
    for plan in plans {
        let order = &plan.order;
        let of_plan = [
            misspellings(change, plan, checks)?,
            missing_or_unchangeable_facts(plan),
            held_subjects(change, plan, holds)?,
        ]
        .concat();
        for store in stores.iter().filter(|store| store.project_id == order.project && order.reaches(&store.name)) {
            store.require_bound(&change.writer.ledger)?;
        }
        refusals.extend(of_plan.into_iter().map(|refusal| (order.line, refusal)));
    }
    Ok(refusals)
}

/// Returns the refusals of the requests that name rows of a store. This reads those stores.
pub fn of_store_rows(writer: &Writer, orders: &[Order]) -> Result<Vec<Refusal>> {
    let mut refusals = Vec::new();
    for order in orders {
        if let Keyspace::Store { store, .. } = &order.keyspace
            && let Some(store) = attachments::find(&writer.ledger.db, store)?
            && store.project_id == order.project
        {
            let refusal = refused_rows(writer, order, &Database::of(&writer.ledger, store)?)?;
            refusals.extend(refusal.map(|refusal| (order.line, refusal)));
        }
    }
    Ok(refusals)
}

/// Fails with one message that lists the refusals, if there are any.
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

fn missing_or_unchangeable_facts(Plan { order, found, .. }: &Plan) -> Vec<Failure> {
    if !matches!((&order.origin, &order.keyspace), (Origin::Direct, Keyspace::Records(Table::Facts))) {
        return Vec::new();
    }
    let refusal = |(target, id): (u32, &str)| match found[target as usize] {
        Found::Data => None,
        Found::Nothing | Found::Unknown => Some(fact_not_found(id)),
        Found::CannotDisable(status) => Some(
            Kind::IllegalStatusTransition
                .because(format!("the fact {} is {status}, so it cannot be disabled", quoted(id))),
        ),
    };
    order.ids().filter_map(refusal).collect()
}

/// Another project's fact gets the same message as an unknown one, so that its existence is not given away.
pub fn fact_not_found(id: &str) -> Failure {
    Kind::FactNotFound
        .because(format!("there is no fact {} in this project", quoted(id)))
        .hint("see `forgetctl fact list`; a fact's id is never shortened")
}

/// Refuses each id that has no data and is spelt much like a stored id, unless it was erased before. With
/// `require_match`, other ids without data are refused too.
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

/// Returns a refusal for each held subject whose data the plan would delete.
fn held_subjects(change: &Change<'_>, Plan { order, owners, .. }: &Plan, holds: &Holds) -> Result<Vec<Failure>> {
    if order.mode == Mode::Disable {
        return Ok(Vec::new());
    }
    let mut held = BTreeSet::new();
    for owner in owners {
        if holds.cover(change.writer, &order.project, owner)? {
            held.insert(owner.clone());
        }
    }
    // The owners of named records are among `owners` already.
    if !matches!(order.keyspace, Keyspace::Records(_)) {
        for target in &order.targets {
            held.extend(holds.subject_of(change.writer, order, target)?);
        }
    }
    Ok(held.iter().map(|subject| legal_hold(&order.project, subject)).collect())
}

const RELEASE_HINT: &str = "see `forgetctl hold list`; `forgetctl hold release` ends a hold";

pub fn legal_hold(project: &str, subject: &str) -> Failure {
    Kind::LegalHold
        .because(format!("the subject {} is under a legal hold in {}", quoted(subject), quoted(project)))
        .hint(RELEASE_HINT)
}

/// Refuses a request for store rows if they are under a legal hold, or do not all belong to one subject.
fn refused_rows(writer: &Writer, order: &Order, database: &Database) -> Result<Option<Failure>> {
    let holds = StoreHolds::of(&writer.ledger, &writer.key, database)?;
    if holds.any_lacks_subject_id() {
        let refusal = Kind::LegalHold.because("a replayed hold has lost its subject's id, so it may cover these rows");
        return Ok(Some(refusal.hint("name the subject again with `forgetctl hold add`")));
    }
    let claims: Vec<_> = order.claims(&database.stores[0].name).map(|(_, claim)| claim).collect();
    let selection = database
        .read(|store| holds.apply_to(store))
        .and_then(|session| stores::select(&*session, &claims, &Spared::held(holds.rows_among(&*session, &claims)?)));
    Ok(match selection.map_err(|error| Failure::of(&error)) {
        Ok(selection) => selection.shares.iter().any(|share| !share.held.is_empty()).then(|| {
            Kind::LegalHold
                .because("the request names rows that are, or may be, of a subject who is under a legal hold")
                .hint(RELEASE_HINT)
        }),
        Err(refusal) if matches!(refusal.kind, Kind::AmbiguousSubject | Kind::InvalidRequest) => Some(refusal),
        // No hold could be broken, so the erasure goes ahead. It will fail when it reaches this store, and the receipt
        // will say so.
        Err(_) if holds.is_empty() => None,
        Err(failure) => Some(failure),
    })
}
