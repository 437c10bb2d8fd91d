//! The rows in which a foreign key clears a reference. They are someone else's, and a trigger that
//! changed more of them would not show in the server's count of updates.

use anyhow::{Result, ensure};
use postgres::types::Type;

use super::catalog::{Catalog, Column, Table, column_list};
use super::ctids::{self, among};
use super::session::Session;
use super::side_effects::WRITTEN_BY_US;
use crate::base::text::quoted;
use crate::stores::api::row::Rows;
use crate::stores::api::session::OnDelete;

pub struct Cleared<'a> {
    session: &'a Session,
    /// By table, what each row holds beside its references.
    contents: Vec<(&'a Table, Vec<String>)>,
}

impl<'a> Cleared<'a> {
    pub fn note(session: &'a Session, rows: &Rows) -> Result<Self> {
        let mut contents = Vec::new();
        if session.catalog.tables.values().any(|table| !table.triggers.is_empty()) {
            for (table, places) in ctids::by_table(&session.catalog, rows)? {
                let sql = select_content(&session.catalog, table, &among("own"));
                contents.push((table, session.db.column(&sql, &places.parameters())?));
            }
        }
        contents.retain(|(table, _)| !session.is_impersonal(table.oid));
        Ok(Self { session, contents })
    }

    pub fn require_intact(&self) -> Result<()> {
        for (table, before) in &self.contents {
            let now = select_content(&self.session.catalog, table, WRITTEN_BY_US);
            let sql = format!("SELECT NOT EXISTS (SELECT unnest($1) EXCEPT ALL {now})");
            ensure!(
                self.session.db.value::<bool>(&sql, &[(before, Type::TEXT_ARRAY)])?,
                "a trigger changes more than the reference in a row of {} that this erasure does not select",
                quoted(&table.name)
            );
        }
        Ok(())
    }
}

/// Times are left out, since many applications have a trigger note when a row last changed.
fn select_content(catalog: &Catalog, table: &Table, condition: &str) -> String {
    let is_reference = |column: &Column| {
        let mut keys = catalog.foreign_keys.iter().filter(|key| key.tie == OnDelete::Clear);
        keys.any(|key| table.members.contains(&key.child) && key.child_columns.contains(&column.name))
    };
    let may_change =
        |column: &Column| is_reference(column) || column.is_generated || column.type_name.starts_with("timestamp");
    let columns = table.columns.iter().filter(|column| !may_change(column)).map(|column| column.name.clone());
    let columns = column_list("own", &Vec::from_iter(columns));
    format!("SELECT ROW({columns})::text FROM {} AS own WHERE {condition}", table.only())
}
