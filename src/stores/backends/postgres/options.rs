//! The options of a PostgreSQL store, and what the ledger keeps beside its URL.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::connection::{Address, Connection};
use crate::base::error::Kind;
use crate::stores::api::{Location, OptionSpec, Timeouts};

pub const SCHEMA: OptionSpec = OptionSpec {
    name: "schema",
    value_name: "SCHEMA",
    help: "In PostgreSQL, the schema of the tables [default: the role's own; ai for Agno]",
    choices: &[],
};
pub const SCRUB: OptionSpec = OptionSpec {
    name: "scrub",
    value_name: "LEVEL",
    help: "In PostgreSQL, how to scrub; rewrite locks each table meanwhile [default: vacuum]",
    choices: ScrubLevel::VARIANTS,
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ScrubLevel {
    Vacuum,
    Rewrite,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoreOptions {
    /// Identifies the server and the database.
    pub identity: String,
    pub schema: String,
    pub scrub: ScrubLevel,
}

impl StoreOptions {
    pub fn of(location: &Location) -> Result<Self> {
        serde_json::from_str(location.options.as_deref().unwrap_or_default()).context("the store's options are damaged")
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
