//! A store's rows as a person may be shown them: decoded, and without their secrets.

use anyhow::Result;

use super::boundary::Content;
use super::database::Store;
use super::rows::{Row, Rows};
use crate::readable::{self, value::Value};

pub struct ShownRow<'a> {
    pub table: &'a str,
    pub columns: Value,
    /// The secret columns that it has a value in.
    pub withheld: Vec<String>,
}

impl Store {
    pub fn each_shown(&self, rows: &Rows, mut visit: impl FnMut(ShownRow<'_>) -> Result<()>) -> Result<()> {
        self.reader.each_row(rows, &mut |row, content| visit(self.shown(row, content)))
    }

    pub fn shown<'r>(&self, row: &'r Row, content: Content) -> ShownRow<'r> {
        let (mut columns, mut withheld) = (readable::decode(&content.json), Vec::new());
        let secrets = self.reader.secret_columns(row);
        if let Value::Map(entries) = &mut columns {
            let is_secret = |name: &str| secrets.iter().any(|secret| secret.eq_ignore_ascii_case(name));
            let taken = entries.extract_if(.., |(name, _)| name.text().is_some_and(is_secret));
            withheld.extend(taken.filter(|(_, value)| *value != Value::Null).filter_map(|(name, _)| name.as_id()));
        }
        ShownRow { table: self.reader.table_name(&self.name, &row.table), columns, withheld }
    }
}
