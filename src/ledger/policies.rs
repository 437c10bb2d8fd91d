//! The policies, and how each is set in a ledger.

use anyhow::Result;
use rusqlite::{Connection, Row, params};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::base::names::stored_as_text;
use crate::base::time::{Period, Timestamp};
use crate::proof::entry::{Entry, Event, PolicyState};
use crate::sqlite_file::Query;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Policy {
    BlockReimport,
    FourEyes,
    ExpireFacts,
    PurgeDisabled,
    PurgeSuperseded,
    PurgeEvents,
    PurgeTraces,
    RedactRequests,
}

stored_as_text!(Policy);

impl Policy {
    pub fn title(self) -> &'static str {
        match self {
            Self::BlockReimport => "Skip erased data on import",
            Self::FourEyes => "Require a second person to delete",
            Self::ExpireFacts => "Disable facts past their valid_to",
            Self::PurgeDisabled => "Delete long-disabled facts",
            Self::PurgeSuperseded => "Delete long-superseded facts",
            Self::PurgeEvents => "Delete old events",
            Self::PurgeTraces => "Delete old traces",
            Self::RedactRequests => "Blank the text of long-closed requests",
        }
    }

    pub fn default_state(self) -> PolicyState {
        let days = match self {
            Self::BlockReimport | Self::FourEyes | Self::ExpireFacts => None,
            Self::PurgeDisabled | Self::PurgeTraces => Some(30),
            Self::PurgeSuperseded => Some(180),
            Self::PurgeEvents => Some(365),
            Self::RedactRequests => Some(730),
        };
        PolicyState { id: self.to_string(), enabled: self == Self::BlockReimport, after: days.map(Period::days) }
    }

    pub fn state(self, db: &Connection) -> Result<PolicyState> {
        current(db, self.default_state())
    }
}

pub const PURGE_STORE: &str = "purge-store:";

/// The default state of a store's retention rule.
pub fn purge_of(store: &str) -> PolicyState {
    PolicyState { id: format!("{PURGE_STORE}{store}"), enabled: false, after: Some(Period::days(90)) }
}

pub fn current(db: &Connection, default: PolicyState) -> Result<PolicyState> {
    Ok(db.row("SELECT * FROM policy_settings WHERE id = ?1", [&default.id], read)?.unwrap_or(default))
}

/// Returns a policy's state as the log had it at a moment.
pub fn as_of(db: &Connection, default: PolicyState, moment: Timestamp) -> Result<PolicyState> {
    let sql = "SELECT entry FROM log_entries WHERE entry ->> 'type' = 'policy' AND entry ->> 'id' = ?1
               ORDER BY log_index DESC";
    for entry in db.column::<String>(sql, [&default.id])? {
        if let Entry { time, event: Event::Policy(state), .. } = serde_json::from_str(&entry)?
            && time <= moment
        {
            return Ok(state);
        }
    }
    Ok(default)
}

/// Returns the stores' retention rules that have been set, including those of stores that were removed since.
pub fn purges(db: &Connection) -> Result<Vec<PolicyState>> {
    db.rows("SELECT * FROM policy_settings WHERE instr(id, ?1) = 1", [PURGE_STORE], read)
}

fn read(row: &Row<'_>) -> rusqlite::Result<PolicyState> {
    Ok(PolicyState { id: row.get("id")?, enabled: row.get("enabled")?, after: row.get("after")? })
}

pub fn save(db: &Connection, state: &PolicyState) -> Result<()> {
    db.run("REPLACE INTO policy_settings VALUES (?1, ?2, ?3)", params![state.id, state.enabled, state.after]).map(drop)
}
