//! Checks that a store was not replaced by an older copy between an erasure and its scrub. Such a copy would have clean
//! free space, but the erased rows would be back.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::classify;
use super::find_ids::ErasedIdFinder;
use crate::audit::Writer;
use crate::base::error::Kind;
use crate::erasure::order::Origin;
use crate::ledger::attachments::Attachment;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::{erased, receipts, store_scrubs};
use crate::proof::ids::LoggedId;
use crate::proof::merkle;
use crate::proof::receipt::{Receipt, Status};
use crate::stores::{self, Store};
use crate::subjects::held::{self, Held};

/// Fails if the store again has rows that an earlier call erased, and that erasure is still waiting for the store's
/// scrub.
pub fn require_still_erased(writer: &Writer, store: &Attachment) -> Result<()> {
    let ledger = &writer.ledger;
    let mut waiting = Vec::new();
    for forget_id in store_scrubs::erasures_waiting_for(&ledger.db, &store.name)? {
        waiting.push(receipts::get(&ledger.db, &forget_id)?.receipt);
    }
    waiting.retain(|receipt| receipt.status == Status::Ok && receipt.created_at < writer.opened_at);
    if waiting.is_empty() {
        return Ok(());
    }
    let rows_are_back =
        |hint| Kind::ScrubPending.because("rows that were erased from it are back, as from a backup").hint(hint);
    let finder = ErasedIdFinder::new(&ledger.db, &writer.key, &store.project_id)?;
    let search = classify::search_stores(ledger, &writer.key, finder, std::slice::from_ref(store))?;
    let originals: HashSet<_> = waiting.iter().map(|receipt| receipt.original().forget_id).collect();
    let is_awaited =
        |origin: &Origin| matches!(origin, Origin::Replay { original, .. } if originals.contains(&original.forget_id));
    let awaited = Vec::from_iter(search.returned.iter().filter(|returned| is_awaited(&returned.order.origin)));
    ensure!(!awaited.iter().any(|returned| returned.has_older_rows()), rows_are_back("run `forgetctl log replay`"));
    ensure!(
        !awaited.iter().any(|returned| returned.is_undecided()),
        Kind::ScrubPending
            .because("a person who was erased from it has rows without a time, which may be from a backup")
            .hint("`forgetctl check` names them: erase them again, or `forgetctl subject readmit` them")
    );

    let has_no_ids = |receipt: &Receipt| {
        matches!(Keyspace::named(&receipt.detail.target_keyspace), Some(Keyspace::Orphans | Keyspace::Expired))
    };
    let held = held::in_project(ledger, &writer.key, &store.project_id)?;
    let mut not_searched_by_id = Vec::new();
    for receipt in waiting {
        if has_no_ids(&receipt) || !search.not_searched.is_empty() || is_skipped_by_search(&ledger.db, &held, &receipt)?
        {
            not_searched_by_id.push(receipt);
        }
    }
    ensure!(!has_erased_row(writer, store, &not_searched_by_id)?, rows_are_back("run the erasure again"));
    Ok(())
}

/// Whether the search by id may have skipped this receipt's targets. It skips subjects who are held or readmitted.
fn is_skipped_by_search(db: &Connection, held: &Held, Receipt { detail, .. }: &Receipt) -> Result<bool> {
    if Keyspace::named(&detail.target_keyspace) != Some(Keyspace::Subjects) {
        return Ok(!held.is_empty());
    }
    let ids = detail.target_ids.iter().chain(detail.aliases.values().flatten());
    for reference in ids.filter_map(LoggedId::as_reference) {
        if held.contains_key(&reference) || erased::readmitted_at(db, &reference)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the store has a row that one of `erasures` deleted. No id leads to these rows, so every row of the affected
/// tables is compared with the leaves of the proofs.
fn has_erased_row(writer: &Writer, store: &Attachment, erasures: &[Receipt]) -> Result<bool> {
    let mut leaves = HashSet::new();
    let mut tables = BTreeSet::new();
    let mut is_found = false;
    for Receipt { proof_hash, detail, .. } in erasures {
        if let Some(root) = *proof_hash {
            leaves.extend(receipts::leaves(&writer.ledger.db, root)?);
        }
        let reports = detail.stores.iter().filter(|report| report.name == store.name);
        tables.extend(reports.flat_map(|report| report.rows_deleted.keys()));
    }
    for table in tables {
        let Store { name, session, .. } = Store::open(&writer.ledger, store)?;
        stores::each_line(&*session, &name, &session.rows_with_keys(&name, table, None)?, Some(&writer.key), |line| {
            is_found |= leaves.contains(&merkle::leaf(line.text));
            Ok(())
        })?;
    }
    Ok(is_found)
}
