//! Rules out, at a fraction of a search's cost, most of the lines in which a search would find nothing.
//!
//! It follows `ValueSearch::text` step by step, but takes many lines at once, and asks only whether anything may be
//! there. Every layer that is added to the search must be added here too.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, MatchKind};

use super::spellings::Rule;
use super::{Field, MOST_LAYERS, Matcher, is_whole_word, layers};
use crate::base::text::folded;

/// Bytes are tested this many at a time, without a branch, so that the compiler can use vector instructions.
const LANE: usize = 32;

pub struct Sieve<'m> {
    matcher: &'m Matcher,
    /// Runs that look like base64 and hold nothing. A log repeats the same ones, such as `2026-01-31T09`.
    clean_runs: HashSet<Box<str>>,
}

impl<'m> Sieve<'m> {
    pub fn new(matcher: &'m Matcher) -> Self {
        Self { matcher, clean_runs: HashSet::new() }
    }

    /// Returns false only if `Matcher::in_bytes` would search each of these lines completely, and find nothing.
    pub fn may_match(&mut self, lines: &[u8]) -> bool {
        self.may_match_as_it_is(lines) || self.may_match_decoded(&lines_to_decode(lines), 0)
    }

    fn may_match_as_it_is(&mut self, bytes: &[u8]) -> bool {
        let is_control =
            |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\r') & (byte != b'\t') | (byte == 0x7f);
        let Ok(text) = str::from_utf8(bytes) else { return true };
        let may_be_binary = find_byte(bytes, is_control).is_some() || memchr::memmem::find(bytes, b"p0\n").is_some();
        may_be_binary || self.has_spelling(text) || self.may_be_in_hex(bytes) || self.may_be_in_base64(text)
    }

    /// Tries the text with its letters folded, and with its escapes undone.
    fn may_match_decoded(&mut self, bytes: &[u8], depth: usize) -> bool {
        let Ok(text) = str::from_utf8(bytes) else { return true };
        if self.matcher.ignores_case && !text.is_ascii() && self.has_spelling(&fold_beyond_ascii(text)) {
            return true;
        }
        layers::unescape(text).is_some_and(|unescaped| {
            depth == MOST_LAYERS || self.may_match_as_it_is(&unescaped) || self.may_match_decoded(&unescaped, depth + 1)
        })
    }

    fn may_be_in_hex(&self, bytes: &[u8]) -> bool {
        // Marks each byte that begins `SHORTEST_HEX` digits in a row. Each step joins two runs into a longer one.
        let is_digit = |byte: &u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 6);
        let mut marks = Vec::from_iter(bytes.iter().map(|byte| u8::from(is_digit(byte))));
        for length in [1, 2, 4, layers::SHORTEST_HEX - 8] {
            marks = marks.iter().zip(marks.get(length..).unwrap_or_default()).map(|(one, other)| one & other).collect();
        }
        let mut is_found = false;
        let mut end = 0;
        while let Some(start) = marks.get(end..).and_then(|marks| memchr::memchr(1, marks)).map(|at| end + at) {
            end = start + bytes[start..].iter().take_while(|byte| is_digit(byte)).count();
            // The two bytes before a run may mark it as hex, as `x'` does.
            let run = &bytes[start.saturating_sub(2)..end];
            layers::each_hex(run, |decoded| is_found |= is_hit(self.matcher, decoded));
        }
        is_found
    }

    fn has_spelling(&self, text: &str) -> bool {
        let matcher = self.matcher;
        let bytes = text.as_bytes();
        let quick_automaton = matcher.quick_automaton.get_or_init(|| {
            let in_lower_case = matcher.spellings.iter().map(|spelling| spelling.bytes.to_ascii_lowercase());
            AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(in_lower_case).ok()
        });
        let Some(quick_automaton) = quick_automaton else { return true };
        let lowered = bytes.to_ascii_lowercase();
        let mut from = 0;
        while let Some(candidate) = quick_automaton.find(&lowered[from..]) {
            let start = from + candidate.start();
            let window = &bytes[start..bytes.len().min(start + matcher.automaton.max_pattern_len())];
            let is_match = matcher.automaton.find_overlapping_iter(window).any(|found| {
                matcher.spellings[found.pattern()].rule == Rule::Anywhere
                    || is_whole_word(bytes, start + found.start()..start + found.end())
            });
            if is_match {
                return true;
            }
            from = start + 1;
        }
        let mut has_phone = false;
        matcher.phones.each_in(bytes, |_, _| has_phone = true);
        has_phone
    }

    fn may_be_in_base64(&mut self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let is_in_run = |byte: &&u8| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_' | b'=' | b'\r' | b'\n')
        };
        let mut end = 0;
        while let Some(sign) = next_sign_of_base64(bytes, end) {
            let start = sign - bytes[..sign].iter().rev().take_while(is_in_run).count();
            end = sign + bytes[sign..].iter().take_while(is_in_run).count();
            let run = &text[start..end];
            if run.len() >= layers::SHORTEST_ENCODED && !self.clean_runs.contains(run) {
                let mut is_found = false;
                layers::each_base64(run, |decoded| is_found |= is_hit(self.matcher, decoded));
                if is_found {
                    return true;
                }
                self.clean_runs.insert(run.into());
            }
        }
        false
    }
}

fn is_hit(matcher: &Matcher, decoded: &[u8]) -> bool {
    matcher.in_bytes(Field::default(), decoded).is_hit()
}

/// Joins the lines that may have an escape, or that have a character which is not ASCII.
fn lines_to_decode(mut rest: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    while let Some(at) = find_byte(rest, |byte| (byte == b'\\') | (byte == b'%') | (byte == b'&') | (byte >= 0x80)) {
        let start = memchr::memrchr(b'\n', &rest[..at]).map_or(0, |before| before + 1);
        let end = memchr::memchr(b'\n', &rest[at..]).map_or(rest.len(), |after| at + after + 1);
        lines.extend(&rest[start..end]);
        rest = &rest[end..];
    }
    lines
}

fn find_byte(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let has_none = |lane: &&[u8; LANE]| !lane.iter().fold(false, |any, &byte| any | is_wanted(byte));
    let start = bytes.as_chunks().0.iter().take_while(has_none).count() * LANE;
    bytes[start..].iter().position(|&byte| is_wanted(byte)).map(|at| start + at)
}

/// Finds the next byte after `from` that is `=`, or a capital letter that may be inside a word.
fn next_sign_of_base64(bytes: &[u8], from: usize) -> Option<usize> {
    let is_sign = |(&before, &byte): (&u8, &u8)| {
        (byte == b'=') | (byte.is_ascii_uppercase() & (before != b' ') & (before != b'"'))
    };
    let mut start = from;
    while let Some(lane) = bytes[start..].first_chunk::<{ LANE + 1 }>()
        && !lane[..LANE].iter().zip(&lane[1..]).fold(false, |any, pair| any | is_sign(pair))
    {
        start += LANE;
    }
    bytes[start..].iter().zip(bytes.get(start + 1..)?).position(is_sign).map(|at| start + at + 1)
}

/// Folds only the characters that are not ASCII. That is the slow part of folding, and most of a log needs none of it.
fn fold_beyond_ascii(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        let (ascii, after) = rest.split_at(find_byte(rest.as_bytes(), |byte| byte >= 0x80).unwrap_or(rest.len()));
        let (other, after) = after.split_at(after.bytes().take_while(|byte| !byte.is_ascii()).count());
        out.push_str(ascii);
        out.extend(folded(other));
        rest = after;
    }
    out
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
    use fastrand::Rng;

    use super::*;

    const IDS: [&str; 5] = ["usr_42", "åsa@example.test", "+46701234567", "17", "44878a8b-781a-4dbe-babe-0439f74682b3"];

    fn disguise(random: &mut Rng, text: &str) -> String {
        let utf16 = || Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        match random.u8(0..14) {
            0 => text.to_uppercase(),
            1 => text.replace('å', "a\u{30a}").replace('4', "\u{ff14}").replace("70", " (0)70 "),
            2 => serde_json::json!({"user_id": text}).to_string(),
            3 => String::from_iter(text.encode_utf16().map(|unit| format!("\\u{unit:04x}"))),
            4 => String::from_iter(text.bytes().map(|byte| format!("%{byte:02X}"))),
            5 => String::from_iter(text.chars().map(|character| format!("&#{};", u32::from(character)))),
            6 => BASE64_STANDARD.encode(text),
            7 => format!("token_{}", BASE64_URL_SAFE_NO_PAD.encode(format!("{text} "))),
            8 => format!("0x{}", hex::encode(text)),
            9 => BASE64_STANDARD.encode(utf16()),
            10 => format!("(V{text}\\np0\\n."),
            11 => {
                let encoded = BASE64_STANDARD.encode(format!("{:>54} {text}", ""));
                format!("{}\\n{}", &encoded[..76], &encoded[76..])
            }
            12 => format!("{text}7"),
            _ => format!("{:>width$} {text} é", "Hi", width = random.usize(0..70)),
        }
    }

    #[test]
    fn the_sieve_passes_every_line_that_the_search_finds() {
        let mut random = Rng::with_seed(21);
        let mut found = 0;
        for id in IDS {
            for matcher in [Matcher::for_people(&[vec![id]]), Matcher::for_texts(&[id.to_owned()], true)] {
                let matcher = matcher.unwrap();
                let mut sieve = Sieve::new(&matcher);
                for _ in 0..400 {
                    let line = (0..random.u8(0..4)).fold(id.to_owned(), |text, _| disguise(&mut random, &text));
                    if is_hit(&matcher, line.as_bytes()) {
                        found += 1;
                        assert!(sieve.may_match(line.as_bytes()), "{line}");
                        assert!(sieve.may_match(format!("{{\"a\": \"\\n\"}}\n{line}\r\n{{}}").as_bytes()), "{line}");
                    }
                }
            }
        }
        assert!(found > 2_000, "{found}");
    }

    #[test]
    fn the_sieve_rules_out_an_ordinary_line() {
        let line = r#"{"ts": "2026-01-31T09:00:00Z", "userId": "usr_421", "text": "Crème \"brûlée\"\n100%"}"#;
        assert!(!Sieve::new(&Matcher::for_people(&[vec!["usr_42"]]).unwrap()).may_match(line.as_bytes()));
    }
}
