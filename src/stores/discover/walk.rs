//! What lies under a folder, by the way in which it is to be read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::stores::backends::chroma::Chroma;
use crate::stores::backends::qdrant::Qdrant;
use crate::stores::records::folder::Folder;

pub enum Found {
    /// A library's folder of vectors. Its files follow it.
    Vectors(PathBuf),
    Database(PathBuf),
    /// Neither a database nor one's side file.
    File(PathBuf),
    /// A symbolic link, which is not followed.
    Link(PathBuf),
    Unreadable(PathBuf, walkdir::Error),
}

/// In the order of the names. `enters` chooses the folders below `root`.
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
        return (Chroma::is_at(&path) || Qdrant::is_at(&path)).then_some(Found::Vectors(path));
    }
    let mut databases =
        ["-wal", "-shm", "-journal"].into_iter().filter_map(|suffix| path.to_str()?.strip_suffix(suffix));
    if !path.is_file() || databases.any(|database| is_database(Path::new(database))) {
        return None;
    }
    Some(if is_database(&path) { Found::Database(path) } else { Found::File(path) })
}

fn is_database(path: &Path) -> bool {
    let mut header = [0; 16];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *b"SQLite format 3\0"
}

/// Whether a database is one of a vector library's own, which is never a store by itself.
pub fn is_part_of_vectors(database: &Path) -> bool {
    let is_in_qdrant = database.ends_with("storage.sqlite") && database.ancestors().nth(3).is_some_and(Qdrant::is_at);
    is_in_qdrant || database.ends_with("chroma.sqlite3")
}
