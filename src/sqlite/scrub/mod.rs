//! Removes what deleted rows leave in an SQLite file.

mod derived;
mod settle;
mod sweep;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use rusqlite::Connection;
use serde::Serialize;
use strum::{Display, EnumString};

pub use settle::settle;

use crate::base::error::{Failure, Kind};
use crate::base::files::locate;
use crate::base::names::stored_as_text;
use crate::sqlite::walk;
use crate::sqlite::{self, Query};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Method {
    Sweep,
    Rewrite,
}

stored_as_text!(Method);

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

/// The part of a scrub that runs inside the caller's write transaction. `None` means that the file
/// is still to be rewritten.
pub fn clean(db: &Connection, method: Method) -> Result<Option<Report>> {
    derived::refresh(db)?;
    match method {
        Method::Sweep => sweep::sweep(db),
        Method::Rewrite => Ok(None),
    }
}

pub fn rewrite(db: &Connection) -> Result<Report> {
    db.execute_batch("VACUUM")?;
    // Rowids may have changed, and a full-text index would then point at other rows.
    let transaction = db.write_transaction()?;
    derived::refresh(db)?;
    transaction.commit()?;
    let pages = db.value("PRAGMA page_count", [])?;
    Ok(Report { method: Method::Rewrite, pages, pages_written: pages, out_of_reach: Vec::new() })
}

/// Scrubs another program's file. It is rewritten only when asked, since its rowids may change.
///
/// `impersonal` names tables that hold nothing personal, so an index among them is never a limit.
pub fn scrub_file(path: &Path, method: Method, wait: Duration, impersonal: &BTreeSet<String>) -> Result<Report> {
    let path = locate(path)?;
    let db = sqlite::open(&path, wait)?;
    if db.logical_size()? == 0 {
        bail!(Kind::InvalidInput.because(format!("{} is empty, not an SQLite database", path.display())));
    }
    sqlite::require_safe_to_write(&db, &path).map_err(|error| match Failure::of(&error) {
        refusal if refusal.kind == Kind::InvalidInput => Failure { kind: Kind::ScrubPending, ..refusal },
        failure => failure,
    })?;
    let transaction = db.write_transaction()?;
    let swept = clean(&db, method)?;
    transaction.commit()?;
    let mut report = match swept {
        Some(report) => report,
        None if method == Method::Rewrite => rewrite(&db)?,
        None => {
            let why = if can_sweep() { "its pages have reserved bytes" } else { "this build lacks sqlite_dbpage" };
            bail!(
                Kind::ScrubPending
                    .because(format!("{} cannot be swept: {why}", path.display()))
                    .hint("`forgetctl scrub --rewrite` uses VACUUM, which may renumber rowids")
            )
        }
    };
    report
        .out_of_reach
        .retain(|limit| !limit.strip_prefix("full_text_index:").is_some_and(|name| impersonal.contains(name)));
    settle(&db, &path, wait)?;
    Ok(report)
}
