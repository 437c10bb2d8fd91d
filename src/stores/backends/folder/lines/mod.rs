//! Files of JSON Lines, which may be far larger than memory, and may grow while they are read.

pub mod blank;
pub mod blocks;
pub mod index;

use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;

use anyhow::{Result, ensure};

use super::packing::BYTE_ORDER_MARK;

/// The bytes that may stand around a record. A log that was truncated under its writer begins with NULs.
pub fn is_padding(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | 0)
}

/// Where the record is in a line. The range is empty if the line is blank.
pub fn record_in(line: &[u8]) -> Range<usize> {
    let mark = if line.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let start = mark + line[mark..].iter().take_while(|&&byte| is_padding(byte)).count();
    start..line.len() - line[start..].iter().rev().take_while(|&&byte| is_padding(byte)).count()
}

/// Copies all lines but those whose record `is_erased`.
pub fn copy_without(lines: impl Read, out: &mut dyn Write, mut is_erased: impl FnMut(&[u8]) -> bool) -> Result<()> {
    let mut lines = BufReader::with_capacity(blocks::BLOCK, lines);
    let mut line = Vec::new();
    while (&mut lines).take(blocks::LONGEST_LINE as u64).read_until(b'\n', &mut line)? > 0 {
        ensure!(line.len() < blocks::LONGEST_LINE, blocks::too_long());
        let record = record_in(&line);
        if record.is_empty() || !is_erased(&line[record]) {
            out.write_all(&line)?;
        } else if line.starts_with(BYTE_ORDER_MARK) {
            out.write_all(BYTE_ORDER_MARK)?;
        }
        line.clear();
    }
    Ok(())
}
