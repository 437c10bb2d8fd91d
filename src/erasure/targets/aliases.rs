//! Extends orders from the ids that were named to all ids of those people.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::refusals::Refusal;
use crate::audit::Writer;
use crate::erasure::order::{Order, Target};
use crate::subjects::people::{self, People};

/// A person who is named by two ids is erased once. Returns a refusal for each id whose person is not clear.
pub fn add_to(writer: &Writer, orders: &mut Vec<Order>, exact: bool) -> Result<Vec<Refusal>> {
    let projects =
        BTreeSet::from_iter(orders.iter().filter(|order| order.names_people()).map(|order| order.project.clone()));
    let mut refusals = Vec::new();
    for project in projects {
        let is_here = |order: &Order| order.names_people() && order.project == project;
        let named = orders.iter().filter(|order| is_here(order)).flat_map(Order::named_ids).map(|(_, id)| id);
        let people = People::find(&writer.ledger, &project, &Vec::from_iter(named), exact)?;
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
    }
    orders.retain(|order| !order.targets.is_empty());
    Ok(refusals)
}
