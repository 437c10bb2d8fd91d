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
    // A replay leaves newer rows in place, so it cannot complete the work of another erasure.
    for receipt in later.iter().filter(|receipt| receipt.detail.replay_of.is_none()) {
        latest_of.extend(receipt.detail.all_ids().map(|id| ((&receipt.detail.target_keyspace, id.clone()), receipt)));
    }
    let reruns: HashMap<_, _> =
        unfinished::list(db)?.into_iter().map(|intent| (intent.forget_id, intent.rerun)).collect();
    for receipt in &stopped {
        let rerun = reruns.get(&receipt.forget_id);
        let targets: Vec<LoggedId> = match rerun {
            // Compute the references again, since the key may have been rotated after the erasure began.
            Some(Rerun::Subject(subject)) => {
                let ids = unfinished::noted_ids(db, &receipt.forget_id)?;
                ids.iter().chain([subject]).map(|id| change.key.subject_ref(&receipt.project_id, id).into()).collect()
            }
            _ => receipt.detail.all_ids().cloned().collect(),
        };
        let later_erasure_of = |id| {
            let later = latest_of.get(&(&receipt.detail.target_keyspace, id))?;
            (later.created_at >= receipt.created_at).then_some((&later.forget_id, *later))
        };
        if let Some(later_erasures) = targets.into_iter().map(later_erasure_of).collect::<Option<BTreeMap<_, _>>>() {
            close(change, receipt.clone(), &Vec::from_iter(later_erasures.into_values()))?;
        } else if matches!(rerun, None | Some(Rerun::Purge(_) | Rerun::Replay(_)))
            && are_all_stores_removed(change, receipt)?
        {
            close(change, receipt.clone(), &[])?;
        }
    }
    Ok(())
}

/// Whether all of the receipt's stores have been removed.
fn are_all_stores_removed(change: &Change<'_>, receipt: &Receipt) -> Result<bool> {
    let attached = attachments::names(change.db, Some(&receipt.project_id))?;
    Ok(!receipt.detail.stores.iter().any(|report| attached.contains(&report.name)))
}

/// Seals a superseded receipt. It counts only the rows that its own erasure deleted, and reports everything that the
/// later erasures left.
fn close(change: &mut Change<'_>, mut receipt: Receipt, later_erasures: &[&Receipt]) -> Result<()> {
    let mut reports: BTreeMap<&str, StoreReport> = BTreeMap::new();
    for later in later_erasures {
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
