//! Finds the text of the memory in a row, as each library writes it.

use super::decoding::VECTOR_NAMES;
use super::value::Value;
use super::wording::{label, plain};

const TEXT_NAMES: [&str; 5] = ["memory", "text", "content", "document", "body"];

/// Removes the memory's text from the row, and returns it.
pub(super) fn take(row: &mut Value) -> Option<String> {
    if row.get("predicate").is_some() {
        return fact(row);
    }
    if row.get("prefix").is_some() && row.get("key").is_some() {
        let text = item(row.get_mut("value")?)?;
        // A key such as `allergy` gives the value its meaning, so it is shown. A number or a UUID is not.
        let name = row.text_at("key").filter(|key| !key.is_empty() && !key.contains(|it: char| it.is_ascii_digit()));
        return Some(name.map(|name| format!("{}: {text}", label(name))).unwrap_or(text));
    }
    if !VECTOR_NAMES.iter().any(|name| row.get(name).is_some()) {
        return row.take_text("memory");
    }
    // mem0 stores the entities that its memories mention in the same form as the memories. They have an `entity_type`.
    let payload = row.get_mut("payload").filter(|payload| payload.get("entity_type").is_none());
    payload.and_then(|payload| payload.take_text("data")).or_else(|| take_known_field(row))
}

fn take_known_field(value: &mut Value) -> Option<String> {
    TEXT_NAMES.iter().find_map(|name| value.take_text(name))
}

fn fact(row: &mut Value) -> Option<String> {
    let sentence = format!("{}: {}", label(row.text_at("predicate")?), plain(row.get("value")?)?);
    row.take("predicate");
    row.take("value");
    Some(match row.take_text("status") {
        Some(status) if status != "active" => format!("{sentence} ({status})"),
        _ => sentence,
    })
}

/// Takes the text of an item in LangGraph's store, whose fields the application names.
fn item(value: &mut Value) -> Option<String> {
    if let Some(text) = take_known_field(value) {
        return Some(text);
    }
    let text = plain(value)?;
    *value = Value::Null;
    Some(text)
}
