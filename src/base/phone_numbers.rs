//! Recognises phone numbers among a person's ids. Several people may share one, so it is nobody's own key.

use super::id_forms::Form;

/// How many digits a number has with its area code.
const DIGITS: std::ops::RangeInclusive<usize> = 9..=15;

/// Accepts the international form, and national ones such as `0701234567` and `(555) 123-4567`.
pub fn is_phone_number(id: &str) -> bool {
    let digits = id.bytes().filter(u8::is_ascii_digit).count();
    let is_grouped = digits < id.len();
    // More leading zeros are the padding of a customer number.
    let has_trunk_prefix = id.starts_with('0') && !id.starts_with("000");
    let is_national = DIGITS.contains(&digits)
        && id.chars().all(|character| character.is_ascii_digit() || " -()".contains(character))
        && (is_grouped || has_trunk_prefix);
    is_national || Form::of(id) == Form::PhoneNumber
}

/// Returns the id that stands for the person in a row of ids: the first that is not a phone number, or else the first.
pub fn own_key<'a>(ids: &[&'a str]) -> &'a str {
    ids.iter().find(|id| !is_phone_number(id)).unwrap_or(&ids[0])
}
