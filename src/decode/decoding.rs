//! Opens what a row's columns hold, to any depth. What does not decode stays as it is.

use super::messages::speaker_of;
use super::value::Value;
use super::{json, msgpack, pickle};
use crate::base::json::MAX_DEPTH;

pub const VECTOR_NAMES: [&str; 2] = ["embedding", "vector"];

/// `row` is a JSON object of columns, with bytes as `{"$base64": ...}`.
pub fn decode(row: &str) -> Value {
    let mut row = json::read(row).unwrap_or_else(|| row.into());
    open(&mut row, Place::default());
    row
}

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    name: &'a str,
    /// LangGraph names the encoding in a column beside the bytes.
    is_msgpack: bool,
    depth: usize,
}

fn open(value: &mut Value, place: Place<'_>) {
    let deeper = Place { depth: place.depth + 1, ..Place::default() };
    let is_msgpack = value.text_at("type") == Some("msgpack");
    let is_message = speaker_of(value).is_some();
    let opened = match value {
        _ if place.depth > MAX_DEPTH => return,
        Value::List(items) => return items.iter_mut().for_each(|item| open(item, deeper)),
        Value::Map(entries) => {
            for (name, value) in entries {
                let name = name.text().unwrap_or_default();
                // What a person typed stays as typed, though it may look like JSON.
                let is_typed = value.text().is_some() && (name == "text" || (is_message && name == "content"));
                if !is_typed {
                    open(value, Place { name, is_msgpack, ..deeper });
                }
            }
            return;
        }
        Value::Text(text) => of_text(text, place),
        Value::Bytes(bytes) => of_bytes(bytes, place),
        _ => None,
    };
    if let Some(opened) = opened {
        *value = opened;
        open(value, deeper);
    }
}

fn of_text(text: &str, place: Place<'_>) -> Option<Value> {
    // Quotes alone may be a person's own. Agno, though, stores every memory as a JSON string.
    let is_encoded = text.starts_with('"') && (text.contains('\\') || place.name == "memory");
    if is_encoded || text.starts_with(['{', '[']) {
        json::read(text).filter(|read| read.text() != Some(text))
    } else {
        None
    }
}

fn of_bytes(bytes: &[u8], place: Place<'_>) -> Option<Value> {
    if VECTOR_NAMES.contains(&place.name) {
        return vector(bytes);
    }
    let declared = || if place.is_msgpack { msgpack::read(bytes) } else { None };
    let is_printable =
        |text: &&str| !text.contains(|character: char| character.is_control() && !character.is_whitespace());
    let text = || str::from_utf8(bytes).ok().filter(is_printable).map(Value::from);
    // Nearly any one, two or five bytes could be taken for a packed number.
    let packed = || msgpack::read(bytes).filter(|read| matches!(read, Value::Map(_) | Value::List(_) | Value::Text(_)));
    declared().or_else(text).or_else(|| pickle::read(bytes).ok()).or_else(packed)
}

fn vector(bytes: &[u8]) -> Option<Value> {
    let (numbers, []) = bytes.as_chunks() else { return None };
    let number = |bytes: &[u8; 4]| Some(f32::from_le_bytes(*bytes)).filter(|number| number.is_finite());
    numbers.iter().map(|bytes| Some(Value::Real(number(bytes)?.into()))).collect::<Option<_>>().map(Value::List)
}
