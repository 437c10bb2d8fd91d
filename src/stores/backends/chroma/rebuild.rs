//! Removes all that deleted records leave in the indexes and the queue, and has Chroma build each index anew.
//!
//! Zeroing a deleted node would not do: its links give its vector away. And Chroma writes uninitialised
//! memory, with any collection's text, to the unused parts of every index.

use anyhow::{Result, ensure};
use uuid::Uuid;

use super::{Chroma, index_folders, queue, records};

impl Chroma {
    /// Queues the vectors of the surviving records, and removes the old indexes. A crash after any
    /// step leaves a folder that Chroma can open, and that a rerun can finish.
    pub(super) fn rebuild(self) -> Result<()> {
        let db = &self.db;
        // Keeps the lock between the two transactions, so that no Chroma loads an index that is about to go.
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        let old_end = queue::end(db)?;
        for (segments, vectors) in self.collections.values().filter(|(segments, _)| segments.dimension.is_some()) {
            records::each(db, segments, |_, id| {
                queue::push(db, segments, id, Some(&vectors.require(db, segments, id)?))
            })?;
            // Chroma numbers a new write after the queue's last row, and skips it if a segment has
            // already read that far. So even an emptied collection must keep a row in the queue: a
            // delete of a random id.
            queue::push(db, segments, &Uuid::new_v4().to_string(), None)?;
            queue::rewind(db, &segments.vector)?;
        }
        db.execute_batch("COMMIT")?;

        index_folders::list(&self.folder)?.iter().try_for_each(|index| index.remove())?;
        ensure!(index_folders::list(&self.folder)?.is_empty(), "an index came back while it was being removed");

        // The old queue entries can go only now. Until the old indexes were removed, they needed
        // the queued deletes.
        let transaction = db.unchecked_transaction()?;
        queue::delete_through(db, old_end)?;
        records::delete_orphans(db)?;
        Ok(transaction.commit()?)
    }
}
