//! A transaction that can write to the tool's own tables without the write lock: temporary copies
//! stand in for them, since SQLite looks for a name among those first.

use anyhow::Result;
use rusqlite::{Connection, Transaction};

use super::tables::Table;
use super::{Ledger, SCHEMA, is_our_table, migrations};
use crate::sqlite_file::Query;

/// Of the tables that grow with every erasure, the rows that a rehearsal reads.
fn needed_rows(table: &str) -> &'static str {
    match table {
        "log_entries" => "log_index = (SELECT max(log_index) FROM main.log_entries)",
        "forget_receipts" => "scrub = 'pending' AND status = 'unfinished'",
        "proof_leaves" | "erased_records" | "erased_records_queue" | "overwritten_rows" => "false",
        _ => "true",
    }
}

impl Ledger {
    /// `None` where only real writes show what would happen: the ledger must be migrated first, or a
    /// delete would set off something of the application's.
    pub fn reading_transaction(&self) -> Result<Option<Transaction<'_>>> {
        // The copies hold ids, which must reach no file.
        self.db.execute_batch("PRAGMA temp_store = MEMORY")?;
        let transaction = self.begin_reading()?;
        let is_plain = migrations::is_current(&self.db)? && !has_side_effects(&self.db)?;
        Ok(is_plain.then_some(transaction))
    }
}

fn has_side_effects(db: &Connection) -> Result<bool> {
    let triggers: Vec<String> = db.column("SELECT name FROM sqlite_schema WHERE type = 'trigger'", [])?;
    let referring: Vec<String> =
        db.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%REFERENCES%'", [])?;
    Ok(triggers.iter().any(|name| !SCHEMA.contains(&format!("CREATE TRIGGER {name} ")))
        || referring.iter().any(|name| !is_our_table(name)))
}

/// The copies go when the transaction is rolled back. The record tables get none, and must not be written.
pub fn shadow_tables(db: &Connection) -> Result<()> {
    let sql = "SELECT tbl_name, sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY type DESC";
    let mut objects: Vec<(String, String)> = db.rows(sql, [], |row| row.try_into())?;
    objects.retain(|(table, _)| is_our_table(table) && table.parse::<Table>().is_err());
    let mut definitions = String::new();
    let mut copies = String::new();
    for (table, definition) in objects {
        if let Some(rest) = definition.strip_prefix("CREATE TABLE") {
            definitions += &format!("CREATE TEMP TABLE {rest};");
            copies += &format!("INSERT INTO temp.{table} SELECT * FROM main.{table} WHERE {};", needed_rows(&table));
        } else {
            // An index goes where its table is.
            definitions += &format!("{definition};");
        }
    }
    Ok(db.execute_batch(&format!("{definitions} PRAGMA defer_foreign_keys = ON; {copies}"))?)
}
