//! The four record tables and their columns, in the order of an export.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::base::names::stored_as_text;
use crate::proof::receipt::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Table {
    Facts,
    Events,
    ConflictSets,
    ContextTraces,
}

stored_as_text!(Table);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum FactStatus {
    Candidate,
    Active,
    Superseded,
    Disputed,
    Disabled,
    Deleted,
}

stored_as_text!(FactStatus);

#[derive(Clone, Copy, PartialEq)]
pub enum ColumnType {
    Text,
    Time,
    Json,
    Number,
    Salt,
}

pub struct Column {
    pub name: &'static str,
    pub kind: ColumnType,
    /// Whether an application must name it in an `INSERT`.
    pub required: bool,
}

const fn required(name: &'static str, kind: ColumnType) -> Column {
    Column { name, kind, required: true }
}

const fn optional(name: &'static str, kind: ColumnType) -> Column {
    Column { name, kind, required: false }
}

/// The positions of the columns that every table begins with.
pub const ID: usize = 0;
pub const PROJECT: usize = 1;
pub const SUBJECT: usize = 2;

macro_rules! record {
    ($($column:expr),+ $(,)?) => {
        &[
            required("id", ColumnType::Text),
            required("project_id", ColumnType::Text),
            required("subject_id", ColumnType::Text),
            $($column,)+
            optional("salt", ColumnType::Salt),
            optional("extra", ColumnType::Json),
        ]
    };
}

const FACTS: &[Column] = record![
    required("predicate", ColumnType::Text),
    required("value", ColumnType::Json),
    optional("qualifiers", ColumnType::Json),
    optional("status", ColumnType::Text),
    optional("previous_status", ColumnType::Text),
    optional("status_changed_at", ColumnType::Time),
    optional("disabled_by", ColumnType::Text),
    optional("confidence", ColumnType::Number),
    optional("valid_from", ColumnType::Time),
    optional("valid_to", ColumnType::Time),
    optional("recorded_from", ColumnType::Time),
    optional("recorded_to", ColumnType::Time),
    optional("supersedes_id", ColumnType::Text),
    optional("source_event_ids", ColumnType::Json),
    optional("version", ColumnType::Number),
    optional("embedding", ColumnType::Json),
];

const EVENTS: &[Column] = record![
    required("kind", ColumnType::Text),
    required("payload", ColumnType::Json),
    optional("occurred_at", ColumnType::Time),
    optional("recorded_at", ColumnType::Time),
];

const CONFLICT_SETS: &[Column] = record![
    required("fact_ids", ColumnType::Json),
    optional("status", ColumnType::Text),
    optional("reason", ColumnType::Text),
    optional("created_at", ColumnType::Time),
    optional("resolved_at", ColumnType::Time),
];

const CONTEXT_TRACES: &[Column] = record![
    required("query", ColumnType::Text),
    optional("packet", ColumnType::Json),
    optional("decisions", ColumnType::Json),
    optional("created_at", ColumnType::Time),
];

impl Table {
    pub fn columns(self) -> &'static [Column] {
        match self {
            Self::Facts => FACTS,
            Self::Events => EVENTS,
            Self::ConflictSets => CONFLICT_SETS,
            Self::ContextTraces => CONTEXT_TRACES,
        }
    }

    pub fn column_list(self) -> String {
        self.columns().iter().map(|column| column.name).collect::<Vec<_>>().join(", ")
    }

    pub fn position(self, name: &str) -> Option<usize> {
        self.columns().iter().position(|column| column.name == name)
    }

    /// The word for one record of this table, in an export's `type` and a receipt's `scope`.
    pub fn scope(self) -> Scope {
        match self {
            Self::Facts => Scope::Fact,
            Self::Events => Scope::Event,
            Self::ConflictSets => Scope::ConflictSet,
            Self::ContextTraces => Scope::ContextTrace,
        }
    }

    /// The column that says when a record was written.
    pub fn recorded(self) -> &'static str {
        match self {
            Self::Facts => "recorded_from",
            Self::Events => "recorded_at",
            Self::ConflictSets | Self::ContextTraces => "created_at",
        }
    }
}
