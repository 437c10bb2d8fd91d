//! The stores attached to a ledger.

use std::path::Path;

use anyhow::{Result, bail};
use rusqlite::types::Type;
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use super::Ledger;
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::sqlite_file::Query;

/// What the `path` of a manual step begins with. The rest of it says what to do.
pub const MANUAL_SCHEME: &str = "manual:";

/// A recipient of data that only a person can reach.
#[derive(Serialize)]
pub struct ManualStep {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Default, Serialize)]
pub struct Attachment {
    pub name: String,
    pub project_id: String,
    pub path: String,
    pub preset: Option<String>,
    pub pattern: Option<String>,
    /// The file in which mem0 keeps the history of this store's memories.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<String>,
    #[serde(skip)]
    pub map: Option<String>,
    /// Where the ledger was when the store was added.
    #[serde(skip)]
    pub ledger_path: String,
    /// The path as it was named, before links were followed.
    #[serde(skip)]
    pub given_path: Option<String>,
    /// The options that are specific to the kind of store, as JSON.
    #[serde(skip)]
    pub options: Option<String>,
    /// Opaque backend state that records what the map's names referred to when the store was added.
    #[serde(skip)]
    pub fingerprint: Option<String>,
    #[serde(flatten, serialize_with = "Settings::show")]
    pub settings: Settings,
}

/// What the operator said of a store that does not depend on its kind.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The store is searched and never changed.
    pub unmapped: bool,
    /// Erasures do not search the store for what its map missed.
    pub no_search: bool,
    /// The stores in which an id such as `17` means the same person as in this one.
    pub same_ids_as: Vec<String>,
    /// The column of another store that says whose the preset's sessions are, as `STORE.TABLE.FIELD`.
    pub owned_via: Option<String>,
    /// What the store holds, in words for the people whose data it is.
    pub label: Option<String>,
    /// Shows that the store was attached by someone who has the ledger's key.
    pub tag: Option<String>,
    /// The tables that had rows and were uncovered when the store was added. `None` if that was not recorded.
    pub uncovered_when_added: Option<Vec<String>>,
}

impl Settings {
    /// Writes the fields that commands show.
    fn show<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({
            "unmapped": self.unmapped,
            "search": !self.no_search,
            "same_ids_as": self.same_ids_as,
            "owned_via": self.owned_via,
        "label": self.label,
        })
        .serialize(serializer)
    }
}

impl Attachment {
    pub fn manual_text(&self) -> Option<&str> {
        self.path.strip_prefix(MANUAL_SCHEME)
    }

    /// Fails for a manual step.
    pub fn require_rows(&self) -> Result<(), Failure> {
        match self.manual_text() {
            Some(_) => {
                Err(Kind::InvalidInput.because(format!("the store {} is a manual step, and has no rows", self.name)))
            }
            None => Ok(()),
        }
    }

    pub fn is_bound_to(&self, ledger: &Ledger) -> bool {
        ledger.path == Path::new(&self.ledger_path)
    }

    /// Fails if the ledger was copied or moved. This keeps a staging copy away from production's stores.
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
    let Attachment {
        name,
        project_id,
        path,
        ledger_path,
        preset,
        pattern,
        map,
        given_path,
        options,
        fingerprint,
        history,
        settings,
    } = store;
    let settings = serde_json::to_string(settings)?;
    let has_moved = find(db, name)?.is_some_and(|earlier| earlier.ledger_path != *ledger_path);
    db.run(
        "REPLACE INTO attached_stores VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
        params![
            name,
            project_id,
            path,
            ledger_path,
            preset,
            pattern,
            map,
            given_path,
            options,
            fingerprint,
            history,
            settings
        ],
    )?;
    // Point pending scrubs at the store, if they date from before the ledger moved or a replay added them.
    db.run(
        "UPDATE store_scrubs SET path = ?2, ledger_path = ?3 WHERE store = ?1 AND ledger_path IS NOT ?3",
        [name, path, ledger_path],
    )?;
    // Do the same for commits that were in doubt when the ledger moved.
    if has_moved {
        let sql = "UPDATE commits_in_doubt SET path = ?2
                   WHERE id IN (SELECT in_doubt FROM unfinished_leaves WHERE store = ?1)";
        db.run(sql, [name, path])?;
    }
    Ok(())
}

pub fn remove(db: &Connection, name: &str) -> Result<()> {
    db.run("DELETE FROM attached_stores WHERE name = ?1", [name]).map(drop)
}

fn read(row: &Row<'_>) -> rusqlite::Result<Attachment> {
    let settings = serde_json::from_str(row.get_ref("settings")?.as_str_or_null()?.unwrap_or("{}"));
    let settings = settings.map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))?;
    Ok(Attachment {
        name: row.get("name")?,
        project_id: row.get("project_id")?,
        path: row.get("path")?,
        preset: row.get("preset")?,
        pattern: row.get("pattern")?,
        map: row.get("map")?,
        ledger_path: row.get("ledger_path")?,
        given_path: row.get("given_path")?,
        options: row.get("options")?,
        fingerprint: row.get("pins")?,
        history: row.get("history")?,
        settings,
    })
}

pub fn find(db: &Connection, name: &str) -> Result<Option<Attachment>> {
    db.row("SELECT * FROM attached_stores WHERE name = ?1", [name], read)
}

pub fn get(db: &Connection, name: &str) -> Result<Attachment> {
    Ok(find(db, name)?.ok_or_else(|| not_found(name))?)
}

pub fn not_found(name: &str) -> Failure {
    Kind::StoreNotFound.because(format!("there is no store {}", quoted(name))).hint("see `forgetctl store list`")
}

/// Returns the stores that can be opened.
pub fn list(db: &Connection, project: Option<&str>) -> Result<Vec<Attachment>> {
    let mut stores = with_manual_steps(db, project)?;
    stores.retain(|store| store.manual_text().is_none());
    Ok(stores)
}

pub fn manual_steps(db: &Connection, project: &str) -> Result<Vec<ManualStep>> {
    let step =
        |store: &Attachment| Some(ManualStep { name: store.name.clone(), text: store.manual_text()?.to_owned() });
    Ok(with_manual_steps(db, Some(project))?.iter().filter_map(step).collect())
}

pub fn with_manual_steps(db: &Connection, project: Option<&str>) -> Result<Vec<Attachment>> {
    db.rows("SELECT * FROM attached_stores WHERE ?1 IS NULL OR project_id = ?1 ORDER BY name", [project], read)
}

pub fn names(db: &Connection, project: Option<&str>) -> Result<Vec<String>> {
    Ok(list(db, project)?.into_iter().map(|store| store.name).collect())
}
