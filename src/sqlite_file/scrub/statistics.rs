//! Replaces the query planner's samples of indexed values, which outlive their rows.

use anyhow::Result;
use rusqlite::Connection;

use crate::sqlite_file::{Query, identifier};

pub fn resample(db: &Connection) -> Result<()> {
    let exists = |name| db.any("SELECT 1 FROM sqlite_schema WHERE name = ?1", [name]);
    // Older versions of SQLite kept their samples here.
    for name in ["sqlite_stat2", "sqlite_stat3"] {
        if exists(name)? {
            db.execute(&format!("DELETE FROM {name}"), [])?;
        }
    }
    if !exists("sqlite_stat4")? {
        return Ok(());
    }
    let sampled: Vec<String> = db
        .column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name IN (SELECT tbl FROM sqlite_stat4)", [])?;
    db.execute("DELETE FROM sqlite_stat4", [])?;
    for table in sampled {
        db.execute(&format!("ANALYZE main.{}", identifier(&table)), [])?;
    }
    Ok(())
}
