//! A database's tables, as `store draft` needs them to propose a map.

use super::session::OnDelete;

pub struct TableOutline {
    pub name: String,
    pub columns: Vec<ColumnOutline>,
    pub primary_key: Vec<String>,
    pub references: Vec<Reference>,
}

pub struct ColumnOutline {
    pub name: String,
    pub is_required: bool,
    /// Whether the column has no type, so that an id stored there as a number equals no text.
    pub is_untyped: bool,
}

#[derive(Clone)]
pub struct Reference {
    pub columns: Vec<String>,
    pub parent: String,
    pub parent_columns: Vec<String>,
    /// `None` if no foreign key declares the reference, and only a column's name suggests it.
    pub on_delete: Option<OnDelete>,
}
