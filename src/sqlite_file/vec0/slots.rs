//! Frees the slots of a `vec0` table's rows, and zeroes those that are free.

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use super::layout::{Chunks, Kind, Layout};
use crate::sqlite_file::Query;

impl Layout {
    /// Deletes a row as sqlite-vec does, except that its slot is not zeroed. `purge` does that once for all rows.
    pub fn delete(&self, db: &Connection, rowid: i64) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE rowid = ?1 RETURNING chunk_id, chunk_offset", self.shadow("rowids"));
        let (chunk, slot): (i64, usize) =
            db.rows(&sql, [rowid], |row| row.try_into())?.pop().context("it has no slot")?;
        let sql = format!(
            "SELECT validity, substr(rowids, ?2 * 8 + 1, 8) FROM {} WHERE chunk_id = ?1",
            self.shadow("chunks")
        );
        let (mut validity, holder): (Vec<u8>, Vec<u8>) =
            db.row(&sql, (chunk, slot), |row| row.try_into())?.context("a chunk is missing")?;
        ensure!(holder == rowid.to_le_bytes(), "its slot is another row's");
        *validity.get_mut(slot / 8).context("a chunk is damaged")? &= !(1 << (slot % 8));
        db.run(&format!("UPDATE {} SET validity = ?2 WHERE chunk_id = ?1", self.shadow("chunks")), (chunk, validity))?;
        for suffix in self.row_suffixes() {
            db.run(&format!("DELETE FROM {} WHERE rowid = ?1", self.shadow(&suffix)), [rowid])?;
        }
        Ok(())
    }

    /// Removes all that deleted rows have left, whoever deleted them.
    pub fn purge(&self, db: &Connection) -> Result<()> {
        let chunks = self.shadow("chunks");
        let rowids = Chunks { suffix: "chunks".to_owned(), column: "rowids", bits: 64 };
        let blobs = Vec::from_iter(self.columns.iter().filter_map(|column| column.chunks()).chain([rowids]));
        let all: Vec<(i64, Vec<u8>)> =
            db.rows(&format!("SELECT chunk_id, validity FROM {chunks}"), [], |row| row.try_into())?;
        for (chunk, validity) in all.iter().filter(|(_, validity)| validity.iter().any(|&byte| byte != u8::MAX)) {
            blobs.iter().try_for_each(|blobs| self.zero_free_slots(db, blobs, *chunk, validity))?;
        }
        // An empty chunk loses its partition key but stays, because older releases of sqlite-vec misnumber new chunks
        // once one is missing.
        for column in self.columns.iter().filter(|column| column.kind == Kind::Partition) {
            let key = format!("partition{:02}", column.number);
            let is_empty = "validity = zeroblob(length(validity))";
            db.run(&format!("UPDATE {chunks} SET {key} = NULL WHERE {key} NOT NULL AND {is_empty}"), [])?;
        }
        for table in self.row_suffixes().iter().map(|suffix| self.shadow(suffix)) {
            db.run(
                &format!("DELETE FROM {table} WHERE rowid NOT IN (SELECT rowid FROM {})", self.shadow("rowids")),
                [],
            )?;
        }
        Ok(())
    }

    fn zero_free_slots(&self, db: &Connection, blobs: &Chunks, chunk: i64, validity: &[u8]) -> Result<()> {
        let table = self.shadow(&blobs.suffix);
        let Chunks { column, bits, .. } = blobs;
        let stored: Vec<u8> = db.value(&format!("SELECT {column} FROM {table} WHERE _rowid_ = ?1"), [chunk])?;
        ensure!(stored.len() == validity.len() * bits, "a chunk is damaged");
        let mut blob = stored.clone();
        if *bits == 1 {
            blob.iter_mut().zip(validity).for_each(|(byte, in_use)| *byte &= in_use);
        } else {
            let slots = blob.chunks_mut(bits / 8).enumerate();
            for (slot, bytes) in slots {
                let is_free = validity[slot / 8] >> (slot % 8) & 1 == 0;
                if is_free {
                    bytes.fill(0);
                }
            }
        }
        if blob != stored {
            db.run(&format!("UPDATE {table} SET {column} = ?2 WHERE _rowid_ = ?1"), (chunk, blob))?;
        }
        Ok(())
    }
}
