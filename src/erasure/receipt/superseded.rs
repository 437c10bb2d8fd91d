//! Finishes the receipts whose work later erasures have done, so that none stays unfinished for good.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::seal;
use crate::audit::Change;
use crate::ledger::unfinished::{self, Rerun};
use crate::ledger::{attachments, receipts, store_scrubs};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::{Receipt, StoreReport};

pub fn finish(change: &mut Change<'_>) -> Result<()> {
    let db = change.db;
    let stopped = receipts::unfinished(change.db)?;
    let Some(oldest) = stopped.first() else { return Ok(()) };
    let later = receipts::deletions_since(db, oldest)?;
    let mut latest_of: HashMap<_, &Receipt> = HashMap::new();
    // A replay spares what is newer.
    for receipt in later.iter().filter(|receipt| receipt.detail.replay_of.is_none()) {
        latest_of.extend(receipt.detail.all_ids().map(|id| ((&receipt.detail.target_keyspace, id.clone()), receipt)));
    }
    let reruns: HashMap<_, _> =
        unfinished::list(db)?.into_iter().map(|intent| (intent.forget_id, intent.rerun)).collect();
    for receipt in &stopped {
        let rerun = reruns.get(&receipt.forget_id);
        let targets: Vec<LoggedId> = match rerun {
            // The key may have changed since.
            Some(Rerun::Subject(subject)) => {
                let ids = unfinished::noted_ids(db, &receipt.forget_id)?;
                ids.iter().chain([subject]).map(|id| change.key.subject_ref(&receipt.project_id, id).into()).collect()
            }
            _ => receipt.detail.all_ids().cloned().collect(),
        };
        let overtaker = |id| {
            let later = latest_of.get(&(&receipt.detail.target_keyspace, id))?;
            (later.created_at >= receipt.created_at).then_some((&later.forget_id, *later))
        };
        if let Some(overtakers) = targets.into_iter().map(overtaker).collect::<Option<BTreeMap<_, _>>>() {
            close(change, receipt.clone(), &Vec::from_iter(overtakers.into_values()))?;
        } else if matches!(rerun, None | Some(Rerun::Purge(_) | Rerun::Replay(_))) && is_beyond_reach(change, receipt)?
        {
            close(change, receipt.clone(), &[])?;
        }
    }
    Ok(())
}

/// Whether all its stores have been removed.
fn is_beyond_reach(change: &Change<'_>, receipt: &Receipt) -> Result<bool> {
    let attached = attachments::names(change.db, Some(&receipt.project_id))?;
    Ok(!receipt.detail.stores.iter().any(|report| attached.contains(&report.name)))
}

/// It counts the rows that it deleted itself, and admits all that the later erasures left.
fn close(change: &mut Change<'_>, mut receipt: Receipt, overtakers: &[&Receipt]) -> Result<()> {
    let mut reports: BTreeMap<&str, StoreReport> = BTreeMap::new();
    for later in overtakers {
        store_scrubs::share(change.db, &later.forget_id, &receipt.forget_id)?;
        receipt.detail.finished_by.push(later.forget_id.clone());
        for report in &later.detail.stores {
            reports
                .entry(&report.name)
                .and_modify(|known| known.add_what_stays(report))
                .or_insert_with(|| report.clone());
        }
    }
    let removed = receipt.detail.stores.iter().filter(|report| !reports.contains_key(&*report.name));
    receipt.detail.uncovered.extend(removed.map(|report| format!("{}.*", report.name)));
    for store in reports.keys() {
        store_scrubs::add_pending(change.db, &receipt.forget_id, store, None)?;
    }
    receipt.detail.stores = reports.into_values().collect();
    let leaves = seal::gather(change.db, &mut receipt)?;
    unfinished::end(change.db, &receipt.forget_id)?;
    seal::seal(change, &mut receipt, leaves)
}
