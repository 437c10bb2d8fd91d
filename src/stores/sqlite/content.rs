//! What a row holds.

use anyhow::{Context, Result};
use rusqlite::types::ValueRef;

use super::session::Session;
use super::table;
use crate::base::json;
use crate::sqlite::readable;
use crate::stores::boundary::Content;
use crate::stores::rows::{KeyPart, Row};

impl Session {
    /// `None` if the row is gone.
    pub(super) fn values(&self, row: &Row, columns: &[String]) -> Result<Option<Vec<KeyPart>>> {
        let table = &self.tables[&*row.table];
        let mut statement = self.db.prepare_cached(&table.select(columns, &table.is_row()))?;
        table::bind(&mut statement, &row.key)?;
        let read =
            |result: &rusqlite::Row<'_>| (0..columns.len()).map(|at| result.get_ref(at).map(KeyPart::from)).collect();
        Ok(statement.raw_query().mapped(read).next().transpose()?)
    }

    pub(super) fn exists(&self, row: &Row) -> Result<bool> {
        Ok(self.values(row, &self.tables[&*row.table].key)?.is_some())
    }

    pub(super) fn content(&self, row: &Row) -> Result<Content> {
        let table = &self.tables[&*row.table];
        let values = self.values(row, &table.columns)?.context("a row went while it was being read")?;
        let vectors = self.behind(row).map(|(layout, rowid)| layout.vectors(&self.db, rowid)).transpose()?;
        let vectors = vectors.iter().flatten().map(|(column, vector)| (*column, ValueRef::Blob(vector)));
        let scalars = table.columns.iter().zip(&values).map(|(column, value)| (&**column, value.into()));
        let mut json = String::new();
        for (position, (column, value)) in scalars.chain(vectors).enumerate() {
            json.push(if position == 0 { '{' } else { ',' });
            json::push_string(&mut json, column);
            json.push(':');
            json::push_value(&mut json, value);
        }
        json.push('}');
        let named = |column: &String| table.columns.iter().position(|name| name == column).map(|at| &values[at]);
        let key: Vec<_> = match &table.primary_key[..] {
            [] => row.key.iter().map(for_people).collect(),
            columns => columns.iter().filter_map(named).map(for_people).collect(),
        };
        Ok(Content { key: key.join(", "), json })
    }
}

fn for_people(value: &KeyPart) -> String {
    match value {
        KeyPart::Blob(bytes) if str::from_utf8(bytes).is_err() => format!("x'{}'", hex::encode(bytes)),
        other => readable(other.into()),
    }
}
