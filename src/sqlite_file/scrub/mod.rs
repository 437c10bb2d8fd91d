//! Removes what deleted rows leave in an SQLite file.

mod dividers;
mod full_text;
mod leaves;
mod old_pages;
mod online;
mod row_set;
mod savepoint;
mod statistics;
mod summary;
mod survey;
mod sweep;
mod vacuum;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::Connection;
use serde::Serialize;

pub use leaves::tidy_leaves;

use self::savepoint::{attempt, tolerate};
use super::catalog::{self, TableKind};
use super::{Query, vec0, walk};
use crate::base::error::{Failure, Kind};
use crate::base::files::locate;
pub use crate::base::scrub_method::Method;
use crate::base::text::quoted;
use crate::sqlite_file;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub method: Method,
    pub pages: u64,
    pub pages_written: u64,
    /// What this scrub could not remove or could not check. It is logged, so it holds no user data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub out_of_reach: Vec<String>,
}

/// Whether this build's SQLite has `sqlite_dbpage`.
pub fn can_sweep() -> bool {
    Connection::open_in_memory().is_ok_and(|db| walk::is_supported(&db))
}

/// Scrubs a file whose rowids are not the application's to keep, so it is rewritten where it cannot be swept.
pub fn scrub_own(db: &Connection, path: &Path, method: Method, wait: Duration) -> Result<Report> {
    let method = if sweep::is_possible(db)? { method } else { Method::Rewrite };
    scrub(db, path, method, wait, &BTreeSet::new())
}

/// No transaction may be open.
fn scrub(
    db: &Connection,
    path: &Path,
    method: Method,
    wait: Duration,
    impersonal: &BTreeSet<String>,
) -> Result<Report> {
    // Live rows come first, since the pages that they free are leftovers in their turn.
    let (mut clean, as_of) = clean_indexes(db)?;
    let transaction = db.write_transaction()?;
    // Their names may have gone to other indexes.
    if schema_version(db)? != as_of {
        clean.clear();
    }
    statistics::resample(db)?;
    let limits = purge_indexes(db, &clean, impersonal)?;
    transaction.commit()?;
    let report = match method {
        Method::Rewrite => vacuum::vacuum(db)?,
        Method::Sweep if db.value::<String>("PRAGMA journal_mode", [])? == "wal" => {
            // The checkpoint makes the sweep durable, so no turn need wait for the disk.
            db.execute_batch("PRAGMA synchronous = NORMAL")?;
            let swept = online::sweep(db, path, wait);
            db.execute_batch("PRAGMA synchronous = FULL")?;
            swept?
        }
        // With a rollback journal a reader blocks writers too, and nothing says which pages have changed.
        Method::Sweep => sweep::at_once(db)?,
    };
    old_pages::remove(db, path, wait)?;
    Ok(Report { out_of_reach: [limits, report.out_of_reach].concat(), ..report })
}

fn schema_version(db: &Connection) -> Result<i64> {
    db.value("PRAGMA schema_version", [])
}

/// The erased rows are gone already, so an index that lacks them now will not gain them.
/// Also returns the version of the schema that was read.
fn clean_indexes(db: &Connection) -> Result<(BTreeSet<String>, i64)> {
    let _snapshot = db.unchecked_transaction()?;
    let mut clean = BTreeSet::new();
    for table in catalog::tables(db)? {
        if let TableKind::FullText(kind) = table.kind
            && full_text::is_clean(db, &table.name, kind)?
        {
            clean.insert(table.name);
        }
    }
    Ok((clean, schema_version(db)?))
}

/// Returns a limit for each full-text index or vector table that may still hold something of a deleted row.
fn purge_indexes(db: &Connection, clean: &BTreeSet<String>, impersonal: &BTreeSet<String>) -> Result<Vec<String>> {
    let mut limits = Vec::new();
    for table in catalog::tables(db)?.into_iter().filter(|table| !clean.contains(&table.name)) {
        let (label, is_clean) = if let TableKind::FullText(kind) = table.kind {
            ("full_text_index", full_text::purge(db, &table.name, kind))
        } else if let Some(layout) = vec0::Layout::of(db, &table) {
            let purged = layout.and_then(|layout| attempt(db, || layout.purge(db)));
            ("vector_table", tolerate(db, purged).map(|purged| purged.is_some()))
        } else {
            continue;
        };
        let is_clean = is_clean.with_context(|| format!("cannot scrub the index {}", quoted(&table.name)))?;
        // An index of another table's text may keep the terms of that table's former rows, whatever the map calls it.
        let has_others_text =
            matches!(table.kind, TableKind::FullText(kind) if kind.content == catalog::Content::External);
        if !is_clean && (has_others_text || !impersonal.contains(&table.name)) {
            limits.push(format!("{label}:{}", table.name));
        }
    }
    Ok(limits)
}

/// Scrubs another program's file. It is rewritten only when asked, since its rowids may change.
///
/// `impersonal` names tables that hold nothing personal, so an index among them is no limit, unless its content is external.
pub fn scrub_file(path: &Path, method: Method, wait: Duration, impersonal: &BTreeSet<String>) -> Result<Report> {
    let path = locate(path)?;
    let db = sqlite_file::open(&path, wait)?;
    if db.logical_size()? == 0 {
        bail!(Kind::InvalidInput.because(format!("{} is empty, not an SQLite database", path.display())));
    }
    sqlite_file::require_safe_to_write(&db, &path).map_err(|error| match Failure::of(&error) {
        refusal if refusal.kind == Kind::InvalidInput => Failure { kind: Kind::ScrubPending, ..refusal },
        failure => failure,
    })?;
    if method == Method::Sweep && !sweep::is_possible(&db)? {
        let why = if can_sweep() { "its pages have reserved bytes" } else { "this build lacks sqlite_dbpage" };
        bail!(
            Kind::ScrubPending
                .because(format!("{} cannot be swept: {why}", path.display()))
                .hint("`forgetctl scrub --rewrite` uses VACUUM, which may renumber rowids")
        );
    }
    scrub(&db, &path, method, wait, impersonal)
}
