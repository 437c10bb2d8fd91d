//! Searches a file's raw bytes, also for text that continues on an overflow page.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use aho_corasick::AhoCorasick;
use anyhow::Result;
use memchr::memchr2_iter;

use crate::base::json;
use crate::sqlite_file::page::{u16_at, u32_at};

/// No longer than the smallest overflow page, so that a match lies on at most two pages.
const LONGEST_MATCH: usize = 400;

/// A match. Pages count from 1. In a file that has no pages, they are blocks of 64 KiB.
pub struct Hit {
    pub page: u32,
    pub offset: usize,
}

/// The layout of the pages in a file: the length of its header, and the extra bytes before and after each page.
#[derive(Clone, Copy)]
pub struct Paging {
    header: u64,
    before: usize,
    size: usize,
    reserved: usize,
    after: usize,
}

impl Paging {
    pub const NONE: Self = Self { header: 0, before: 0, size: 65_536, reserved: 0, after: 0 };

    pub fn of_database(head: &[u8]) -> Self {
        let size = u16_at(head, 16).map(|size| if size == 1 { 65_536 } else { size as u32 });
        Self { reserved: head.get(20).map_or(0, |&bytes| bytes.into()), ..Self::NONE }.sized(size)
    }

    pub fn of_wal(head: &[u8]) -> Self {
        Self { header: 32, before: 24, ..Self::NONE }.sized(u32_at(head, 8))
    }

    /// A persistent journal's header is zeroed after a commit. SQLite's default sizes are assumed then.
    pub fn of_journal(head: &[u8]) -> Self {
        let field = |offset, default| u32_at(head, offset).filter(|&value| value != 0).unwrap_or(default);
        Self { header: field(20, 512).into(), before: 4, after: 4, ..Self::NONE }.sized(Some(field(24, 4_096)))
    }

    fn sized(self, size: Option<u32>) -> Self {
        let size = size.filter(|size| size.is_power_of_two() && (512..=65_536).contains(size));
        size.map_or(Self::NONE, |size| Self { size: size as usize, ..self })
    }

    fn each_page(self, mut file: &File, mut visit: impl FnMut(u32, &[u8])) -> Result<()> {
        file.seek(SeekFrom::Start(self.header))?;
        let mut reader = BufReader::with_capacity(1 << 20, file);
        let mut frame = vec![0; self.before + self.size + self.after];
        let mut position = 0;
        while reader.read_exact(&mut frame).is_ok() {
            position += 1;
            let number = if self.before == 0 { position } else { u32_at(&frame, 0).unwrap_or(0) };
            visit(number, &frame[self.before..][..self.size - self.reserved]);
        }
        Ok(())
    }
}

/// The forms that some texts may have in a database's pages. A deleted value is in pieces there, so it cannot be decoded.
pub struct Needles {
    forms: Vec<Vec<u8>>,
    automaton: AhoCorasick,
    ignores_case: bool,
}

/// A text as it is, in UTF-16, in JSON, and in JSON inside JSON.
fn encodings(text: &str) -> [Vec<u8>; 7] {
    let mut as_json = String::new();
    json::push_string(&mut as_json, text);
    let as_json = &as_json[1..as_json.len() - 1];
    // Python's `json` module escapes everything that is not ASCII.
    let mut as_ascii_json = String::new();
    for unit in as_json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => as_ascii_json.push(byte.into()),
            _ => as_ascii_json += &format!("\\u{unit:04x}"),
        }
    }
    let nested = |json: &str| json.replace('\\', "\\\\").replace('"', "\\\"");
    [
        nested(as_json).into(),
        nested(&as_ascii_json).into(),
        text.into(),
        as_json.into(),
        as_ascii_json.into(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}

/// The automaton ignores the case of ASCII letters only. For other letters, the usual spellings are tried.
fn letter_cases(text: &str) -> [String; 3] {
    let lower = text.to_lowercase();
    let capitalized = lower.split_inclusive(' ').flat_map(|word| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters)
    });
    [capitalized.collect(), text.to_uppercase(), lower]
}

impl Needles {
    pub fn new(texts: &[String], ignores_case: bool) -> Result<Self> {
        let mut spellings = texts.to_vec();
        if ignores_case {
            spellings.extend(texts.iter().filter(|text| !text.is_ascii()).flat_map(|text| letter_cases(text)));
        }
        let mut forms = Vec::from_iter(spellings.iter().flat_map(|text| encodings(text)));
        forms.iter_mut().for_each(|form| form.truncate(LONGEST_MATCH));
        forms.sort_unstable();
        forms.dedup();
        let automaton = AhoCorasick::builder().ascii_case_insensitive(ignores_case).build(&forms)?;
        Ok(Self { forms, automaton, ignores_case })
    }

    fn are_equal(&self, bytes: Option<&[u8]>, part: &[u8]) -> bool {
        bytes.is_some_and(|bytes| if self.ignores_case { bytes.eq_ignore_ascii_case(part) } else { bytes == part })
    }

    pub fn search(&self, mut file: &File, paging: fn(&[u8]) -> Paging) -> Result<Vec<Hit>> {
        let mut head = Vec::new();
        file.take(32).read_to_end(&mut head)?;
        let paging = paging(&head);
        file.rewind()?;
        let mut hits = self.search_contiguous(file, paging.size as u64)?;
        hits.extend(self.search_split(file, paging)?);
        Ok(hits)
    }

    fn search_contiguous(&self, file: &File, page_size: u64) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        let mut window = Vec::new();
        let mut start = 0;
        while file.take(1 << 20).read_to_end(&mut window)? > 0 {
            for found in self.automaton.find_overlapping_iter(&window) {
                let at = start + found.start() as u64;
                hits.push(Hit { page: (at / page_size) as u32 + 1, offset: (at % page_size) as usize });
            }
            let passed = window.len().saturating_sub(LONGEST_MATCH);
            window.drain(..passed);
            start += passed as u64;
        }
        Ok(hits)
    }

    /// Finds a text that is split across two pages. It finds the pages that begin with the end of the text, and then
    /// looks for the beginning next to a pointer to one of them. Freed cells and overflow pages keep their pointers, so
    /// this works for deleted rows too.
    fn search_split(&self, file: &File, paging: Paging) -> Result<Vec<Hit>> {
        let mut continued_on: BTreeMap<&[u8], HashSet<u32>> = BTreeMap::new();
        paging.each_page(file, |number, page| {
            for needle in &self.forms {
                for split in (1..needle.len())
                    .filter(|&split| self.are_equal(page[4..].get(..needle.len() - split), &needle[split..]))
                {
                    continued_on.entry(&needle[..split]).or_default().insert(number);
                }
            }
        })?;
        let mut hits = Vec::new();
        paging.each_page(file, |number, page| {
            for (beginning, pages) in &continued_on {
                let points_to_rest = |pointer| u32_at(page, pointer).is_some_and(|next| pages.contains(&next));
                let is_at = |start: usize| self.are_equal(page.get(start..start + beginning.len()), beginning);
                let first = beginning[0];
                let mut starts = memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), page);
                let in_cell = starts.find(|&start| is_at(start) && points_to_rest(start + beginning.len()));
                let at_end = Some(page.len() - beginning.len()).filter(|&start| is_at(start) && points_to_rest(0));
                hits.extend(in_cell.or(at_end).map(|offset| Hit { page: number, offset }));
            }
        })?;
        Ok(hits)
    }
}
