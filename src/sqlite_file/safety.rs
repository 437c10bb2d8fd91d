//! Refuses files that cannot be written, or that a write would damage.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use anyhow::{Context, Result, bail};
use rusqlite::Connection;

use super::Query;
use crate::base::error::Kind;
use crate::base::files::{beside, held_open, is_writable, locate};

/// Where the file's header says how many bytes an extension keeps at the end of each page.
const RESERVED_BYTES_AT: u64 = 20;
const CHECKSUM_SIZE: u8 = 8;

/// Writes nothing, and works on a read-only connection.
pub fn require_safe_to_write(db: &Connection, path: &Path) -> Result<()> {
    let path = locate(path)?;
    require_permission(&path)?;
    let names = path.metadata()?.nlink();
    if names > 1 {
        let why = "a program that uses another of them would not share its journal, and writes could be lost";
        bail!(
            Kind::InvalidInput
                .because(format!("{} has {names} hard links: {why}", path.display()))
                .hint("keep only the name that the application uses; a symbolic link is safe")
        );
    }
    let page_size = db.value("PRAGMA page_size", [])?;
    let file = held_open(&path).with_context(|| format!("cannot read {}", path.display()))?;
    if has_checksums(file, page_size)? {
        let why = "its application could not read a page that forgetctl wrote";
        bail!(
            Kind::InvalidInput
                .because(format!("the pages of {} carry sums of SQLite's checksum VFS: {why}", path.display()))
                .hint("delete the rows and run VACUUM through a program that loads that VFS")
        );
    }
    Ok(())
}

fn require_permission(path: &Path) -> Result<()> {
    let side_files = ["-wal", "-shm", "-journal"].map(|suffix| beside(path, suffix));
    let needed = [path].into_iter().chain(path.parent()).chain(side_files.iter().map(|file| file.as_path()));
    for needed in needed {
        if !is_writable(needed) && needed.exists() {
            bail!(
                Kind::Io
                    .because(format!("this account cannot write {}", needed.display()))
                    .hint("SQLite needs to write to the file and to its folder; run forgetctl as their owner")
            );
        }
    }
    Ok(())
}

/// Whether the file uses SQLite's checksum VFS. One valid checksum is enough, because a program without that VFS may
/// have invalidated the others.
fn has_checksums(file: &File, page_size: usize) -> Result<bool> {
    let mut reserved = [0];
    file.read_at(&mut reserved, RESERVED_BYTES_AT)?;
    if reserved != [CHECKSUM_SIZE] {
        return Ok(false);
    }
    let mut page = vec![0; page_size];
    let mut offset = 0;
    while file.read_at(&mut page, offset)? == page_size {
        if ends_with_its_checksum(&page) {
            return Ok(true);
        }
        offset += page_size as u64;
    }
    Ok(false)
}

/// Follows <https://www.sqlite.org/cksumvfs.html>. A page of zeros would match its checksum, so it does not count.
fn ends_with_its_checksum(page: &[u8]) -> bool {
    let words: Vec<u32> = page.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let Some((stored, pairs)) = words.as_chunks::<2>().0.split_last() else { return false };
    let computed = pairs.iter().fold([0_u32; 2], |[first, second], pair| {
        let first = first.wrapping_add(pair[0]).wrapping_add(second);
        [first, second.wrapping_add(pair[1]).wrapping_add(first)]
    });
    computed == *stored && computed != [0, 0]
}
