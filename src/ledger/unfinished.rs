//! Erasures that have yet to pass through their stores, with the leaves that they have gathered.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::proof::merkle::Hash;
use crate::sqlite::Query;

const LEAVES_PER_ROW: usize = 4_096;
const PACKED_LEAF: usize = 36;

/// What a rerun must name to finish an erasure: a subject, or else a request.
#[derive(Serialize)]
pub struct Intent {
    pub forget_id: String,
    pub project_id: String,
    pub subject_id: Option<String>,
    pub request_id: Option<String>,
}

/// An erased record's leaf, with the position of the target that it belongs to.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub target: u32,
    pub hash: Hash,
}

pub fn begin(db: &Connection, intent: &Intent) -> Result<()> {
    let Intent { forget_id, project_id, subject_id, request_id } = intent;
    db.run(
        "INSERT OR IGNORE INTO unfinished_erasures VALUES (?1, ?2, ?3, ?4)",
        params![forget_id, project_id, subject_id, request_id],
    )
    .map(drop)
}

pub fn end(db: &Connection, forget_id: &str) -> Result<()> {
    db.run("DELETE FROM unfinished_erasures WHERE forget_id = ?1", [forget_id]).map(drop)
}

pub fn is_open(db: &Connection, forget_id: &str) -> Result<bool> {
    db.any("SELECT 1 FROM unfinished_erasures WHERE forget_id = ?1", [forget_id])
}

/// The `forget_id` of the unfinished erasure of a subject, or of a request.
pub fn find(db: &Connection, project: &str, subject: Option<&str>, request: Option<&str>) -> Result<Option<String>> {
    let sql =
        "SELECT forget_id FROM unfinished_erasures WHERE project_id = ?1 AND (subject_id = ?2 OR request_id = ?3)";
    db.row(sql, params![project, subject, request], |row| row.get(0))
}

pub fn list(db: &Connection) -> Result<Vec<Intent>> {
    db.rows("SELECT * FROM unfinished_erasures", [], |row| {
        let (forget_id, project_id, subject_id, request_id) = row.try_into()?;
        Ok(Intent { forget_id, project_id, subject_id, request_id })
    })
}

/// `store` and `table` are empty for the ledger's own records.
pub fn add_leaves(db: &Connection, forget_id: &str, store: &str, table: &str, leaves: &[Leaf]) -> Result<()> {
    for chunk in leaves.chunks(LEAVES_PER_ROW) {
        let packed: Vec<u8> =
            chunk.iter().flat_map(|leaf| leaf.target.to_be_bytes().into_iter().chain(leaf.hash.0)).collect();
        db.run(
            "INSERT INTO unfinished_leaves VALUES (NULL, ?1, ?2, ?3, ?4)",
            params![forget_id, store, table, packed],
        )?;
    }
    Ok(())
}

fn unpack(packed: &[u8]) -> impl Iterator<Item = Leaf> {
    packed.chunks_exact(PACKED_LEAF).filter_map(|leaf| {
        let (target, hash) = leaf.split_first_chunk()?;
        Some(Leaf { target: u32::from_be_bytes(*target), hash: Hash(hash.try_into().ok()?) })
    })
}

/// Leaves are noted before a store commits. If one of those rows is still there, it never did.
pub fn drop_uncommitted(db: &Connection, forget_id: &str, store: &str, still_there: &HashSet<Hash>) -> Result<()> {
    let sql = "SELECT id, leaves FROM unfinished_leaves WHERE forget_id = ?1 AND store = ?2";
    for (id, packed) in db.rows(sql, [forget_id, store], |row| <(i64, Vec<u8>)>::try_from(row))? {
        if unpack(&packed).any(|leaf| still_there.contains(&leaf.hash)) {
            db.run("DELETE FROM unfinished_leaves WHERE id = ?1", [id])?;
        }
    }
    Ok(())
}

/// Visits the gathered leaves by store and table, the ledger's first.
pub fn each_leaf(db: &Connection, forget_id: &str, mut visit: impl FnMut(&str, &str, Leaf)) -> Result<()> {
    let sql = "SELECT id, store, table_name FROM unfinished_leaves WHERE forget_id = ?1 ORDER BY store, table_name, id";
    for (id, store, table) in db.rows(sql, [forget_id], |row| <(i64, String, String)>::try_from(row))? {
        let packed: Vec<u8> = db.value("SELECT leaves FROM unfinished_leaves WHERE id = ?1", [id])?;
        unpack(&packed).for_each(|leaf| visit(&store, &table, leaf));
    }
    Ok(())
}
