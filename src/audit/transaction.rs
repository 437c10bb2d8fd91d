//! The write transaction of a ledger, whose log entries commit with it.

use std::time::Instant;

use anyhow::{Result, bail};
use rusqlite::{Connection, Transaction};

use super::Writer;
use super::log::{self, StoredEntry};
use crate::base::time::Timestamp;
use crate::keys::Key;
use crate::ledger::{self, dry_run, erased, holds, policies, receipts, requests, rotations};
use crate::proof::entry::{Entry, Event, rotation_in};
use crate::proof::merkle::{self, Frontier, Hash};
use crate::proof::note::VerifierKey;
use crate::sqlite_file::{Pause, Query};

/// A write transaction that can append to the log. It rolls back when dropped.
pub struct Change<'w> {
    pub writer: &'w Writer,
    pub db: &'w Connection,
    pub key: &'w Key,
    pub now: Timestamp,
    pub verifier_key: VerifierKey,
    /// False in a dry run that has no write lock, and so must leave the record tables alone.
    pub writes_records: bool,
    began: Instant,
    tree: Frontier,
    transaction: Transaction<'w>,
}

impl Change<'_> {
    pub fn log_size(&self) -> u64 {
        self.tree.size()
    }

    /// Logs an event and stores the state that it carries. Returns the entry's index.
    pub fn record(&mut self, event: Event) -> Result<u64> {
        let entry = Entry { index: self.tree.size(), time: self.now, actor: self.writer.actor.clone(), event };
        self.append(&serde_json::to_string(&entry)?)?;
        self.store(&entry)?;
        Ok(entry.index)
    }

    /// Adds an entry's exact text to the log.
    pub fn append(&mut self, entry: &str) -> Result<()> {
        if let Some(rotation) = rotation_in(entry) {
            self.verifier_key = rotation.successor_of(&self.verifier_key)?.clone();
            rotations::add(self.db, rotation)?;
        }
        let index = self.tree.size();
        let subtrees = Hash::pack(&self.tree.push(merkle::leaf(entry)));
        log::append(self.db, &StoredEntry { index, entry, checkpoint: &self.sign()?, subtrees: &subtrees })
    }

    /// Updates the ledger's tables with the state that an entry carries.
    pub fn store(&self, entry: &Entry) -> Result<()> {
        match &entry.event {
            Event::Forget { receipt } => receipts::save(self.db, receipt, entry.index),
            Event::Request { request } => requests::save(self.db, request, entry.index),
            Event::Hold(hold) => holds::save(self.db, hold),
            Event::Policy(policy) => policies::save(self.db, policy),
            Event::Readmit(subjects) => {
                subjects.subject_refs.iter().try_for_each(|subject| erased::readmit(self.db, subject, entry.time))
            }
            _ => Ok(()),
        }
    }

    fn sign(&self) -> Result<String> {
        self.writer.sign(&self.verifier_key, self.tree.size(), self.tree.root())
    }

    pub fn commit(self) -> Result<()> {
        self.transaction.commit()?;
        self.writer.mirror();
        Ok(())
    }

    /// Commits, and then pauses to let waiting writers in. The WAL checkpoint runs during the pause.
    pub fn commit_and_pause(self) -> Result<()> {
        let threshold: u32 = self.db.value("PRAGMA wal_autocheckpoint", [])?;
        self.db.pragma_update(None, "wal_autocheckpoint", 0)?;
        self.transaction.commit()?;
        let pause = Pause::after_turn(self.began);
        // As with an automatic checkpoint, a failure is left to the next one. The second checkpoint copies what was
        // written during the first.
        let _ = self.db.execute_batch(&format!(
            "PRAGMA wal_autocheckpoint = {threshold}; PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(PASSIVE)"
        ));
        self.writer.mirror();
        pause.wait_out();
        Ok(())
    }
}

impl Writer {
    /// Begins a change without checking the audit log: for a later step of work that `begin` started, or for a replay.
    pub fn resume(&self) -> Result<Change<'_>> {
        self.continue_log(self.ledger.write_transaction()?)
    }

    /// Like `begin`, for a change that will be rolled back. It avoids the write lock if the ledger allows that.
    pub fn begin_dry_run(&self) -> Result<Change<'_>> {
        self.require_current_log()?;
        let Some(transaction) = self.ledger.reading_transaction()? else { return self.resume() };
        let change = Change { writes_records: false, ..self.continue_log(transaction)? };
        dry_run::shadow_tables(change.db)?;
        Ok(change)
    }

    fn continue_log<'w>(&'w self, transaction: Transaction<'w>) -> Result<Change<'w>> {
        let db = &self.ledger.db;
        let size = log::size(&self.ledger.db)?;
        let change = Change { tree: log::tree(db, size)?, ..self.change(transaction)? };
        // Signing over a tree that someone has edited would vouch for the edit.
        if size > 0 && log::latest_checkpoint(db)? != change.sign()? {
            bail!(log::damaged("the log does not match its signature"));
        }
        Ok(change)
    }

    /// Begins a change that drops the log, to start a new one under this writer's key.
    pub fn restart_log(&self, verifier_key: &VerifierKey) -> Result<Change<'_>> {
        let transaction = self.ledger.write_transaction()?;
        transaction.execute_batch(
            "DELETE FROM log_entries;
             UPDATE forget_receipts SET log_index = NULL, scrub_index = NULL;
             UPDATE erasure_requests SET log_index = NULL",
        )?;
        rotations::clear(&transaction)?;
        ledger::set_verifier_key(&transaction, verifier_key)?;
        self.change(transaction)
    }

    fn change<'w>(&'w self, transaction: Transaction<'w>) -> Result<Change<'w>> {
        let verifier_key = ledger::verifier_key(&transaction)?;
        Ok(Change {
            writer: self,
            db: &self.ledger.db,
            key: &self.key,
            now: Timestamp::now(),
            verifier_key,
            began: Instant::now(),
            writes_records: true,
            tree: Frontier::default(),
            transaction,
        })
    }
}
