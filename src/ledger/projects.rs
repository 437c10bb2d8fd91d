//! Which projects a ledger has, and which one a command means.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use rusqlite::Connection;
use strum::VariantArray;

use super::records::{self, IN_PROJECT};
use super::tables::Table;
use crate::base::error::Kind;
use crate::base::text::{quoted, quoted_list};
use crate::sqlite_file::Query;

const DEFAULT: &str = "default";
/// How many projects a message names.
const SHOWN: usize = 10;

/// Returns up to `most` projects from each table that names projects.
fn first_few(db: &Connection, most: usize) -> Result<BTreeSet<String>> {
    let mut projects =
        BTreeSet::from_iter(db.column("SELECT id FROM known_projects LIMIT ?1", [most.min(i64::MAX as usize)])?);
    for table in Table::VARIANTS {
        let sql = format!("SELECT project_id FROM {table} WHERE project_id > ?2 ORDER BY 1 LIMIT 1");
        projects.extend(records::distinct(db, &sql, None, most)?);
    }
    Ok(projects)
}

pub fn all(db: &Connection) -> Result<BTreeSet<String>> {
    first_few(db, usize::MAX)
}

/// Returns the named project, or all projects if none is named.
pub fn covered(db: &Connection, named: Option<&str>) -> Result<BTreeSet<String>> {
    named.map_or_else(|| all(db), |project| Ok([known(db, Some(project))?].into()))
}

/// Returns the named project, or the ledger's only project if none is named.
pub fn chosen(db: &Connection, named: Option<&str>) -> Result<String> {
    if let Some(project) = named {
        return Ok(project.to_owned());
    }
    let mut projects = first_few(db, SHOWN)?;
    if projects.len() > 1 {
        let message = format!("the ledger has several projects, such as {}", quoted_list(projects.iter().take(SHOWN)));
        bail!(Kind::ProjectRequired.because(message).field("project").hint("choose one with --project"));
    }
    Ok(projects.pop_first().unwrap_or_else(|| DEFAULT.to_owned()))
}

/// Like `chosen`, but refuses a project that the ledger has never seen, since that is likely a typing mistake.
pub fn known(db: &Connection, named: Option<&str>) -> Result<String> {
    let project = chosen(db, named)?;
    if db.any("SELECT 1 FROM known_projects WHERE id = ?1", [&project])? {
        return Ok(project);
    }
    for table in Table::VARIANTS {
        if db.any(&format!("SELECT 1 FROM {table} WHERE {IN_PROJECT}"), [&project])? {
            return Ok(project);
        }
    }
    let others = first_few(db, SHOWN)?;
    if others.is_empty() && project == DEFAULT {
        return Ok(project);
    }
    let hint = if others.is_empty() {
        "it has no projects yet".to_owned()
    } else {
        format!("it has {}", quoted_list(others.iter().take(SHOWN)))
    };
    bail!(
        Kind::ProjectNotFound
            .because(format!("the ledger has never seen the project {}", quoted(&project)))
            .field("project")
            .hint(hint)
    )
}

/// Keeps a project known after its records are gone.
pub fn remember(db: &Connection, project: &str) -> Result<()> {
    db.run("INSERT OR IGNORE INTO known_projects VALUES (?1)", [project]).map(drop)
}
