//! Buffers text in a temporary file until its position in the package is known.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::FileExt;

pub struct Spool {
    file: BufWriter<File>,
    length: u64,
}

#[derive(Clone, Copy)]
pub struct Span {
    offset: u64,
    length: usize,
}

impl Spool {
    pub fn new(file: File) -> Self {
        Self { file: BufWriter::new(file), length: 0 }
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn push(&mut self, text: &str) -> io::Result<Span> {
        let span = Span { offset: self.length, length: text.len() };
        self.file.write_all(text.as_bytes())?;
        self.length += text.len() as u64;
        Ok(span)
    }

    pub fn into_file(self) -> io::Result<File> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}

impl Span {
    pub fn read(self, file: &File) -> io::Result<String> {
        let mut bytes = vec![0; self.length];
        file.read_exact_at(&mut bytes, self.offset)?;
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}
