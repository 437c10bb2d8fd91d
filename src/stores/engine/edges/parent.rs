//! The parent's side of an edge: the field that a `from` names, and the rows that hold each of its values.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::graph::Graph;
use crate::base::text::quoted;
use crate::ledger::{Ledger, attachments};
use crate::stores::api::{Row, Rows, Session, of_table};
use crate::stores::engine::open::Store;
use crate::stores::engine::select::Selection;
use crate::stores::map::edges::{canonical, parent_store};
use crate::stores::map::invalid;

pub struct ParentField {
    pub store: String,
    table: Rc<str>,
    field: Vec<String>,
    from: String,
}

/// The parent's rows, by each canonical value that they hold.
pub type RowsByValue = HashMap<String, Vec<Row>>;

impl ParentField {
    /// A table's name and a field's path may both have dots, so the longest name of a mapped table decides.
    pub fn find(session: &dyn Session, from: &str) -> Result<Self> {
        let store = parent_store(from);
        let schema = session.schemas().of(store)?;
        let fitting = schema.tables.iter().filter_map(|table| {
            let field = from.strip_prefix(&format!("{store}.{}.", schema.display_name(&table.name)))?;
            Some((table, field))
        });
        let unmapped = || invalid(format!("{} names no table that the store {store} maps", quoted(from)));
        let (table, field) =
            fitting.min_by_key(|(_, field)| field.len()).ok_or_else(|| unmapped().field("owned_via"))?;
        Ok(Self {
            store: store.to_owned(),
            table: table.name.clone(),
            field: field.split('.').map(str::to_owned).collect(),
            from: from.to_owned(),
        })
    }

    pub fn rows_by_value(&self, session: &dyn Session) -> Result<RowsByValue> {
        let mut by_value = RowsByValue::new();
        self.each(session, None, &mut |row, value| by_value.entry(value).or_default().push(row.clone()))?;
        Ok(by_value)
    }

    /// Visits each value that these rows hold, or that any row does. Rows of other tables are ignored.
    pub fn each(&self, session: &dyn Session, rows: Option<&Rows>, visit: &mut dyn FnMut(&Row, String)) -> Result<()> {
        let members = session.schemas().of(&self.store)?.table(&self.table).map(|table| &table.members);
        let own = |rows| Rows::from_iter(members.into_iter().flatten().flat_map(|name| of_table(rows, name)).cloned());
        let rows = rows.map(own);
        if rows.as_ref().is_some_and(Rows::is_empty) {
            return Ok(());
        }
        let mut visit_values =
            |row: &Row, values: &[String]| values.iter().for_each(|value| visit(row, canonical(value)));
        (session.field_values(&self.store, &self.table, &self.field, rows.as_ref(), &mut visit_values))
            .with_context(|| format!("cannot read {}", quoted(&self.from)))
    }

    /// Whether a row no longer holds its value after the erasure, because it is deleted or the field is overwritten.
    pub fn is_given_up(&self, row: &Row, selection: &Selection) -> bool {
        let is_cleared = || selection.keeps.of(row).is_some_and(|keep| keep.detaches(&[self.field.join(".")]));
        selection.to_delete.contains(row) || (selection.is_to_overwrite(row) && is_cleared())
    }
}

/// Returns the values through which one person owns rows in a project's child stores.
pub fn values_of_person(ledger: &Ledger, project: &str, ids: &[&str]) -> Result<Vec<String>> {
    let stores = attachments::list(&ledger.db, Some(project))?;
    let graph = Graph::of(&stores);
    let mut values = Vec::new();
    for parent in stores.iter().filter(|store| !graph.fields_of(&store.name).is_empty()) {
        let store = Store::open(ledger, parent).with_context(|| format!("the store {}", parent.name))?;
        let rows = store.share_of(ids)?.taken;
        for from in graph.fields_of(&store.name) {
            ParentField::find(&*store.session, from)?
                .each(&*store.session, Some(&rows), &mut |_, value| values.push(value))?;
        }
    }
    Ok(values)
}
