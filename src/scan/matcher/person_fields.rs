//! Recognises an id such as `17` as a person's by the name of the field that holds it.

use std::ops::Range;

use crate::base::id_forms::names_person;

const QUOTES: [char; 2] = ['"', '\''];
/// How far back the start of a list is looked for.
const LONGEST_LIST: usize = 4_096;

/// The whole value, and each item if the value is a list such as `[17, 18]` or `{ann,bo}`.
pub fn listed_ids(value: &str) -> impl Iterator<Item = &str> {
    let items = value.trim_matches(['[', ']', '{', '}']).split(',').map(|item| item.trim().trim_matches(QUOTES));
    // A column of decimals gives 17 as `17.00`.
    let whole_number = value.split_once('.').filter(|(_, decimals)| decimals.bytes().all(|digit| digit == b'0'));
    [value].into_iter().chain(items).chain(whole_number.map(|(number, _)| number))
}

/// Whether the range is the whole value of a person's field, in JSON, a Python literal, a URL or a log line:
/// `"user_id": 17`, `'members': ['ann']`, `"author": {"id": 17}` or `user=17`.
pub fn is_value_in_text(text: &str, range: Range<usize>) -> bool {
    let Some((before, after)) = text.get(..range.start).zip(text.get(range.end..)) else { return false };
    let before = match before.strip_suffix(QUOTES) {
        Some(unquoted) if after.starts_with(&before[unquoted.len()..]) => unquoted,
        None if after.is_empty() || after.starts_with([',', '}', ']', ')', '&', ';', '"', '\r', '\n']) => before,
        None if before.ends_with('=') && after.starts_with(' ') => before,
        _ => return false,
    };
    let Some((name, outside)) = name_before(before_list(before)) else { return false };
    let container = outside.trim_end().strip_suffix('{').and_then(name_before).map_or("", |(name, _)| name);
    names_person(container, name)
}

/// If the text ends inside a list of plain values, returns the text before that list.
fn before_list(text: &str) -> &str {
    let text = text.trim_end();
    if !text.ends_with(['[', ',']) {
        return text;
    }
    let mut nearby = text.bytes().enumerate().rev().take(LONGEST_LIST);
    match nearby.find(|(_, byte)| b"[]{}:".contains(byte)) {
        Some((start, b'[')) => &text[..start],
        _ => text,
    }
}

/// If the text ends like `"name":`, `name=` or hstore's `"name"=>`, returns the name and the text before it.
fn name_before(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_end();
    let text = text.strip_suffix("=>").or(text.strip_suffix([':', '=']))?.trim_end().trim_end_matches(QUOTES);
    let outside = text.trim_end_matches(|character: char| character.is_alphanumeric() || "_-.".contains(character));
    Some((&text[outside.len()..], outside.trim_end_matches(QUOTES)))
}
