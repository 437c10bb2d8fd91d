//! The values of a `vec0` table's rows.

use anyhow::{Context, Result};
use rusqlite::Connection;
use rusqlite::types::Value;

use super::layout::{Column, Kind, Layout, Metadata};
use crate::sqlite_file::Query;

/// A text up to this length is stored in its slot, after its length. A longer one has a row of its own.
const SHORT_TEXT: usize = 12;

impl Layout {
    /// Visits each row's rowid and values, except its vectors.
    pub fn each_row(&self, db: &Connection, mut visit: impl FnMut(i64, Vec<Value>) -> Result<()>) -> Result<()> {
        let columns = Vec::from_iter(self.columns.iter().filter(|column| !column.is_vector()));
        let selected = String::from_iter(columns.iter().map(|column| format!(", {}", self.source(column))));
        let sql = format!(
            "SELECT slot.rowid, chunk_id, chunk_offset{selected} FROM {} AS slot ORDER BY chunk_id",
            self.shadow("rowids")
        );
        let mut loaded = None;
        let mut blobs = Vec::new();
        db.each(&sql, [], |row| {
            let chunk: i64 = row.get(1)?;
            let slot: u16 = row.get(2)?;
            if loaded.replace(chunk) != Some(chunk) {
                blobs = columns.iter().map(|column| self.blob(db, column, chunk)).collect::<Result<_>>()?;
            }
            let value = |((column, blob), at): ((&&Column, &Vec<u8>), usize)| match column.kind {
                Kind::Metadata(kind) => decode(kind, blob, slot.into(), row.get(at)?).context("a chunk is damaged"),
                _ => Ok(row.get(at)?),
            };
            visit(row.get(0)?, columns.iter().zip(&blobs).zip(3..).map(value).collect::<Result<_>>()?)
        })
    }

    /// Returns the SQL expression for a column of the row `slot` in `_rowids`. It is NULL for a value kept in a chunk.
    fn source(&self, Column { kind, number, .. }: &Column) -> String {
        let of_row = |column: &str, table: &str| {
            format!("(SELECT {column} FROM {} WHERE rowid = slot.rowid)", self.shadow(table))
        };
        match kind {
            Kind::Key => "coalesce(slot.id, slot.rowid)".to_owned(),
            Kind::Partition => {
                format!("(SELECT partition{number:02} FROM {} WHERE chunk_id = slot.chunk_id)", self.shadow("chunks"))
            }
            Kind::Auxiliary => of_row(&format!("value{number:02}"), "auxiliary"),
            Kind::Metadata(Metadata::Text) => of_row("data", &format!("metadatatext{number:02}")),
            Kind::Metadata(_) | Kind::Vector { .. } => "NULL".to_owned(),
        }
    }

    /// Returns a column's blob for one chunk. It is empty if the column is not kept in chunks.
    fn blob(&self, db: &Connection, column: &Column, chunk: i64) -> Result<Vec<u8>> {
        let Some(chunks) = column.chunks() else { return Ok(Vec::new()) };
        let sql = format!("SELECT {} FROM {} WHERE _rowid_ = ?1", chunks.column, self.shadow(&chunks.suffix));
        db.value(&sql, [chunk]).context("a chunk is missing")
    }

    /// A row's vectors, each with the name of its column.
    pub fn vectors(&self, db: &Connection, rowid: i64) -> Result<Vec<(&str, Vec<u8>)>> {
        let columns = self.columns.iter().filter(|column| column.is_vector());
        let mut vectors = Vec::new();
        for (name, chunks) in columns.filter_map(|column| Some((&*column.name, column.chunks()?))) {
            let sql = format!(
                "SELECT substr(vectors, chunk_offset * ?2 + 1, ?2) FROM {} AS slot
                 JOIN {} AS chunk ON chunk._rowid_ = chunk_id WHERE slot.rowid = ?1",
                self.shadow("rowids"),
                self.shadow(&chunks.suffix)
            );
            vectors.push((name, db.value(&sql, (rowid, chunks.bits / 8))?));
        }
        Ok(vectors)
    }
}

fn decode(kind: Metadata, blob: &[u8], slot: usize, long_text: Value) -> Option<Value> {
    let number = || blob.get(slot * 8..)?.first_chunk().copied();
    Some(match kind {
        Metadata::Boolean => Value::Integer((blob.get(slot / 8)? >> (slot % 8) & 1).into()),
        Metadata::Integer => Value::Integer(i64::from_le_bytes(number()?)),
        Metadata::Float => Value::Real(f64::from_le_bytes(number()?)),
        Metadata::Text => {
            let (length, text) = blob.get(slot * 16..)?.split_first_chunk()?;
            match u32::from_le_bytes(*length) as usize {
                length @ ..=SHORT_TEXT => Value::Text(String::from_utf8_lossy(text.get(..length)?).into_owned()),
                _ if long_text == Value::Null => return None,
                _ => long_text,
            }
        }
    })
}
