//! The two ways to remove the bytes of deleted rows.

use strum::{Display, EnumString};

use super::names::stored_as_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Method {
    /// Clears the unused space in place.
    Sweep,
    /// Writes the whole file or table anew.
    Rewrite,
}

stored_as_text!(Method);
