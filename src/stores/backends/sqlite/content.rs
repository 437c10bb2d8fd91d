//! What a row holds.

use anyhow::{Context, Result};
use rusqlite::types::ValueRef;

use super::session::Session;
use super::table::{self, Table};
use crate::base::json;
use crate::sqlite_file::readable;
use crate::stores::api::row::{KeyPart, Row, Rows, by_table};
use crate::stores::api::session::Content;

const USUAL_ROW_BYTES: usize = 1_024;

impl Session {
    /// `None` if the row is gone.
    pub(super) fn values(&self, row: &Row, columns: &[String]) -> Result<Option<Vec<KeyPart>>> {
        Ok(self.values_of(&self.tables[&*row.table], [row], columns)?.pop())
    }

    /// Of those rows of one table that are still there.
    pub(super) fn values_of<'r>(
        &self,
        table: &Table,
        rows: impl IntoIterator<Item = &'r Row>,
        columns: &[String],
    ) -> Result<Vec<Vec<KeyPart>>> {
        let mut statement = self.db.prepare_cached(&table.select(columns, &table.is_row()))?;
        let mut values = Vec::new();
        let read =
            |result: &rusqlite::Row<'_>| (0..columns.len()).map(|at| result.get_ref(at).map(KeyPart::from)).collect();
        for row in rows {
            table::bind(&mut statement, &row.key)?;
            values.extend(statement.raw_query().mapped(read).next().transpose()?);
        }
        Ok(values)
    }

    pub(super) fn exists(&self, row: &Row) -> Result<bool> {
        Ok(self.values(row, &self.tables[&*row.table].key)?.is_some())
    }

    pub(super) fn each_content(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        for (name, rows) in by_table(rows) {
            let table = &self.tables[name];
            let mut statement = self.db.prepare_cached(&table.select(&table.columns, &table.is_row()))?;
            for row in rows {
                table::bind(&mut statement, &row.key)?;
                let mut results = statement.raw_query();
                let result = results.next()?.context("a row went while it was being read")?;
                let values = (0..table.columns.len()).map(|at| result.get_ref(at)).collect::<Result<Vec<_>, _>>()?;
                visit(row, self.content(table, row, &values)?)?;
            }
        }
        Ok(())
    }

    fn content(&self, table: &Table, row: &Row, values: &[ValueRef<'_>]) -> Result<Content> {
        let vectors = self.behind(row).map(|(layout, rowid)| layout.vectors(&self.db, rowid)).transpose()?;
        let vectors = vectors.iter().flatten().map(|(column, vector)| (*column, ValueRef::Blob(vector)));
        let scalars = table.columns.iter().zip(values).map(|(column, &value)| (&**column, value));
        let mut json = String::with_capacity(USUAL_ROW_BYTES);
        for (position, (column, value)) in scalars.chain(vectors).enumerate() {
            json.push(if position == 0 { '{' } else { ',' });
            json::push_string(&mut json, column);
            json.push(':');
            json::push_value(&mut json, value);
        }
        json.push('}');
        let named = |column: &String| table.columns.iter().position(|name| name == column).map(|at| values[at]);
        let key: Vec<_> = match &table.primary_key[..] {
            [] => row.key.iter().map(|part| for_people(part.into())).collect(),
            columns => columns.iter().filter_map(named).map(for_people).collect(),
        };
        Ok(Content { key: key.join(", "), json })
    }
}

pub fn for_people(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Blob(bytes) if str::from_utf8(bytes).is_err() => format!("x'{}'", hex::encode(bytes)),
        other => readable(other),
    }
}
