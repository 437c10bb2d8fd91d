//! Reads MessagePack, with the extensions in which LangGraph wraps Python's objects.

use super::credentials::SECRET_VALUE;
use super::value::Value;
use crate::base::json::MAX_DEPTH;

/// Returns `None` unless the bytes are exactly one value.
pub fn read(bytes: &[u8]) -> Option<Value> {
    read_at(bytes, 0)
}

fn read_at(mut bytes: &[u8], depth: usize) -> Option<Value> {
    // `rmpv` counts two levels of depth for each container.
    let packed = rmpv::decode::read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH.checked_sub(depth)?).ok()?;
    bytes.is_empty().then(|| value(packed, depth))
}

fn value(packed: rmpv::Value, depth: usize) -> Value {
    let inner = |packed| value(packed, depth + 1);
    match packed {
        rmpv::Value::Nil => Value::Null,
        rmpv::Value::Boolean(truth) => Value::Bool(truth),
        rmpv::Value::Integer(number) => Value::Numeral(number.to_string()),
        rmpv::Value::F32(number) => Value::Real(number.into()),
        rmpv::Value::F64(number) => Value::Real(number),
        rmpv::Value::String(text) => Value::of_text(text.as_bytes()),
        rmpv::Value::Binary(bytes) => Value::Bytes(bytes),
        rmpv::Value::Array(items) => Value::List(items.into_iter().map(inner).collect()),
        rmpv::Value::Map(entries) => {
            Value::Map(entries.into_iter().map(|(key, value)| (inner(key), inner(value))).collect())
        }
        rmpv::Value::Ext(code, bytes) => match (code, read_at(&bytes, depth + 1)) {
            // These extensions hold a module, a class, its arguments, and perhaps a method to call.
            (0..=5, Some(Value::List(mut call))) if matches!(call[..], [Value::Text(_), Value::Text(_), _, ..]) => {
                let arguments = call.swap_remove(2);
                let is_secret = matches!(call[1].text(), Some("SecretStr" | "SecretBytes" | "Secret"));
                if is_secret { Value::object([(SECRET_VALUE, arguments)]) } else { arguments }
            }
            (0.., Some(container @ (Value::List(_) | Value::Map(_)))) => container,
            _ => Value::Bytes(bytes),
        },
    }
}
