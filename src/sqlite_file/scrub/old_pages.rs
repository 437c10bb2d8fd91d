//! Removes old copies of pages: in the WAL, in a persistent journal, and past the last page of the file.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rusqlite::Connection;

use crate::base::error::Kind;
use crate::base::files::{beside, held_open, length_of};
use crate::sqlite_file::Query;

/// A truncating checkpoint holds the write lock while it waits, so each try is short.
const TRY_FOR: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_millis(30);

pub fn remove(db: &Connection, path: &Path, wait: Duration) -> Result<()> {
    let started = Instant::now();
    while !(empty_wal(db, wait)? && remove_remains(db, path)?) {
        if started.elapsed() >= wait {
            bail!(
                Kind::ScrubPending
                    .because(format!(
                        "another program is inside a transaction on {}, so old pages remain",
                        path.display()
                    ))
                    .hint("run `forgetctl scrub` again once it has left")
            );
        }
        sleep(PAUSE);
    }
    make_durable(path).with_context(|| format!("cannot sync {}", path.display()))
}

/// Syncs the file and its WAL, so that a power cut cannot bring old pages back. SQLite does not sync when it truncates
/// the WAL, and another program may have run the checkpoint without a sync.
fn make_durable(path: &Path) -> io::Result<()> {
    held_open(path)?.sync_all()?;
    match File::open(beside(path, "-wal")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        wal => wal?.sync_all(),
    }
}

fn empty_wal(db: &Connection, wait: Duration) -> Result<bool> {
    // A blocked checkpoint does not fail, but reports that in its first column. The passive checkpoint does the copying
    // without the write lock.
    db.value::<bool>("PRAGMA wal_checkpoint(PASSIVE)", [])?;
    db.busy_timeout(TRY_FOR.min(wait))?;
    let blocked = db.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", []);
    db.busy_timeout(wait)?;
    Ok(!blocked?)
}

/// Removes a persistent journal, and any bytes past the last page. Returns false if it must be tried again.
fn remove_remains(db: &Connection, path: &Path) -> Result<bool> {
    let journal = beside(path, "-journal");
    if !journal.exists() && length_of(path) <= db.logical_size()? {
        return Ok(true);
    }
    // Under the write lock no journal is in use, and SQLite has rolled back any from a crash.
    let _lock = db.write_transaction()?;
    if journal.exists() {
        fs::remove_file(&journal).with_context(|| format!("cannot remove {}", journal.display()))?;
    }
    let size = db.logical_size()?;
    if length_of(path) > size {
        // Readers of an earlier state may still need the tail while the WAL holds a later one.
        if length_of(&beside(path, "-wal")) > 0 {
            return Ok(false);
        }
        // Never closed: closing any descriptor of a file drops this process's locks on it.
        let file = Box::leak(Box::new(OpenOptions::new().write(true).open(path)?));
        file.set_len(size)?;
        file.sync_all()?;
    }
    Ok(true)
}
