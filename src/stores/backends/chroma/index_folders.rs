//! Lists and removes the folders of vector indexes, including those that deleted collections left
//! behind.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use uuid::Uuid;

use super::index::FILES;
use crate::base::files::is_writable;

pub struct IndexFolder {
    path: PathBuf,
    pub files: Vec<PathBuf>,
}

pub fn is_segment_id(name: &str) -> bool {
    Uuid::try_parse(name).is_ok_and(|id| id.to_string() == name)
}

/// Lists the index folders. A folder that is named like an index but holds only other files is not
/// Chroma's, and is left out.
pub fn list(folder: &Path) -> Result<Vec<IndexFolder>> {
    let mut found = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() && path.file_name().and_then(|name| name.to_str()).is_some_and(is_segment_id) {
            let files = entries(&path)?;
            if files.is_empty() || files.iter().any(|file| is_index_file(file)) {
                found.push(IndexFolder { path, files });
            }
        }
    }
    Ok(found)
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    paths.with_context(|| format!("cannot read {}", folder.display()))
}

fn is_index_file(file: &Path) -> bool {
    FILES.iter().any(|name| file.ends_with(name))
}

impl IndexFolder {
    /// Refuses a folder that is unsafe to zero. Zeroing must not reach a backup through a link, or
    /// a file that is not Chroma's.
    pub fn require_removable(&self) -> Result<()> {
        for path in [&self.path].into_iter().chain(&self.files) {
            let metadata = path.symlink_metadata()?;
            let shown = path.display();
            ensure!(!metadata.is_symlink(), "{shown} is a link, and an erasure would have to remove it");
            ensure!(is_writable(path), "this account cannot write {shown}");
            if *path != self.path {
                ensure!(metadata.is_file() && is_index_file(path), "{shown} is not a file that Chroma 1.5.9 writes");
                ensure!(metadata.nlink() == 1, "{shown} has other hard links, which zeroing it would spoil");
            }
        }
        Ok(())
    }

    /// Zeroes and deletes the folder's files. The folder is first renamed to an id that no segment
    /// has, so that Chroma never finds half an index.
    pub fn remove(&self) -> Result<()> {
        let parent = self.path.parent().context("an index has no parent folder")?;
        let aside = parent.join(Uuid::new_v4().to_string());
        let remove = || -> Result<()> {
            fs::rename(&self.path, &aside)?;
            File::open(parent)?.sync_all()?;
            for path in entries(&aside)?.iter().filter(|path| is_index_file(path)) {
                let mut file = File::options().write(true).open(path)?;
                io::copy(&mut io::repeat(0).take(file.metadata()?.len()), &mut file)?;
                file.sync_all()?;
                fs::remove_file(path)?;
            }
            fs::remove_dir(&aside)?;
            Ok(File::open(parent)?.sync_all()?)
        };
        remove().with_context(|| format!("cannot remove {}", self.path.display()))
    }
}
