//! Tells, after a crash, which records of a deletion are gone. The store is not ours to mark, so the ticket lists
//! every record that was to be deleted, and each is looked for again.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use sha2::{Digest, Sha256};

use crate::stores::api::{Applied, KeyPart, Row, Rows};

const DIGEST_BYTES: usize = 16;
type KeyDigest = [u8; DIGEST_BYTES];

pub fn ticket(to_delete: &Rows) -> Result<String> {
    let digests = to_delete.iter().map(digest).collect::<Result<Vec<_>>>()?;
    Ok(hex::encode(digests.as_flattened()))
}

/// `each_row` visits all records of the store. A record that the application deleted meanwhile cannot be told from one
/// that we deleted, and counts as erased.
pub fn resolve(
    ticket: &str,
    each_row: impl FnOnce(&mut dyn FnMut(&Row) -> Result<()>) -> Result<()>,
) -> Result<Applied> {
    let bytes = hex::decode(ticket)?;
    let (digests, _) = bytes.as_chunks::<DIGEST_BYTES>();
    // Equal lines of a log have equal digests. As many of them are gone as are not found again.
    let mut gone = HashMap::<&KeyDigest, Vec<u32>>::new();
    digests.iter().zip(0..).for_each(|(digest, position)| gone.entry(digest).or_default().push(position));
    if !gone.is_empty() {
        each_row(&mut |row| {
            gone.get_mut(&digest(row)?).and_then(Vec::pop);
            Ok(())
        })?;
    }
    let gone = BTreeSet::from_iter(gone.into_values().flatten());
    Ok(match gone.len() {
        0 => Applied::Nothing,
        count if count == digests.len() => Applied::All,
        _ => Applied::Only(gone),
    })
}

/// Hashes the last part of a record's key, which lasts as long as the record. The ticket holds only hashes, because it is stored in the ledger and a
/// key may contain its subject's id.
fn digest(row: &Row) -> Result<KeyDigest> {
    let Some(KeyPart::Text(key)) = row.key.last() else { bail!("a row is not a record") };
    let hash = Sha256::digest(serde_json::to_vec(&[&*row.table, str::from_utf8(key)?])?);
    Ok(hash[..DIGEST_BYTES].try_into()?)
}
