//! Recognises phone numbers among a person's ids. Several people may share one, so it is nobody's own key.

use std::ops::RangeInclusive;

/// How many digits a number has after a `+`.
const INTERNATIONAL_DIGITS: RangeInclusive<usize> = 7..=15;
/// How many digits a number has with its area code.
const NATIONAL_DIGITS: RangeInclusive<usize> = 8..=15;
/// What people write between the groups of a number's digits.
pub const SEPARATORS: &[u8] = b" -.()/";

fn is_written_with(digits: RangeInclusive<usize>, text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || SEPARATORS.contains(&byte))
        && digits.contains(&text.bytes().filter(u8::is_ascii_digit).count())
}

/// Whether an id is certainly a phone number, as `+46 70 123 45 67` is.
pub fn is_international(id: &str) -> bool {
    id.strip_prefix('+').is_some_and(|rest| is_written_with(INTERNATIONAL_DIGITS, rest))
}

/// Also accepts `0701234567`, `(555) 123-4567` and `46701234567`, which could be other numbers too, and the forms of
/// messaging services, such as `whatsapp:+46701234567`.
pub fn may_be_phone_number(id: &str) -> bool {
    let id = id.find(":+").map_or(id, |colon| &id[colon + 1..]);
    let id = ["@s.whatsapp.net", "@c.us"].iter().find_map(|domain| id.strip_suffix(domain)).unwrap_or(id);
    // More leading zeros are the padding of a customer number.
    is_international(id) || (is_written_with(NATIONAL_DIGITS, id) && !id.starts_with("000"))
}

/// Returns the id that stands for the person in a row of ids: the first that is not a phone number, or else the first.
pub fn own_key<'a>(ids: &[&'a str]) -> &'a str {
    ids.iter().find(|id| !may_be_phone_number(id)).unwrap_or(&ids[0])
}
