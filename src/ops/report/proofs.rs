//! Writes a period's proofs into a folder, which appears whole or not at all.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use serde::Serialize;
use tempfile::{Builder, TempDir};

use crate::audit::proofs;
use crate::base::error::{Failure, Kind};
use crate::base::new_file::{TEMPORARY_PREFIX, folder_of};
use crate::proof::receipt::Receipt;

#[derive(Serialize)]
pub struct Written {
    pub path: String,
    pub count: u64,
    pub unavailable: Vec<Unavailable>,
}

#[derive(Serialize)]
pub struct Unavailable {
    pub forget_id: String,
    pub message: String,
}

pub struct ProofFolder<'a> {
    path: &'a Path,
    temporary: TempDir,
}

impl<'a> ProofFolder<'a> {
    /// The folder must be new or empty, so that proofs from an earlier report are not mistaken for
    /// this period's.
    pub fn at(path: &'a Path) -> Result<Self> {
        let is_free =
            path.symlink_metadata().is_err() || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_free,
            Kind::InvalidInput
                .because(format!("{} is there already, and is not an empty folder", path.display()))
                .field("proofs")
        );
        let temporary = Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(folder_of(path));
        Ok(Self { path, temporary: temporary.with_context(|| cannot_write(path))? })
    }

    pub fn write<'r>(self, db: &Connection, receipts: impl Iterator<Item = &'r Receipt>) -> Result<Written> {
        let mut written = Written { path: self.path.display().to_string(), count: 0, unavailable: Vec::new() };
        for Receipt { forget_id, created_at, .. } in receipts {
            match proofs::issue(db, forget_id).map_err(|error| Failure::of(&error)) {
                Ok(proof) => {
                    let file = self.temporary.path().join(format!("{}-{forget_id}.json", created_at.day()));
                    fs::write(file, serde_json::to_string_pretty(&proof)? + "\n")
                        .with_context(|| cannot_write(self.path))?;
                    written.count += 1;
                }
                Err(Failure { kind: Kind::ProofUnavailable, message, .. }) => {
                    written.unavailable.push(Unavailable { forget_id: forget_id.clone(), message });
                }
                Err(failure) => return Err(failure.into()),
            }
        }
        fs::rename(self.temporary.path(), self.path).with_context(|| cannot_write(self.path))?;
        Ok(written)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
