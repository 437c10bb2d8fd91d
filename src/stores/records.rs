//! From a store's row to the keyspace and id by which a request erases just its memory or conversation.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::boundary::{Content, Role};
use super::database::Store;
use super::map;
use super::rows::{Row, Rows};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordName {
    pub keyspace: String,
    /// `None` if no request can name it.
    pub id: Option<String>,
}

impl Store {
    pub fn each_named(
        &self,
        rows: &Rows,
        mut visit: impl FnMut(&Row, RecordName, Content) -> Result<()>,
    ) -> Result<()> {
        let (roles, mut traces) = (self.reader.roles(&self.name)?, Vec::new());
        self.reader.each_row(rows, &mut |row, content| {
            let Some(original) = self.reader.original(&self.name, row)? else {
                return visit(row, self.name_of(&roles, row, &content), content);
            };
            traces.push((row.clone(), content, original));
            Ok(())
        })?;
        for (row, content, original) in traces {
            let mut name = None;
            self.reader.each_row(&[original].into(), &mut |original, its_content| {
                name = Some(self.name_of(&roles, original, &its_content));
                Ok(())
            })?;
            visit(&row, name.unwrap_or_else(|| self.name_of(&roles, &row, &content)), content)?;
        }
        Ok(())
    }

    fn name_of(&self, roles: &[Role], row: &Row, content: &Content) -> RecordName {
        let keyspace = |table: &str| format!("{}.{}", self.name, self.reader.table_name(&self.name, table));
        let Some(role) = roles.iter().find(|role| role.table == row.table && !role.rule.id_columns().is_empty()) else {
            return RecordName { keyspace: keyspace(&row.table), id: None };
        };
        let columns: serde_json::Map<_, _> = serde_json::from_str(&content.json).unwrap_or_default();
        let part = |name: &String| match columns.iter().find(|(column, _)| column.eq_ignore_ascii_case(name)) {
            Some((_, value)) => as_id(value),
            // A rowid is no column, and is then the row's key.
            None => Some(content.key.clone()),
        };
        let parts: Option<Vec<_>> = role.rule.record_columns().iter().map(part).collect();
        // A part that has the id of its whole, as a thread's writes have, is named by that.
        let has_same_id = |parent: &&Role| {
            let is_tied_by_id = |tie: &map::Parent| {
                tie.on.keys().eq(role.rule.record_columns()) && tie.on.values().eq(parent.rule.id_columns())
            };
            role.parents.contains(&parent.table) && role.rule.belongs_to.as_ref().is_some_and(is_tied_by_id)
        };
        let whole = roles.iter().find(has_same_id).unwrap_or(role);
        RecordName { keyspace: keyspace(&whole.table), id: parts.map(|parts| map::record_id(&parts)) }
    }
}

fn as_id(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        other => String::from_utf8(BASE64_STANDARD.decode(other["$base64"].as_str()?).ok()?).ok(),
    }
}
