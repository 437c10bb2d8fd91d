//! An output file that appears whole or not at all, and never replaces another file.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::{Builder, NamedTempFile};

use super::error::{Failure, Kind};

pub const TEMPORARY_PREFIX: &str = ".forgetctl-";

pub struct NewFile {
    pub path: PathBuf,
    /// The command-line option that named the file, for error messages.
    field: &'static str,
}

impl NewFile {
    /// Fails early, so that no work is done for a file that could not be written.
    pub fn at(path: &Path, field: &'static str) -> Result<Self> {
        let new = Self { path: path.to_owned(), field };
        ensure!(path.symlink_metadata().is_err(), new.taken());
        new.scratch()?;
        Ok(new)
    }

    fn taken(&self) -> Failure {
        Kind::InvalidInput
            .because(format!("{} is there already", self.path.display()))
            .field(self.field)
            .hint("name a new file; nothing is ever written over")
    }

    pub fn cannot_write(&self) -> String {
        format!("cannot write {}", self.path.display())
    }

    /// Creates an unnamed file on the same disk, which disappears even if the process is killed.
    pub fn scratch(&self) -> Result<File> {
        tempfile::tempfile_in(folder_of(&self.path)).with_context(|| self.cannot_write())
    }

    /// Writes a temporary file that only its owner may read. It is removed unless it is passed to `keep`.
    pub fn write_temporary(&self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<NamedTempFile> {
        let write = || -> io::Result<_> {
            let mut temporary = Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder_of(&self.path))?;
            fill(temporary.as_file_mut())?;
            temporary.as_file().sync_all()?;
            Ok(temporary)
        };
        write().with_context(|| self.cannot_write())
    }

    pub fn keep(&self, temporary: NamedTempFile) -> Result<()> {
        match temporary.persist_noclobber(&self.path).map_err(|failed| failed.error) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => bail!(self.taken()),
            kept => {
                kept.and_then(|_| File::open(folder_of(&self.path))?.sync_all()).with_context(|| self.cannot_write())
            }
        }
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
