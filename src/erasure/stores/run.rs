//! The stores' part of an erasure. Every store takes the same steps: select; subtract what is held
//! or shared; erase; journal the leaves; commit; mark the commit.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::slice::from_ref;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::crash_recovery::{self, Recovery};
use super::holds::StoreHolds;
use super::plan::{Part, Planner, StorePlan};
use crate::audit::{Change, Writer};
use crate::base::error::Failure;
use crate::erasure::order::Origin;
use crate::erasure::receipt::open::OpenReceipt;
use crate::ledger::journal::{self, InDoubtCommit, StoreTable};
use crate::ledger::{attachments, erased, migrations, store_scrubs, unfinished};
use crate::proof::receipt::StoreReport;
use crate::stores::engine::retention::Portions;
use crate::stores::{Access, Applied, Commit, Database, Deletion, Prepared, Rows, Selection};

const ROUNDS: usize = 8;
/// How long a purge goes on before it pauses.
const TURN: Duration = Duration::from_secs(1);
/// Longer than a waiting writer sleeps between two tries.
const PAUSE: Duration = Duration::from_millis(110);

#[derive(Clone, Serialize)]
pub struct StoreError {
    pub store: String,
    pub message: String,
}

impl StoreError {
    pub fn foreseen(&self) -> String {
        format!("the store {} would fail: {}", self.store, self.message)
    }
}

#[derive(Clone, Copy)]
pub enum Pass<'a> {
    /// Inside a change that will be rolled back. No store commits.
    DryRun(&'a Change<'a>),
    Real {
        writer: &'a Writer,
        require_full: bool,
    },
}

impl<'a> Pass<'a> {
    /// Fills in the drafts' reports. A store that fails does not stop the others.
    pub fn through_stores(self, receipts: &mut [OpenReceipt]) -> Vec<StoreError> {
        let ledger = &self.writer().ledger;
        let reports = receipts.iter().flat_map(|draft| &draft.receipt.detail.stores);
        let mut waiting = BTreeSet::from_iter(reports.map(|report| report.name.clone()));
        let mut errors = Vec::new();
        let mut rehearsed = Rows::new();
        while let Some(first) = waiting.pop_first() {
            let database = attachments::get(&ledger.db, &first).and_then(|store| Database::of(ledger, store));
            let siblings = database.iter().flat_map(|database| &database.stores).map(|store| store.name.clone());
            let names: Vec<_> = [first].into_iter().chain(siblings.filter(|name| waiting.remove(name))).collect();
            if let Err(error) = database.and_then(|database| self.erase(&database, &names, receipts, &mut rehearsed)) {
                let message = Failure::of(&error).message;
                errors.extend(names.into_iter().map(|store| StoreError { store, message: message.clone() }));
            }
        }
        errors
    }

    fn erase(
        self,
        database: &Database<'_>,
        names: &[String],
        receipts: &mut [OpenReceipt],
        rehearsed: &mut Rows,
    ) -> Result<()> {
        if receipts.iter().all(|draft| draft.order.retention().is_none()) {
            let parts = self.erase_all(database, names, receipts, 0..0, rehearsed)?;
            parts.into_iter().for_each(|part| receipts[part.draft].take_in(part.report, part.records));
            return Ok(());
        }
        for draft in receipts {
            if let Some(name) = names.iter().find(|name| draft.reaches(name)) {
                self.purge(database, name, draft, rehearsed)?;
            }
        }
        Ok(())
    }

    /// Each portion of the candidates has a transaction of its own, so that neither the lock nor memory grows.
    fn purge(
        self,
        database: &Database<'_>,
        name: &String,
        draft: &mut OpenReceipt,
        rehearsed: &mut Rows,
    ) -> Result<()> {
        let Origin::Retention(retention) = &draft.order.origin else { return Ok(()) };
        let rows_undated = retention.candidates.undated.clone();
        let mut report = StoreReport { name: name.clone(), rows_undated, ..Default::default() };
        let mut records = Vec::new();
        let mut portions = Portions::of(retention.candidates.len());
        let mut turn = Instant::now();
        while let Some(portion) = portions.current() {
            if turn.elapsed() > TURN {
                std::thread::sleep(PAUSE);
                turn = Instant::now();
            }
            for part in self.erase_all(database, from_ref(name), from_ref(draft), portion, rehearsed)? {
                portions.advance(part.rows_read);
                report.add_what_stays(&part.report);
                records.extend(part.records);
            }
        }
        draft.take_in(report, records);
        if let Origin::Retention(retention) = &mut draft.order.origin {
            // Sealing needs the memory.
            retention.candidates = Rc::default();
        }
        Ok(())
    }

    /// Where other writers go on during an erasure, it is repeated for the rows that they add.
    /// So it is where a store has several files to commit.
    fn erase_all(
        self,
        database: &Database<'_>,
        names: &[String],
        receipts: &[OpenReceipt],
        portion: Range<usize>,
        rehearsed: &mut Rows,
    ) -> Result<Vec<Part>> {
        let mut most_read = 0;
        for round in 0..ROUNDS {
            let (mut parts, commit) = self.erase_once(database, names, receipts, portion.clone(), rehearsed)?;
            if let Commit::WriteInFlight(why) = commit {
                bail!(why);
            }
            for part in &mut parts {
                most_read = most_read.max(part.rows_read);
                part.rows_read = most_read;
            }
            if matches!(commit, Commit::Done) || (round > 0 && parts.iter().all(|part| part.leaves.is_empty())) {
                return Ok(parts);
            }
        }
        bail!("the application keeps writing rows that this erasure selects")
    }

    fn erase_once(
        self,
        database: &Database<'_>,
        names: &[String],
        receipts: &[OpenReceipt],
        portion: Range<usize>,
        rehearsed: &mut Rows,
    ) -> Result<(Vec<Part>, Commit)> {
        let writer = self.writer();
        let access = if let Self::Real { .. } = self { Access::Erase } else { database.dry_run_access() };
        let holds = StoreHolds::of(&writer.ledger, &writer.key, database)?;
        let session = database.open(access, |store| names.contains(&store.name) || holds.concern(store))?;

        let plan =
            Planner { writer, database, names, holds: &holds, receipts, portion }.plan(&session, access, rehearsed)?;
        if let Self::Real { require_full: true, .. } = self {
            ensure!(plan.parts.iter().all(|part| part.report.left_nothing()), "it can no longer be erased in full");
        }
        let recovery = Recovery::find(writer, database, &session, &plan, receipts)?;
        let fingerprint =
            names.iter().map(|name| Ok(session.schemas().of(name)?.fingerprint.clone())).collect::<Result<Vec<_>>>()?;
        let Selection { to_delete, overwrites, .. } = &plan.selection;
        let deletion = Deletion { claims: &plan.claims, to_delete, overwrites, held: &plan.held };
        let prepared = session.prepare(&deletion)?;

        let doubt = self.in_ledger(|change| {
            ensure!(!holds.have_changed(change.db, database)?, "a legal hold was added or released meanwhile");
            names.iter().zip(&fingerprint).try_for_each(|(name, fingerprint)| {
                migrations::fill_missing_fingerprint(change.db, name, fingerprint)
            })?;
            recovery.record(change.db)?;
            write_ahead(change, database, &prepared, &plan, receipts)
        })?;
        let commit = if access == Access::Erase { session.commit(&deletion)? } else { Commit::Done };
        if let Commit::Refused(why) = commit {
            self.in_ledger(|change| doubt.discard(change.db))?;
            bail!(why);
        }
        let applied = match &commit {
            Commit::Partly(positions) => Applied::Only(positions.clone()),
            _ => Applied::All,
        };
        let parts = plan.parts;
        self.in_ledger(|change| {
            crash_recovery::mark(change.db, &doubt, &applied)?;
            let add_pending = |part: &Part| {
                store_scrubs::add_pending(
                    change.db,
                    receipts[part.draft].forget_id(),
                    &part.report.name,
                    Some(&prepared.scrub_state),
                )
            };
            parts.iter().try_for_each(add_pending)
        })?;
        Ok((parts, commit))
    }

    fn writer(self) -> &'a Writer {
        match self {
            Self::DryRun(change) => change.writer,
            Self::Real { writer, .. } => writer,
        }
    }

    /// In a real run, this is durable when it returns.
    fn in_ledger<T>(self, work: impl FnOnce(&Change<'_>) -> Result<T>) -> Result<T> {
        match self {
            Self::DryRun(change) => work(change),
            Self::Real { writer, .. } => {
                let change = writer.resume()?;
                let result = work(&change)?;
                change.commit().map(|()| result)
            }
        }
    }
}

/// Files cannot commit together, so the ledger first notes what is about to go.
fn write_ahead(
    change: &Change<'_>,
    database: &Database<'_>,
    prepared: &Prepared,
    plan: &StorePlan<'_>,
    receipts: &[OpenReceipt],
) -> Result<InDoubtCommit> {
    let path = plan.companion.as_ref().unwrap_or(&database.stores[0].path);
    let doubt = InDoubtCommit::open(change.db, path, &prepared.ticket, &prepared.scrub_state)?;
    for part in &plan.parts {
        let forget_id = receipts[part.draft].forget_id();
        // Its receipt is sealed, and could not count these rows.
        let is_open = unfinished::is_open(change.db, forget_id)?;
        ensure!(is_open || part.leaves.is_empty(), "another process has finished the same erasure meanwhile");
        if !part.leaves.is_empty() || (is_open && !part.report.rows_kept.is_empty()) {
            journal::add_report(change.db, forget_id, &part.report)?;
            journal::add_histories(change.db, forget_id, &part.histories)?;
        }
        part.old_leaves.iter().try_for_each(|leaf| erased::note_overwritten(change.db, leaf))?;
        for (table, leaves) in &part.leaves {
            doubt.add_leaves(
                change.db,
                forget_id,
                StoreTable { store: &part.report.name, table },
                &leaves.leaves,
                &leaves.positions,
            )?;
        }
    }
    Ok(doubt)
}
