//! Erasures that have yet to pass through their stores.

use anyhow::Result;
use rusqlite::{Connection, Row, params};

use super::attachments::Attachment;
use super::journal;
use crate::proof::ids::Reference;
use crate::sqlite_file::Query;

/// What a rerun must name to finish an erasure.
#[derive(Clone, PartialEq)]
pub enum Rerun {
    Subject(String),
    Request(String),
    /// A prune of the store with this name.
    Prune(String),
    /// A purge of the store with this name.
    Purge(String),
    /// A replay that erases again the target with this reference.
    Replay(String),
}

impl Rerun {
    fn column_and_value(&self) -> (&'static str, String) {
        match self {
            Self::Subject(subject) => ("subject_id", subject.clone()),
            Self::Request(request) => ("request_id", request.clone()),
            Self::Prune(store) => ("store", store.clone()),
            Self::Purge(store) => ("store", format!("purge:{store}")),
            Self::Replay(target) => ("store", format!("replay:{target}")),
        }
    }

    /// Parses the column `store`. No store's name has a colon, so a prefix is unambiguous.
    fn from_store_column(value: String) -> Self {
        match value.split_once(':') {
            Some(("purge", store)) => Self::Purge(store.to_owned()),
            Some((_, target)) => Self::Replay(target.to_owned()),
            None => Self::Prune(value),
        }
    }
}

pub struct Intent {
    pub forget_id: String,
    pub project_id: String,
    pub rerun: Rerun,
}

/// Records that an erasure has begun. If it is recorded already, it keeps its leaves.
pub fn begin(db: &Connection, intent: &Intent) -> Result<()> {
    let (column, value) = intent.rerun.column_and_value();
    let sql = format!(
        "INSERT INTO unfinished_erasures (forget_id, project_id, {column}) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
         SET subject_id = excluded.subject_id, request_id = excluded.request_id, store = excluded.store"
    );
    db.run(&sql, params![intent.forget_id, intent.project_id, value]).map(drop)
}

pub fn note_id(db: &Connection, forget_id: &str, target: u32, id: &str) -> Result<()> {
    db.run("REPLACE INTO unfinished_ids VALUES (?1, ?2, ?3)", params![forget_id, id, target]).map(drop)
}

pub fn noted_ids(db: &Connection, forget_id: &str) -> Result<Vec<String>> {
    let sql = "SELECT subject_id FROM unfinished_ids WHERE forget_id = ?1";
    db.column(sql, [forget_id])
}

pub fn has_noted_ids(db: &Connection) -> Result<bool> {
    db.any("SELECT 1 FROM unfinished_ids", [])
}

/// Returns all ids, sorted, of the person whom an unfinished erasure knows by `id`.
pub fn ids_of_person(db: &Connection, project: &str, id: &str) -> Result<Vec<String>> {
    let sql = "SELECT DISTINCT other.subject_id FROM unfinished_ids AS named JOIN unfinished_erasures USING (forget_id)
               JOIN unfinished_ids AS other USING (forget_id, target)
               WHERE project_id = ?1 AND named.subject_id = ?2 ORDER BY 1";
    db.column(sql, [project, id])
}

pub fn end(db: &Connection, forget_id: &str) -> Result<()> {
    db.run("DELETE FROM unfinished_erasures WHERE forget_id = ?1", [forget_id])?;
    journal::drop_unused_commits(db)
}

/// Records that a store's name no longer refers to this path, which unfinished erasures may not have reached.
pub fn detach(db: &Connection, store: &Attachment) -> Result<()> {
    let sql =
        "INSERT INTO unfinished_detachments SELECT forget_id, ?1, ?2 FROM unfinished_erasures WHERE project_id = ?3";
    db.run(sql, [&store.name, &store.path, &store.project_id]).map(drop)
}

/// Returns the stores whose names referred to another path when the erasure began.
pub fn detached_stores(db: &Connection, forget_id: &str) -> Result<Vec<String>> {
    let sql = "SELECT DISTINCT store FROM unfinished_detachments WHERE forget_id = ?1
               AND (store, path) NOT IN (SELECT name, path FROM attached_stores)";
    db.column(sql, [forget_id])
}

pub fn is_open(db: &Connection, forget_id: &str) -> Result<bool> {
    db.any("SELECT 1 FROM unfinished_erasures WHERE forget_id = ?1", [forget_id])
}

/// Returns the `forget_id` of the erasure that this rerun would finish.
pub fn find(db: &Connection, project: &str, rerun: &Rerun) -> Result<Option<String>> {
    let (column, value) = rerun.column_and_value();
    let sql = format!("SELECT forget_id FROM unfinished_erasures WHERE project_id = ?1 AND {column} = ?2");
    db.row(&sql, [project, &value], |row| row.get(0))
}

pub fn begin_list(db: &Connection, list: &Reference) -> Result<()> {
    db.run("INSERT OR IGNORE INTO unfinished_lists VALUES (?1)", [list]).map(drop)
}

/// Whether an erasure of this list stopped between two of its transactions, or in its scrub.
pub fn has_list(db: &Connection, list: &Reference) -> Result<bool> {
    db.any("SELECT 1 FROM unfinished_lists WHERE list_ref = ?1", [list])
}

pub fn end_list(db: &Connection, list: &Reference) -> Result<()> {
    db.run("DELETE FROM unfinished_lists WHERE list_ref = ?1", [list]).map(drop)
}

pub fn list(db: &Connection) -> Result<Vec<Intent>> {
    db.rows("SELECT * FROM unfinished_erasures", [], read)
}

fn read(row: &Row<'_>) -> rusqlite::Result<Intent> {
    let rerun = match (row.get("request_id")?, row.get("store")?) {
        (Some(request), _) => Rerun::Request(request),
        (None, Some(value)) => Rerun::from_store_column(value),
        (None, None) => Rerun::Subject(row.get("subject_id")?),
    };
    Ok(Intent { forget_id: row.get("forget_id")?, project_id: row.get("project_id")?, rerun })
}
