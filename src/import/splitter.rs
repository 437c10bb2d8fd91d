//! Cuts a stream into JSON values without parsing them, holding no more than one in memory.

use std::io::{ErrorKind, Read};

use anyhow::{Result, bail};

use crate::base::error::Kind;
use crate::base::input::{ENCODING_HINT, MIB};
use crate::base::json::MAX_DEPTH;

pub const MAX_RECORD: usize = 16 * MIB;
const READ_SIZE: usize = MIB / 4;

/// How far the next value reaches.
#[derive(Clone, Copy)]
pub enum Extent {
    Length(usize),
    TooLong,
    TooDeep,
    CutOff,
}

pub struct Splitter {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// The part of the buffer that is read and not yet consumed.
    start: usize,
    end: usize,
    pub line: u64,
}

impl Splitter {
    pub fn new(source: Box<dyn Read + Send>) -> Self {
        Self { source, buffer: Vec::new(), start: 0, end: 0, line: 1 }
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn read_more(&mut self) -> Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(self.buffer.len().max(self.end + READ_SIZE), 0);
        loop {
            match self.source.read(&mut self.buffer[self.end..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => {
                    let length = read?;
                    self.end += length;
                    return Ok(length > 0);
                }
            }
        }
    }

    pub fn consume(&mut self, length: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.unread()[..length]).count() as u64;
        self.start += length;
    }

    /// Skips white space, and shows the byte after it.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        let mut skipped = 0;
        loop {
            let blank = self.unread().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            self.consume(blank);
            skipped += blank;
            if skipped > MAX_RECORD {
                bail!(Kind::InvalidInput.because(format!("more than {} MiB of white space", MAX_RECORD / MIB)));
            }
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

    pub fn measure(&mut self) -> Result<Extent> {
        self.peek()?;
        let (mut at, mut depth, mut in_string) = (0, 0, false);
        loop {
            let bytes = &self.unread()[..self.unread().len().min(MAX_RECORD)];
            while at < bytes.len() {
                if in_string {
                    let Some(skipped) = memchr::memchr2(b'"', b'\\', &bytes[at..]) else {
                        at = bytes.len();
                        break;
                    };
                    at += skipped;
                }
                match (bytes[at], depth) {
                    (b'\\', _) if in_string => at += 1,
                    (b'"', 0) if in_string => return Ok(Extent::Length(at + 1)),
                    (b'"', _) => in_string = !in_string,
                    (b'{' | b'[', MAX_DEPTH) => return Ok(Extent::TooDeep),
                    (b'{' | b'[', _) => depth += 1,
                    (b'}' | b']' | b',' | b'\n', 0) => return Ok(Extent::Length(at)),
                    (b'}' | b']', 1) => return Ok(Extent::Length(at + 1)),
                    (b'}' | b']', _) => depth -= 1,
                    _ => {}
                }
                at += 1;
            }
            if bytes.len() == MAX_RECORD {
                return Ok(Extent::TooLong);
            }
            if !self.read_more()? {
                return Ok(Extent::CutOff);
            }
        }
    }

    /// The measured value, which stays unconsumed.
    pub fn value(&self, extent: Extent) -> Result<&str> {
        let refused = |why: String| Kind::InvalidInput.because(why);
        match extent {
            Extent::Length(length) => match str::from_utf8(&self.unread()[..length]) {
                Ok(text) if !text.starts_with("{\0") => Ok(text),
                _ => bail!(refused("this is not UTF-8 text".to_owned()).hint(ENCODING_HINT)),
            },
            Extent::TooLong => bail!(refused(format!("a record is larger than the limit of {} MiB", MAX_RECORD / MIB))),
            Extent::TooDeep => bail!(refused(format!("a record's nesting is deeper than the limit of {MAX_DEPTH}"))),
            Extent::CutOff => {
                bail!(refused("the file ends inside a JSON value".to_owned()).hint("look for a missing brace or quote"))
            }
        }
    }
}
