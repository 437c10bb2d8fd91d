//! What is to be erased, and on whose word.

use std::fmt;

use crate::base::names::Named;
use crate::keys::Key;
use crate::ledger::policies::Policy;
use crate::ledger::tables::Table;
use crate::proof::receipt::{Mode, Original, RequestDates, Scope};
use crate::stores::Wanted;

#[derive(Clone, Debug, PartialEq)]
pub enum Keyspace {
    Subjects,
    Records(Table),
    Store {
        store: String,
        table: String,
    },
    /// The free text of requests. Only a policy names it.
    Requests,
}

impl Keyspace {
    pub fn named(name: &str) -> Option<Self> {
        match (name, name.split_once('.')) {
            ("subjects", _) => Some(Self::Subjects),
            ("requests", _) => Some(Self::Requests),
            (_, Some((store, table))) => Some(Self::Store { store: store.to_owned(), table: table.to_owned() }),
            (_, None) => Table::named(name).map(Self::Records),
        }
    }

    pub fn scope(&self) -> Scope {
        match self {
            Self::Subjects => Scope::Subject,
            Self::Records(table) => table.scope(),
            Self::Store { .. } => Scope::StoreRow,
            Self::Requests => Scope::Request,
        }
    }

    /// How the log names a target: by keyed reference wherever the id itself may be personal.
    pub fn target(&self, key: &Key, project: &str, id: String) -> Target {
        match self {
            Self::Subjects => Target::Keyed { reference: key.subject_ref(project, &id), id: Some(id) },
            Self::Store { .. } => Target::Keyed { reference: key.store_ref(&self.to_string(), &id), id: Some(id) },
            Self::Records(_) | Self::Requests => Target::Plain(id),
        }
    }
}

impl fmt::Display for Keyspace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Subjects => out.write_str("subjects"),
            Self::Records(table) => table.fmt(out),
            Self::Store { store, table } => write!(out, "{store}.{table}"),
            Self::Requests => out.write_str("requests"),
        }
    }
}

#[derive(Clone)]
pub enum Target {
    Plain(String),
    /// Without an id, it is already gone.
    Keyed {
        reference: String,
        id: Option<String>,
    },
}

impl Target {
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Plain(id) => Some(id),
            Self::Keyed { id, .. } => id.as_deref(),
        }
    }

    pub fn logged_id(&self) -> &str {
        match self {
            Self::Plain(id) | Self::Keyed { reference: id, .. } => id,
        }
    }
}

#[derive(Clone)]
pub enum Origin {
    Direct,
    Request(RequestDates),
    Policy(Policy),
    Replay { original: Original, postdated: Vec<String> },
}

/// One order gives one receipt.
#[derive(Clone)]
pub struct Order {
    pub project: String,
    pub mode: Mode,
    pub keyspace: Keyspace,
    pub targets: Vec<Target>,
    pub origin: Origin,
    pub cascade: bool,
    /// Where a list named it.
    pub line: Option<u64>,
}

impl Order {
    pub fn new(project: &str, mode: Mode, keyspace: Keyspace, targets: Vec<Target>, origin: Origin) -> Self {
        Self { project: project.to_owned(), mode, keyspace, targets, origin, cascade: false, line: None }
    }

    /// Each target that still has an id, with its position.
    pub fn ids(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..).zip(&self.targets).filter_map(|(position, target)| Some((position, target.id()?)))
    }

    pub fn request(&self) -> Option<&RequestDates> {
        if let Origin::Request(request) = &self.origin { Some(request) } else { None }
    }

    /// Whether a person named the targets just now, and so may have mistyped one.
    pub fn is_from_person(&self) -> bool {
        matches!(self.origin, Origin::Direct | Origin::Request(_))
    }

    pub fn deletes_subjects(&self) -> bool {
        self.mode == Mode::Delete && self.keyspace == Keyspace::Subjects
    }

    pub fn reaches(&self, store: &str) -> bool {
        let names_it = matches!(&self.keyspace, Keyspace::Store { store: named, .. } if named == store);
        self.is_from_person() && (self.deletes_subjects() || names_it)
    }

    pub fn wanted<'a>(&'a self, id: &'a str) -> Wanted<'a> {
        match &self.keyspace {
            Keyspace::Store { table, .. } => Wanted::Rows { table, id },
            _ => Wanted::Subject(id),
        }
    }
}
