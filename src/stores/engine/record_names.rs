//! From a store's row to the keyspace and id by which a request erases just its memory or conversation.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::open::Store;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Content, Role};
use crate::stores::map;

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
        let roles = self.reader.roles(&self.name)?;
        let mut traces = Vec::new();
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
        let role = roles.iter().find(|role| role.table == row.table);
        let Some((whole, id_columns)) = role.and_then(|role| named_by(roles, role)) else {
            return RecordName { keyspace: keyspace(&row.table), id: None };
        };
        let columns: serde_json::Map<_, _> = serde_json::from_str(&content.json).unwrap_or_default();
        let part = |name: &String| match columns.iter().find(|(column, _)| column.eq_ignore_ascii_case(name)) {
            Some((_, value)) => as_id(value),
            // A rowid is no column, and is then the row's key.
            None => Some(content.key.clone()),
        };
        let parts: Option<Vec<_>> = id_columns.into_iter().map(part).collect();
        RecordName { keyspace: keyspace(&whole.table), id: parts.map(|parts| map::record_id(&parts)) }
    }
}

/// The table by whose id a request names a row of `role`, and the row's columns that hold that id.
fn named_by<'r>(roles: &'r [Role], role: &'r Role) -> Option<(&'r Role, Vec<&'r String>)> {
    let is_requestable = |role: &Role| !role.rule.id_columns().is_empty();
    let own = Vec::from_iter(role.rule.record_columns());
    let whole = roles.iter().find(|whole| role.whole.as_ref() == Some(&whole.table) && is_requestable(whole));
    let of_whole = whole.zip(role.rule.belongs_to.as_ref()).and_then(|(whole, tie)| {
        let column_for = |its: &String| tie.on.iter().find(|(_, column)| *column == its).map(|(own, _)| own);
        Some((whole, whole.rule.record_columns().iter().map(column_for).collect::<Option<_>>()?))
    });
    // A thread's writes have the id of the thread, and an item's vectors have none.
    let is_part = |(_, columns): &(_, Vec<_>)| !is_requestable(role) || *columns == own;
    of_whole.filter(is_part).or_else(|| is_requestable(role).then_some((role, own)))
}

fn as_id(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        other => String::from_utf8(BASE64_STANDARD.decode(other["$base64"].as_str()?).ok()?).ok(),
    }
}
