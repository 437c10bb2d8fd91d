//! A schema's tables, as a draft of a map needs them.

use super::catalog::{Catalog, Kind, Table};
use crate::stores::discover::draft_map::{ColumnOutline, Reference, TableOutline};

/// Partitions and heirs are left out, since mapping their parent covers them.
pub fn of(catalog: &Catalog, schema: &str) -> Vec<TableOutline> {
    let is_heir = |table: &Table| {
        catalog.tables.values().any(|other| other.oid != table.oid && other.members.contains(&table.oid))
    };
    let is_listed = |table: &&Table| {
        table.schema == schema && matches!(table.kind, Kind::Ordinary | Kind::Partitioned) && !is_heir(table)
    };
    let outline = |table: &Table| {
        let references = catalog.foreign_keys.iter().filter(|key| key.child == table.oid).filter_map(|key| {
            Some(Reference {
                columns: key.child_columns.clone(),
                parent: catalog.tables.get(&key.parent).filter(is_listed)?.name.clone(),
                parent_columns: key.parent_columns.clone(),
                tie: Some(key.tie),
            })
        });
        let columns = table.columns.iter().map(|column| ColumnOutline {
            name: column.name.clone(),
            is_required: column.is_required,
            is_untyped: false,
        });
        TableOutline {
            name: table.name.clone(),
            columns: columns.collect(),
            primary_key: table.primary_key(),
            references: references.collect(),
        }
    };
    catalog.tables.values().filter(is_listed).map(outline).collect()
}
