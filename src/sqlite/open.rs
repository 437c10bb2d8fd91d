//! Opening SQLite files.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::base::error::Kind;
use crate::base::files::{beside, locate};

/// Opens an existing file for writing, durably.
pub fn open(path: &Path, wait: Duration) -> Result<Connection> {
    let db = open_as(path, OpenFlags::SQLITE_OPEN_READ_WRITE, wait)?;
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")?;
    Ok(db)
}

/// Opens a file so that neither it nor its side files change.
pub fn open_untouched(path: &Path, wait: Duration) -> Result<Connection> {
    let path = locate(path)?;
    // A writable connection would checkpoint a WAL or roll a journal back. A read-only one cannot
    // remove the empty side files that it makes, so it is used only where some already exist.
    let has_side_file = ["-wal", "-journal"].iter().any(|suffix| beside(&path, suffix).exists());
    let access = if has_side_file { OpenFlags::SQLITE_OPEN_READ_ONLY } else { OpenFlags::SQLITE_OPEN_READ_WRITE };
    let db = open_as(&path, access, wait)?;
    db.execute_batch("PRAGMA query_only = ON")?;
    Ok(db)
}

fn open_as(path: &Path, access: OpenFlags, wait: Duration) -> Result<Connection> {
    // An absolute path is never taken for a URI or for `:memory:`.
    let path = locate(path)?;
    let cannot_open = || format!("cannot open {}", path.display());
    let db = Connection::open_with_flags(&path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX).with_context(cannot_open)?;
    db.busy_timeout(wait)?;
    match db.query_row("PRAGMA schema_version", [], |_| Ok(())) {
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            bail!(Kind::InvalidInput.because(format!("{} is not an SQLite database, or is encrypted", path.display())))
        }
        other => other.with_context(cannot_open)?,
    }
    Ok(db)
}
