//! Paths and files.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use nix::unistd::{AccessFlags, access};

pub fn locate(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot open {}", path.display()))
}

pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The file's length, or 0 if it is not there.
pub fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

pub fn is_writable(path: &Path) -> bool {
    access(path, AccessFlags::W_OK).is_ok()
}

/// Opens a file for reading, once, and never closes it: closing any descriptor of a file drops the
/// locks that this process's SQLite connections hold on it.
pub fn held_open(path: &Path) -> io::Result<&'static File> {
    static BY_INODE: Mutex<BTreeMap<(u64, u64), &File>> = Mutex::new(BTreeMap::new());
    let metadata = path.metadata()?;
    let inode = (metadata.dev(), metadata.ino());
    let mut held = BY_INODE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(file) = held.get(&inode) {
        return Ok(file);
    }
    let file = Box::leak(Box::new(File::open(path)?));
    held.insert(inode, file);
    Ok(file)
}

/// Options for a file that only its owner may read.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}
