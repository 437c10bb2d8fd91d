//! The only forms in which an id may be logged. No plain id of a person converts to either.

use std::fmt;
use std::str::FromStr;

use crate::base::names::stored_as_text;

/// A keyed hash that stands for a subject's id, or for a key in a store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference([u8; 32]);

stored_as_text!(Reference);

impl Reference {
    pub fn of_digest(digest: [u8; 32]) -> Self {
        Self(digest)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_chunks().0.iter().try_for_each(|&half| write!(out, "{:032x}", u128::from_be_bytes(half)))
    }
}

impl FromStr for Reference {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

/// A target as the log names it: by keyed reference, unless its id reveals nothing about a person.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoggedId(String);

stored_as_text!(LoggedId);

impl LoggedId {
    /// For the UUID of a record or a request, or the name of a store.
    pub fn impersonal(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn as_reference(&self) -> Option<Reference> {
        self.0.parse().ok()
    }
}

impl From<Reference> for LoggedId {
    fn from(reference: Reference) -> Self {
        Self(reference.to_string())
    }
}

impl fmt::Display for LoggedId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// For reading back what was logged.
impl FromStr for LoggedId {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.to_owned()))
    }
}
