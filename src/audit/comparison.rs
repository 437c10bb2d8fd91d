//! Compares an audit log with the ledger's log, and finds the authentic entries that it lacks.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::Deserialize;

use super::{log, mirror};
use crate::base::input::MIB;
use crate::proof::entry::rotation_in;
use crate::proof::merkle::{self, Frontier};
use crate::proof::note::VerifierKey;

/// Far more than the entry for a million targets.
const LONGEST_LINE: u64 = 256 * MIB as u64;

#[derive(Default)]
pub struct Comparison {
    /// The entries that the ledger lacks, each signed by its key and following the one before.
    pub missing: Vec<String>,
    /// The ledger has other entries in their place, so they cannot be appended.
    pub forked: bool,
    pub lines_lost: u64,
    /// The first thing found wrong.
    pub damage: Option<String>,
}

/// The file's own log, from where it leaves the ledger's.
struct Branch {
    tree: Option<Frontier>,
    key: VerifierKey,
}

#[derive(Deserialize)]
struct Indexed {
    index: u64,
}

/// `key` is the one that signs the ledger's log now. One that it replaced may have leaked, and vouches for nothing.
pub fn compare(path: &Path, db: &Connection, key: &VerifierKey) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    let Some(file) = mirror::open_if_present(path)? else { return Ok(comparison) };
    let (mut reader, mut line, mut number) = (BufReader::new(file), Vec::new(), 0);
    let mut branch = Branch { tree: None, key: key.clone() };
    loop {
        line.clear();
        let length = (&mut reader)
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)
            .with_context(|| format!("cannot read {}", path.display()))?;
        // A last line without its newline was torn by a crash. It counts only if it proves whole.
        let is_torn = !line.ends_with(b"\n") && (length as u64) < LONGEST_LINE;
        let index = place(&line, db, &mut branch, &mut comparison)?;
        if is_torn {
            return Ok(comparison);
        }
        comparison.lines_lost += u64::from(index.is_none());
        if index != Some(number) {
            comparison
                .damage
                .get_or_insert_with(|| format!("line {} is not entry {number} as it was signed", number + 1));
        }
        if length as u64 == LONGEST_LINE {
            return Ok(comparison);
        }
        number += 1;
    }
}

/// The checkpoint on the file's first line, which the log's first key signed.
pub fn first_checkpoint(path: &Path) -> Result<Option<String>> {
    let Some(file) = mirror::open_if_present(path)? else { return Ok(None) };
    let mut line = Vec::new();
    BufReader::new(file.take(MIB as u64))
        .read_until(b'\n', &mut line)
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(mirror::read_line(&line).map(|(_, note)| note))
}

/// The index of the line's entry, if it is authentic.
fn place(line: &[u8], db: &Connection, branch: &mut Branch, comparison: &mut Comparison) -> Result<Option<u64>> {
    let Some((entry, note)) = mirror::read_line(line) else { return Ok(None) };
    let Ok(Indexed { index }) = serde_json::from_str(entry) else { return Ok(None) };
    let size = log::size(db)?;
    if index < size && log::checkpoint(db, index + 1)?.as_ref() == Some(&note) && log::entry(db, index)? == entry {
        return Ok(Some(index));
    }
    let mut tree = match &branch.tree {
        Some(tree) => tree.clone(),
        None => log::tree(db, index.min(size))?,
    };
    tree.push(merkle::leaf(entry));
    let rotation = rotation_in(entry);
    let key = rotation.as_ref().map_or(Ok(&branch.key), |rotation| rotation.successor_of(&branch.key));
    let Ok(key) = key.cloned() else { return Ok(None) };
    if !key.open(&note).is_ok_and(|signed| signed.size == tree.size() && signed.root == tree.root()) {
        return Ok(None);
    }
    if index < size {
        comparison.forked = true;
        comparison.damage.get_or_insert_with(|| format!("it and the ledger went different ways at entry {index}"));
    }
    comparison.missing.push(entry.to_owned());
    *branch = Branch { tree: Some(tree), key };
    Ok(Some(index))
}
