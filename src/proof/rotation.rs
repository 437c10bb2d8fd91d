//! The signed note by which one of a log's keys hands over to the next.

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::SigningKey;

use super::note::VerifierKey;
use super::rejected;
use crate::base::error::Failure;
use crate::base::names::stored_as_text;

/// No checkpoint begins with this line, so a checkpoint's signature can never pass for a rotation's.
const HEADER: &str = "forgetctl-key-rotation/1";

/// A change of the signing key. A value exists only if `from` has signed it.
#[derive(Clone, Debug, PartialEq)]
pub struct Rotation {
    pub from: VerifierKey,
    pub to: VerifierKey,
    note: String,
}

stored_as_text!(Rotation);

fn statement(from: &VerifierKey, to: &VerifierKey) -> String {
    format!("{HEADER}\n{from}\n{to}\n")
}

impl Rotation {
    pub fn sign(from: VerifierKey, secret: &SigningKey, to: VerifierKey) -> Self {
        Self { note: from.sign_text(secret, &statement(&from, &to)), from, to }
    }

    /// Returns the new key, or fails if this rotation does not replace `current`.
    pub fn successor_of(&self, current: &VerifierKey) -> Result<&VerifierKey, Failure> {
        if self.from == *current { Ok(&self.to) } else { Err(rejected("the rotations do not follow one another")) }
    }
}

/// The key that signs after all of a log's rotations. `trusted` may be any of the log's keys.
pub fn last_key<'k>(rotations: &'k [Rotation], trusted: &'k VerifierKey) -> Result<&'k VerifierKey, Failure> {
    let first = rotations.first().map_or(trusted, |rotation| &rotation.from);
    let last = rotations.iter().try_fold(first, |current, rotation| rotation.successor_of(current))?;
    if last == trusted || rotations.iter().any(|rotation| rotation.from == *trusted) {
        Ok(last)
    } else {
        Err(rejected(format!("this key of {} did not vouch for the key that signs", trusted.origin)))
    }
}

impl fmt::Display for Rotation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.note)
    }
}

impl FromStr for Rotation {
    type Err = &'static str;

    fn from_str(note: &str) -> Result<Self, Self::Err> {
        let read = || {
            let mut keys = note.split('\n').skip(1).map(str::parse::<VerifierKey>);
            let from = keys.next()?.ok()?;
            let to = keys.next()?.ok()?;
            let is_signed = from.signed_text(note).ok()? == statement(&from, &to);
            (is_signed && from.origin == to.origin).then(|| Self { from, to, note: note.to_owned() })
        };
        read().ok_or("a rotation is not signed by the key that it replaces")
    }
}
