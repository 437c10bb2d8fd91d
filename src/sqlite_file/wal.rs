//! Follows which pages change in a file in WAL mode, without taking its write lock.
//! The WAL's index is read as <https://www.sqlite.org/walformat.html> describes it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;

use super::{Query, open};
use crate::base::files::{beside, held_open};

const INDEX_VERSION: u32 = 3_007_000;
/// The index opens with two copies of its header, which differ while it is being written.
const HEADER: usize = 48;
const FRAMES_AT: usize = 16;
const SALT_AT: usize = 32;
/// The index is made of blocks, each of which opens with the page numbers of its frames.
const BLOCK: u64 = 32_768;
const NUMBERS_PER_BLOCK: u64 = 4_096;
/// In the first block, the headers take the place of this many page numbers.
const DISPLACED: u64 = 34;
const TRIES: usize = 1_000;

/// Where the committed frames end. The salt changes whenever the WAL starts over.
#[derive(Clone, Copy)]
struct End {
    salt: [u32; 2],
    frames: u32,
}

/// Reports the pages that others change. SQLite restarts a WAL only if no reader began before its last frame was
/// written. A follower always holds a read transaction, so no frame is lost before it has been reported.
pub struct Follower {
    /// The first connection holds the snapshot. The second begins the next snapshot before the first ends.
    readers: [Connection; 2],
    index: &'static File,
    /// Every frame up to here has been reported, and is part of the snapshot.
    seen: Option<End>,
}

impl Follower {
    /// The caller must have the file open in WAL mode, which stops others from changing the mode.
    pub fn new(path: &Path, wait: Duration) -> Result<Self> {
        let readers = [open(path, wait)?, open(path, wait)?];
        let index = beside(path, "-shm");
        let index = held_open(&index).with_context(|| format!("cannot read {}", index.display()))?;
        begin_reading(&readers[0])?;
        Ok(Self { readers, index, seen: None })
    }

    pub fn snapshot(&self) -> &Connection {
        &self.readers[0]
    }

    /// Moves the snapshot to the latest commit. Returns every page that differs from the previous snapshot, and perhaps
    /// more. The first call returns the pages that may differ from the main file.
    pub fn advance(&mut self) -> Result<Vec<u32>> {
        // Others may commit meanwhile, so the new snapshot lies somewhere between the two ends.
        let before = self.retry(Self::end)?;
        begin_reading(&self.readers[1])?;
        let changed = self.retry(Self::unseen_pages)?;
        self.readers[0].execute_batch("COMMIT")?;
        self.readers.swap(0, 1);
        self.seen = Some(before);
        Ok(changed)
    }

    fn retry<T>(&self, read: impl Fn(&Self) -> Result<Option<T>>) -> Result<T> {
        for _ in 0..TRIES {
            match read(self)? {
                Some(value) => return Ok(value),
                None => sleep(Duration::from_millis(1)),
            }
            // If a writer died while writing the header, the next read repairs it.
            self.readers[1].value::<i64>("PRAGMA schema_version", [])?;
        }
        bail!("the index of the WAL does not come to rest")
    }

    /// Returns `None` if the header is being written.
    fn end(&self) -> Result<Option<End>> {
        let mut copies = [[0; HEADER]; 2];
        self.index.read_exact_at(copies.as_flattened_mut(), 0)?;
        if copies[0] != copies[1] {
            return Ok(None);
        }
        let word = |at: usize| u32::from_ne_bytes(copies[0].as_chunks().0[at / 4]);
        ensure!(word(0) == INDEX_VERSION, "the index of the WAL has an unknown version");
        Ok(Some(End { salt: [word(SALT_AT), word(SALT_AT + 4)], frames: word(FRAMES_AT) }))
    }

    /// Returns the pages of the frames after `seen`, or `None` while the index is being rebuilt and holds zeros.
    fn unseen_pages(&self) -> Result<Option<Vec<u32>>> {
        let Some(end) = self.end()? else { return Ok(None) };
        let seen = self.seen.filter(|seen| seen.salt == end.salt).map_or(0, |seen| seen.frames);
        ensure!(seen <= end.frames, "the WAL has lost committed frames");
        let mut slot = u64::from(seen) + DISPLACED;
        let last = u64::from(end.frames) + DISPLACED;
        let mut pages = Vec::new();
        while slot < last {
            let block = slot / NUMBERS_PER_BLOCK;
            let within = slot % NUMBERS_PER_BLOCK;
            let mut numbers = vec![[0; 4]; (last - slot).min(NUMBERS_PER_BLOCK - within) as usize];
            self.index.read_exact_at(numbers.as_flattened_mut(), block * BLOCK + within * 4)?;
            slot += numbers.len() as u64;
            pages.extend(numbers.into_iter().map(u32::from_ne_bytes));
        }
        Ok((!pages.contains(&0)).then_some(pages))
    }
}

fn begin_reading(db: &Connection) -> Result<()> {
    db.execute_batch("BEGIN")?;
    db.value::<i64>("PRAGMA schema_version", []).map(drop)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn pages(db: &Connection) -> Vec<Vec<u8>> {
        db.column("SELECT data FROM sqlite_dbpage", []).unwrap()
    }

    #[test]
    fn every_page_that_differs_is_reported_whatever_is_checkpointed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app.db");
        let db = Connection::open(&path).unwrap();
        db.execute_batch(
            "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA busy_timeout = 0;
             PRAGMA wal_autocheckpoint = 0; CREATE TABLE t (body)",
        )
        .unwrap();
        let mut follower = Follower::new(&path, Duration::ZERO).unwrap();
        follower.advance().unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut salts = BTreeSet::new();
        let mut before = pages(follower.snapshot());
        for round in 0..150 {
            for _ in 0..random.usize(..4) {
                // Now and then enough frames to run over several blocks of the index.
                let length = if round % 50 == 7 { 2_500_000 } else { random.usize(..3_000) };
                let write = format!("REPLACE INTO t (rowid, body) VALUES ({}, randomblob({length}))", random.u8(..4));
                let steps = [&*write, "PRAGMA wal_checkpoint(PASSIVE)", "PRAGMA wal_checkpoint(TRUNCATE)"];
                db.execute_batch(random.choice(steps).unwrap()).unwrap();
            }
            let changed = BTreeSet::from_iter(follower.advance().unwrap());
            let now = pages(follower.snapshot());
            for (number, page) in (1..).zip(&now) {
                assert!(changed.contains(&number) || before.get(number as usize - 1) == Some(page), "{round}");
            }
            salts.extend(follower.seen.map(|end| end.salt));
            before = now;
        }
        assert!(salts.len() > 5, "the WAL hardly started over");
    }
}
