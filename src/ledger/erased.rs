//! What was erased, by keyed reference, so that an import can leave it out and a return is noticed.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::base::time::Timestamp;
use crate::keys::RecordRef;
use crate::proof::ids::Reference;
use crate::proof::merkle::Hash;
use crate::sqlite_file::Query;

const REFS_PER_ROW: usize = 4_096;

/// Remembers erased records. It appends to a queue, because each insert into the index would dirty another page.
pub fn note_records(db: &Connection, refs: &[RecordRef]) -> Result<()> {
    for chunk in refs.chunks(REFS_PER_ROW) {
        db.run("INSERT INTO erased_records_queue VALUES (?1)", [chunk.as_flattened()])?;
    }
    Ok(())
}

/// Forgets all references. After a change of key, none of them can match again.
pub fn clear(db: &Connection) -> Result<()> {
    let tables = ["erased_records", "erased_records_queue", "receipt_subjects", "readmissions", "overwritten_rows"];
    tables.iter().try_for_each(|table| db.run(&format!("DELETE FROM {table}"), []).map(drop))
}

pub fn note_overwritten(db: &Connection, leaf: &Hash) -> Result<()> {
    db.run("INSERT OR IGNORE INTO overwritten_rows VALUES (?1)", [leaf.0]).map(drop)
}

pub fn was_overwritten(db: &Connection, leaf: &Hash) -> Result<bool> {
    db.any("SELECT 1 FROM overwritten_rows WHERE leaf = ?1", [leaf.0])
}

pub fn readmit(db: &Connection, subject_ref: &Reference, at: Timestamp) -> Result<()> {
    db.run("REPLACE INTO readmissions VALUES (?1, ?2)", params![subject_ref, at]).map(drop)
}

pub fn readmitted_at(db: &Connection, subject_ref: &Reference) -> Result<Option<Timestamp>> {
    let sql = "SELECT readmitted_at FROM readmissions WHERE subject_ref = ?1";
    db.row(sql, [subject_ref], |row| row.get(0))
}

/// Maps each erased subject of a project to the `forget_id` of their latest erasure.
pub fn subjects(db: &Connection, project: &str) -> Result<HashMap<Reference, String>> {
    let sql = "SELECT named.subject_ref, forget_id FROM receipt_subjects AS named
               JOIN forget_receipts ON position = receipt WHERE erased_at IS NOT NULL AND project_id = ?1
               ORDER BY erased_at, position DESC";
    Ok(db.rows(sql, [project], |row| row.try_into())?.into_iter().collect())
}

pub struct Erased<'db>(&'db Connection);

impl<'db> Erased<'db> {
    /// Moves the queued references into the index, inside the caller's write transaction. Returns `None` if nothing was
    /// ever erased.
    pub fn index(db: &'db Connection) -> Result<Option<Self>> {
        db.each("SELECT record_refs FROM erased_records_queue", [], |row| {
            for reference in row.get_ref(0)?.as_blob()?.chunks(size_of::<RecordRef>()) {
                db.run("INSERT OR IGNORE INTO erased_records VALUES (?1)", [reference])?;
            }
            Ok(())
        })?;
        db.run("DELETE FROM erased_records_queue", [])?;
        Ok(db.any("SELECT 1 FROM erased_records UNION ALL SELECT 1 FROM receipt_subjects", [])?.then_some(Self(db)))
    }

    pub fn has_record(&self, reference: RecordRef) -> Result<bool> {
        self.0.any("SELECT 1 FROM erased_records WHERE record_ref = ?1", [reference])
    }

    pub fn is_readmitted(&self, subject_ref: &Reference) -> Result<bool> {
        self.0.any("SELECT 1 FROM readmissions WHERE subject_ref = ?1", [subject_ref])
    }

    /// When the subject was last deleted.
    pub fn subject_at(&self, subject_ref: &Reference) -> Result<Option<Timestamp>> {
        let sql = "SELECT erased_at FROM receipt_subjects WHERE subject_ref = ?1 AND erased_at IS NOT NULL";
        Ok(self.0.column(sql, [subject_ref])?.into_iter().max())
    }
}
