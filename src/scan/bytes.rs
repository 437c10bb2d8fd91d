//! Searches a file's raw bytes, also for text that continues on an overflow page.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use anyhow::Result;
use memchr::memmem::{self, Finder};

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

/// The encodings that a text may have in a database.
pub struct Needles(Vec<Finder<'static>>);

impl Needles {
    pub fn new(text: &str) -> Self {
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
        // A tool's output is JSON inside JSON.
        let nested = |json: &str| json.replace('\\', "\\\\").replace('"', "\\\"");
        let forms: HashSet<Vec<u8>> = HashSet::from([
            nested(as_json).into(),
            nested(&as_ascii_json).into(),
            text.into(),
            as_json.into(),
            as_ascii_json.into(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ]);
        Self(forms.iter().map(|form| Finder::new(&form[..form.len().min(LONGEST_MATCH)]).into_owned()).collect())
    }

    pub fn are_in(&self, bytes: &[u8]) -> bool {
        self.0.iter().any(|needle| needle.find(bytes).is_some())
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
            for at in self.0.iter().flat_map(|needle| needle.find_iter(&window)) {
                let at = start + at as u64;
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
            for needle in self.0.iter().map(Finder::needle) {
                for split in (1..needle.len()).filter(|&split| page[4..].starts_with(&needle[split..])) {
                    continued_on.entry(&needle[..split]).or_default().insert(number);
                }
            }
        })?;
        let mut hits = Vec::new();
        paging.each_page(file, |number, page| {
            for (beginning, pages) in &continued_on {
                let points_to_rest = |pointer| u32_at(page, pointer).is_some_and(|next| pages.contains(&next));
                let in_cell = memmem::find_iter(page, beginning).find(|at| points_to_rest(at + beginning.len()));
                let at_end = (page.ends_with(beginning) && points_to_rest(0)).then(|| page.len() - beginning.len());
                hits.extend(in_cell.or(at_end).map(|offset| Hit { page: number, offset }));
            }
        })?;
        Ok(hits)
    }
}
