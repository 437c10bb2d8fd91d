//! The check that a scrub makes when it runs later than its erasure. The store may have been replaced by an older copy
//! meanwhile, which would have clean free space, but the erased rows would be back.
//!
//! The scrub is complete only if no row stands under an erased id or key. It stays pending if erasing again would
//! remove such a row. It is limited if any other row stands there, or if the check cannot be made.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::slice::from_ref;

use anyhow::{Result, ensure};

use super::classify;
use super::find_ids::ErasedIdFinder;
use crate::audit::Writer;
use crate::base::error::{Failure, Kind};
use crate::erasure::order::{Order, Origin, Target};
use crate::ledger::attachments::Attachment;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::receipts::{self, Stored};
use crate::ledger::{attachments, policies, store_scrubs};
use crate::proof::limits::StoreLimit;
use crate::proof::merkle;
use crate::proof::receipt::{Detail, Mode, Receipt, ScrubState, Status};
use crate::stores::engine::retention::{Candidates, Portions, Protected, select_idle};
use crate::stores::{self, Claim, Rows, Selector, Spared, Store};

const ROWS_STAND: &str = "rows_under_erased_id";
const STORE_REMOVED: &str = "not_checked:store_removed";
const KEY_LOST: &str = "not_checked:key_lost";
const SUBJECTS_NOT_LISTED: &str = "not_checked:subjects_not_listed";

/// Whether a scrub's limit says that live rows may be there, and not only bytes.
pub fn is_about_rows(limit: &str) -> bool {
    [ROWS_STAND, STORE_REMOVED, KEY_LOST, SUBJECTS_NOT_LISTED].contains(&limit)
}

/// Checks the store `name` for the earlier erasures that wait for its scrub. `attached` is `None` if the name no longer
/// refers to the scrubbed store. Fails if the scrub must stay pending, and returns a limit if it cannot be complete.
pub fn check(writer: &Writer, name: &str, attached: Option<&Attachment>) -> Result<Option<StoreLimit>> {
    let late = late_erasures(writer, name)?;
    if late.is_empty() {
        return Ok(None);
    }
    let Some(attachment) = attached else { return Ok(limit([STORE_REMOVED].into())) };
    let mut reasons = BTreeSet::new();
    // A new key starts a new log. References and leaves under the old key match nothing.
    let (late, under_lost_key): (Vec<_>, Vec<_>) = late.into_iter().partition(|stored| stored.log_index.is_some());
    if !under_lost_key.is_empty() {
        reasons.insert(KEY_LOST);
    }
    let late = Vec::from_iter(late.into_iter().map(|stored| stored.receipt));
    require_nothing_to_replay(writer, attachment, &late)?;

    let store = Store::open(&writer.ledger, attachment)?;
    let mut by_keyspace = BTreeMap::<_, Vec<_>>::new();
    for receipt in &late {
        by_keyspace.entry((&receipt.project_id, &receipt.detail.target_keyspace)).or_default().push(receipt);
    }
    for ((project, keyspace), erasures) in by_keyspace {
        match Keyspace::named(keyspace) {
            Some(Keyspace::Subjects) if !store.schema.lists_subjects => {
                require_no_erased_row(writer, &store, &erasures)?;
                reasons.insert(SUBJECTS_NOT_LISTED);
            }
            Some(keyspace @ (Keyspace::Subjects | Keyspace::Store { .. })) => {
                if has_rows_under_ids(writer, &store, project, keyspace, &erasures)? {
                    reasons.insert(ROWS_STAND);
                }
            }
            // A purge or a prune names no ids. A row that is back in an earlier wording matches no leaf, but the same
            // rule would take it again.
            keyspace => {
                require_no_erased_row(writer, &store, &erasures)?;
                let due = match keyspace {
                    Some(Keyspace::Expired) => count_expired(writer, &store, &erasures)?,
                    _ => count_orphans(&store)?,
                };
                if due > erasures.iter().map(|receipt| left_for_holds(&receipt.detail, name)).max().unwrap_or(0) {
                    reasons.insert(ROWS_STAND);
                }
            }
        }
    }
    Ok(limit(reasons))
}

fn limit(reasons: BTreeSet<&str>) -> Option<StoreLimit> {
    let out_of_reach = BTreeSet::from_iter(reasons.into_iter().map(str::to_owned));
    (!out_of_reach.is_empty()).then_some(StoreLimit { scrub: ScrubState::Limited, out_of_reach })
}

/// Returns the erasures of earlier commands that wait for the store's scrub. An erasure is left out if this command has
/// just erased all of its ids again, since that is the strongest check there is.
fn late_erasures(writer: &Writer, store: &str) -> Result<Vec<Stored>> {
    let db = &writer.ledger.db;
    let waiting = store_scrubs::erasures_waiting_for(db, store)?;
    let mut late = Vec::new();
    let mut just_erased = HashSet::new();
    for forget_id in waiting {
        let stored = receipts::get(db, &forget_id)?;
        let Receipt { status, created_at, detail, .. } = &stored.receipt;
        if *status != Status::Ok {
            continue;
        }
        if *created_at < writer.opened_at {
            late.push(stored);
        } else if detail.replay_of.is_none() {
            just_erased.extend(detail.all_ids().filter_map(|id| id.as_reference()));
        }
    }
    late.retain(|stored| {
        !stored.receipt.detail.all_ids().all(|id| id.as_reference().is_some_and(|id| just_erased.contains(&id)))
    });
    Ok(late)
}

fn rows_are_back(hint: &'static str) -> Failure {
    Kind::ScrubPending.because("rows that were erased from it are back, as from a backup").hint(hint)
}

fn require_nothing_to_replay(writer: &Writer, store: &Attachment, erasures: &[Receipt]) -> Result<()> {
    let finder = ErasedIdFinder::new(&writer.ledger.db, &writer.key, &store.project_id)?;
    let search = classify::search_stores(&writer.ledger, &writer.key, finder, from_ref(store))?;
    let originals = HashSet::<_>::from_iter(erasures.iter().map(|receipt| receipt.original().forget_id));
    for returned in search.returned.iter().filter(|returned| returned.has_older_rows()) {
        if let Origin::Replay { original, .. } = &returned.order.origin {
            ensure!(!originals.contains(&original.forget_id), rows_are_back("run `forgetctl log replay`"));
        }
    }
    Ok(())
}

/// Whether the store has rows under an id that one of `erasures` named, apart from those that the erasure left on
/// purpose. The rows' age makes no difference, and neither does a hold or a readmission since.
fn has_rows_under_ids(
    writer: &Writer,
    store: &Store,
    project: &str,
    keyspace: Keyspace,
    erasures: &[&Receipt],
) -> Result<bool> {
    let erased = HashSet::<_>::from_iter(erasures.iter().flat_map(|receipt| receipt.detail.all_ids()));
    let mut found = BTreeMap::new();
    let mut note = |id: &str| {
        let target = Target::new(&writer.key, project, &keyspace, id.to_owned());
        if erased.contains(&target.logged) {
            found.insert(target.logged.clone(), target);
        }
    };
    let table = match &keyspace {
        Keyspace::Store { table, .. } => Some(store.table_logged_as(&writer.key, table)),
        _ => None,
    };
    match table {
        Some(table) => store.each_record_id(table, &mut note)?,
        None => store.each_id(&mut note)?,
    }
    for Receipt { detail, .. } in erasures {
        let targets = Vec::from_iter(detail.all_ids().filter_map(|id| found.get(id)).cloned());
        if targets.is_empty() {
            continue;
        }
        let mut order = Order::new(project, Mode::Delete, keyspace.clone(), targets, Origin::Direct);
        order.table_in_store = table.map(str::to_owned);
        let claims = Vec::from_iter(order.claims(&store.name).map(|(_, claim)| claim));
        let selection = stores::select(&*store.session, &claims, &Spared::default())?;

        let to_overwrite: usize = selection.overwrites.iter().map(|overwrite| overwrite.rows.len()).sum();
        if (selection.to_delete.len() + to_overwrite) as u64 > left_for_holds(detail, &store.name) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn left_for_holds(detail: &Detail, store: &str) -> u64 {
    detail.stores.iter().filter(|report| report.name == store).flat_map(|report| report.rows_held.values()).sum()
}

fn count_orphans(store: &Store) -> Result<u64> {
    let claim = Claim::new(&store.name, Selector::Orphans);
    Ok(stores::select(&*store.session, &[claim], &Spared::default())?.to_delete.len() as u64)
}

/// Counts the rows that were already old enough for the store's retention rule when the latest of `purges` began.
fn count_expired(writer: &Writer, store: &Store, purges: &[&Receipt]) -> Result<u64> {
    let db = &writer.ledger.db;
    let began = purges.iter().map(|receipt| receipt.detail.run_started_at.unwrap_or(receipt.created_at)).max();
    let Some(began) = began else { return Ok(0) };
    let Some(after) = policies::as_of(db, policies::purge_of(&store.name), began)?.after else { return Ok(0) };
    let (session, name, cutoff) = (&*store.session, &store.name, began.minus(after));
    let candidates = Candidates::find(session, name, stores::map_of(&attachments::get(db, name)?)?, cutoff)?;
    let unprotected =
        Protected { rows: &Rows::new(), with_active_children: &Rows::new(), ids: None, covers_all: false };
    let mut portions = Portions::of(candidates.len());
    let mut count = 0;
    while let Some(portion) = portions.current() {
        let idle = select_idle(session, name, &candidates, portion, cutoff, &unprotected)?;
        count += idle.selection.to_delete.len() as u64;
        portions.advance(idle.rows_read);
    }
    Ok(count)
}

/// Fails if the store has a row that one of `erasures` deleted. No id leads to these rows, so every row of the affected
/// tables is compared with the leaves of the proofs.
fn require_no_erased_row(writer: &Writer, store: &Store, erasures: &[&Receipt]) -> Result<()> {
    let Store { name, session, schema, .. } = store;
    let mut leaves = HashSet::new();
    let mut tables = BTreeSet::new();
    for Receipt { proof_hash, detail, .. } in erasures {
        if let Some(root) = *proof_hash {
            leaves.extend(receipts::leaves(&writer.ledger.db, root)?);
        }
        let reports = detail.stores.iter().filter(|report| report.name == *name);
        tables.extend(reports.flat_map(|report| report.rows_deleted.keys()).map(String::as_str));
    }
    // A receipt may name a table by a reference. Any mapped table may then be meant.
    let mapped = BTreeSet::from_iter(schema.tables.iter().map(|table| schema.display_name(&table.name)));
    if !tables.is_subset(&mapped) {
        tables = mapped;
    }
    for table in tables {
        let rows = session.rows_with_keys(name, table, None)?;
        stores::each_line(&**session, name, &rows, Some(&writer.key), |line| {
            ensure!(!leaves.contains(&merkle::leaf(line.text)), rows_are_back("run the erasure again"));
            Ok(())
        })?;
    }
    Ok(())
}
