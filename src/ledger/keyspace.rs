//! What the ids of an erasure or a request name.

use std::fmt;

use super::tables::Table;
use crate::proof::receipt::Scope;

#[derive(Clone, Debug, PartialEq)]
pub enum Keyspace {
    Subjects,
    Records(Table),
    Store {
        store: String,
        table: String,
    },
    /// The rows that no subject reaches. Its ids are the names of stores.
    Orphans,
    /// The conversations that have been idle too long. Its ids are the names of stores. Only a policy names it.
    Expired,
    /// The free text of requests. Only a policy names it.
    Requests,
}

impl Keyspace {
    pub fn named(name: &str) -> Option<Self> {
        match (name, name.split_once('.')) {
            ("subjects", _) => Some(Self::Subjects),
            ("orphans", _) => Some(Self::Orphans),
            ("expired", _) => Some(Self::Expired),
            ("requests", _) => Some(Self::Requests),
            (_, Some((store, table))) => Some(Self::Store { store: store.to_owned(), table: table.to_owned() }),
            (_, None) => name.parse().ok().map(Self::Records),
        }
    }

    pub fn scope(&self) -> Scope {
        match self {
            Self::Subjects => Scope::Subject,
            Self::Records(table) => table.scope(),
            Self::Store { .. } | Self::Orphans | Self::Expired => Scope::StoreRow,
            Self::Requests => Scope::Request,
        }
    }
}

impl fmt::Display for Keyspace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Subjects => out.write_str("subjects"),
            Self::Records(table) => table.fmt(out),
            Self::Store { store, table } => write!(out, "{store}.{table}"),
            Self::Orphans => out.write_str("orphans"),
            Self::Expired => out.write_str("expired"),
            Self::Requests => out.write_str("requests"),
        }
    }
}
