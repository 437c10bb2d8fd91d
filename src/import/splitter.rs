//! Cuts a stream into JSON values, holding no more than one in memory.
//!
//! `serde_json` only finds where a value ends, and the value stays unparsed text. A parser that decodes strings would
//! refuse half a surrogate pair, which JavaScript writes for a truncated emoji.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use serde::de::IgnoredAny;

use crate::base::error::{Failure, Kind};
use crate::base::input::{ENCODING_HINT, MIB};
use crate::base::json::{self, MAX_DEPTH};

const MAX_RECORD: usize = 16 * MIB;
const READ_SIZE: usize = MIB / 4;

pub struct Splitter {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// How much of the buffer is consumed.
    start: usize,
    pub line: u64,
}

fn refused(why: impl Into<String>) -> Failure {
    Kind::InvalidInput.because(why)
}

fn not_utf8() -> Failure {
    refused("this is not UTF-8 text").hint(ENCODING_HINT)
}

impl Splitter {
    pub fn new(source: Box<dyn Read + Send>) -> Self {
        Self { source, buffer: Vec::new(), start: 0, line: 1 }
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Reads more input, and returns false at its end. It at least doubles the unread part, so that a long value is
    /// parsed only a few times.
    fn read_more(&mut self) -> Result<bool> {
        self.buffer.drain(..self.start);
        self.start = 0;
        let wanted = self.buffer.len().max(READ_SIZE);
        self.buffer.reserve_exact(wanted);
        Ok(self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)? > 0)
    }

    pub fn consume(&mut self, length: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.unread()[..length]).count() as u64;
        self.start += length;
    }

    /// Skips white space, and returns the next byte without consuming it.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        let mut skipped = 0;
        loop {
            let blank = self.unread().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            self.consume(blank);
            skipped += blank;
            ensure!(skipped <= MAX_RECORD, refused(format!("more than {} MiB of white space", MAX_RECORD / MIB)));
            if !self.unread().is_empty() || !self.read_more()? {
                return Ok(self.unread().first().copied());
            }
        }
    }

    pub fn take_if(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()? == Some(byte);
        self.consume(is_next.into());
        Ok(is_next)
    }

    /// Returns the next value without consuming it.
    pub fn value(&mut self) -> Result<&str> {
        self.peek()?;
        loop {
            let window = &self.unread()[..self.unread().len().min(MAX_RECORD)];
            if let Some(length) = first_value_length(window)? {
                return Ok(str::from_utf8(&self.unread()[..length]).map_err(|_| not_utf8())?);
            }
            if window.len() == MAX_RECORD {
                bail!(refused(format!("a record is larger than the limit of {} MiB", MAX_RECORD / MIB)));
            }
            if !self.read_more()? {
                bail!(refused("the file ends inside a JSON value").hint("look for a missing brace or quote"));
            }
        }
    }
}

/// Returns the length of the first JSON value, or `None` if it continues past the end of `bytes`.
fn first_value_length(bytes: &[u8]) -> Result<Option<usize>, Failure> {
    // A number that is cut off would pass for a shorter or a malformed one.
    let cut_number = bytes.iter().rev().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    let mut values = serde_json::Deserializer::from_slice(&bytes[..bytes.len() - cut_number]).into_iter::<IgnoredAny>();
    let length = match values.next() {
        Some(Ok(_)) => Some(values.byte_offset()),
        Some(Err(_)) if bytes.starts_with(b"{\0") => return Err(not_utf8()),
        Some(Err(cause)) if !cause.is_eof() => return Err(refused(format!("malformed JSON: {cause} of the record"))),
        _ => None,
    };
    if json::is_too_deep(&bytes[..length.unwrap_or(bytes.len())]) {
        return Err(refused(format!("a record's nesting is deeper than the limit of {MAX_DEPTH}")));
    }
    Ok(length)
}
