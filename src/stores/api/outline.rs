//! A database's tables and a sample of their values, as `store draft` needs them to propose a map.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::session::OnDelete;

/// A longer value is a text, and no id.
const LONGEST_ID: usize = 256;
/// An object with more keys than this is keyed by data, and not by names.
const MOST_JSON_FIELDS: usize = 200;
const DEEPEST_JSON_FIELD: usize = 3;

pub struct TableOutline {
    /// Its name in a map.
    pub name: String,
    /// Its name after `FROM`.
    pub sql_name: String,
    /// Its schema, if that is not the store's own.
    pub other_schema: Option<String>,
    pub columns: Vec<ColumnOutline>,
    pub primary_key: Vec<String>,
    pub references: Vec<Reference>,
    /// How many rows the columns' samples are taken from. `None` if the table cannot be read.
    pub rows_sampled: Option<usize>,
    /// Writes an expression for the text at a path in a column's JSON, if the column can hold JSON.
    pub json_field: fn(&ColumnOutline, &[String]) -> Option<String>,
}

impl TableOutline {
    pub const MOST_ROWS_SAMPLED: usize = 5_000;
    /// Only this many characters of a value are read.
    pub const LONGEST_SAMPLE: usize = 16_384;

    pub fn is_sampled_whole(&self) -> bool {
        self.rows_sampled.is_some_and(|rows| rows < Self::MOST_ROWS_SAMPLED)
    }
}

#[derive(Default)]
pub struct ColumnOutline {
    pub name: String,
    pub is_required: bool,
    /// Whether a unique index has just this column.
    pub is_unique: bool,
    pub is_generated: bool,
    pub is_text: bool,
    /// Whether the column has no type, so that an id stored there as a number equals no text.
    pub is_untyped: bool,
    /// Two columns can be compared without a cast if this is equal.
    pub type_family: String,
    pub sample: Sample,
    /// If it holds JSON objects: the values at each path.
    pub json_fields: BTreeMap<Vec<String>, Sample>,
}

#[derive(Default)]
pub struct Sample {
    /// The values that are short enough to be ids, and not empty.
    pub values: HashSet<String>,
    /// How many rows have such a value.
    pub count: usize,
    pub has_long_values: bool,
}

impl Sample {
    fn add(&mut self, value: &str) {
        if value.len() > LONGEST_ID {
            self.has_long_values = true;
        } else if !value.is_empty() {
            self.values.insert(value.to_owned());
            self.count += 1;
        }
    }
}

impl ColumnOutline {
    pub fn add_value(&mut self, value: &str) {
        self.sample.add(value);
        if value.starts_with('{')
            && let Ok(object) = serde_json::from_str(value)
        {
            self.add_json(&[], &object);
        }
    }

    fn add_json(&mut self, path: &[String], value: &Value) {
        let text = match value {
            Value::Object(members) if path.len() < DEEPEST_JSON_FIELD => {
                for (key, member) in members {
                    self.add_json(&[path, std::slice::from_ref(key)].concat(), member);
                }
                return;
            }
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            _ => return,
        };
        if self.json_fields.len() < MOST_JSON_FIELDS || self.json_fields.contains_key(path) {
            self.json_fields.entry(path.to_vec()).or_default().add(&text);
        }
    }
}

/// A declared foreign key.
pub struct Reference {
    pub columns: Vec<String>,
    pub parent: String,
    pub parent_columns: Vec<String>,
    pub on_delete: OnDelete,
}
