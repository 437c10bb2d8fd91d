//! Checks a folder of proofs.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::base::error::{Failure, Kind};
use crate::base::input;
use crate::proof::document::Proof;
use crate::proof::merkle::Hash;
use crate::proof::note::VerifierKey;
use crate::proof::receipt::Coverage;
use crate::proof::rejected;
use crate::proof::rotation::Rotation;

#[derive(Serialize)]
pub struct Checked {
    pub file: String,
    pub valid: bool,
    #[serde(flatten)]
    pub statement: Option<Statement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

/// A summary of what a valid proof states.
#[derive(Serialize)]
pub struct Statement {
    pub id: String,
    pub erased_at: String,
    pub deleted_count: u64,
    pub coverage: Option<Coverage>,
    pub proof_hash: Hash,
    pub log_size: u64,
}

/// Checks each `*.json` in the folder. Also returns the names of the other files, which were not
/// checked.
pub fn verify(folder: &Path, key: &VerifierKey) -> Result<(Vec<Checked>, Vec<String>)> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.with_context(|| format!("cannot read {}", folder.display()))?;
    // File managers leave hidden files, some of them named after the proofs.
    paths.retain(|path| !name(path).starts_with('.'));
    paths.sort();
    let (proofs, others): (Vec<_>, Vec<_>) =
        paths.iter().partition(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")));
    ensure!(
        !proofs.is_empty(),
        Kind::InvalidInput
            .because(format!("{} holds no proof", folder.display()))
            .hint("make the folder with `forgetctl report --proofs DIR`")
    );
    let mut seen = Seen::default();
    let check = |path: &PathBuf| {
        let outcome = seen.verify(path, key);
        let error = outcome.as_ref().err().map(Failure::of);
        Checked { file: name(path), valid: outcome.is_ok(), statement: outcome.ok(), error }
    };
    Ok((proofs.into_iter().map(check).collect(), others.into_iter().map(|path| name(path)).collect()))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What the proofs checked so far have stated. A later proof may neither repeat nor contradict it.
#[derive(Default)]
struct Seen {
    /// The file that proves each erasure, by `forget_id`.
    files: HashMap<String, String>,
    /// The log's root hash, by the size of the log.
    roots: HashMap<u64, Hash>,
    /// The key rotations so far, by the size of the log.
    rotations: BTreeMap<u64, Vec<Rotation>>,
}

impl Seen {
    fn verify(&mut self, path: &Path, key: &VerifierKey) -> Result<Statement> {
        let (proof, checkpoint) = Proof::read(input::open(path)?)?.verify(key)?;
        ensure!(
            *self.roots.entry(checkpoint.size).or_insert(checkpoint.root) == checkpoint.root,
            rejected(format!("the log was forked: another proof has other first {} entries", checkpoint.size))
        );
        // Someone who holds a replaced key can still sign with it, or rotate to a key of their own.
        // So the rotations in a shorter log must be a prefix of those in a longer one.
        let size = checkpoint.size;
        let own = proof.key_rotations.as_slice();
        let follows = self.rotations.range(..=size).next_back().is_none_or(|(_, earlier)| own.starts_with(earlier));
        let precedes = self.rotations.range(size..).next().is_none_or(|(_, later)| later.starts_with(own));
        ensure!(follows && precedes, rejected("the log was forked: another proof has other rotations of its key"));
        self.rotations.insert(size, own.to_vec());
        let first = self.files.entry(proof.forget_id).or_insert_with(|| name(path));
        ensure!(*first == name(path), rejected(format!("it proves the same erasure as {first}")));
        let Proof { id, erased_at, deleted_count, coverage, proof_hash, .. } = proof;
        Ok(Statement { id, erased_at, deleted_count, coverage, proof_hash, log_size: checkpoint.size })
    }
}
