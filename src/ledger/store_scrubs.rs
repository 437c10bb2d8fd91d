//! The scrubs that stores owe to erasures. A debt outlives its store's removal.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::Ledger;
use super::attachments::Attachment;
use crate::proof::limits::{Limits, StoreLimit};
use crate::sqlite_file::Query;

/// A store that holds leftovers of some erasures.
#[derive(Clone)]
pub struct PendingScrub {
    pub store: String,
    /// `None` if the file is unknown, or belongs to a ledger at another path.
    pub path: Option<String>,
    /// What the store noted at each of those erasures.
    pub states: Vec<String>,
    /// The last of the debts that a scrub begun now would pay.
    last: i64,
}

impl PendingScrub {
    pub fn of_nothing(ledger: &Ledger, store: Attachment) -> Self {
        Self { path: store.is_bound_to(ledger).then_some(store.path), store: store.name, states: Vec::new(), last: 0 }
    }
}

pub fn add_pending(db: &Connection, forget_id: &str, store: &str, scrub_state: Option<&str>) -> Result<()> {
    let sql = "INSERT INTO store_scrubs (forget_id, store, path, ledger_path, debt)
               SELECT ?1, ?2, path, ledger_path, ?3 FROM (SELECT 1) LEFT JOIN attached_stores ON name = ?2";
    db.run(sql, params![forget_id, store, scrub_state]).map(drop)
}

/// Makes one erasure wait for whatever another still waits for.
pub fn share(db: &Connection, owed_to: &str, also_to: &str) -> Result<()> {
    let sql = "INSERT INTO store_scrubs (forget_id, store, path, ledger_path, debt, outcome)
               SELECT ?2, store, path, ledger_path, debt, outcome FROM store_scrubs WHERE forget_id = ?1";
    db.run(sql, [owed_to, also_to]).map(drop)
}

pub fn pending(ledger: &Ledger) -> Result<Vec<PendingScrub>> {
    let sql = "SELECT store, iif(ledger_path = ?1, path, NULL), max(id),
                      json_group_array(DISTINCT debt) FILTER (WHERE debt IS NOT NULL)
               FROM store_scrubs WHERE outcome IS NULL GROUP BY 1, 2";
    let rows: Vec<(String, Option<String>, i64, String)> =
        ledger.db.rows(sql, [ledger.path.to_string_lossy()], |row| row.try_into())?;
    let read = |(store, path, last, states): (_, _, _, String)| {
        Ok(PendingScrub { store, path, states: serde_json::from_str(&states)?, last })
    };
    rows.into_iter().map(read).collect()
}

/// A debt that a limited scrub paid is kept, with the limit, until its receipt is finished.
pub fn pay(db: &Connection, pending: &PendingScrub, limit: Option<&StoreLimit>) -> Result<()> {
    let paid = "store = ?1 AND path = ?2 AND id <= ?3 AND outcome IS NULL";
    match limit.map(serde_json::to_string).transpose()? {
        Some(limit) => {
            let sql = format!("UPDATE store_scrubs SET outcome = ?4 WHERE {paid}");
            db.run(&sql, params![pending.store, pending.path, pending.last, limit])?
        }
        None => db.run(
            &format!("DELETE FROM store_scrubs WHERE {paid}"),
            params![pending.store, pending.path, pending.last],
        )?,
    };
    Ok(())
}

/// For an erasure whose scrub the log shows to have finished, with these limits.
pub fn waive(db: &Connection, forget_id: &str, limits: &Limits) -> Result<()> {
    for (store, limit) in &limits.stores {
        let sql = "UPDATE store_scrubs SET outcome = ?3 WHERE forget_id = ?1 AND store = ?2";
        db.run(sql, [forget_id, store, &serde_json::to_string(limit)?])?;
    }
    db.run("DELETE FROM store_scrubs WHERE forget_id = ?1 AND outcome IS NULL", [forget_id]).map(drop)
}

pub fn erasures_owed_one(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT forget_id FROM store_scrubs WHERE outcome IS NULL", [])
}

pub fn erasures_owed_by(db: &Connection, store: &str) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT forget_id FROM store_scrubs WHERE store = ?1 AND outcome IS NULL", [store])
}

/// How the scrubs stand that an erasure's receipt has yet to take in.
#[derive(Default)]
pub struct ScrubProgress {
    /// By store, whether any debt is unpaid.
    unpaid: BTreeMap<String, bool>,
    pub limits: Limits,
}

impl ScrubProgress {
    pub fn of(db: &Connection, forget_id: &str) -> Result<Self> {
        let mut standing = Self::default();
        db.each("SELECT * FROM store_scrubs WHERE forget_id = ?1", [forget_id], |row| {
            let store: String = row.get("store")?;
            let outcome = row.get::<_, Option<String>>("outcome")?;
            *standing.unpaid.entry(store.clone()).or_default() |= outcome.is_none();
            if let Some(limit) = outcome {
                standing.limits.add(store, serde_json::from_str(&limit)?);
            }
            Ok(())
        })?;
        Ok(standing)
    }

    pub fn is_owed_by(&self, store: &str) -> bool {
        self.unpaid.get(store) == Some(&true)
    }
}

/// For a receipt that has taken in its scrubs.
pub fn clear(db: &Connection, forget_id: &str) -> Result<()> {
    db.run("DELETE FROM store_scrubs WHERE forget_id = ?1", [forget_id]).map(drop)
}
