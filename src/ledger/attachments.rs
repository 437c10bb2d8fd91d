//! The stores attached to a ledger, and the scrubs that they owe.

use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::{Connection, Row, params};
use serde::Serialize;

use super::Ledger;
use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::sqlite::Query;

#[derive(Clone, Serialize)]
pub struct Attachment {
    pub name: String,
    pub project_id: String,
    pub path: String,
    pub preset: Option<String>,
    pub pattern: Option<String>,
    #[serde(skip)]
    pub map: Option<String>,
    /// Where the ledger was when the store was added.
    #[serde(skip)]
    pub ledger_path: String,
}

impl Attachment {
    pub fn is_bound_to(&self, ledger: &Ledger) -> bool {
        ledger.path == Path::new(&self.ledger_path)
    }

    /// Keeps a staging copy of a ledger away from production's files.
    pub fn require_bound(&self, ledger: &Ledger) -> Result<()> {
        if !self.is_bound_to(ledger) {
            let message = format!(
                "the store {} belongs to the ledger at {}, and this is a copy or was moved",
                self.name, self.ledger_path
            );
            bail!(
                Kind::LedgerMoved
                    .because(message)
                    .hint("attach it again with `forgetctl store add`, or drop it with `forgetctl store remove`")
            );
        }
        Ok(())
    }
}

pub fn save(db: &Connection, store: &Attachment) -> Result<()> {
    let Attachment { name, project_id, path, ledger_path, preset, pattern, map } = store;
    db.run(
        "REPLACE INTO attached_stores VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
        params![name, project_id, path, ledger_path, preset, pattern, map],
    )?;
    // Scrubs that were owed before a move, or that a replay found, now have a file to reach.
    db.run(
        "UPDATE store_scrubs SET path = ?2, ledger_path = ?3 WHERE store = ?1 AND ledger_path IS NOT ?3",
        [name, path, ledger_path],
    )
    .map(drop)
}

pub fn remove(db: &Connection, name: &str) -> Result<()> {
    db.run("DELETE FROM attached_stores WHERE name = ?1", [name]).map(drop)
}

fn read(row: &Row<'_>) -> rusqlite::Result<Attachment> {
    let (name, project_id, path, ledger_path, preset, pattern, map) = row.try_into()?;
    Ok(Attachment { name, project_id, path, preset, pattern, map, ledger_path })
}

pub fn find(db: &Connection, name: &str) -> Result<Option<Attachment>> {
    db.row("SELECT * FROM attached_stores WHERE name = ?1", [name], read)
}

pub fn get(db: &Connection, name: &str) -> Result<Attachment> {
    let unknown = || {
        Kind::StoreNotFound.because(format!("there is no store {}", quoted(name))).hint("see `forgetctl store list`")
    };
    Ok(find(db, name)?.ok_or_else(unknown)?)
}

pub fn list(db: &Connection, project: Option<&str>) -> Result<Vec<Attachment>> {
    db.rows("SELECT * FROM attached_stores WHERE ?1 IS NULL OR project_id = ?1 ORDER BY name", [project], read)
}

pub fn names(db: &Connection, project: Option<&str>) -> Result<Vec<String>> {
    Ok(list(db, project)?.into_iter().map(|store| store.name).collect())
}

/// A store that holds leftovers of some erasures.
pub struct OwedScrub {
    pub store: String,
    /// `None` if the file is unknown, or belongs to a ledger at another path.
    pub path: Option<String>,
    /// The last of the debts that a scrub begun now would pay.
    last: i64,
}

impl OwedScrub {
    pub fn of_nothing(ledger: &Ledger, store: Attachment) -> Self {
        Self { path: store.is_bound_to(ledger).then_some(store.path), store: store.name, last: 0 }
    }
}

pub fn owe_scrub(db: &Connection, forget_id: &str, store: &str) -> Result<()> {
    let sql = "INSERT INTO store_scrubs (forget_id, store, path, ledger_path)
               SELECT ?1, ?2, path, ledger_path FROM (SELECT 1) LEFT JOIN attached_stores ON name = ?2";
    db.run(sql, [forget_id, store]).map(drop)
}

pub fn owed_scrubs(ledger: &Ledger) -> Result<Vec<OwedScrub>> {
    let sql = "SELECT store, iif(ledger_path = ?1, path, NULL), max(id) FROM store_scrubs GROUP BY 1, 2";
    ledger.db.rows(sql, [ledger.path.to_string_lossy()], |row| {
        Ok(OwedScrub { store: row.get(0)?, path: row.get(1)?, last: row.get(2)? })
    })
}

pub fn pay_scrub(db: &Connection, owed: &OwedScrub) -> Result<()> {
    db.run(
        "DELETE FROM store_scrubs WHERE store = ?1 AND path = ?2 AND id <= ?3",
        params![owed.store, owed.path, owed.last],
    )
    .map(drop)
}

/// For an erasure whose scrub the log shows to have finished.
pub fn waive_scrubs(db: &Connection, forget_id: &str) -> Result<()> {
    db.run("DELETE FROM store_scrubs WHERE forget_id = ?1", [forget_id]).map(drop)
}

pub fn erasures_owed_a_scrub(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT forget_id FROM store_scrubs", [])
}

pub fn owes_scrub(db: &Connection, forget_id: &str, store: &str) -> Result<bool> {
    db.any("SELECT 1 FROM store_scrubs WHERE forget_id = ?1 AND store = ?2", [forget_id, store])
}
