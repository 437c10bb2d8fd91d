//! Looks for the subjects that a person has named, in the stores and under other spellings.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::audit::Change;
use crate::erasure::ledger::plan::{Found, Plan};
use crate::ledger::keyspace::Keyspace;
use crate::subjects::presence::Presence;

pub fn survey(change: &Change<'_>, plans: &mut [Plan]) -> Result<()> {
    let mut by_project: BTreeMap<String, Vec<&mut Plan>> = BTreeMap::new();
    for plan in plans.iter_mut().filter(|plan| plan.order.is_from_person() && plan.order.keyspace == Keyspace::Subjects)
    {
        by_project.entry(plan.order.project.clone()).or_default().push(plan);
    }
    for (project, plans) in by_project {
        let presence = Presence::open(&change.writer.ledger, &project)?;
        let mut named = Vec::new();
        let mut not_in_ledger = Vec::new();
        for Plan { order, found, .. } in plans.iter().map(|plan| &**plan) {
            named.extend(order.ids().map(|(_, id)| id));
            not_in_ledger
                .extend(order.ids().filter(|&(target, _)| found[target as usize] == Found::Nothing).map(|(_, id)| id));
        }
        let in_stores = presence.in_stores(&not_in_ledger);
        let mut near = presence.near_spellings(&named)?;
        for plan in plans {
            for (target, id) in plan.order.ids() {
                let found = &mut plan.found[target as usize];
                if in_stores.certain.contains(id) {
                    *found = Found::Data;
                } else if *found == Found::Nothing && in_stores.is_incomplete {
                    *found = Found::Unknown;
                }
                let mut others = near.remove(id).unwrap_or_default();
                others.retain(|other| !plan.order.targets[target as usize].ids().any(|own| own == other));
                plan.other_spellings.extend((!others.is_empty()).then(|| (id.to_owned(), others)));
            }
        }
    }
    Ok(())
}
