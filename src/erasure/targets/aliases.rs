//! Widens orders from the ids that were named to all ids of those people.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::refusals::Refusal;
use crate::audit::Change;
use crate::erasure::order::{Order, Target};
use crate::ledger::keyspace::Keyspace;
use crate::subjects::people::{self, People};

/// A person who is named by two ids is erased once. Returns why some ids cannot be taken for one person.
pub fn widen(change: &Change<'_>, orders: &mut Vec<Order>, exact: bool) -> Result<Vec<Refusal>> {
    let names_people = |order: &Order| order.is_from_person() && order.keyspace == Keyspace::Subjects;
    let projects: BTreeSet<_> = orders.iter().filter(|order| names_people(order)).map(|order| &order.project).collect();
    let mut refusals = Vec::new();
    for project in Vec::from_iter(projects.into_iter().cloned()) {
        let is_here = |order: &Order| names_people(order) && order.project == project;
        let named = orders.iter().filter(|order| is_here(order)).flat_map(Order::named_ids).map(|(_, id)| id);
        let people = People::find(&change.writer.ledger, &project, &Vec::from_iter(named), exact)?;
        let mut covered = HashSet::new();
        for Order { targets, line, .. } in orders.iter_mut().filter(|order| is_here(order)) {
            targets.retain_mut(|Target { id, aliases, .. }| {
                let Some(id) = id else { return true };
                if covered.contains(id) {
                    return false;
                }
                let person = people.of(id);
                match person.doubt {
                    Some(doubt) => refusals.push((*line, people::ambiguous(id, &doubt))),
                    None => aliases.extend(person.aliases.into_iter().map(|alias| {
                        covered.insert(alias.id.clone());
                        (change.key.subject_ref(&project, &alias.id).into(), alias)
                    })),
                }
                true
            });
        }
    }
    orders.retain(|order| !order.targets.is_empty());
    Ok(refusals)
}
