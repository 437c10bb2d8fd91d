//! One table of a store, and the keys of its rows.

use std::collections::BTreeSet;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, Row, Statement, ToSql};

use super::map::Rule;
use crate::sqlite::catalog::{Content, TableInfo, TableKind};
use crate::sqlite::identifier;

pub struct StoreTable {
    pub info: TableInfo,
    pub rule: Option<Rule>,
    /// Empty for a virtual table whose module this build lacks.
    pub columns: Vec<String>,
    key: Vec<String>,
    /// The foreign keys that point at this table.
    pub children: Vec<ForeignKey>,
    /// The tables and columns that its `where` reads.
    pub reads: BTreeSet<(String, String)>,
    /// Why its rows cannot be deleted with a true result.
    pub obstacle: Option<String>,
    /// A trigger on another table keeps this full-text index in step.
    pub follows_triggers: bool,
    /// The triggers by which a delete could copy a row into it.
    pub filled_by: BTreeSet<String>,
}

pub struct ForeignKey {
    pub table: String,
    /// Joins `parent` and `child`.
    pub join: String,
    pub cascades: bool,
}

impl StoreTable {
    pub fn new(db: &Connection, info: TableInfo) -> Self {
        let (columns, key) = (info.columns(db).unwrap_or_default(), info.row_key(db).unwrap_or_default());
        Self {
            info,
            rule: None,
            columns,
            key,
            children: Vec::new(),
            reads: BTreeSet::new(),
            obstacle: None,
            follows_triggers: false,
            filled_by: BTreeSet::new(),
        }
    }

    pub fn sql_name(&self) -> String {
        identifier(&self.info.name)
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.eq_ignore_ascii_case(name))
    }

    /// A full-text index without text of its own takes an insert as a command, such as `delete`.
    pub fn keeps_inserted_rows(&self) -> bool {
        !matches!(&self.info.kind, TableKind::FullText(index) if !matches!(index.content, Content::Own))
    }

    /// In brackets, and with a newline to end any comment in it.
    pub fn condition(&self) -> Option<String> {
        self.rule.as_ref()?.condition.as_deref().map(bracketed)
    }

    pub fn shared(&self) -> Option<String> {
        self.rule.as_ref()?.shared.as_deref().map(bracketed)
    }

    /// By default, the rows for which its `where` is neither true nor false.
    pub fn unowned(&self) -> Option<String> {
        self.rule.as_ref()?.unowned.as_deref().map(bracketed).or_else(|| Some(self.condition()? + " IS NULL"))
    }

    pub fn id_column(&self) -> Option<&str> {
        self.rule.as_ref()?.id_column.as_deref()
    }

    pub fn key_list(&self, alias: &str) -> String {
        self.key.iter().map(|column| format!("{alias}.{}", identifier(column))).collect::<Vec<_>>().join(", ")
    }

    /// Matches one row, by parameters that `RowKey::bind` fills. It must come first in a statement.
    pub fn key_is(&self, alias: &str) -> String {
        format!("({}) = ({})", self.key_list(alias), vec!["?"; self.key.len()].join(", "))
    }

    pub fn select_keys(&self, condition: &str) -> String {
        let name = self.sql_name();
        format!("SELECT {} FROM {name} WHERE {condition}", self.key_list(&name))
    }
}

fn bracketed(condition: &str) -> String {
    format!("({condition}\n)")
}

/// A row's rowid, or its primary key in a table without one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowKey(Box<[KeyPart]>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum KeyPart {
    Null,
    Integer(i64),
    RealBits(u64),
    Text(Box<[u8]>),
    Blob(Box<[u8]>),
}

impl RowKey {
    pub fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let parts = (0..row.as_ref().column_count()).map(|position| {
            Ok(match row.get_ref(position)? {
                ValueRef::Null => KeyPart::Null,
                ValueRef::Integer(number) => KeyPart::Integer(number),
                ValueRef::Real(number) => KeyPart::RealBits(number.to_bits()),
                ValueRef::Text(bytes) => KeyPart::Text(bytes.into()),
                ValueRef::Blob(bytes) => KeyPart::Blob(bytes.into()),
            })
        });
        parts.collect::<rusqlite::Result<_>>().map(Self)
    }

    pub fn bind(&self, statement: &mut Statement<'_>) -> rusqlite::Result<()> {
        self.0.iter().zip(1..).try_for_each(|(part, index): (_, usize)| statement.raw_bind_parameter(index, part))
    }
}

impl ToSql for KeyPart {
    fn to_sql(&self, out: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::RealBits(bits) => ValueRef::Real(f64::from_bits(*bits)),
            Self::Text(bytes) => ValueRef::Text(bytes),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(out)
    }
}
