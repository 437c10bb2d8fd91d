//! Deletes points from several collections' files in one transaction.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use crate::sqlite_file::{self, Query};
use crate::stores::api::row::Row;
use crate::stores::records::folder::key_of;

/// Joins the files in one connection, which has changed nothing yet. `None` if there are none.
pub fn join(mut files: impl Iterator<Item = impl AsRef<Path>>, wait: Duration) -> Result<Option<Connection>> {
    let Some(first) = files.next() else { return Ok(None) };
    let db = sqlite_file::open(first.as_ref(), wait)?;
    for (position, file) in (1..).zip(files) {
        let path = file.as_ref().to_str().context("a collection's path is not UTF-8")?;
        let schema = schema(position);
        db.run(&format!("ATTACH ?1 AS {schema}"), [path]).with_context(|| {
            format!(
                "cannot join a collection to {position} others; if they are too many, erase some records by request"
            )
        })?;
        db.execute_batch(&format!("PRAGMA {schema}.synchronous = FULL; PRAGMA {schema}.secure_delete = ON"))?;
    }
    Ok(Some(db))
}

/// Leaves the transaction open. The rows are grouped as the files were joined.
pub fn delete<'r>(db: &Connection, groups: impl Iterator<Item = &'r Vec<&'r Row>>) -> Result<()> {
    db.execute_batch("BEGIN IMMEDIATE")?;
    for (position, rows) in groups.enumerate() {
        let sql = format!("DELETE FROM {}.points WHERE id = ?1", schema(position));
        for row in rows {
            ensure!(db.run(&sql, [key_of(row)?])? == 1, "a point went while it was being erased");
        }
    }
    Ok(())
}

fn schema(position: usize) -> String {
    if position == 0 { "main".to_owned() } else { format!("collection_{position}") }
}
