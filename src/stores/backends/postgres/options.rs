//! What a PostgreSQL store keeps beside its URL.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::connection::{Address, Connection};
use crate::base::error::Kind;
use crate::ledger::attachments::Attachment;
use crate::stores::api::session::{ScrubLevel, Timeouts};

#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    /// Of the server and the database.
    pub identity: String,
    pub schema: String,
    pub scrub: ScrubLevel,
}

impl Options {
    pub fn of(store: &Attachment) -> Result<Self> {
        serde_json::from_str(store.options.as_deref().unwrap_or_default()).context("the store's options are damaged")
    }

    /// Connects, provided that the address still leads to the same database.
    pub fn connect(&self, url: &str, timeouts: Timeouts) -> Result<Connection> {
        let db = Connection::open(&Address::parse(url)?, timeouts.lock)?;
        let message = format!(
            "{url} is another database than the one that was attached; if it took that one's place, \
             run `forgetctl store add` again"
        );
        ensure!(db.identity()? == self.identity, Kind::StoreFailed.because(message));
        Ok(db)
    }
}
