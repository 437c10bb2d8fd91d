//! A map's `keep`: rows that an erasure leaves, whole or with some columns overwritten.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::invalid;
use crate::base::error::Failure;
use crate::base::text::{quoted, quoted_list, unpadded};

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Written")]
pub struct Keep {
    pub reason: String,
    /// The constant for each column. Once the map is bound, the names are as the table spells them.
    pub set: BTreeMap<String, Value>,
}

/// A `keep` as a map spells it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    reason: String,
    #[serde(default)]
    set: BTreeMap<String, Value>,
    /// The columns to set to null, which TOML cannot write in `set`.
    #[serde(default)]
    clear: Vec<String>,
}

impl From<Written> for Keep {
    fn from(Written { reason, mut set, clear }: Written) -> Self {
        set.extend(clear.into_iter().map(|column| (column, Value::Null)));
        Self { reason, set }
    }
}

/// The constraints of a table that limit what a `keep` may write to it.
pub struct Constraints {
    /// The columns that are `NOT NULL`.
    pub required: Vec<String>,
    /// The columns of its primary key, and those that foreign keys point at.
    pub keys: Vec<String>,
    /// The columns of each unique index that is not partial.
    pub unique: Vec<Vec<String>>,
}

/// Returns a constant as the text to pass to a database, or `None` for null.
pub fn text_of(constant: &Value) -> Option<String> {
    match constant {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

impl Keep {
    pub fn problem(&self) -> Option<&'static str> {
        if unpadded(&self.reason).is_empty() {
            Some("needs a \"reason\" in its \"keep\"")
        } else if self.set.values().filter_map(text_of).any(|text| text.contains('\0')) {
            Some("has a NUL character in the \"set\" of its \"keep\"")
        } else {
            None
        }
    }

    /// Whether overwriting a row takes it away from the parent that these columns point at.
    pub fn detaches(&self, columns: &[String]) -> bool {
        columns.iter().any(|column| self.set.keys().any(|name| name.eq_ignore_ascii_case(column)))
    }

    /// A `keep` for the same reason that overwrites nothing.
    pub fn whole(&self) -> Self {
        Self { reason: self.reason.clone(), set: BTreeMap::new() }
    }

    /// The `keep` for a row that both this one and `other` keep. It overwrites the columns of both.
    pub fn merged_with(&self, other: &Self) -> Self {
        let mut merged = other.clone();
        merged.set.extend(self.set.clone());
        if self.reason != other.reason {
            merged.reason = format!("{}; {}", self.reason, other.reason);
        }
        merged
    }

    /// Rewrites the names in `set` as the table spells them.
    pub fn spell(&mut self, spelling: impl Fn(&str) -> Option<String>) -> Result<(), Failure> {
        for (name, constant) in std::mem::take(&mut self.set) {
            let column = spelling(&name).ok_or_else(|| invalid(format!("no such column: {name}")))?;
            self.set.insert(column, constant);
        }
        Ok(())
    }

    /// Refuses a `set` that a constraint would reject for every row, or for every row but the first.
    pub fn require_possible(&self, constraints: &Constraints) -> Result<(), Failure> {
        let refuse = |problem: String| Err(invalid(format!("its \"keep\" {problem}")));
        for (column, constant) in &self.set {
            if constraints.keys.contains(column) {
                return refuse(format!("sets {}, which is a key that rows are known by", quoted(column)));
            }
            if constant.is_null() && constraints.required.contains(column) {
                return refuse(format!("sets {} to null, and the column is NOT NULL", quoted(column)));
            }
        }
        let is_made_equal = |column: &String| self.set.get(column).is_some_and(|constant| !constant.is_null());
        match constraints.unique.iter().find(|columns| columns.iter().all(is_made_equal)) {
            Some(columns) => refuse(format!("gives every row the same {}, which must be unique", quoted_list(columns))),
            None => Ok(()),
        }
    }
}
