//! One JSON value as the SQL value of its column.

use rusqlite::types::Value;

use crate::base::json;
use crate::base::time::Timestamp;
use crate::ledger::tables::{Column, ColumnType};

/// Converts the JSON text `source`. A line of an export is taken `verbatim`, because an application may have stored
/// anything, and the next export must give the same bytes.
pub fn read(column: &Column, source: &str, verbatim: bool) -> Result<Value, String> {
    if source == "null" {
        return Ok(if column.required && column.kind == ColumnType::Json {
            Value::Text(source.to_owned())
        } else {
            Value::Null
        });
    }
    let mut compact = String::with_capacity(source.len());
    json::push_compact(&mut compact, source);
    if let Some(bytes) = json::bytes_of(&compact) {
        return Ok(Value::Blob(bytes));
    }
    let is_number = source.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    match column.kind {
        ColumnType::Json => Ok(Value::Text(compact)),
        ColumnType::Number if is_number => Ok(number(compact)),
        ColumnType::Number if verbatim => Ok(Value::Text(compact)),
        ColumnType::Number => Err("is not a number; write it without quotes, with a decimal point".to_owned()),
        ColumnType::Text if is_number => Ok(Value::Text(compact)),
        ColumnType::Text => string(compact).map(Value::Text),
        ColumnType::Time if verbatim => string(compact).map(Value::Text),
        ColumnType::Time => match string(compact).unwrap_or_else(|_| source.to_owned()) {
            blank if blank.trim().is_empty() => Ok(Value::Null),
            text => text
                .parse::<Timestamp>()
                .map(|time| Value::Text(time.to_string()))
                .map_err(|fix| format!("is not a time that can be read: {fix}")),
        },
        ColumnType::Salt => hex::decode(string(compact)?).map(Value::Blob).map_err(|_| "is not hex digits".to_owned()),
    }
}

fn string(mut json: String) -> Result<String, String> {
    if json.starts_with('"') && !json.contains('\\') {
        json.pop();
        json.remove(0);
        return Ok(json);
    }
    serde_json::from_str(&json).map_err(|_| "is not a string of valid Unicode".to_owned())
}

/// Returns an SQL number if that loses no digit, and otherwise the digits as text.
fn number(digits: String) -> Value {
    let significant = |number: &str| {
        number.split(['e', 'E']).next().unwrap_or_default().replace(['.', '-'], "").trim_matches('0').to_owned()
    };
    match (digits.parse::<i64>(), digits.parse::<f64>()) {
        (Ok(integer), _) => Value::Integer(integer),
        (_, Ok(real))
            if digits.contains(['.', 'e', 'E']) && significant(&format!("{real:e}")) == significant(&digits) =>
        {
            Value::Real(real)
        }
        _ => Value::Text(digits),
    }
}
