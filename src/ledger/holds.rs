//! Legal holds. They are matched by the subject's reference, because a replayed hold has no plain id.

use anyhow::Result;
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Row, params};
use serde::Serialize;

use crate::proof::entry::HoldState;
use crate::proof::ids::Reference;
use crate::sqlite_file::Query;

#[derive(Serialize)]
pub struct Hold {
    #[serde(flatten)]
    pub state: HoldState,
    pub subject_id: Option<String>,
    pub reason: String,
}

/// Stores a hold's state. Its subject's id and its reason stay unchanged.
pub fn save(db: &Connection, state: &HoldState) -> Result<()> {
    let sql = "INSERT INTO legal_holds (id, subject_ref, released_at, project_id, created_by, created_at, alias_refs)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
               ON CONFLICT DO UPDATE SET subject_ref = ?2, released_at = ?3, alias_refs = ?7";
    if state.released_at.is_some() {
        db.run("DELETE FROM hold_aliases WHERE hold_id = ?1", [&state.id])?;
    }
    let alias_refs = serde_json::to_string(&state.alias_refs)?;
    db.run(
        sql,
        params![
            state.id,
            state.subject_ref,
            state.released_at,
            state.project_id,
            state.created_by,
            state.created_at,
            alias_refs
        ],
    )
    .map(drop)
}

pub fn describe(db: &Connection, id: &str, subject: &str, reason: Option<&str>) -> Result<()> {
    db.run(
        "UPDATE legal_holds SET subject_id = ?2, reason = coalesce(?3, reason) WHERE id = ?1",
        params![id, subject, reason],
    )
    .map(drop)
}

pub fn note_alias(db: &Connection, id: &str, alias: &str) -> Result<()> {
    db.run("INSERT OR IGNORE INTO hold_aliases VALUES (?1, ?2)", [id, alias]).map(drop)
}

pub fn noted_aliases(db: &Connection, id: &str) -> Result<Vec<String>> {
    let sql = "SELECT subject_id FROM hold_aliases WHERE hold_id = ?1";
    db.column(sql, [id])
}

fn read(row: &Row<'_>) -> rusqlite::Result<Hold> {
    let alias_refs = row.get::<_, Option<String>>("alias_refs")?.map(|json| serde_json::from_str(&json));
    let state = HoldState {
        id: row.get("id")?,
        project_id: row.get("project_id")?,
        subject_ref: row.get("subject_ref")?,
        alias_refs: alias_refs.transpose().map_err(FromSqlError::other)?.unwrap_or_default(),
        created_by: row.get("created_by")?,
        created_at: row.get("created_at")?,
        released_at: row.get("released_at")?,
    };
    Ok(Hold { state, subject_id: row.get("subject_id")?, reason: row.get("reason")? })
}

/// Returns the active hold on a subject.
pub fn on(db: &Connection, subject_ref: &Reference) -> Result<Option<Hold>> {
    db.row("SELECT * FROM legal_holds WHERE subject_ref = ?1 AND released_at IS NULL", [subject_ref], read)
}

/// Returns the holds that have not been released.
pub fn standing(db: &Connection, project: Option<&str>) -> Result<Vec<Hold>> {
    db.rows(
        "SELECT * FROM legal_holds WHERE released_at IS NULL AND (?1 IS NULL OR project_id = ?1) ORDER BY created_at, project_id",
        [project],
        read,
    )
}

/// Returns all holds, including released ones.
pub fn all(db: &Connection, project: Option<&str>) -> Result<Vec<Hold>> {
    db.rows(
        "SELECT * FROM legal_holds WHERE ?1 IS NULL OR project_id = ?1 ORDER BY created_at, project_id",
        [project],
        read,
    )
}
