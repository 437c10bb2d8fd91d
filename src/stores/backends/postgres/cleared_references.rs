//! Checks the rows in which a foreign key clears a reference. They are someone else's, so only the
//! reference may change. A trigger that changed their other columns would not show in the server's
//! count of updates.

use anyhow::{Result, ensure};
use postgres::types::Type;

use super::catalog::{Column, Relation, Relations};
use super::ctids::{self, among};
use super::database::PostgresDatabase;
use super::side_effects::WRITTEN_BY_US;
use crate::base::sql::column_list;
use crate::base::text::quoted;
use crate::stores::api::OnDelete;
use crate::stores::api::Rows;

pub struct Cleared<'a> {
    database: &'a PostgresDatabase,
    /// By table, the text of each row without its references, from before the delete.
    contents: Vec<(&'a Relation, Vec<String>)>,
}

impl<'a> Cleared<'a> {
    pub fn note(database: &'a PostgresDatabase, rows: &Rows) -> Result<Self> {
        let mut contents = Vec::new();
        if database.relations.tables.values().any(|table| !table.triggers.is_empty()) {
            for (table, ctids) in ctids::by_table(&database.relations, rows)? {
                let sql = select_content(&database.relations, table, &among("own"));
                contents.push((table, database.db.column(&sql, &ctids.parameters())?));
            }
        }
        contents.retain(|(table, _)| !database.is_impersonal(table.oid));
        Ok(Self { database, contents })
    }

    pub fn require_intact(&self) -> Result<()> {
        for (table, before) in &self.contents {
            let now = select_content(&self.database.relations, table, WRITTEN_BY_US);
            let sql = format!("SELECT NOT EXISTS (SELECT unnest($1) EXCEPT ALL {now})");
            ensure!(
                self.database.db.value::<bool>(&sql, &[(before, Type::TEXT_ARRAY)])?,
                "a trigger changes more than the reference in a row of {} that this erasure does not select",
                quoted(&table.name)
            );
        }
        Ok(())
    }
}

/// A query for the text of the columns that must not change. Timestamps are left out, since many
/// applications have a trigger note when a row last changed.
fn select_content(relations: &Relations, table: &Relation, condition: &str) -> String {
    let is_reference = |column: &Column| {
        let mut keys = relations.foreign_keys.iter().filter(|key| key.on_delete == OnDelete::Clear);
        keys.any(|key| table.members.contains(&key.child) && key.child_columns.contains(&column.name))
    };
    let may_change =
        |column: &Column| is_reference(column) || column.is_generated || column.type_name.starts_with("timestamp");
    let columns = table.columns.iter().filter(|column| !may_change(column)).map(|column| column.name.clone());
    let columns = column_list("own", &Vec::from_iter(columns));
    format!("SELECT ROW({columns})::text FROM {} AS own WHERE {condition}", table.only())
}
