//! The ids that an operator has said are one person's.

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::sqlite_file::Query;

/// Makes these ids one person's, together with all ids that any of them is already linked to.
pub fn link(db: &Connection, project: &str, ids: &[&str]) -> Result<()> {
    let person: i64 = db.value("SELECT coalesce(max(person), 0) + 1 FROM subject_links", [])?;
    for id in ids {
        let sql = "UPDATE subject_links SET person = ?3
                   WHERE person = (SELECT person FROM subject_links WHERE project_id = ?1 AND subject_id = ?2)";
        db.run(sql, params![project, id, person])?;
        db.run("INSERT OR IGNORE INTO subject_links VALUES (?1, ?2, ?3)", params![project, id, person])?;
    }
    Ok(())
}

/// Takes an id away from its person. The other ids stay linked, if there are several.
pub fn unlink(db: &Connection, project: &str, id: &str) -> Result<()> {
    let sql = "DELETE FROM subject_links WHERE project_id = ?1 AND subject_id = ?2 RETURNING person";
    for person in db.column::<i64>(sql, [project, id])? {
        let sql = "DELETE FROM subject_links
                   WHERE person = ?1 AND (SELECT count(*) FROM subject_links WHERE person = ?1) = 1";
        db.run(sql, [person])?;
    }
    Ok(())
}

/// Returns `id` and the ids linked to it, sorted. Returns none if `id` has no link.
pub fn of(db: &Connection, project: &str, id: &str) -> Result<Vec<String>> {
    let sql = "SELECT subject_id FROM subject_links
               WHERE person = (SELECT person FROM subject_links WHERE project_id = ?1 AND subject_id = ?2) ORDER BY 1";
    db.column(sql, [project, id])
}

pub fn exist(db: &Connection, project: &str) -> Result<bool> {
    db.any("SELECT 1 FROM subject_links WHERE project_id = ?1", [project])
}

pub fn ids(db: &Connection, project: &str) -> Result<Vec<String>> {
    db.column("SELECT subject_id FROM subject_links WHERE project_id = ?1", [project])
}
