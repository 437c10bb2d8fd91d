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

pub struct Writer {
    pub ledger: Ledger,
    pub key: Key,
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
        Self { ledger, key, actor: actor.to_owned(), audit_log, opened_at, lag: RefCell::new(None) }
    }

    /// Fails before anything changes if the audit log is ahead, astray or cannot be written.
    pub fn begin(&self) -> Result<Change<'_>> {
        mirror::catch_up(&self.audit_log, &self.ledger)?;
        self.resume()
    }

    /// Runs `work` as one change.
    pub fn commit<T>(&self, work: impl FnOnce(&mut Change<'_>) -> Result<T>) -> Result<T> {
        let mut change = self.begin()?;
        let result = work(&mut change)?;
        change.commit()?;
        Ok(result)
    }

    /// Once the ledger has committed, a failure to mirror is noted rather than returned: the work
    /// stands, and its scrub and its receipt must still follow.
    pub fn mirror(&self) {
        self.lag.replace(mirror::catch_up(&self.audit_log, &self.ledger).err().map(|error| {
            Kind::AuditLogBehind
                .because(format!(
                    "the change is stored, but is not in the audit log yet: {}",
                    Failure::of(&error).message
                ))
                .hint("mend that, then run `forgetctl log verify`, which brings the file up to date")
        }));
    }

    /// Set if a change has committed that the audit log does not have yet.
    pub fn lag(&self) -> Option<Failure> {
        self.lag.borrow().clone()
    }
}
