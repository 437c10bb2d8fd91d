//! What a finished scrub could not remove.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::receipt::{ScrubState, StoreReport};
use super::unknown::UnknownFields;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ledger: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stores: BTreeMap<String, LoggedLimit>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// A store's limit as the log holds it, with any fields that a later release added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoggedLimit {
    #[serde(flatten)]
    pub limit: StoreLimit,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// The outcome of a store's scrub that finished without being complete.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoreLimit {
    pub scrub: ScrubState,
    pub out_of_reach: BTreeSet<String>,
}

impl StoreLimit {
    /// Combines two scrubs of one store: the weaker state, and everything that either left.
    pub fn and(self, other: Self) -> Self {
        Self { scrub: self.scrub.max(other.scrub), out_of_reach: &self.out_of_reach | &other.out_of_reach }
    }
}

impl Limits {
    pub fn is_empty(&self) -> bool {
        self.ledger.is_empty() && self.stores.is_empty() && self.unknown.is_empty()
    }

    pub fn add(&mut self, store: String, mut logged: LoggedLimit) {
        if let Some(earlier) = self.stores.remove(&store) {
            logged.limit = logged.limit.and(earlier.limit);
            logged.unknown.add_missing(&earlier.unknown);
        }
        self.stores.insert(store, logged);
    }

    /// Returns the limits that apply to an erasure in these stores.
    pub fn within(&self, reports: &[StoreReport]) -> Self {
        let stores = reports.iter().filter_map(|report| self.stores.get_key_value(&report.name));
        Self {
            ledger: self.ledger.clone(),
            stores: stores.map(|(name, limit)| (name.clone(), limit.clone())).collect(),
            unknown: self.unknown.clone(),
        }
    }

    pub fn state(&self) -> ScrubState {
        if self.is_empty() { ScrubState::Complete } else { ScrubState::Limited }
    }

    /// Copies each store's limit into its report, for display.
    pub fn show_in(&self, reports: &mut [StoreReport]) {
        for report in reports {
            if let Some(LoggedLimit { limit, .. }) = self.stores.get(&report.name) {
                report.scrub = Some(limit.scrub.clone());
                report.out_of_reach.extend(limit.out_of_reach.iter().cloned());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(scrub: ScrubState, names: &[&str]) -> LoggedLimit {
        let out_of_reach = names.iter().map(ToString::to_string).collect();
        LoggedLimit { limit: StoreLimit { scrub, out_of_reach }, unknown: UnknownFields::default() }
    }

    #[test]
    fn two_scrubs_of_a_store_claim_the_weaker_state_and_admit_both_limits() {
        let mut limits = Limits::default();
        limits.add("app".to_owned(), limit(ScrubState::Vacuumed, &["wal", "statistics"]));
        limits.add("app".to_owned(), limit(ScrubState::Rewritten, &["wal", "replicas"]));
        assert_eq!(limits.stores["app"], limit(ScrubState::Vacuumed, &["replicas", "statistics", "wal"]));
        assert_eq!(limits.state(), ScrubState::Limited);
    }

    #[test]
    fn an_unknown_state_and_field_outlast_a_later_scrub() {
        let json = r#"{"scrub":"logical","out_of_reach":[],"replicas":4}"#;
        let mut limits = Limits::default();
        limits.add("app".to_owned(), serde_json::from_str(json).unwrap());
        limits.add("app".to_owned(), limit(ScrubState::Limited, &[]));
        assert_eq!(serde_json::to_string(&limits.stores["app"]).unwrap(), json);
    }
}
