//! A map's `each_table`: one rule for all the tables that a program makes as it runs.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::copies::CopiedTo;
use super::edges::OwnedVia;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EachTable {
    /// A query for the names of the tables.
    pub named_by: String,
    /// A second such query. It is skipped if it reads an `optional` table that the store lacks.
    pub also_named_by: Option<String>,
    /// Whether a store that has none of the map's tables is refused.
    #[serde(default)]
    pub required: bool,
    pub subject_column: String,
    /// An expression for the subject, if the subject is only a part of `subject_column`.
    pub subject: Option<String>,
    /// Each table's `where`, if it does not just compare `subject_column` with the subject.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// Each table's `unowned`, if it is not the default.
    pub unowned: Option<String>,
    /// Each table's `id_column`, if it is not the primary key.
    pub id_column: Option<String>,
    /// Also covers a table without `subject_column`, if a foreign key leads from it to a table that has one.
    #[serde(default)]
    pub with_children: bool,
    /// A row's time is the first of these that it has. They are columns, or keys in the column `times_in`.
    #[serde(default)]
    pub times: Vec<String>,
    /// The column of JSON that holds the `times`.
    pub times_in: Option<String>,
    /// If this is given, only the tables whose key is one of these columns expire.
    pub expiring_keys: Option<Vec<String>>,
    /// Columns that are secret in each table that has them.
    #[serde(default)]
    pub secret: Vec<String>,
    #[serde(default)]
    pub parts: Vec<Part>,
    #[serde(default)]
    pub variants: Vec<Variant>,
    /// Applies to each table that has its field.
    pub owned_via: Option<OwnedVia>,
    /// A further rule, for tables of another layout.
    pub also: Option<Box<EachTable>>,
}

/// Additions to the rule for those of the covered tables that have certain columns.
///
/// In its SQL, `{table}` stands for the table after `FROM`, `{row}` for the row that a condition is about,
/// `{parent}` for the table that its first foreign key points at, and `{lookup}` for the result of `lookup`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    #[serde(default)]
    pub columns: Vec<String>,
    /// If this is given, only the table of this name is meant.
    pub table: Option<String>,
    pub lookup: Option<String>,
    /// True for further rows that are the subject's.
    pub or_where: Option<String>,
    pub shared: Option<String>,
    pub unowned: Option<String>,
    #[serde(default)]
    pub copied_to: Vec<CopiedTo>,
}

/// A table whose rows belong to another table's rows, although no foreign key says so.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub table: String,
    /// The parent table. By default, each table whose key is the parent columns of `on`.
    pub of: Option<String>,
    /// Each column here, with the parent's column that it equals.
    pub on: BTreeMap<String, String>,
    pub orphans: Option<String>,
    /// True for further rows that may hold the words of someone unknown. It is skipped if it does not fit the tables.
    pub also_unowned: Option<String>,
    /// If another schema has a table whose name begins with this, another application writes to the part's table too.
    pub shared_with: Option<String>,
}
