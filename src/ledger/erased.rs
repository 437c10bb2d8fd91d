//! What was erased, by keyed reference, so that an import can leave it out.

use anyhow::Result;
use rusqlite::Connection;

use crate::base::time::Timestamp;
use crate::keys::RecordRef;
use crate::proof::ids::Reference;
use crate::sqlite::Query;

const REFS_PER_ROW: usize = 4_096;

/// Appends to a queue: filing each reference in the index would dirty a page apiece.
pub fn note_records(db: &Connection, refs: &[RecordRef]) -> Result<()> {
    for chunk in refs.chunks(REFS_PER_ROW) {
        db.run("INSERT INTO erased_records_queue VALUES (?1)", [chunk.as_flattened()])?;
    }
    Ok(())
}

/// After a change of key no reference can match again.
pub fn clear(db: &Connection) -> Result<()> {
    Ok(db.execute_batch("DELETE FROM erased_records; DELETE FROM erased_records_queue; DELETE FROM receipt_subjects")?)
}

pub struct Erased<'db>(&'db Connection);

impl<'db> Erased<'db> {
    /// Files the queue, inside the caller's write transaction. `None` if nothing was ever erased.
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

    /// When the subject was last deleted.
    pub fn subject_at(&self, subject_ref: &Reference) -> Result<Option<Timestamp>> {
        let sql = "SELECT erased_at FROM receipt_subjects WHERE subject_ref = ?1 AND erased_at IS NOT NULL";
        Ok(self.0.column(sql, [subject_ref])?.into_iter().max())
    }
}
