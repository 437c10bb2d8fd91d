//! The rows of a CSV or TSV text.

use csv::StringRecord;

use crate::base::text::unpadded;

pub struct Row<'a> {
    pub line: u64,
    /// The row's raw text, including its quotes.
    source: &'a str,
    record: StringRecord,
}

impl Row<'_> {
    pub fn width(&self) -> usize {
        self.record.len()
    }

    /// The width without the empty cells at the end.
    pub fn filled_width(&self) -> usize {
        self.cells().zip(1..).filter(|(cell, _)| !cell.is_empty()).last().map_or(0, |(_, width)| width)
    }

    /// Each cell without its padding.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(|cell| unpadded(unquoted(cell)))
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// A cell with its padding.
    pub fn written(&self, position: usize) -> &str {
        unquoted(self.record.get(position).unwrap_or_default())
    }

    pub fn is_quoted(&self, position: usize) -> bool {
        self.source.contains(&format!("\"{}\"", self.written(position).replace('"', "\"\"")))
    }
}

/// The CSV reader keeps the quotes of a cell that is padded outside them.
fn unquoted(cell: &str) -> &str {
    unpadded(cell).strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// The rows that are not blank.
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row<'_>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let all = std::iter::from_fn(move || {
        let start = reader.position().clone();
        let mut record = StringRecord::new();
        // Text in memory, read with rows of any width, gives the reader no cause for an error.
        if !reader.read_record(&mut record).ok()? {
            return None;
        }
        let source = &text[start.byte() as usize..reader.position().byte() as usize];
        // A record's position is that of the empty lines before it.
        let empty_lines = source.bytes().take_while(|&byte| byte == b'\n').count();
        Some(Row { line: start.line() + empty_lines as u64, source, record })
    });
    all.filter(|row| row.filled().next().is_some())
}
