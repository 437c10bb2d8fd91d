//! Proofs that an entry is in a log (C2SP tlog-proof).

use base64::prelude::{BASE64_STANDARD, Engine};

use super::merkle::{self, Hash};
use super::note::{Checkpoint, VerifierKey, decimal};
use super::rejected;
use crate::base::error::Failure;

const HEADER: &str = "c2sp.org/tlog-proof@v1";

pub fn write(index: u64, path: &[Hash], checkpoint: &str) -> String {
    let hashes: String = path.iter().map(|hash| hash.to_base64() + "\n").collect();
    format!("{HEADER}\nindex {index}\n{hashes}\n{checkpoint}")
}

/// Checks that the log includes `entry`, and returns the signed checkpoint that proves it.
pub fn verify(proof: &str, entry: &str, key: &VerifierKey) -> Result<Checkpoint, Failure> {
    let (index, path, note) = read(proof).ok_or_else(|| rejected("the inclusion proof is malformed"))?;
    let checkpoint = key.open(note)?;
    if !merkle::includes(checkpoint.root, checkpoint.size, index, merkle::leaf(entry), &path) {
        return Err(rejected(format!("the entry is not number {index} of the signed log")));
    }
    Ok(checkpoint)
}

fn read(proof: &str) -> Option<(u64, Vec<Hash>, &str)> {
    let (head, note) = proof.split_once("\n\n")?;
    let mut lines = head.split('\n').peekable();
    lines.next_if_eq(&HEADER)?;
    // The format allows one line of opaque data, which no signature covers and nothing here uses.
    lines.next_if(|line| line.strip_prefix("extra ").is_some_and(|data| BASE64_STANDARD.decode(data).is_ok()));
    let index = decimal(lines.next()?.strip_prefix("index ")?)?;
    Some((index, lines.map(Hash::from_base64).collect::<Option<_>>()?, note))
}
