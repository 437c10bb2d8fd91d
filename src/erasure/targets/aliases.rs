//! Extends orders from the ids that were named to all ids of those people.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::refusals::Refusal;
use crate::audit::Writer;
use crate::erasure::order::{Order, Target};
use crate::ledger::Ledger;
use crate::subjects::people::{self, People, Reach};
use crate::subjects::presence::Presence;
use crate::subjects::several_owners;

/// A person who is named by two ids is erased once. Returns a refusal for each id whose person is not clear.
pub fn add_to(writer: &Writer, orders: &mut Vec<Order>, exact: bool) -> Result<Vec<Refusal>> {
    let projects =
        BTreeSet::from_iter(orders.iter().filter(|order| order.names_people()).map(|order| order.project.clone()));
    let mut refusals = Vec::new();
    for project in projects {
        let is_here = |order: &Order| order.names_people() && order.project == project;
        let named = orders.iter().filter(|order| is_here(order)).flat_map(Order::named_ids).map(|(_, id)| id);
        let deletes = orders.iter().any(|order| is_here(order) && order.deletes_subjects());
        let reach = if deletes { Reach::Stores } else { Reach::Ledger };
        let people = People::find_for(&writer.ledger, &project, &Vec::from_iter(named), exact, reach)?;
        let mut aliases_taken = HashSet::new();
        for Order { targets, line, .. } in orders.iter_mut().filter(|order| is_here(order)) {
            targets.retain_mut(|Target { id, aliases, .. }| {
                let Some(id) = id else { return true };
                if aliases_taken.contains(id) {
                    return false;
                }
                let person = people.of(id);
                if let Some(ambiguity) = person.ambiguity {
                    refusals.push((*line, people::ambiguous(id, &ambiguity)));
                    return true;
                }
                for alias in person.aliases {
                    aliases_taken.insert(alias.id.clone());
                    aliases.push((writer.key.subject_ref(&project, &alias.id).into(), alias));
                }
                true
            });
        }
        let deleting = || orders.iter().filter(|order| is_here(order) && order.deletes_subjects());
        let ids = Vec::from_iter(deleting().flat_map(Order::ids).map(|(_, id)| id));
        let mut unclear = several_owners::refusals(&writer.ledger, &project, &ids)?;
        for order in deleting() {
            refusals.extend(order.ids().filter_map(|(_, id)| unclear.remove(id)).map(|refusal| (order.line, refusal)));
        }
        if exact {
            count_left(&writer.ledger, &project, orders.iter_mut().filter(|order| is_here(order)).collect())?;
        }
    }
    orders.retain(|order| !order.targets.is_empty());
    Ok(refusals)
}

/// Sets each order's `aliases_left` to the number of aliases that `--exact` leaves out, and that have data.
fn count_left(ledger: &Ledger, project: &str, orders: Vec<&mut Order>) -> Result<()> {
    let taken = Vec::from_iter(orders.iter().flat_map(|order| order.ids()).map(|(_, id)| id.to_owned()));
    let taken = Vec::from_iter(taken.iter().map(String::as_str));
    let is_taken = HashSet::<_>::from_iter(taken.iter().copied());
    let people = People::find_aliases(ledger, project, &taken)?;
    let mut left = Vec::new();
    for order in &orders {
        let aliases = order.ids().flat_map(|(_, id)| people.of(id).aliases).map(|alias| alias.id);
        left.push(BTreeSet::from_iter(aliases.filter(|alias| !is_taken.contains(alias.as_str()))));
    }
    let all_left = Vec::from_iter(left.iter().flatten().map(String::as_str));
    if all_left.is_empty() {
        return Ok(());
    }
    let with_data = Presence::open(ledger, project)?.apart_from(&all_left, &taken)?;
    for (order, aliases) in orders.into_iter().zip(&left) {
        order.aliases_left = aliases.iter().filter(|alias| with_data.may_include(alias)).count() as u64;
    }
    Ok(())
}
