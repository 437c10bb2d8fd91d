//! What a configuration file says.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::time::Period;
use crate::ledger::controller::Controller;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<Controller>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stores: BTreeMap<String, StoreEntry>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub policies: BTreeMap<String, PolicyEntry>,
}

/// The options of `store add`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoreEntry {
    /// What the operator has yet to check in a drafted entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manual: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owned_via: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub same_ids_as: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unmapped: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<bool>,
    /// The options of the store's kind. They are read apart, because a flattened field loses the lines of all errors.
    #[serde(flatten, skip_deserializing)]
    pub options: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<MapSource>,
}

impl StoreEntry {
    /// The keys of the fields above, apart from `options`.
    pub const KEYS: &[&str] = &[
        "path",
        "program",
        "manual",
        "project",
        "label",
        "preset",
        "map",
        "pattern",
        "owned_via",
        "history",
        "same_ids_as",
        "unmapped",
        "search",
        "review",
    ];
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "the path of a map, or the map itself as a table")]
pub enum MapSource {
    Path(String),
    Inline(serde_json::Map<String, Value>),
}

impl MapSource {
    /// Rewrites a map so that TOML, which has no null, can hold it.
    pub fn inline(json: &str) -> Result<Self> {
        let mut map = serde_json::from_str(json)?;
        drop_nulls(&mut map);
        Ok(Self::Inline(map))
    }
}

/// A null in the `set` of a `keep` becomes an item of its `clear`. Any other null means the same as a missing key.
fn drop_nulls(object: &mut serde_json::Map<String, Value>) {
    let is_of_keep = object.contains_key("reason") || object.get("where").is_some_and(Value::is_string);
    let set = object.get("set").and_then(Value::as_object).filter(|_| is_of_keep);
    let nulls = set.into_iter().flatten().filter(|(_, constant)| constant.is_null());
    let mut cleared = Vec::from_iter(nulls.map(|(column, _)| Value::from(&**column)));
    if !cleared.is_empty() {
        cleared.extend(object.get("clear").and_then(Value::as_array).into_iter().flatten().cloned());
        cleared.sort_by_key(Value::to_string);
        object.insert("clear".to_owned(), cleared.into());
    }
    object.values_mut().filter_map(Value::as_object_mut).for_each(drop_nulls);
    let cases = object.get_mut("when").and_then(Value::as_array_mut).into_iter().flatten();
    cases.filter_map(Value::as_object_mut).for_each(drop_nulls);
    object.retain(|key, value| {
        let is_empty_set = key == "set" && value.as_object().is_some_and(|set| set.is_empty());
        !value.is_null() && !is_empty_set
    });
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Period>,
}

impl Config {
    pub fn to_toml(&self) -> Result<String> {
        Ok(toml::to_string(self)?.trim_end().to_owned())
    }
}
