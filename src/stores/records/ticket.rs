//! Tells, after a crash, whether an erasure committed. The folder is not ours to mark, so the ticket is
//! a sample of the records that were to go.

use std::collections::HashSet;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::folder::{Folder, key_of};
use crate::stores::api::row::{Row, Rows};

const SAMPLE: usize = 64;

pub fn of(to_delete: &Rows) -> Result<String> {
    let sample = to_delete.iter().step_by(to_delete.len() / SAMPLE + 1).map(digest);
    Ok(serde_json::to_string(&sample.collect::<Result<Vec<_>>>()?)?)
}

/// They went together or not at all, so the majority decides where the application has changed some.
pub fn shows_committed(ticket: &str, folder: &impl Folder) -> Result<bool> {
    let witnesses = serde_json::from_str::<HashSet<String>>(ticket)?;
    let mut standing = 0;
    folder.each_record(&mut |record| {
        standing += usize::from(witnesses.contains(&digest(&record.row)?));
        Ok(())
    })?;
    Ok(standing * 2 < witnesses.len())
}

/// An application may build its records' ids from the subject's.
fn digest(row: &Row) -> Result<String> {
    Ok(hex::encode(Sha256::digest(serde_json::to_vec(&[&*row.table, key_of(row)?])?)))
}
