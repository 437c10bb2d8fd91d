//! Opening the text files that users bring.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::Kind;

pub const MIB: usize = 1 << 20;
pub const ENCODING_HINT: &str = "save the file as UTF-8, or as UTF-16 with a byte-order mark";

/// Opens the file, or standard input for `-`, as UTF-8 without a byte-order mark.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    let source: Box<dyn Read + Send> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?)
    };
    // Passing UTF-8 through lets bad bytes be refused rather than replaced.
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)))
}

pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// Reads the whole text, and converts every line ending to `\n`.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let name = name(path);
    let mut bytes = Vec::new();
    open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    if bytes.len() > limit {
        bail!(Kind::InvalidInput.because(format!("{name} is larger than the limit of {} MiB", limit / MIB)));
    }
    match String::from_utf8(bytes) {
        Ok(text) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Ok(text) => Ok(text),
        Err(_) => bail!(Kind::InvalidInput.because(format!("{name} is not UTF-8 text")).hint(ENCODING_HINT)),
    }
}
