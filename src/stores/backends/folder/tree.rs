//! A folder's files. Every path here is relative to the folder, and no symbolic link in one is ever followed.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;
use walkdir::WalkDir;

/// The new version of a file has this name, with a random ending, until it takes the old one's place.
pub const REWRITE_PREFIX: &str = ".forgetctl-rewrite-";

/// Changes whenever a file is written or replaced.
#[derive(Clone, Copy, PartialEq)]
pub struct Version {
    pub device: u64,
    pub inode: u64,
    pub length: u64,
    changed: (i64, i64),
}

impl Version {
    pub fn of(file: &Metadata) -> Self {
        Self { device: file.dev(), inode: file.ino(), length: file.len(), changed: (file.ctime(), file.ctime_nsec()) }
    }
}

/// What is in a folder, at any depth.
#[derive(Default)]
pub struct Tree {
    pub files: BTreeMap<String, Version>,
    /// A folder comes before the folders in it.
    pub folders: Vec<String>,
    /// Each symbolic link, with the absolute path of what it leads to, if that exists.
    pub links: Vec<(String, Option<PathBuf>)>,
    /// The files whose path is not UTF-8. No key can name them.
    pub unnamed: Vec<PathBuf>,
    /// The files that a killed rewrite left.
    pub leftovers: Vec<String>,
    pub unreadable: Vec<walkdir::Error>,
}

impl Tree {
    pub fn read(root: &Path) -> Self {
        let mut tree = Self::default();
        for entry in WalkDir::new(root).min_depth(1).sort_by_file_name() {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((metadata, entry)) => tree.add(root, entry.path(), &metadata),
                // The application removed it just now.
                Err(error) if error.depth() > 0 && error.io_error().is_some_and(is_missing) => {}
                Err(error) => tree.unreadable.push(error),
            }
        }
        tree
    }

    fn add(&mut self, root: &Path, path: &Path, metadata: &Metadata) {
        let relative = path.strip_prefix(root).unwrap_or(path);
        let name = relative.to_string_lossy().into_owned();
        if metadata.is_symlink() {
            self.links.push((name, path.canonicalize().ok()));
        } else if metadata.is_dir() {
            self.folders.push(name);
        } else if !metadata.is_file() {
            // A pipe, a socket or a device holds no data, and reading one could wait for ever.
        } else if relative.to_str().is_none() {
            self.unnamed.push(relative.to_owned());
        } else if split(&name).1.starts_with(REWRITE_PREFIX) {
            self.leftovers.push(name);
        } else {
            self.files.insert(name, Version::of(metadata));
        }
    }
}

fn is_missing(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotFound
}

/// Splits a path into its folder, which is empty at the top, and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders that a path is in, from the innermost.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

/// An open folder.
pub struct Root {
    pub path: PathBuf,
    pub folder: File,
}

impl Root {
    pub fn open(path: &Path) -> Result<Self> {
        let folder = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { path: path.to_owned(), folder })
    }

    /// Returns `None` if the file is gone.
    pub fn read(&self, path: &str) -> Result<Option<File>> {
        self.open_with(path, OFlag::O_RDONLY)
    }

    /// Opens a file to be changed in place. With `O_APPEND`, Linux would ignore the offset of each write.
    pub fn edit(&self, path: &str) -> Result<Option<File>> {
        self.open_with(path, OFlag::O_RDWR)
    }

    pub fn folder(&self, path: &str) -> Result<Option<File>> {
        self.open_with(if path.is_empty() { "." } else { path }, OFlag::O_RDONLY | OFlag::O_DIRECTORY)
    }

    /// The file's version now, or `None` if it is gone.
    pub fn version(&self, path: &str) -> Result<Option<Version>> {
        Ok(self.read(path)?.map(|file| file.metadata()).transpose()?.as_ref().map(Version::of))
    }

    /// Opens each part of the path by itself, so that one which has become a link since the listing is an error.
    fn open_with(&self, path: &str, flags: OFlag) -> Result<Option<File>> {
        let open = |folder: Option<&File>, name: &str, flags: OFlag| -> io::Result<File> {
            let flags = flags | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK;
            Ok(openat(folder.unwrap_or(&self.folder), name, flags, Mode::empty())?.into())
        };
        let (folders, name) = split(path);
        let opened = (folders.split_terminator('/'))
            .try_fold(None, |folder, name| open(folder.as_ref(), name, OFlag::O_RDONLY | OFlag::O_DIRECTORY).map(Some))
            .and_then(|folder| open(folder.as_ref(), name, flags));
        match opened {
            Err(error) if is_missing(&error) => Ok(None),
            opened => opened.map(Some).with_context(|| format!("cannot open {}", self.shown(path))),
        }
    }

    /// The whole path, for a message.
    pub fn shown(&self, path: &str) -> String {
        self.path.join(path).display().to_string()
    }
}
