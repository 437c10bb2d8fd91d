//! Credentials that the libraries keep within a column, where a map's `secret` cannot name them.
//!
//! LangGraph copies a run's configuration into each checkpoint, and Google ADK keeps its tools' tokens in the state.

use super::value::Value;

/// What Pydantic calls the content of a `SecretStr`.
pub(super) const SECRET_VALUE: &str = "secret_value";
/// A key holds a credential if its name ends in one of these, in any style: `OPENAI_API_KEY`, `accessToken`.
const ENDINGS: [&str; 11] = [
    "api_key",
    "private_key",
    "secret_key",
    "secret_access_key",
    "access_token",
    "refresh_token",
    "id_token",
    "auth_token",
    "client_secret",
    "password",
    SECRET_VALUE,
];
/// A key also holds a credential if this is its whole name. As an ending, `token` would match `next_page_token`.
const NAMES: [&str; 3] = ["token", "authorization", "auth_code"];

/// Removes credentials at any depth, and calls `found` with the kind of each. The kind is logged, so it is a fixed word
/// and never the stored key.
pub fn take(value: &mut Value, found: &mut dyn FnMut(&'static str)) {
    match value {
        Value::List(items) => items.iter_mut().for_each(|item| take(item, found)),
        Value::Map(entries) => entries.retain_mut(|(name, value)| {
            let has_text = matches!(value, Value::Bytes(_)) || value.text().is_some_and(|text| !text.is_empty());
            let kind = if has_text { name.text().and_then(kind_of) } else { None };
            match kind {
                Some(kind) => found(kind),
                None => take(value, found),
            }
            kind.is_none()
        }),
        _ => {}
    }
}

fn kind_of(name: &str) -> Option<&'static str> {
    fn backwards(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().rev().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    let ends_in = |ending: &&str| backwards(name).take(backwards(ending).count()).eq(backwards(ending));
    ENDINGS.into_iter().find(ends_in).or_else(|| NAMES.into_iter().find(|known| backwards(name).eq(backwards(known))))
}
