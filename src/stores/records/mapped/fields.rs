//! Reads parts of a JSON text without building its values, which keeps a pass over a large file quick.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::json::string_length;

/// Arrays inside arrays are followed only this deep.
const MOST_NESTED_ARRAYS: usize = 8;

/// Returns the JSON text of a field, or `None` if it is missing or `json` is not valid. A path that leads through an
/// array or a repeated name has several values, which are returned as an array.
pub fn field_in<'j>(json: &'j str, path: &[String]) -> Option<Cow<'j, str>> {
    let mut found = None;
    if collect(json, path, 0, &mut found).is_ok() {
        return found;
    }
    Some(field_in(&without_non_numbers(json, |_| "null")?, path)?.into_owned().into())
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. Returns the text with each replaced, or `None` if it has none.
pub fn without_non_numbers(json: &str, replacement: fn(&str) -> &'static str) -> Option<String> {
    let mut replaced = String::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(offset) = memchr::memchr3(b'"', b'N', b'I', &json.as_bytes()[at..]) {
        at += offset;
        match ["NaN", "Infinity"].into_iter().find(|word| json[at..].starts_with(word)) {
            Some(word) => {
                let start = at - usize::from(json[..at].ends_with('-'));
                at += word.len();
                replaced.extend([&json[copied..start], replacement(&json[start..at])]);
                copied = at;
            }
            None if json[at..].starts_with('"') => at += string_length(&json.as_bytes()[at..])?,
            None => at += 1,
        }
    }
    (copied > 0).then(|| replaced + &json[copied..])
}

fn collect<'j>(
    json: &'j str,
    path: &[String],
    arrays: usize,
    found: &mut Option<Cow<'j, str>>,
) -> serde_json::Result<()> {
    let Some((name, rest)) = path.split_first() else {
        match found {
            None => *found = Some(json.into()),
            Some(earlier) => {
                let list = earlier.to_mut();
                if !list.starts_with('[') || list[1..].trim_start() == "]" {
                    *list = format!("[{list}]");
                }
                list.pop();
                list.extend([",", json, "]"]);
            }
        }
        return Ok(());
    };
    match json.trim_start().as_bytes().first() {
        Some(b'{') => {
            let mut parser = serde_json::Deserializer::from_str(json);
            parser.deserialize_map(Named { name, visit: |value| _ = collect(value, rest, arrays, found) })?;
            parser.end()
        }
        Some(b'[') if arrays < MOST_NESTED_ARRAYS => {
            items(json)?.into_iter().try_for_each(|item| collect(item, path, arrays + 1, found))
        }
        _ => Ok(()),
    }
}

/// Returns the texts and numbers in a JSON value that is one of those, or an array of them.
pub fn values_in(json: &str) -> Vec<String> {
    let mut values = Vec::new();
    let mut waiting = vec![(json, 0)];
    while let Some((json, arrays)) = waiting.pop() {
        match json.as_bytes().first() {
            Some(b'"') => values.extend(serde_json::from_str::<String>(json).ok().filter(|text| !text.is_empty())),
            // A program without whole numbers writes the id 17 as `17.0`.
            Some(b'-' | b'0'..=b'9') => values.push(json.strip_suffix(".0").unwrap_or(json).to_owned()),
            Some(b'[') if arrays < MOST_NESTED_ARRAYS => {
                waiting.extend(items(json).into_iter().flatten().rev().map(|item| (item, arrays + 1)));
            }
            _ => {}
        }
    }
    values
}

/// The items of an array, as slices of its text.
pub fn items(json: &str) -> serde_json::Result<Vec<&str>> {
    Ok(serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().map(RawValue::get).collect())
}

/// The names and values of an object, as slices of its text. A name still has its quotes and escapes.
pub fn members(json: &str) -> serde_json::Result<Vec<(&str, &str)>> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let members = parser.deserialize_map(Members)?;
    parser.end().map(|()| members)
}

struct Members;

impl<'j> Visitor<'j> for Members {
    type Value = Vec<(&'j str, &'j str)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((name, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            members.push((name.get(), value.get()));
        }
        Ok(members)
    }
}

/// Visits the values of an object's members that have this name.
struct Named<'n, F> {
    name: &'n str,
    visit: F,
}

impl<'j, F: FnMut(&'j str)> Visitor<'j> for Named<'_, F> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut object: A) -> Result<(), A::Error> {
        while let Some(is_wanted) = object.next_key_seed(Equals(self.name))? {
            if is_wanted {
                (self.visit)(object.next_value::<&RawValue>()?.get());
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

/// Compares a member's name without copying it.
struct Equals<'n>(&'n str);

impl<'j> DeserializeSeed<'j> for Equals<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'j>>(self, name: D) -> Result<bool, D::Error> {
        name.deserialize_str(self)
    }
}

impl Visitor<'_> for Equals<'_> {
    type Value = bool;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a name")
    }

    fn visit_str<E>(self, name: &str) -> Result<bool, E> {
        Ok(name == self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_gives_the_texts_and_numbers_that_it_leads_to() {
        for (json, expected) in [
            (r#"{"a": {"b": "zo\u00eb"}}"#, "zoë"),
            (r#"{"\u0061": {"b": 17.0}, "b": "other"}"#, "17"),
            (r#"{"a": {"b": ["x", null, "", 7]}}"#, "x 7"),
            (r#"{"a": [{"b": []}, {"b": "x"}, {"b": ["y"]}, {"b": "z"}]}"#, "x y z"),
            (r#"{"a": {"b": "x"}, "a": {"b": "y"}}"#, "x y"),
            (r#"{"n": -Infinity, "a": {"b": [NaN, "NaN"]}}"#, "NaN"),
            (r#"{"a": {"b": {"id": "x"}}}"#, ""),
            (r#"{"a": {"b": "x"}, "#, ""),
            (r#"{"a": {"b": "x"}} {}"#, ""),
        ] {
            let field = field_in(json, &["a".to_owned(), "b".to_owned()]).unwrap_or_default();
            assert_eq!(values_in(&field).join(" "), expected, "{json}");
        }
    }
}
