//! Finds the keyspace and id by which a request erases just the memory or conversation that a row is part of.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::open::Store;
use crate::stores::api::{Content, Row, Rows, Schema, TableSchema};
use crate::stores::map;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordName {
    pub keyspace: String,
    /// `None` if no request can name the record.
    pub id: Option<String>,
}

impl Store {
    /// Visits each row with its record's name. A row of mem0's history is named after its memory.
    pub fn each_named(
        &self,
        rows: &Rows,
        mut visit: impl FnMut(&Row, RecordName, Content) -> Result<()>,
    ) -> Result<()> {
        let mut history_rows = Vec::new();
        self.session.read(rows, &mut |row, content| {
            let memory = self.session.history().map(|history| history.memory_of(&self.name, row)).transpose()?;
            match memory.flatten() {
                Some(memory) => history_rows.push((row.clone(), content, memory)),
                None => visit(row, self.name_of(row, &content), content)?,
            }
            Ok(())
        })?;
        for (row, content, memory) in history_rows {
            let mut name = None;
            self.session.read(&[memory].into(), &mut |memory, its_content| {
                name = Some(self.name_of(memory, &its_content));
                Ok(())
            })?;
            visit(&row, name.unwrap_or_else(|| self.name_of(&row, &content)), content)?;
        }
        Ok(())
    }

    fn name_of(&self, row: &Row, content: &Content) -> RecordName {
        let keyspace = |table: &str| format!("{}.{}", self.name, self.schema.display_name(table));
        let Some((naming, id_columns)) = self.schema.table(&row.table).and_then(|table| named_by(&self.schema, table))
        else {
            return RecordName { keyspace: keyspace(&row.table), id: None };
        };
        let columns: serde_json::Map<_, _> = serde_json::from_str(&content.json).unwrap_or_default();
        let part = |name: &String| match columns.iter().find(|(column, _)| column.eq_ignore_ascii_case(name)) {
            Some((_, value)) => as_id(value),
            // The rowid is not among the columns. If it names the record, it is also the row's key.
            None => Some(content.key.clone()),
        };
        let parts: Option<Vec<_>> = id_columns.into_iter().map(part).collect();
        RecordName { keyspace: keyspace(&naming.name), id: parts.map(|parts| map::record_id(&parts)) }
    }
}

/// Returns the table by whose id a request names a row of `table`, and the row's columns that hold that id.
fn named_by<'s>(schema: &'s Schema, table: &'s TableSchema) -> Option<(&'s TableSchema, Vec<&'s String>)> {
    let is_requestable = |table: &TableSchema| !table.id_columns.is_empty();
    let own_columns = Vec::from_iter(&table.record_columns);
    let by_parent = table.belongs_to.as_ref().and_then(|belongs_to| {
        let parent = schema.table(&belongs_to.table).filter(|parent| is_requestable(parent))?;
        let column_for = |its: &String| belongs_to.on.iter().find(|(_, column)| *column == its).map(|(own, _)| own);
        Some((parent, parent.record_columns.iter().map(column_for).collect::<Option<Vec<_>>>()?))
    });
    match by_parent {
        // The parent names a row that has no id of its own (an item's vectors), or the same id (a thread's writes).
        Some((parent, columns)) if !is_requestable(table) || columns == own_columns => Some((parent, columns)),
        _ => is_requestable(table).then_some((table, own_columns)),
    }
}

fn as_id(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        other => String::from_utf8(BASE64_STANDARD.decode(other["$base64"].as_str()?).ok()?).ok(),
    }
}
