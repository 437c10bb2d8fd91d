//! The rotations of the log's key, which every proof carries.

use anyhow::Result;
use rusqlite::Connection;

use crate::base::error::Failure;
use crate::proof::rotation::Rotation;
use crate::sqlite_file::Query;

/// Oldest first.
pub fn list(db: &Connection) -> Result<Vec<Rotation>> {
    let sql = "SELECT value FROM ledger_settings WHERE name = 'key_rotations'";
    let Some(json) = db.row(sql, [], |row| row.get::<_, String>(0))? else { return Ok(Vec::new()) };
    Ok(serde_json::from_str(&json).map_err(|cause| Failure::corrupt(format!("the key's rotations: {cause}")))?)
}

pub fn add(db: &Connection, rotation: Rotation) -> Result<()> {
    super::set_verifier_key(db, &rotation.to)?;
    let rotations = [list(db)?, vec![rotation]].concat();
    db.run("REPLACE INTO ledger_settings VALUES ('key_rotations', ?1)", [serde_json::to_string(&rotations)?]).map(drop)
}

pub fn clear(db: &Connection) -> Result<()> {
    db.run("DELETE FROM ledger_settings WHERE name = 'key_rotations'", []).map(drop)
}
