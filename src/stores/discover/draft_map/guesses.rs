//! Guesses from the names of columns: which are secret, and which refer to another table.

use crate::decode::credentials::is_secret_column;
use crate::stores::api::{ColumnOutline, OnDelete, Reference, TableOutline};

/// Normalizes a name, so that `customer_id` and `CustomerID` are equal.
fn normalized(name: &str) -> String {
    name.to_lowercase().replace(['_', ' '], "")
}

impl TableOutline {
    pub(super) fn column(&self, name: &str) -> Option<&ColumnOutline> {
        let exactly = self.columns.iter().find(|column| column.name == name);
        exactly.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }

    pub(super) fn likely_secrets(&self) -> Vec<String> {
        self.columns.iter().map(|column| &column.name).filter(|name| is_secret_column(name)).cloned().collect()
    }

    /// Whether a column elsewhere is named after this table's `key`, as `order_id` is after `orders.id`.
    fn gives_name(&self, key: &str, column: &str) -> bool {
        let table = normalized(&self.name);
        let key = normalized(key);
        let column = normalized(column);
        let plurals = |stem: &str| {
            [stem.to_owned(), format!("{stem}s"), format!("{stem}es"), format!("{}ies", stem.trim_end_matches('y'))]
        };
        let is_table = |stem: &str| plurals(stem).contains(&table);
        is_table(&column)
            || column.strip_suffix(&key).is_some_and(is_table)
            || (column == key && key.strip_suffix("id").is_some_and(is_table))
    }

    /// Guesses a reference for each column that has no foreign key and is named after another
    /// table's key, or after the subject's column.
    pub(super) fn guessed_references(&self, tables: &[Self], (people, subject): (&Self, &str)) -> Vec<Reference> {
        let has_no_reference =
            |column: &&ColumnOutline| !self.references.iter().any(|known| known.columns.contains(&column.name));
        let is_distinctive = !["id", "key", "name", "uuid", "rowid"].contains(&&*normalized(subject));
        let guess = |ColumnOutline { name, .. }: &ColumnOutline| {
            let by_key = tables.iter().filter(|parent| parent.name != self.name).find_map(|parent| {
                match &parent.primary_key[..] {
                    [key] if parent.gives_name(key, name) => Some((parent, &**key)),
                    _ => None,
                }
            });
            let is_subject =
                people.gives_name(subject, name) || (is_distinctive && normalized(name) == normalized(subject));
            let (parent, key) = by_key.or(is_subject.then_some((people, subject)))?;
            Some(Reference {
                columns: vec![name.clone()],
                parent: parent.name.clone(),
                parent_columns: vec![key.to_owned()],
                on_delete: None,
            })
        };
        self.columns.iter().filter(has_no_reference).filter_map(guess).collect()
    }

    pub(super) fn is_named_by(&self, reference: &Reference) -> bool {
        let mut pairs = reference.columns.iter().zip(&reference.parent_columns);
        pairs.all(|(column, key)| self.gives_name(key, column) || column == key)
    }

    /// Whether the reference makes this table's rows part of the parent's. A column such as
    /// `last_buyer` only mentions a parent.
    pub(super) fn belongs_by(&self, reference: &Reference, parent: &Self) -> bool {
        let is_required = |name: &String| self.column(name).is_some_and(|column| column.is_required);
        match reference.on_delete {
            Some(OnDelete::Clear) => false,
            Some(OnDelete::Cascade) | None => true,
            Some(OnDelete::Restrict) => reference.columns.iter().all(is_required) || parent.is_named_by(reference),
        }
    }
}
