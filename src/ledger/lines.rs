//! A record as its line of an export. Proofs hash these bytes, so they may never change.

use rusqlite::types::ValueRef;

use super::tables::{Column, ColumnType, Table};
use crate::base::json;
use crate::sqlite::readable;

/// `values` are those of the table's columns, in order.
pub fn line<'a>(table: Table, values: impl Iterator<Item = ValueRef<'a>>) -> String {
    let mut out = String::with_capacity(1_000);
    out.extend(["{\"type\":\"", table.scope().into(), "\""]);
    for (column, value) in table.columns().iter().zip(values) {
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
