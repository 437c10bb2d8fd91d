//! Finds out whether the store commits that a crash interrupted took effect. This runs before anything more is erased
//! from their database.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use rusqlite::Connection;

use super::plan::StorePlan;
use crate::audit::Writer;
use crate::erasure::receipt::open::OpenReceipt;
use crate::ledger::journal::InDoubtCommit;
use crate::ledger::{migrations, store_scrubs};
use crate::proof::merkle::{self, Hash};
use crate::stores::{self, Applied, Database, OpenDatabase, Session};

/// How much of each earlier commit took effect.
pub struct Recovery(Vec<(InDoubtCommit, Applied)>);

impl Recovery {
    /// Asks the database about each of its in-doubt commits. Call this before the session changes anything.
    pub fn find(
        writer: &Writer,
        database: &Database,
        session: &OpenDatabase,
        plan: &StorePlan<'_>,
        receipts: &[OpenReceipt],
    ) -> Result<Self> {
        let db = &writer.ledger.db;
        let mut by_path: BTreeMap<_, &dyn Session> =
            database.stores.iter().map(|store| (&*store.path, &**session as _)).collect();
        by_path.extend(session.history().into_iter().flat_map(|history| history.files()));
        let mut decided = Vec::new();
        let mut without_ticket = Vec::new();
        for (path, session) in by_path {
            for commit in InDoubtCommit::all_at(db, path)? {
                match commit.ticket.as_deref().map(|ticket| session.resolve(ticket)).transpose()? {
                    Some(applied) => decided.push((commit, applied)),
                    None => without_ticket.push(commit),
                }
            }
        }
        if !without_ticket.is_empty() {
            let still_there = leaves_found(writer, &**session, plan)?;
            let targets = HashSet::from_iter(receipts.iter().flat_map(|open| &open.receipt.detail.target_ids));
            for commit in without_ticket {
                if let Some(has_committed) = migrations::resolve_ticketless(db, &commit, &still_there, &targets)? {
                    decided.push((commit, if has_committed { Applied::All } else { Applied::Nothing }));
                }
            }
        }
        Ok(Self(decided))
    }

    pub fn record(&self, db: &Connection) -> Result<()> {
        for (commit, applied) in &self.0 {
            if *applied != Applied::Nothing {
                for (forget_id, store) in commit.erasures(db)? {
                    store_scrubs::add_pending(db, &forget_id, &store, commit.scrub_state.as_deref())?;
                }
            }
            mark(db, commit, applied)?;
        }
        Ok(())
    }
}

/// Keeps the leaves of the rows that a commit deleted, and drops the others.
pub fn mark(db: &Connection, commit: &InDoubtCommit, applied: &Applied) -> Result<()> {
    match applied {
        Applied::All => commit.mark_committed(db),
        Applied::Only(positions) => commit.mark_partly_committed(db, positions),
        Applied::Nothing => commit.discard(db),
    }
}

/// The leaves of all the rows that the plan has found, whether they are to be deleted or to stay.
fn leaves_found(writer: &Writer, session: &dyn Session, plan: &StorePlan<'_>) -> Result<HashSet<Hash>> {
    let mut leaves = HashSet::new();
    for (claim, share) in plan.claims.iter().zip(&plan.selection.shares) {
        for rows in [&share.taken, &share.shared, &share.held] {
            stores::each_line(session, claim.store, rows, Some(&writer.key), |line| {
                leaves.insert(merkle::leaf(line.text));
                Ok(())
            })?;
        }
    }
    Ok(leaves)
}
