//! A record as its line of an export. Proofs hash these bytes, so they may never change.

use std::sync::LazyLock;

use rusqlite::types::ValueRef;
use strum::VariantArray;

use super::tables::{Column, ColumnType, Table};
use crate::base::json;
use crate::sqlite_file::readable;

/// The fields of a line, in order. A table may gain columns; its line may not.
fn fields(table: Table) -> &'static str {
    match table {
        Table::Facts => {
            "id project_id subject_id predicate value qualifiers status previous_status status_changed_at disabled_by \
             confidence valid_from valid_to recorded_from recorded_to supersedes_id source_event_ids version embedding \
             salt extra"
        }
        Table::Events => "id project_id subject_id kind payload occurred_at recorded_at salt extra",
        Table::ConflictSets => "id project_id subject_id fact_ids status reason created_at resolved_at salt extra",
        Table::ContextTraces => "id project_id subject_id query packet decisions created_at salt extra",
    }
}

/// For each table, the column position of each field of its line.
static POSITIONS: LazyLock<Vec<Vec<usize>>> = LazyLock::new(|| {
    let positions = |&table: &Table| fields(table).split(' ').filter_map(|name| table.position(name)).collect();
    Table::VARIANTS.iter().map(positions).collect()
});

/// `values` are those of the table's columns, in order.
pub fn line<'a>(table: Table, values: impl Iterator<Item = ValueRef<'a>>) -> String {
    let columns: Vec<_> = table.columns().iter().zip(values).collect();
    let mut out = String::with_capacity(1_000);
    out.extend(["{\"type\":\"", table.scope().into(), "\""]);
    for &(column, value) in POSITIONS[table as usize].iter().filter_map(|&position| columns.get(position)) {
        out.extend([",\"", column.name, "\":"]);
        push_field(&mut out, column, value);
    }
    out + "}"
}

pub fn push_field(out: &mut String, column: &Column, value: ValueRef<'_>) {
    match (column.kind, value) {
        (ColumnType::Text | ColumnType::Time, _) => json::push_value(out, value),
        (ColumnType::Json | ColumnType::Number, _) => json::push_document(out, value),
        (ColumnType::Salt, ValueRef::Blob(bytes) | ValueRef::Text(bytes)) => {
            json::push_string(out, &hex::encode(bytes))
        }
        (ColumnType::Salt, _) => json::push_string(out, &hex::encode(readable(value))),
    }
}
