//! The scrubs that erasures still need in stores. A pending scrub stays when its store is removed.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::Ledger;
use super::attachments::Attachment;
use crate::proof::limits::{Limits, StoreLimit};
use crate::sqlite_file::Query;

/// A store that needs a scrub, for one erasure or several.
#[derive(Clone)]
pub struct PendingScrub {
    pub store: String,
    /// `None` if the file is unknown, or belongs to a ledger at another path.
    pub path: Option<String>,
    /// Opaque backend state from each of those erasures, which tells the scrub what to do.
    pub states: Vec<String>,
    /// The highest id in `store_scrubs` that a scrub begun now would cover.
    last_id: i64,
}

impl PendingScrub {
    /// For a store that is scrubbed on request, although no erasure waits for it.
    pub fn on_request(ledger: &Ledger, store: Attachment) -> Self {
        Self {
            path: store.is_bound_to(ledger).then_some(store.path),
            store: store.name,
            states: Vec::new(),
            last_id: 0,
        }
    }
}

pub fn add_pending(db: &Connection, forget_id: &str, store: &str, scrub_state: Option<&str>) -> Result<()> {
    let sql = "INSERT INTO store_scrubs (forget_id, store, path, ledger_path, debt)
               SELECT ?1, ?2, path, ledger_path, ?3 FROM (SELECT 1) LEFT JOIN attached_stores ON name = ?2";
    db.run(sql, params![forget_id, store, scrub_state]).map(drop)
}

/// Makes the erasure `to` wait for the same scrubs as the erasure `from`.
pub fn share(db: &Connection, from: &str, to: &str) -> Result<()> {
    let sql = "INSERT INTO store_scrubs (forget_id, store, path, ledger_path, debt, outcome)
               SELECT ?2, store, path, ledger_path, debt, outcome FROM store_scrubs WHERE forget_id = ?1";
    db.run(sql, [from, to]).map(drop)
}

pub fn pending(ledger: &Ledger) -> Result<Vec<PendingScrub>> {
    let sql = "SELECT store, iif(ledger_path = ?1, path, NULL), max(id),
                      json_group_array(DISTINCT debt) FILTER (WHERE debt IS NOT NULL)
               FROM store_scrubs WHERE outcome IS NULL GROUP BY 1, 2";
    let rows: Vec<(String, Option<String>, i64, String)> =
        ledger.db.rows(sql, [ledger.path.to_string_lossy()], |row| row.try_into())?;
    let mut pending = Vec::new();
    for (store, path, last_id, states) in rows {
        pending.push(PendingScrub { store, path, states: serde_json::from_str(&states)?, last_id });
    }
    Ok(pending)
}

/// Records a finished scrub. If it was limited, its rows stay, with the limit, until their receipts are finished.
pub fn finish(db: &Connection, pending: &PendingScrub, limit: Option<&StoreLimit>) -> Result<()> {
    let covered = "store = ?1 AND path = ?2 AND id <= ?3 AND outcome IS NULL";
    match limit.map(serde_json::to_string).transpose()? {
        Some(limit) => {
            let sql = format!("UPDATE store_scrubs SET outcome = ?4 WHERE {covered}");
            db.run(&sql, params![pending.store, pending.path, pending.last_id, limit])?
        }
        None => db.run(
            &format!("DELETE FROM store_scrubs WHERE {covered}"),
            params![pending.store, pending.path, pending.last_id],
        )?,
    };
    Ok(())
}

/// Ends an erasure's pending scrubs, because the log shows that they finished with these limits.
pub fn finish_as_logged(db: &Connection, forget_id: &str, limits: &Limits) -> Result<()> {
    for (store, limit) in &limits.stores {
        let sql = "UPDATE store_scrubs SET outcome = ?3 WHERE forget_id = ?1 AND store = ?2";
        db.run(sql, [forget_id, store, &serde_json::to_string(limit)?])?;
    }
    db.run("DELETE FROM store_scrubs WHERE forget_id = ?1 AND outcome IS NULL", [forget_id]).map(drop)
}

/// Returns the backend states that one erasure has saved for a store's scrub.
pub fn states(db: &Connection, forget_id: &str, store: &str) -> Result<Vec<String>> {
    db.column("SELECT debt FROM store_scrubs WHERE forget_id = ?1 AND store = ?2 AND debt NOT NULL", [forget_id, store])
}

pub fn waiting_erasures(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT forget_id FROM store_scrubs WHERE outcome IS NULL", [])
}

pub fn erasures_waiting_for(db: &Connection, store: &str) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT forget_id FROM store_scrubs WHERE store = ?1 AND outcome IS NULL", [store])
}

/// The state of an erasure's store scrubs that its receipt does not show yet.
#[derive(Default)]
pub struct ScrubProgress {
    /// For each store, whether a scrub is still pending.
    is_pending: BTreeMap<String, bool>,
    pub limits: Limits,
}

impl ScrubProgress {
    pub fn of(db: &Connection, forget_id: &str) -> Result<Self> {
        let mut progress = Self::default();
        db.each("SELECT * FROM store_scrubs WHERE forget_id = ?1", [forget_id], |row| {
            let store: String = row.get("store")?;
            let outcome = row.get::<_, Option<String>>("outcome")?;
            *progress.is_pending.entry(store.clone()).or_default() |= outcome.is_none();
            if let Some(limit) = outcome {
                progress.limits.add(store, serde_json::from_str(&limit)?);
            }
            Ok(())
        })?;
        Ok(progress)
    }

    pub fn is_pending_in(&self, store: &str) -> bool {
        self.is_pending.get(store) == Some(&true)
    }
}

/// Deletes an erasure's rows, once its receipt shows their outcome.
pub fn clear(db: &Connection, forget_id: &str) -> Result<()> {
    db.run("DELETE FROM store_scrubs WHERE forget_id = ?1", [forget_id]).map(drop)
}
