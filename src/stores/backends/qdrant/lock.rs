//! The lock that a client holds on its folder for as long as it runs.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::fcntl::{Flock, FlockArg};

/// Takes the lock, or fails if a client holds it. Returns `None` if it is unknown whether a client
/// runs, because the lock file is missing or the file system has no locks.
pub fn take(folder: &Path) -> Result<Option<Flock<File>>> {
    let path = folder.join(".lock");
    let file = match File::options().read(true).write(true).open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.with_context(|| format!("cannot open {}", path.display()))?,
    };
    match Flock::lock(file, FlockArg::LockExclusiveNonblock) {
        Err((_, Errno::EWOULDBLOCK)) => bail!(
            "a Qdrant client has {} open, and would write its points back from memory; stop it first",
            folder.display()
        ),
        locked => Ok(locked.ok()),
    }
}
