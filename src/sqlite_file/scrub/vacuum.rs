//! Runs `VACUUM` without letting it renumber the rows that a full-text index points at.

use anyhow::Result;
use rusqlite::Connection;

use super::{Method, Report};
use crate::sqlite_file::catalog::{self, TableKind};
use crate::sqlite_file::{Query, identifier};

const PIN: &str = "forgetctl_keeps_rowids_";

/// `VACUUM` keeps the rowids of a table that has an index, so every other table gets an empty index while it runs. All
/// get one, because nothing says which tables an application feeds its full-text index from.
pub fn vacuum(db: &Connection) -> Result<Report> {
    pin_rowids(db)?;
    let vacuumed = db.execute_batch("VACUUM");
    let unpinned = unpin_rowids(db);
    vacuumed.map_err(Into::into).and(unpinned)?;
    let pages = db.value("PRAGMA page_count", [])?;
    Ok(Report { method: Method::Rewrite, pages, pages_written: pages, out_of_reach: Vec::new() })
}

fn pin_rowids(db: &Connection) -> Result<()> {
    let transaction = db.write_transaction()?;
    let tables = catalog::tables(db)?;
    if tables.iter().any(|table| matches!(table.kind, TableKind::FullText(_))) {
        for table in tables.iter().filter(|table| table.kind == TableKind::Ordinary && !table.is_internal()) {
            let has_index = db.any("SELECT 1 FROM pragma_index_list(?1)", [&table.name])?;
            if !has_index && table.primary_key(db)?.is_empty() {
                let pin = identifier(&format!("{PIN}{}", table.name));
                let table = identifier(&table.name);
                db.execute(&format!("CREATE INDEX {pin} ON {table} (0) WHERE 0"), [])?;
            }
        }
    }
    Ok(transaction.commit()?)
}

/// Drops the temporary indexes, including any that a killed rewrite left.
fn unpin_rowids(db: &Connection) -> Result<()> {
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'index' AND name GLOB ?1 || '*'";
    for pin in db.column::<String>(sql, [PIN])? {
        db.execute(&format!("DROP INDEX {}", identifier(&pin)), [])?;
    }
    Ok(())
}
