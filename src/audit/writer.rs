//! A ledger that is open for changing, with its key and its audit log.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::Result;

use super::Change;
use super::mirror;
use crate::base::error::{Failure, Kind};
use crate::base::time::Timestamp;
use crate::keys::Key;
use crate::ledger::{Ledger, Location};
use crate::proof::merkle::Hash;
use crate::proof::note::VerifierKey;

pub struct Writer {
    pub ledger: Ledger,
    pub key: Key,
    pub key_path: PathBuf,
    /// The key file as it was read again, after another process rotated the signing key.
    rotated_key: RefCell<Option<Key>>,
    pub actor: String,
    pub audit_log: PathBuf,
    pub opened_at: Timestamp,
    /// Why the audit log lacks entries that have committed.
    lag: RefCell<Option<Failure>>,
}

impl Writer {
    pub fn open(location: &Location, actor: &str) -> Result<Self> {
        let ledger = Ledger::open(location)?;
        let key = ledger.key(&location.key)?;
        Ok(Self::new(ledger, key, location, actor))
    }

    pub fn new(ledger: Ledger, key: Key, location: &Location, actor: &str) -> Self {
        let audit_log = location.audit_log.clone();
        let opened_at = Timestamp::now();
        Self {
            ledger,
            key,
            key_path: location.key.clone(),
            rotated_key: RefCell::new(None),
            actor: actor.to_owned(),
            audit_log,
            opened_at,
            lag: RefCell::new(None),
        }
    }

    /// Returns a writer for a dry run, whose changes go to a copy of the ledger in memory.
    pub fn on_private_copy(&self) -> Result<Self> {
        Ok(Self {
            ledger: self.ledger.private_copy()?,
            key: self.key.clone(),
            key_path: self.key_path.clone(),
            rotated_key: self.rotated_key.clone(),
            actor: self.actor.clone(),
            audit_log: self.audit_log.clone(),
            opened_at: self.opened_at,
            lag: RefCell::new(None),
        })
    }

    /// Signs a checkpoint with the key of `verifier`. If that is newer than this writer, the key file is read again.
    pub(super) fn sign(&self, verifier: &VerifierKey, size: u64, root: Hash) -> Result<String> {
        let mut rotated = self.rotated_key.borrow_mut();
        if rotated.as_ref().unwrap_or(&self.key).signing_key(verifier).is_err() {
            *rotated = Key::read(&self.key_path).ok().filter(|key| key.has_same_secret(&self.key));
        }
        let key = rotated.as_ref().unwrap_or(&self.key);
        Ok(verifier.sign(key.signing_key(verifier)?, size, root))
    }

    /// Brings the audit log up to date. Fails if it is ahead of the ledger, has diverged from it, or cannot be written.
    pub fn require_current_log(&self) -> Result<()> {
        if self.ledger.is_private_copy {
            return Ok(());
        }
        mirror::catch_up(&self.audit_log, &self.ledger)
    }

    /// Begins a change, if the audit log is current.
    pub fn begin(&self) -> Result<Change<'_>> {
        self.require_current_log()?;
        self.resume()
    }

    /// Runs `work` as one change.
    pub fn commit<T>(&self, work: impl FnOnce(&mut Change<'_>) -> Result<T>) -> Result<T> {
        let mut change = self.begin()?;
        let result = work(&mut change)?;
        change.commit()?;
        Ok(result)
    }

    /// Appends new entries to the audit log. A failure is saved for `lag` and not returned, because the change has
    /// committed, and its scrub and receipt must still follow.
    pub fn mirror(&self) {
        self.lag.replace(self.require_current_log().err().map(|error| {
            Kind::AuditLogBehind
                .because(format!(
                    "the change is stored, but is not in the audit log yet: {}",
                    Failure::of(&error).message
                ))
                .hint("mend that, then run `forgetctl log verify`, which brings the file up to date")
        }));
    }

    /// Returns the reason if a committed change is missing from the audit log.
    pub fn lag(&self) -> Option<Failure> {
        self.lag.borrow().clone()
    }
}
