//! The key file: one secret, from which the signing key and all keyed references derive.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use ed25519_dalek::SigningKey;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::base::error::Kind;
use crate::base::files::{beside, create_for_ledger};
use crate::proof::ids::Reference;
use crate::proof::note::VerifierKey;

const LABEL: &str = "forgetctl-key-v1 ";
pub const WAY_ON: &str = "name the ledger's key with --key-file; if it is lost, run `forgetctl init --rekey`";

pub type RecordRef = [u8; 16];

pub struct Key {
    secret: [u8; 32],
    mac: Hmac<Sha256>,
    pub signing: SigningKey,
}

impl Key {
    pub fn generate() -> Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)
            .map_err(|cause| Kind::Io.because(format!("no random bytes for a key: {cause}")))?;
        Self::from_secret(secret)
    }

    fn from_secret(secret: [u8; 32]) -> Result<Self> {
        let mac = Hmac::new_from_slice(&secret)?;
        Ok(Self { secret, signing: SigningKey::from_bytes(&derive(&mac, &[b"signing"])), mac })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(1_024).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!(Kind::KeyMissing.because(format!("there is no key at {}", path.display())).hint(WAY_ON))
            }
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let secret = bytes
            .trim_ascii()
            .strip_prefix(LABEL.as_bytes())
            .and_then(|digits| hex::decode(digits).ok()?.try_into().ok());
        let malformed =
            || Kind::KeyMismatch.because(format!("{} is not a whole forgetctl key", path.display())).hint(WAY_ON);
        Self::from_secret(secret.ok_or_else(malformed)?)
    }

    /// Appears whole or not at all, and is on disk before anything depends on it.
    pub fn write(&self, path: &Path, ledger: &Path) -> Result<()> {
        let draft = beside(path, ".new");
        let write = || {
            // A killed run may have left a draft.
            if draft.symlink_metadata().is_ok() {
                fs::remove_file(&draft)?;
            }
            let mut file = create_for_ledger(&draft, ledger)?;
            writeln!(file, "{LABEL}{}", hex::encode(self.secret))?;
            file.sync_all()?;
            fs::rename(&draft, path)?;
            path.canonicalize()?.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn verifier(&self, origin: String) -> VerifierKey {
        VerifierKey { origin, public: self.signing.verifying_key() }
    }

    pub fn subject_ref(&self, project: &str, subject: &str) -> Reference {
        Reference::of_digest(derive(&self.mac, &[b"subject", project.as_bytes(), subject.as_bytes()]))
    }

    /// Stands for a key in a store's table, or for a whole row of it.
    pub fn store_ref(&self, keyspace: &str, text: &str) -> Reference {
        Reference::of_digest(derive(&self.mac, &[b"store", keyspace.as_bytes(), text.as_bytes()]))
    }

    pub fn record_ref(&self, table: &str, id: &str) -> RecordRef {
        halve(derive(&self.mac, &[b"record", table.as_bytes(), id.to_ascii_lowercase().as_bytes()]))
    }

    /// An id for a record that came without one. The same content always gets the same id.
    pub fn derived_id(&self, content: &str) -> String {
        uuid::Builder::from_custom_bytes(halve(derive(&self.mac, &[b"id", content.as_bytes()]))).into_uuid().to_string()
    }
}

/// Each part goes in after its length, so that no two lists of parts hash alike.
fn derive(mac: &Hmac<Sha256>, parts: &[&[u8]]) -> [u8; 32] {
    let mut mac = mac.clone();
    for part in parts {
        mac.update(&(part.len() as u32).to_be_bytes());
        mac.update(part);
    }
    mac.finalize().into_bytes().into()
}

fn halve(digest: [u8; 32]) -> [u8; 16] {
    std::array::from_fn(|at| digest[at])
}
