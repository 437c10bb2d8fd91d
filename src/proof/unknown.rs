//! What a later release may add to a receipt or to a scrub's limits. This release keeps and shows it, and draws no
//! conclusion from it.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::limits::Limits;
use super::receipt::{Detail, ScrubState, StoreNote};
use crate::base::text::{escape, quoted};

/// The members of a JSON object that its struct has no field for. Use it with `#[serde(flatten)]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct UnknownFields(BTreeMap<String, Value>);

impl UnknownFields {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn first_name(&self) -> Option<&str> {
        self.0.keys().next().map(String::as_str)
    }

    /// Adds the fields of `other` whose names are not present yet.
    pub fn add_missing(&mut self, other: &Self) {
        for (name, value) in &other.0 {
            self.0.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }

    /// Removes the fields that `other` has too, with the same value.
    pub fn remove_matching(&mut self, other: &Self) {
        self.0.retain(|name, value| other.0.get(name) != Some(value));
    }

    fn describe(&self, owner: &str) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(name, value)| format!("{owner} has {}: {}", quoted(name), escape(&value.to_string())))
    }
}

/// Refuses a repeated name, because readers disagree about which of its values counts.
impl<'de> Deserialize<'de> for UnknownFields {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = UnknownFields;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<UnknownFields, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some((name, value)) = object.next_entry::<String, Value>()? {
            if fields.contains_key(&name) {
                return Err(A::Error::custom(format!("duplicate field {}", quoted(&name))));
            }
            fields.insert(name, value);
        }
        Ok(UnknownFields(fields))
    }
}

/// Describes each field, note and scrub state that this release does not know, in text that is safe for a terminal.
pub fn describe(detail: &Detail, limits: &Limits) -> Vec<String> {
    let mut lines: Vec<String> = detail.unknown.describe("the receipt").collect();
    for report in &detail.stores {
        let store = format!("the store {}", escape(&report.name));
        lines.extend(report.unknown.describe(&store));
        for note in &report.notes {
            if let StoreNote::Unknown(note) = note {
                lines.push(format!("{store} has the note {}", quoted(note)));
            }
        }
    }
    lines.extend(limits.unknown.describe("the scrub"));
    for (name, logged) in &limits.stores {
        let scrub = format!("the scrub of the store {}", escape(name));
        if let ScrubState::Unknown(state) = &logged.limit.scrub {
            lines.push(format!("{scrub} has the state {}", quoted(state)));
        }
        lines.extend(logged.unknown.describe(&scrub));
    }
    lines
}

/// Turns the lines of `describe` into warnings.
pub fn warnings(lines: &[String]) -> Vec<String> {
    lines.iter().map(|line| format!("this release does not know what it means that {line}")).collect()
}
