//! Walks a folder, and classifies each entry by how it has to be read.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::sqlite_file::is_database;
use crate::stores::registry;

pub enum Found {
    /// A folder that is a store, as Chroma's is. The walk goes on with its files.
    StoreFolder(PathBuf),
    /// Any other folder.
    Folder(PathBuf),
    Database(PathBuf),
    /// Any other file, except a database's WAL, index or journal.
    File(PathBuf),
    /// A symbolic link, which is not followed.
    Link(PathBuf),
    Unreadable(PathBuf, walkdir::Error),
}

/// Visits the entries in order of their names. A folder below `root` is entered only if `enters`
/// accepts it.
pub fn walk(root: &Path, enters: impl Fn(&Path) -> bool) -> impl Iterator<Item = Found> {
    let is_wanted = move |entry: &DirEntry| entry.depth() == 0 || !entry.file_type().is_dir() || enters(entry.path());
    WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted).filter_map(move |entry| match entry {
        Ok(entry) if entry.path_is_symlink() && entry.depth() > 0 => Some(Found::Link(entry.into_path())),
        Ok(entry) => classify(entry.into_path()),
        Err(error) => Some(Found::Unreadable(error.path().unwrap_or(root).to_owned(), error)),
    })
}

pub fn classify(path: PathBuf) -> Option<Found> {
    if path.is_dir() {
        return Some(if registry::is_store_folder(&path) { Found::StoreFolder(path) } else { Found::Folder(path) });
    }
    let mut databases =
        ["-wal", "-shm", "-journal"].into_iter().filter_map(|suffix| path.to_str()?.strip_suffix(suffix));
    if !path.is_file() || databases.any(|database| is_database(Path::new(database))) {
        return None;
    }
    Some(if is_database(&path) { Found::Database(path) } else { Found::File(path) })
}
