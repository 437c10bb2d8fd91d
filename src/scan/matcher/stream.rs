//! Searches a file of any size, a part at a time.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};

use super::layers::Compression;
use super::{Field, Matcher, Matches};

const PART: u64 = 8 << 20;
/// Each part repeats this many bytes from the end of the previous part, so that no match is cut in two.
const OVERLAP: usize = 256 << 10;
/// The most bytes that a compressed file may unpack to.
const MOST_UNPACKED: u64 = 4 << 30;

impl Matcher {
    /// Searches a file and adds to `matches`, so that the caller keeps what was found even if reading fails.
    pub fn in_file(&self, file: impl Read, matches: &mut Matches) -> Result<()> {
        let mut file = BufReader::new(file);
        let mut allowance = MOST_UNPACKED;
        // A compressed file may be several streams, one after the other. Zlib is not unpacked here, because plain
        // text can begin with the same two bytes. Such files are rare, and `in_parts` still looks for zlib streams.
        while let Some(compression @ (Compression::Gzip | Compression::Zstd)) = Compression::of(file.fill_buf()?) {
            let mut unpacked = compression.reader(&mut file).context("it cannot be unpacked")?.take(allowance);
            self.in_parts(&mut unpacked, matches).context("it cannot be unpacked")?;
            allowance = unpacked.limit();
            ensure!(allowance > 0, "it unpacks to more than {} GiB", MOST_UNPACKED >> 30);
        }
        self.in_parts(&mut file, matches)
    }

    fn in_parts(&self, reader: &mut impl Read, matches: &mut Matches) -> Result<()> {
        let mut part = Vec::new();
        loop {
            let outcome = reader.take(PART).read_to_end(&mut part);
            let in_part = self.in_bytes(Field::default(), &part);
            matches.found.extend(in_part.found);
            matches.context = matches.context.take().or(in_part.context);
            matches.is_incomplete |= in_part.is_incomplete;
            if (outcome? as u64) < PART {
                return Ok(());
            }
            part.drain(..part.len() - OVERLAP);
        }
    }
}
