//! Tells, after a crash, which records of a deletion are gone. The store is not ours to mark, so the ticket lists
//! every record that was to be deleted, and each is looked for again.

use std::collections::HashMap;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{Records, key_of};
use crate::stores::api::{Applied, Row, Rows};

const DIGEST_BYTES: usize = 16;
type KeyDigest = [u8; DIGEST_BYTES];

pub fn ticket(to_delete: &Rows) -> Result<String> {
    let digests = to_delete.iter().map(digest).collect::<Result<Vec<_>>>()?;
    Ok(hex::encode(digests.as_flattened()))
}

/// A record that the application deleted meanwhile cannot be told from one that we deleted, and counts as erased.
pub fn resolve(ticket: &str, records: &impl Records) -> Result<Applied> {
    let bytes = hex::decode(ticket)?;
    let (digests, _) = bytes.as_chunks::<DIGEST_BYTES>();
    let mut gone: HashMap<&KeyDigest, u32> = digests.iter().zip(0..).collect();
    records.list(&mut |head| {
        gone.remove(&digest(&head.row)?);
        Ok(())
    })?;
    Ok(match gone.len() {
        0 => Applied::Nothing,
        count if count == digests.len() => Applied::All,
        _ => Applied::Only(gone.into_values().collect()),
    })
}

/// Hashes a record's key. The ticket holds only hashes, because it is stored in the ledger and a
/// key may contain its subject's id.
fn digest(row: &Row) -> Result<KeyDigest> {
    let hash = Sha256::digest(serde_json::to_vec(&[&*row.table, key_of(row)?])?);
    Ok(hash[..DIGEST_BYTES].try_into()?)
}
