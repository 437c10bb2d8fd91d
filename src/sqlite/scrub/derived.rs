//! Refreshes what SQLite derives from rows, and keeps after they are deleted.

use anyhow::{Context, Result};
use rusqlite::Connection;

use crate::base::text::quoted;
use crate::sqlite::catalog::{self, Content, TableKind};
use crate::sqlite::{Query, identifier};

pub fn refresh(db: &Connection) -> Result<()> {
    for table in catalog::tables(db)? {
        let name = identifier(&table.name);
        match table.kind {
            TableKind::FullText(index) => {
                // Without its text an index cannot be rebuilt, but a full merge drops deleted terms.
                let command = if index.content == Content::Absent { "optimize" } else { "rebuild" };
                db.execute(&format!("INSERT INTO {name} ({name}) VALUES (?1)"), [command])
                    .with_context(|| format!("cannot {command} the full-text index {}", quoted(&table.name)))?;
            }
            _ if table.name == "sqlite_stat4" => resample(db)?,
            // Older versions of SQLite kept their samples here.
            _ if table.name == "sqlite_stat2" || table.name == "sqlite_stat3" => {
                db.execute(&format!("DELETE FROM {name}"), [])?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn resample(db: &Connection) -> Result<()> {
    let sampled: Vec<String> = db
        .column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name IN (SELECT tbl FROM sqlite_stat4)", [])?;
    db.execute("DELETE FROM sqlite_stat4", [])?;
    for table in sampled {
        db.execute(&format!("ANALYZE main.{}", identifier(&table)), [])?;
    }
    Ok(())
}
