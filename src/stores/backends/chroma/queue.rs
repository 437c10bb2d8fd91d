//! Chroma's log of writes. Each segment notes how far it has read, and catches up when it is opened.

use anyhow::{Result, bail, ensure};
use rusqlite::{Connection, params};

use super::catalog::Segments;
use crate::base::text::quoted;
use crate::sqlite_file::Query;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Add = 0,
    Update = 1,
    Upsert = 2,
    Delete = 3,
}

pub struct Entry<'a> {
    pub position: i64,
    pub operation: Operation,
    pub id: &'a str,
    pub has_vector: bool,
}

pub fn each_after(db: &Connection, segments: &Segments, after: i64, mut visit: impl FnMut(Entry<'_>)) -> Result<()> {
    let sql = "SELECT seq_id, operation, id, typeof(vector) != 'null' FROM embeddings_queue
               WHERE topic = ?1 AND seq_id > ?2 ORDER BY seq_id";
    db.each(sql, params![segments.topic, after], |row| {
        let operation = match row.get(1)? {
            0 => Operation::Add,
            1 => Operation::Update,
            2 => Operation::Upsert,
            3 => Operation::Delete,
            other => bail!("the queue has the unknown operation {other}"),
        };
        visit(Entry { position: row.get(0)?, operation, id: row.get_ref(2)?.as_str()?, has_vector: row.get(3)? });
        Ok(())
    })
}

pub fn vector_at(db: &Connection, position: i64) -> Result<Vec<u8>> {
    let sql = "SELECT vector FROM embeddings_queue WHERE seq_id = ?1 AND encoding = 'FLOAT32'";
    match db.row(sql, [position], |row| row.get(0))? {
        Some(bytes) => Ok(bytes),
        None => bail!("the queue has a vector in an unknown encoding"),
    }
}

/// The last queue position that a segment has applied.
pub fn progress(db: &Connection, segment: &str) -> Result<Option<i64>> {
    db.row("SELECT seq_id FROM max_seq_id WHERE segment_id = ?1", [segment], |row| row.get(0))
}

/// Makes the segment read the queue again from its start.
pub fn rewind(db: &Connection, segment: &str) -> Result<()> {
    db.run("DELETE FROM max_seq_id WHERE segment_id = ?1", [segment]).map(drop)
}

/// Refuses a collection with queued writes that Chroma did not apply before it stopped. They are in
/// no table yet, and may be the subject's.
pub fn require_applied(db: &Connection, segments: &Segments) -> Result<()> {
    let applied = progress(db, &segments.metadata)?.unwrap_or(0);
    ensure!(
        !db.any("SELECT 1 FROM embeddings_queue WHERE topic = ?1 AND seq_id > ?2", params![segments.topic, applied])?,
        "Chroma stopped before it had applied its last writes to {}; read that collection once with Chroma",
        quoted(&segments.collection.name)
    );
    Ok(())
}

/// The highest position that is in the queue, or that any segment has applied.
pub fn end(db: &Connection) -> Result<i64> {
    let sql = "SELECT max(coalesce((SELECT max(seq_id) FROM embeddings_queue), 0),
                          coalesce((SELECT max(seq_id) FROM max_seq_id), 0))";
    db.value(sql, [])
}

/// Queues an upsert of `vector`, or a delete if it is `None`. Only the index applies the entry,
/// because the metadata segment is marked as having read it.
pub fn push(db: &Connection, segments: &Segments, id: &str, vector: Option<&[f32]>) -> Result<()> {
    let Some(position) = end(db)?.checked_add(1) else { bail!("the queue has run out of positions") };
    let operation = if vector.is_some() { Operation::Upsert } else { Operation::Delete };
    let bytes = vector.map(|vector| Vec::from_iter(vector.iter().flat_map(|number| number.to_le_bytes())));
    db.run(
        "INSERT INTO embeddings_queue (seq_id, operation, topic, id, vector, encoding, metadata)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, '{}')",
        params![position, operation as u8, segments.topic, id, bytes, vector.map(|_| "FLOAT32")],
    )?;
    db.run("REPLACE INTO max_seq_id VALUES (?1, ?2)", params![segments.metadata, position]).map(drop)
}

pub fn delete_through(db: &Connection, position: i64) -> Result<()> {
    db.run("DELETE FROM embeddings_queue WHERE seq_id <= ?1", [position]).map(drop)
}
