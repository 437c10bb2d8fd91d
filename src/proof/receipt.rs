//! What one erasure did. A receipt is logged, so it holds no content and no subject's id.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::ids::{LoggedId, Reference};
use super::merkle::Hash;
use crate::base::names::stored_as_text;
use crate::base::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Disable,
    Delete,
}

stored_as_text!(Mode);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Ok,
    /// The ledger's part is done, and a store's is not.
    Unfinished,
    DryRun,
}

stored_as_text!(Status);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    Subject,
    Fact,
    Event,
    ConflictSet,
    ContextTrace,
    StoreRow,
    Request,
}

stored_as_text!(Scope);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ScrubState {
    Complete,
    Pending,
    NotNeeded,
}

stored_as_text!(ScrubState);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub status: Status,
    pub mode: Mode,
    pub scope: Scope,
    pub forget_id: String,
    #[serde(flatten)]
    pub counters: Counters,
    pub project_id: String,
    /// Set when all that was named belongs to one subject.
    pub subject_ref: Option<Reference>,
    pub actor: String,
    pub created_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof_hash: Option<Hash>,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub facts_disabled: u64,
    pub facts_deleted: u64,
    pub conflict_sets_deleted: u64,
    pub events_deleted: u64,
    pub traces_deleted: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub target_keyspace: String,
    /// Record ids as they were given; subjects and stores' rows by keyed reference.
    pub target_ids: Vec<LoggedId>,
    /// Targets that had data to delete.
    pub deleted_count: u64,
    pub not_found_count: u64,
    /// Without it, a list of inner nodes would pass for the leaves.
    pub leaf_count: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cascade: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining: Option<Remaining>,
    /// Tables that an application added to the ledger, and stores removed part way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stores: Vec<StoreReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stores_not_reached: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<RequestDates>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay_of: Option<Original>,
    /// References of records dated after the erasure, which a replay would take for new ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub postdated: Vec<String>,
}

/// Records that may still quote a deleted fact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remaining {
    pub events: u64,
    pub conflict_sets: u64,
    pub traces: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoreReport {
    pub name: String,
    pub failed: bool,
    pub rows_deleted: BTreeMap<String, u64>,
    /// The subject's rows that stay because they are also someone else's.
    pub rows_shared: BTreeMap<String, u64>,
    pub uncovered: Vec<String>,
    /// Filled in for display. It changes later, so it is not logged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scrub: Option<ScrubState>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestDates {
    pub id: String,
    pub received_at: Timestamp,
    pub due_at: Timestamp,
}

/// The erasure that a replay repeats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    pub forget_id: String,
    pub created_at: Timestamp,
}

impl Receipt {
    /// The erasure that this receipt stands for: itself, unless it is a replay.
    pub fn original(&self) -> Original {
        let itself = || Original { forget_id: self.forget_id.clone(), created_at: self.created_at };
        self.detail.replay_of.clone().unwrap_or_else(itself)
    }
}
