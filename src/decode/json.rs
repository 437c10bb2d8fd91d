//! Reads JSON with its members in order, and every digit of its numbers.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::value::Value;
use crate::base::json::{MAX_DEPTH, bytes_of};

pub fn read(json: &str) -> Option<Value> {
    Some(value(serde_json::from_str(json).ok()?, 0))
}

/// A value that nests too deeply, or has half of a surrogate pair, is kept as its JSON text.
fn value(raw: &RawValue, depth: usize) -> Value {
    let json = raw.get();
    let read = match json.as_bytes().first() {
        _ if depth > MAX_DEPTH => None,
        Some(b'{') => bytes_of(json).map(Value::Bytes).or_else(|| raw.deserialize_map(Members { depth }).ok()),
        Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(json)
            .ok()
            .map(|items| Value::List(items.into_iter().map(|item| value(item, depth + 1)).collect())),
        Some(b'"') => serde_json::from_str(json).ok().map(Value::Text),
        Some(b'n') => Some(Value::Null),
        Some(b't' | b'f') => Some(Value::Bool(json == "true")),
        _ => Some(Value::Numeral(json.to_owned())),
    };
    read.unwrap_or_else(|| json.into())
}

struct Members {
    depth: usize,
}

impl<'de> Visitor<'de> for Members {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((name, raw)) = members.next_entry()? {
            entries.push((Value::Text(name), value(raw, self.depth + 1)));
        }
        Ok(Value::Map(entries))
    }
}
