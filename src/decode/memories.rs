//! Finds the sentence that a row remembers, as each library writes it.

use super::decoding::VECTOR_NAMES;
use super::value::Value;
use super::wording::{label, plain};

const TEXT_NAMES: [&str; 5] = ["memory", "text", "content", "document", "body"];

/// Takes it out of the row.
pub(super) fn take(row: &mut Value) -> Option<String> {
    let take_any = |value: &mut Value| TEXT_NAMES.iter().find_map(|name| value.take_text(name));
    if row.get("predicate").is_some() {
        return fact(row);
    }
    if row.get("prefix").is_some() && row.get("key").is_some() {
        let text = item(row.get_mut("value")?, take_any)?;
        // The key may be what gives the value its sense, as `allergy` does, or only a number or a UUID.
        let name = row.text_at("key").filter(|key| !key.is_empty() && !key.contains(|it: char| it.is_ascii_digit()));
        return Some(name.map(|name| format!("{}: {text}", label(name))).unwrap_or(text));
    }
    if !VECTOR_NAMES.iter().any(|name| row.get(name).is_some()) {
        return row.take_text("memory");
    }
    // mem0 keeps the names that its memories mention in the same form as the memories.
    let payload = row.get_mut("payload").filter(|payload| payload.get("entity_type").is_none());
    payload.and_then(|payload| payload.take_text("data")).or_else(|| take_any(row))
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

/// An item of LangGraph's store, whose fields the application names.
fn item(value: &mut Value, take_any: impl Fn(&mut Value) -> Option<String>) -> Option<String> {
    take_any(value).or_else(|| plain(value).inspect(|_| *value = Value::Null))
}
