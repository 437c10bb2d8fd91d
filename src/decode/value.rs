//! A record's data, whatever it was encoded in.

use rusqlite::types::ValueRef;

use crate::base::json;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i128),
    Real(f64),
    /// A number as JSON wrote it, with every digit.
    Numeral(String),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl Value {
    pub fn of_text(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map_or_else(|_| Self::Bytes(bytes.to_vec()), Self::from)
    }

    pub fn object<'k>(fields: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        Self::Map(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn entries(&self) -> &[(Self, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter_mut().find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// Removes and returns the value under `key` if it is text. Any other value stays.
    pub fn take_text(&mut self, key: &str) -> Option<String> {
        self.text_at(key)?;
        if let Self::Text(text) = self.take(key)? { Some(text) } else { None }
    }

    pub fn take(&mut self, key: &str) -> Option<Self> {
        let Self::Map(entries) = self else { return None };
        let position = entries.iter().position(|(name, _)| name.text() == Some(key))?;
        Some(entries.remove(position).1)
    }

    /// Returns the value as a person would type it for an id, if it can be one.
    pub fn as_id(&self) -> Option<String> {
        match self {
            Self::Text(text) if !text.is_empty() => Some(text.clone()),
            Self::Integer(number) => Some(number.to_string()),
            Self::Real(number) if number.fract() == 0.0 => Some(format!("{number:.0}")),
            _ => None,
        }
    }

    /// Returns the ids under `key`, whose value is one id or a list of ids.
    pub fn ids_under(&self, key: &str) -> Vec<String> {
        let values = self.entries().iter().filter(|(name, _)| name.text() == Some(key));
        let items = values.flat_map(|(_, value)| match value {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        });
        items.filter_map(Self::as_id).collect()
    }

    /// Visits every text at any depth, including the names of keys.
    pub fn each_text(&self, visit: &mut dyn FnMut(&str)) {
        match self {
            Self::Text(text) => visit(text),
            Self::Bytes(bytes) => visit(&String::from_utf8_lossy(bytes)),
            Self::List(items) => items.iter().for_each(|item| item.each_text(visit)),
            Self::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|part| part.each_text(visit));
            }
            Self::Null | Self::Bool(_) | Self::Integer(_) | Self::Real(_) | Self::Numeral(_) => {}
        }
    }

    /// Proofs hash these bytes, so they may never change.
    pub fn to_json(&self) -> String {
        let mut out = String::new();
        self.push_json(&mut out);
        out
    }

    fn push_json(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(truth) => out.push_str(&truth.to_string()),
            Self::Integer(number) => out.push_str(&number.to_string()),
            Self::Real(number) if number.is_nan() => out.push_str("null"),
            Self::Real(number) => json::push_value(out, ValueRef::Real(*number)),
            Self::Numeral(digits) => out.push_str(digits),
            Self::Text(text) => json::push_string(out, text),
            Self::Bytes(bytes) => json::push_value(out, ValueRef::Blob(bytes)),
            Self::List(items) => push_between(out, ['[', ']'], items, Self::push_json),
            Self::Map(entries) if entries.iter().all(|(key, _)| key.text().is_some()) => {
                push_between(out, ['{', '}'], entries, |(key, value), out| {
                    key.push_json(out);
                    out.push(':');
                    value.push_json(out);
                });
            }
            // JSON has only text for keys, so any other map is a list of pairs.
            Self::Map(entries) => push_between(out, ['[', ']'], entries, |(key, value), out| {
                push_between(out, ['[', ']'], &[key, value], |part, out| part.push_json(out));
            }),
        }
    }
}

fn push_between<T>(out: &mut String, [opening, closing]: [char; 2], items: &[T], push: impl Fn(&T, &mut String)) {
    out.push(opening);
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        push(item, out);
    }
    out.push(closing);
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<ValueRef<'_>> for Value {
    fn from(value: ValueRef<'_>) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(number) => Self::Integer(number.into()),
            ValueRef::Real(number) => Self::Real(number),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Self::of_text(bytes),
        }
    }
}
