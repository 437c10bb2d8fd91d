//! Finds the copies of erased records that the file system or git keeps.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::erase::each_edit;
use super::store::Folder;
use crate::stores::api::Rows;

const HARD_LINKS: &str = "hard_links";
const GIT_HISTORY: &str = "git_history";

pub fn out_of_reach(folder: &Folder, rows: &Rows) -> Result<Vec<String>> {
    // By inode: how many hard links it has, and which of them the erasure removes or replaces.
    let mut unlinked = HashMap::<_, (u64, BTreeSet<String>)>::new();
    let mut git = Git::default();
    let mut is_tracked = false;
    each_edit(folder, rows, |edit| {
        let Some(file) = folder.root.read(edit.source.path)? else { return Ok(()) };
        let metadata = file.metadata()?;
        if !edit.is_in_place(&file)? {
            let (_, names) = unlinked.entry(metadata.ino()).or_insert((metadata.nlink(), BTreeSet::new()));
            names.insert(edit.source.path.to_owned());
        }
        is_tracked = is_tracked || git.may_track(&folder.root.path.join(edit.source.path));
        Ok(())
    })?;
    let has_other_link = unlinked.values().any(|(links, names)| *links > names.len() as u64);
    let found = [(GIT_HISTORY, is_tracked), (HARD_LINKS, has_other_link)].into_iter();
    Ok(found.filter(|(_, is_found)| *is_found).map(|(name, _)| name.to_owned()).collect())
}

/// Reads git's index of tracked files. Git itself is not run, since a repository's settings can make it run programs.
#[derive(Default)]
struct Git {
    /// By folder. `None` for a folder that is not the top of a work tree.
    indexes: HashMap<PathBuf, Option<Index>>,
}

enum Index {
    /// The file, in which each tracked path is written out and ends with a NUL.
    Plain(Vec<u8>),
    /// It cannot be read, shortens its paths, or is split in two. Any file may be tracked.
    Unknown,
}

impl Git {
    fn may_track(&mut self, file: &Path) -> bool {
        file.ancestors().skip(1).any(|top| {
            match self.indexes.entry(top.to_owned()).or_insert_with(|| read_index(top)) {
                Some(Index::Plain(bytes)) => {
                    let path = file.strip_prefix(top).unwrap_or(file).as_os_str().as_bytes();
                    memchr::memmem::find(bytes, &[path, b"\0"].concat()).is_some()
                }
                other => other.is_some(),
            }
        })
    }
}

fn read_index(top: &Path) -> Option<Index> {
    let mut repository = top.join(".git");
    // In a linked work tree or a submodule, `.git` is a file that says where the repository is.
    if repository.is_file() {
        repository = top.join(fs::read_to_string(&repository).ok()?.strip_prefix("gitdir:")?.trim());
    }
    let index = repository.join("index");
    if matches!(index.try_exists(), Ok(false)) {
        return None;
    }
    let mut entries = repository.read_dir().into_iter().flatten().flatten();
    let is_split = entries.any(|entry| entry.file_name().as_bytes().starts_with(b"sharedindex."));
    let bytes = if index.is_file() && !is_split { fs::read(index).unwrap_or_default() } else { Vec::new() };
    let has_plain_paths = matches!(bytes[..], [b'D', b'I', b'R', b'C', 0, 0, 0, 2 | 3, ..]);
    Some(if has_plain_paths { Index::Plain(bytes) } else { Index::Unknown })
}
