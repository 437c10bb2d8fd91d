//! Paths and files.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use nix::unistd::{AccessFlags, access};

const ROOT: u32 = 0;
const GROUP_WRITES: u32 = 0o020;

pub fn locate(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot open {}", path.display()))
}

/// Returns `path` with `suffix` appended to its file name.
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

/// Creates a private file that the ledger needs, such as its key, and makes it usable by the ledger's owner.
pub fn create_for_ledger(path: &Path, ledger: &Path) -> io::Result<File> {
    let file = private_file().write(true).create_new(true).open(path)?;
    if let Err(error) = share_with_owner(&file, path, ledger) {
        fs::remove_file(path)?;
        return Err(error);
    }
    Ok(file)
}

fn share_with_owner(file: &File, path: &Path, ledger: &Path) -> io::Result<()> {
    let folder_of = |path: &Path| path.canonicalize().map(|path| path.with_file_name(""));
    let Ok(owned) = ledger.metadata() else { return Ok(()) };
    let folder = folder_of(path)?;
    // If the file is in another account's folder, it is kept from the ledger's owner on purpose.
    let is_within_reach = folder == folder_of(ledger)? || folder.metadata()?.uid() == owned.uid();
    if file.metadata()?.uid() == owned.uid() || owned.uid() == ROOT || !is_within_reach {
        return Ok(());
    }
    // Only root may give a file away.
    fchown(file, Some(owned.uid()), Some(owned.gid())).or_else(|_| share_with_group(file, &owned))
}

fn share_with_group(file: &File, ledger: &Metadata) -> io::Result<()> {
    if ledger.mode() & GROUP_WRITES == 0 || fchown(file, None, Some(ledger.gid())).is_err() {
        return Err(io::Error::other("the ledger's owner could not use a file that this account made"));
    }
    file.set_permissions(Permissions::from_mode(0o660))
}
