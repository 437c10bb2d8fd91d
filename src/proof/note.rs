//! Checkpoints as signed notes (C2SP tlog-checkpoint and signed-note), with Ed25519.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use sha2::{Digest, Sha256};

use super::merkle::Hash;
use super::rejected;
use crate::base::error::Failure;
use crate::base::names::stored_as_text;

const ED25519: u8 = 1;
const SIGNATURE_MARK: &str = "\u{2014} ";
const MAX_SIGNATURES: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub origin: String,
    pub size: u64,
    pub root: Hash,
}

impl Checkpoint {
    /// Parses the checkpoint in a note, without checking any signature.
    pub fn claimed_by(note: &str) -> Option<Self> {
        let mut lines = note.split('\n');
        Some(Self {
            origin: lines.next()?.to_owned(),
            size: decimal(lines.next()?)?,
            root: Hash::from_base64(lines.next()?)?,
        })
    }
}

/// Parses a number that has no sign and no leading zero.
pub fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| number.to_string() == text)
}

/// The public half of a log's key, with the log's name.
#[derive(Clone, Debug, PartialEq)]
pub struct VerifierKey {
    pub origin: String,
    pub public: VerifyingKey,
}

stored_as_text!(VerifierKey);

impl VerifierKey {
    fn typed_bytes(&self) -> Vec<u8> {
        [&[ED25519], &self.public.as_bytes()[..]].concat()
    }

    fn id(&self) -> Vec<u8> {
        let digest = Sha256::new().chain_update(&self.origin).chain_update("\n").chain_update(self.typed_bytes());
        digest.finalize()[..4].to_vec()
    }

    pub fn sign(&self, secret: &SigningKey, size: u64, root: Hash) -> String {
        self.sign_text(secret, &format!("{}\n{size}\n{}\n", self.origin, root.to_base64()))
    }

    pub(super) fn sign_text(&self, secret: &SigningKey, text: &str) -> String {
        let signature = [self.id(), secret.sign(text.as_bytes()).to_bytes().into()].concat();
        format!("{text}\n{SIGNATURE_MARK}{} {}\n", self.origin, BASE64_STANDARD.encode(signature))
    }

    /// Returns the checkpoint in a note, or fails if this key did not sign it.
    pub fn open(&self, note: &str) -> Result<Checkpoint, Failure> {
        let checkpoint = Checkpoint::claimed_by(self.signed_text(note)?).ok_or_else(malformed)?;
        if checkpoint.origin == self.origin { Ok(checkpoint) } else { Err(self.did_not_sign()) }
    }

    fn did_not_sign(&self) -> Failure {
        rejected(format!("the checkpoint is not signed by this key of {}", self.origin))
    }

    /// Returns the text of a note, or fails if this key did not sign it. Signatures by other keys are ignored.
    pub(super) fn signed_text<'n>(&self, note: &'n str) -> Result<&'n str, Failure> {
        let blank_line = note.rfind("\n\n").ok_or_else(malformed)?;
        let text = &note[..=blank_line];
        let signatures = &note[blank_line + 2..];
        let signatures: Vec<_> = signatures.strip_suffix('\n').ok_or_else(malformed)?.split('\n').collect();
        if signatures.len() > MAX_SIGNATURES || note.bytes().any(|byte| byte < b' ' && byte != b'\n') {
            return Err(malformed());
        }
        let mut signed = false;
        for line in signatures {
            let (name, encoded) =
                line.strip_prefix(SIGNATURE_MARK).and_then(|rest| rest.split_once(' ')).ok_or_else(malformed)?;
            let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| malformed())?;
            if name == self.origin
                && let Some(signature) = bytes.strip_prefix(&self.id()[..])
            {
                Signature::from_slice(signature)
                    .and_then(|signature| self.public.verify_strict(text.as_bytes(), &signature))
                    .map_err(|_| rejected("the checkpoint's signature is wrong"))?;
                signed = true;
            }
        }
        if signed { Ok(text) } else { Err(self.did_not_sign()) }
    }
}

fn malformed() -> Failure {
    rejected("the checkpoint is not a well-formed signed note")
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}+{}+{}", self.origin, hex::encode(self.id()), BASE64_STANDARD.encode(self.typed_bytes()))
    }
}

impl FromStr for VerifierKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            // The last part is base64, which may itself hold a `+`.
            let mut parts = text.splitn(3, '+');
            let origin = parts.next()?;
            let id = parts.next()?;
            let encoded = parts.next()?;
            let bytes = BASE64_STANDARD.decode(encoded).ok()?;
            let public = VerifyingKey::try_from(bytes.strip_prefix(&[ED25519])?).ok()?;
            let key = Self { origin: origin.to_owned(), public };
            let is_named = !origin.is_empty() && !origin.contains(char::is_whitespace);
            (is_named && hex::decode(id).ok()? == key.id()).then_some(key)
        };
        read().ok_or_else(|| "a verifier key is ORIGIN+ID+KEY, as `forgetctl log key` prints it".to_owned())
    }
}
