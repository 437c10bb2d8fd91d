//! Decides the commits that a crash left unmarked, before anything more is erased from their database.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use rusqlite::Connection;

use super::plan::StorePlan;
use crate::audit::Writer;
use crate::erasure::receipt::open::OpenReceipt;
use crate::ledger::journal::InDoubtCommit;
use crate::ledger::{migrations, store_scrubs};
use crate::proof::merkle::{self, Hash};
use crate::stores::{self, Database, Eraser};

#[derive(Default)]
pub struct Verdicts {
    committed: Vec<InDoubtCommit>,
    rolled_back: Vec<InDoubtCommit>,
}

impl Verdicts {
    pub fn on_earlier_commits(
        writer: &Writer,
        database: &Database<'_>,
        eraser: &dyn Eraser,
        plan: &StorePlan<'_>,
        drafts: &[OpenReceipt],
    ) -> Result<Self> {
        let db = &writer.ledger.db;
        let mut verdicts = Self::default();
        let mut without_ticket = Vec::new();
        let paths = database.stores.iter().map(|store| (&*store.path, eraser));
        for (path, eraser) in BTreeMap::from_iter(paths.chain(eraser.companions())) {
            for doubt in InDoubtCommit::all_at(db, path)? {
                match doubt.ticket.as_deref().map(|ticket| eraser.has_committed(ticket)).transpose()? {
                    Some(true) => verdicts.committed.push(doubt),
                    Some(false) => verdicts.rolled_back.push(doubt),
                    None => without_ticket.push(doubt),
                }
            }
        }
        if without_ticket.is_empty() {
            return Ok(verdicts);
        }
        let still_there = leaves_found(writer, eraser, plan)?;
        let targets: HashSet<_> = drafts.iter().flat_map(|draft| &draft.receipt.detail.target_ids).collect();
        for doubt in without_ticket {
            match migrations::resolve_ticketless(db, &doubt, &still_there, &targets)? {
                Some(true) => verdicts.committed.push(doubt),
                Some(false) => verdicts.rolled_back.push(doubt),
                None => {}
            }
        }
        Ok(verdicts)
    }

    pub fn record(&self, db: &Connection) -> Result<()> {
        for doubt in &self.committed {
            for (forget_id, store) in doubt.erasures(db)? {
                store_scrubs::add_pending(db, &forget_id, &store, doubt.scrub_state.as_deref())?;
            }
            doubt.mark_committed(db)?;
        }
        self.rolled_back.iter().try_for_each(|doubt| doubt.discard(db))
    }
}

/// The leaves of all the rows that the plan has found, be they to go or to stay.
fn leaves_found(writer: &Writer, eraser: &dyn Eraser, plan: &StorePlan<'_>) -> Result<HashSet<Hash>> {
    let mut leaves = HashSet::new();
    for (claim, share) in plan.claims.iter().zip(&plan.selection.shares) {
        for rows in [&share.taken, &share.shared, &share.held] {
            stores::each_line(eraser, claim.store, rows, Some(&writer.key), |line| {
                leaves.insert(merkle::leaf(line.text));
                Ok(())
            })?;
        }
    }
    Ok(leaves)
}
