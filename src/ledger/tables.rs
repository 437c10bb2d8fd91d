//! The four record tables and their columns, in the order of an export.

use crate::base::names::named;
use crate::proof::receipt::Scope;

named!(Table { Facts = "facts", Events = "events", ConflictSets = "conflict_sets", ContextTraces = "context_traces" });

named!(FactStatus {
    Candidate = "candidate",
    Active = "active",
    Superseded = "superseded",
    Disputed = "disputed",
    Disabled = "disabled",
    Deleted = "deleted",
});

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Text,
    Time,
    Json,
    Number,
    Salt,
}

pub struct Column {
    pub name: &'static str,
    pub holds: Holds,
    /// Whether an application must name it in an `INSERT`.
    pub required: bool,
}

const fn required(name: &'static str, holds: Holds) -> Column {
    Column { name, holds, required: true }
}

const fn optional(name: &'static str, holds: Holds) -> Column {
    Column { name, holds, required: false }
}

/// The positions of the columns that every table begins with.
pub const ID: usize = 0;
pub const PROJECT: usize = 1;
pub const SUBJECT: usize = 2;

macro_rules! record {
    ($($column:expr),+ $(,)?) => {
        &[
            required("id", Holds::Text),
            required("project_id", Holds::Text),
            required("subject_id", Holds::Text),
            $($column,)+
            optional("salt", Holds::Salt),
            optional("extra", Holds::Json),
        ]
    };
}

const FACTS: &[Column] = record![
    required("predicate", Holds::Text),
    required("value", Holds::Json),
    optional("qualifiers", Holds::Json),
    optional("status", Holds::Text),
    optional("previous_status", Holds::Text),
    optional("status_changed_at", Holds::Time),
    optional("disabled_by", Holds::Text),
    optional("confidence", Holds::Number),
    optional("valid_from", Holds::Time),
    optional("valid_to", Holds::Time),
    optional("recorded_from", Holds::Time),
    optional("recorded_to", Holds::Time),
    optional("supersedes_id", Holds::Text),
    optional("source_event_ids", Holds::Json),
    optional("version", Holds::Number),
    optional("embedding", Holds::Json),
];

const EVENTS: &[Column] = record![
    required("kind", Holds::Text),
    required("payload", Holds::Json),
    optional("occurred_at", Holds::Time),
    optional("recorded_at", Holds::Time),
];

const CONFLICT_SETS: &[Column] = record![
    required("fact_ids", Holds::Json),
    optional("status", Holds::Text),
    optional("reason", Holds::Text),
    optional("created_at", Holds::Time),
    optional("resolved_at", Holds::Time),
];

const CONTEXT_TRACES: &[Column] = record![
    required("query", Holds::Text),
    optional("packet", Holds::Json),
    optional("decisions", Holds::Json),
    optional("created_at", Holds::Time),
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

    /// Names one of its records, in an export's `type` and a receipt's `scope`.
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
