//! Opening SQLite files, and shorthands for queries.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::types::{FromSql, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, Transaction, TransactionBehavior};

use super::error::Kind;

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

pub fn locate(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot open {}", path.display()))
}

pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The file's length, or 0 if it is not there.
pub fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A value as text for people to read, whatever an application stored.
pub fn readable(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    }
}

pub trait Query {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>>;

    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>>;

    fn each(&self, sql: &str, params: impl Params, visit: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()>;

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T>;

    fn write_transaction(&self) -> Result<Transaction<'_>>;

    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    fn any(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.row(sql, params, |_| Ok(()))?.is_some())
    }

    /// The bytes that the database's pages take.
    fn logical_size(&self) -> Result<u64> {
        Ok(self.value::<u64>("PRAGMA page_count", [])? * self.value::<u64>("PRAGMA page_size", [])?)
    }
}

impl Query for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn each(&self, sql: &str, params: impl Params, mut visit: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
        let mut statement = self.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    fn write_transaction(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(self, TransactionBehavior::Immediate)?)
    }
}
