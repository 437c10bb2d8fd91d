//! A schema's tables, as a draft of a map needs them.

use super::catalog::{Kind, Relation, Relations};
use crate::stores::api::{ColumnOutline, Reference, TableOutline};

/// Partitions and inheriting tables are left out, since mapping their parent covers them.
pub fn of(relations: &Relations, schema: &str) -> Vec<TableOutline> {
    let has_parent_table = |table: &Relation| {
        relations.tables.values().any(|other| other.oid != table.oid && other.members.contains(&table.oid))
    };
    let is_listed = |table: &&Relation| {
        table.schema == schema && matches!(table.kind, Kind::Ordinary | Kind::Partitioned) && !has_parent_table(table)
    };
    let outline = |table: &Relation| {
        let references = relations.foreign_keys.iter().filter(|key| key.child == table.oid).filter_map(|key| {
            Some(Reference {
                columns: key.child_columns.clone(),
                parent: relations.tables.get(&key.parent).filter(is_listed)?.name.clone(),
                parent_columns: key.parent_columns.clone(),
                on_delete: Some(key.on_delete),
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
    relations.tables.values().filter(is_listed).map(outline).collect()
}
