//! mem0's history file, as a part of the store that has the memories. A row of history names no subject,
//! only its memory, so it is found through that and must go first.

mod eraser;
mod file;
mod neighbours;
mod reader;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub use self::file::HistoryFile;
use self::neighbours::Neighbour;
pub use self::neighbours::share_history;
pub use self::reader::WithHistory;
use crate::base::error::Kind;
use crate::ledger::attachments::Attachment;
use crate::ledger::store_scrubs::PendingScrub;
use crate::proof::limits::StoreLimit;
use crate::scan::Scan;
use crate::sqlite_file::scrub::Method;
use crate::stores::api::session::{Backend, Reader, Scrubbed, Timeouts};
use crate::stores::backends::sqlite::Sqlite;
use crate::stores::map::Map;
use crate::stores::map::preset::Preset;

/// Names the file, so that it is scrubbed even after its store is removed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ScrubScope {
    History(String),
}

/// Checks what `--history` was given. Links are followed at each use, as mem0 follows them.
pub fn locate(given: &Path, preset: Option<Preset>) -> Result<String> {
    ensure!(matches!(preset, Some(Preset::Mem0)), Kind::Usage.because("--history is for the preset mem0"));
    let invalid = |problem| Kind::InvalidInput.because(format!("{} {problem}", given.display())).field("history");
    ensure!(given.is_file(), invalid("is not a file"));
    Ok(std::path::absolute(given)?.into_os_string().into_string().map_err(|_| invalid("is not UTF-8"))?)
}

/// The history file of a store, as an SQLite store of the same name.
fn companion(store: &Attachment) -> Option<Attachment> {
    let given = store.history.as_ref()?;
    let path = Path::new(given).canonicalize().ok().and_then(|path| path.into_os_string().into_string().ok());
    Some(Attachment {
        name: store.name.clone(),
        project_id: store.project_id.clone(),
        path: path.unwrap_or_else(|| given.clone()),
        preset: Some(Preset::Mem0History.to_string()),
        ..Attachment::default()
    })
}

/// Opens the stores' history files, and those of `others` that share one.
pub fn open<R: Reader + ?Sized>(
    stores: &[&Attachment],
    others: &[Attachment],
    timeouts: Timeouts,
    open: impl Fn(&Attachment) -> Result<Box<R>>,
) -> Result<Vec<HistoryFile<R>>> {
    let read = |store: &Attachment| -> Result<Box<dyn Reader>> {
        let mut reader = crate::stores::backend(&store.path).read(store, timeouts)?;
        reader.fit(store, Map::of(store)?).map(|()| reader)
    };
    let mut files = BTreeMap::new();
    for (store, companion) in stores.iter().filter_map(|store| Some((store, companion(store)?))) {
        let path = &companion.path;
        let cannot_use = || format!("cannot use the history file {}", companion.path);
        let file = match files.entry(path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let reader = open(&companion).with_context(cannot_use)?;
                let neighbours = others.iter().filter(|other| share_history(store, other));
                let neighbours =
                    neighbours.map(|other| Neighbour { name: other.name.clone(), reader: read(other).ok() });
                place.insert(HistoryFile::new(path.clone(), reader, neighbours.collect()))
            }
        };
        file.fit(&companion).with_context(cannot_use)?;
    }
    Ok(files.into_values().collect())
}

/// Scrubs a store and its history files, the one though the other fails.
pub fn scrub(
    path: &str,
    pending: &PendingScrub,
    attached: Option<&Attachment>,
    method: Method,
    timeouts: Timeouts,
) -> Result<Scrubbed> {
    let mut pending = pending.clone();
    let companion = attached.and_then(companion);
    let mut files = BTreeSet::from_iter(companion.iter().map(|file| file.path.clone()));
    pending.states.retain(|scrub_state| {
        serde_json::from_str(scrub_state).map(|ScrubScope::History(file)| files.insert(file)).is_err()
    });
    let of_memories = crate::stores::backend(path).scrub(&pending, attached, method, timeouts);

    let mut limits = Vec::new();
    for file in files {
        let attached = companion.as_ref().filter(|companion| companion.path == file);
        (pending.path, pending.states) = (Some(file), Vec::new());
        limits.extend(Sqlite.scrub(&pending, attached, method, timeouts)?.limit);
    }
    let Scrubbed { method, limit } = of_memories?;
    Ok(Scrubbed { method, limit: limits.into_iter().chain(limit).reduce(StoreLimit::and) })
}

/// Scans a store and its history file.
pub fn scan(store: &Attachment, timeouts: Timeouts, scan: &mut Scan) {
    crate::stores::backend(&store.path).scan(store, timeouts, scan);
    if let Some(file) = companion(store) {
        Sqlite.scan(&file, timeouts, scan);
    }
}
