//! Searches a ledger, its audit log and its stores, or other files and folders, for a text.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow};

use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{Ledger, Location};
use crate::scan::Scan;
use crate::sqlite_file::is_database;
use crate::stores::discover::walk::{Found, walk};
use crate::stores::engine::authentication::require_trusted;
use crate::stores::{self, Timeouts};

pub struct Scanned {
    pub store: Attachment,
    pub paths: Vec<String>,
}

/// Scans the ledger, its audit log and its stores. Returns each store with the paths under which
/// its findings are reported.
pub fn everything(location: &Location, project: Option<&str>, scan: &mut Scan) -> Result<Vec<Scanned>> {
    let ledger = Ledger::open_untouched(location)?;
    let attached = attachments::list(&ledger.db, project)?;
    let timeouts = stores::timeouts(&ledger);
    let attached: Vec<_> = attached.into_iter().map(|store| (require_trusted(&ledger, &store), store)).collect();
    drop(ledger);
    scan.database(&location.ledger);
    scan.plain_file(&location.audit_log);
    let mut scanned = Vec::new();
    for (bound, store) in attached {
        let before = scan.paths.len();
        match bound {
            Ok(()) => stores::scan(&store, timeouts, scan),
            unbound => scan.note_failure(Path::new(&store.path), unbound),
        }
        scanned.push(Scanned { paths: scan.paths[before..].to_vec(), store });
    }
    Ok(scanned)
}

/// Scans a path from the command line: a file, or everything under a folder.
pub fn named(path: &Path, location: &Location, scan: &mut Scan) {
    // A file that is named like a database and is none may be an encrypted one, which must not pass for searched.
    let is_named_like_database =
        path.extension().is_some_and(|extension| ["db", "sqlite", "sqlite3"].iter().any(|known| extension == *known));
    if path.is_file() && !is_database(path) && !is_named_like_database {
        return scan.plain_file(path);
    }
    if !path.is_dir() {
        return scan.database(path);
    }
    let mut read_with_store = HashSet::<String>::new();
    for found in walk(path, |_| true) {
        match found {
            Found::StoreFolder(folder) => {
                let store = Attachment { path: folder.display().to_string(), ..Attachment::default() };
                let before = scan.paths.len();
                stores::scan(&store, Timeouts::waiting(location.wait), scan);
                read_with_store.extend(scan.paths[before..].iter().cloned());
            }
            Found::Database(file) | Found::File(file) if read_with_store.contains(&*file.to_string_lossy()) => {}
            Found::Database(file) => scan.database(&file),
            Found::File(file) => scan.plain_file(&file),
            Found::Link(link) if link.canonicalize().is_ok_and(|target| !is_under(&target, path)) => {
                scan.note_failure(&link, Err(anyhow!("it is a link that leads out of the folder; name it to scan it")));
            }
            Found::Link(_) | Found::Folder(_) => {}
            Found::Unreadable(path, error) => scan.note_failure(&path, Err(error.into())),
        }
    }
}

fn is_under(path: &Path, folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| path.starts_with(folder))
}
