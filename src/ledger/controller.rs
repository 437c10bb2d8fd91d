//! Who is responsible for the data, and what they tell the people whose data it is.

use anyhow::Result;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::sqlite_file::Query;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Controller {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contact: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purposes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipients: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<String>,
}

pub fn get(db: &Connection) -> Result<Option<Controller>> {
    let saved: Vec<String> = db.column("SELECT value FROM ledger_settings WHERE name = 'controller'", [])?;
    Ok(saved.first().map(|json| serde_json::from_str(json)).transpose()?)
}

pub fn save(db: &Connection, controller: &Controller) -> Result<()> {
    db.run("REPLACE INTO ledger_settings VALUES ('controller', ?1)", [serde_json::to_string(controller)?]).map(drop)
}
