//! mem0's history file, treated as a part of the store that has the memories. A row of history names its memory
//! and no subject. So it is found through the memory, and must be deleted before it.

mod file;
mod joined;
mod neighbours;
mod session;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use self::file::HistoryFile;
pub use self::file::marked_table;
pub use self::joined::WithHistory;
use self::neighbours::Neighbour;
use super::open::connect;
use crate::base::error::Kind;
use crate::ledger::attachments::Attachment;
use crate::stores::api::{Access, Timeouts};
use crate::stores::map::preset::{MEM0, MEM0_HISTORY};

/// The scrub state of a commit in a history file. It names the file, so that it is scrubbed even if its store is removed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ScrubState {
    History(String),
}

/// Checks what `--history` was given. Links are not resolved here but at each use, as mem0 does.
pub fn locate(given: &Path, preset: Option<&str>) -> Result<String> {
    ensure!(preset == Some(MEM0), Kind::Usage.because("--history is for the preset mem0"));
    let invalid = |problem| Kind::InvalidInput.because(format!("{} {problem}", given.display())).field("history");
    ensure!(given.is_file(), invalid("is not a file"));
    Ok(std::path::absolute(given)?.into_os_string().into_string().map_err(|_| invalid("is not UTF-8"))?)
}

/// Describes a store's history file as an SQLite store of the same name.
pub fn as_store(store: &Attachment) -> Option<Attachment> {
    let given = store.history.as_ref()?;
    let path = Path::new(given).canonicalize().ok().and_then(|path| path.into_os_string().into_string().ok());
    Some(Attachment {
        name: store.name.clone(),
        project_id: store.project_id.clone(),
        path: path.unwrap_or_else(|| given.clone()),
        preset: Some(MEM0_HISTORY.to_owned()),
        ..Attachment::default()
    })
}

/// Whether two stores have one history file.
pub fn share_history(one: &Attachment, other: &Attachment) -> bool {
    as_store(one).zip(as_store(other)).is_some_and(|(one, other)| one.path == other.path)
}

/// Opens the history files of `stores`. Each of `others` that shares one of these files is opened for reading too.
pub fn open_files(
    stores: &[&Attachment],
    others: &[Attachment],
    access: Access,
    timeouts: Timeouts,
) -> Result<Vec<HistoryFile>> {
    let mut files = BTreeMap::new();
    for store in stores {
        let Some(history) = as_store(store) else { continue };
        let cannot_use = || format!("cannot use the history file {}", history.path);
        let file = match files.entry(history.path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => {
                let session = connect(&history, access, timeouts).with_context(cannot_use)?;
                let sharing = others.iter().filter(|other| share_history(store, other));
                let neighbours = sharing.map(|other| Neighbour::open(other, timeouts)).collect();
                vacant.insert(HistoryFile::new(history.path.clone(), session, neighbours))
            }
        };
        file.bind(&history).with_context(cannot_use)?;
    }
    Ok(files.into_values().collect())
}

/// Splits a store's scrub states into the paths of the history files to scrub, and the states of the store itself.
pub fn split_scrub_states(states: &[String]) -> (BTreeSet<String>, Vec<String>) {
    let mut history_paths = BTreeSet::new();
    let mut own = Vec::new();
    for state in states {
        match serde_json::from_str(state) {
            Ok(ScrubState::History(path)) => _ = history_paths.insert(path),
            Err(_) => own.push(state.clone()),
        }
    }
    (history_paths, own)
}
