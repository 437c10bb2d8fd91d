//! The stores' part of an erasure. Files cannot commit together, so for each store the ledger
//! first notes what is about to go, and only then does the store commit.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use serde::Serialize;

use super::draft::Draft;
use super::guard;
use super::plan::RecordId;
use crate::audit::{Change, Writer};
use crate::base::error::Failure;
use crate::ledger::attachments;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished::{self, Leaf};
use crate::proof::merkle;
use crate::stores::{Selection, Store};

/// How often to delete again what triggers put into covered tables, such as a history of deletes.
const TRIGGER_ROUNDS: usize = 3;

#[derive(Clone, Serialize)]
pub struct StoreError {
    pub store: String,
    pub message: String,
}

/// What one store holds for one erasure.
#[derive(Default)]
struct Share {
    leaves: BTreeMap<String, Vec<Leaf>>,
    shared: BTreeMap<String, u64>,
}

/// A `rehearsal` is a change that will be rolled back; with it the stores are only read.
pub fn pass(writer: &Writer, rehearsal: Option<&Change<'_>>, drafts: &mut [Draft]) -> Vec<StoreError> {
    let mut by_store: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (position, draft) in drafts.iter().enumerate() {
        for report in &draft.receipt.detail.stores {
            by_store.entry(report.name.clone()).or_default().push(position);
        }
    }
    let mut errors = Vec::new();
    for (store, positions) in by_store {
        let reaching = drafts.iter_mut().enumerate().filter(|(position, _)| positions.binary_search(position).is_ok());
        if let Err(error) = erase(writer, rehearsal, &store, &mut Vec::from_iter(reaching.map(|(_, draft)| draft))) {
            errors.push(StoreError { store, message: Failure::of(&error).message });
        }
    }
    errors
}

fn erase(writer: &Writer, rehearsal: Option<&Change<'_>>, name: &str, drafts: &mut [&mut Draft]) -> Result<()> {
    let (ledger, attachment) = (&writer.ledger, attachments::get(&writer.ledger.db, name)?);
    let store = if rehearsal.is_some() {
        Store::open_for_reading(ledger, &attachment)?
    } else {
        Store::open_for_erasing(ledger, &attachment)?
    };
    // All rows are chosen before any goes, since one table's condition may read another.
    let mut doomed = Selection::default();
    let shares =
        drafts.iter_mut().map(|draft| select(writer, &store, draft, &mut doomed)).collect::<Result<Vec<_>>>()?;
    store.check_deletable(&doomed)?;

    if let Some(change) = rehearsal {
        note(change, name, drafts, &shares)?;
    } else {
        let before = store.trigger_filled_rows()?;
        store.delete(&doomed)?;
        delete_again(&store, drafts)?;
        store.require_no_copies(&before, &doomed)?;
        let change = writer.resume()?;
        note(&change, name, drafts, &shares)?;
        change.commit()?;
    }
    let uncovered = store.uncovered();
    if rehearsal.is_none() {
        store.commit()?;
    }
    for (draft, share) in drafts.iter_mut().zip(shares) {
        for report in draft.receipt.detail.stores.iter_mut().filter(|report| report.name == name) {
            (report.failed, report.rows_shared) = (false, share.shared.clone());
            report.uncovered = if draft.order.keyspace == Keyspace::Subjects { uncovered.clone() } else { Vec::new() };
        }
    }
    Ok(())
}

fn select(writer: &Writer, store: &Store, draft: &mut Draft, doomed: &mut Selection) -> Result<Share> {
    let mut share = Share::default();
    for (target, id) in draft.order.ids() {
        let rows = doomed.absorb(store.select(draft.order.wanted(id))?);
        store.each_line(&rows, Some(&writer.key), |table, line, reference| {
            share.leaves.entry(table.to_owned()).or_default().push(Leaf { target, hash: merkle::leaf(line) });
            if let Some(records) = &mut draft.records {
                records.push(RecordId { keyspace: format!("{}.{table}", store.name).into(), id: reference.into() });
            }
            Ok(())
        })?;
        for (table, count) in rows.shared {
            *share.shared.entry(table).or_default() += count;
        }
    }
    Ok(share)
}

/// Also the check that nothing of the targets is left.
fn delete_again(store: &Store, drafts: &[&mut Draft]) -> Result<()> {
    for _ in 0..TRIGGER_ROUNDS {
        let mut left = Selection::default();
        for order in drafts.iter().map(|draft| &draft.order) {
            order.ids().try_for_each(|(_, id)| store.select(order.wanted(id)).map(|rows| drop(left.absorb(rows))))?;
        }
        if left.is_empty() {
            return Ok(());
        }
        store.check_deletable(&left)?;
        store.delete(&left)?;
    }
    bail!("a trigger keeps putting deleted rows back")
}

fn note(change: &Change<'_>, store: &str, drafts: &[&mut Draft], shares: &[Share]) -> Result<()> {
    for (draft, share) in drafts.iter().zip(shares) {
        // A hold may have come since the ledger's part committed.
        if draft.order.deletes_subjects()
            && let Some(hold) = guard::held(change, &draft.order, [].into_iter())?.pop()
        {
            bail!(hold);
        }
        let forget_id = &draft.receipt.forget_id;
        if unfinished::is_open(change.db, forget_id)? {
            let still_there: HashSet<_> = share.leaves.values().flatten().map(|leaf| leaf.hash).collect();
            unfinished::drop_uncommitted(change.db, forget_id, store, &still_there)?;
            for (table, leaves) in &share.leaves {
                unfinished::add_leaves(change.db, forget_id, store, table, leaves)?;
            }
        }
    }
    Ok(())
}
