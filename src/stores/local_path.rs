//! What the stores on a local disk have in common, whether they are one SQLite file or a folder.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};

use super::api::{Location, ScrubJob, Scrubbed};
use crate::base::error::{Failure, Kind};
use crate::base::files;
use crate::base::scrub_method::Method;
use crate::proof::limits::StoreLimit;
use crate::proof::receipt::ScrubState;

/// What the address of a folder of files begins with, and that of any file that is attached with `--unmapped`.
pub const FILES_SCHEME: &str = "files:";

/// What the address of a connector begins with.
pub const PROGRAM_SCHEME: &str = "program:";

pub fn invalid_path(problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field("path")
}

/// Whether a text was meant as a server's address. A message must not quote it as a file's name: it may hold a password.
pub fn is_server_address(text: &str) -> bool {
    let is_connection_string =
        || !Path::new(text).exists() && (text.contains('=') || (text.contains(':') && text.contains('@')));
    !text.starts_with('/') && (text.contains("://") || text.contains("password=") || is_connection_string())
}

/// The location of a file or folder. `scheme` goes before the path, and tells the store's kind even if it is missing.
pub fn locate(scheme: &str, path: &Path) -> Result<Location> {
    let text = |path: &Path| {
        let not_text = || invalid_path(format!("the path {} is not UTF-8", path.display()));
        path.to_str().map(str::to_owned).ok_or_else(not_text)
    };
    Ok(Location {
        address: format!("{scheme}{}", text(&files::locate(path)?)?),
        given_path: Some(text(&std::path::absolute(path)?)?),
        options: None,
    })
}

/// The same text for every name of one file or folder, hard links included.
pub fn identity(scheme: &str, path: &Path) -> String {
    match path.metadata() {
        Ok(file) => format!("{scheme}{}:{}", file.dev(), file.ino()),
        Err(_) => format!("{scheme}{}", path.display()),
    }
}

/// Fails if the store was attached through a link that has since been pointed elsewhere.
pub fn require_same_target(location: &Location, path: &Path) -> Result<()> {
    if let Some(given) = &location.given_path
        && let Ok(target) = Path::new(given).canonicalize()
    {
        ensure!(
            path.canonicalize().is_ok_and(|attached| attached == target),
            "{given} now leads to {}, and led to {} when it was attached; run `forgetctl store add` again",
            target.display(),
            path.display()
        );
    }
    Ok(())
}

/// Whether nothing is left to scrub. A missing path may only be unmounted, so its store must have been removed too.
pub fn is_gone(path: &Path, job: &ScrubJob<'_>) -> Result<bool> {
    Ok(job.attached.is_none() && !path.try_exists()?)
}

/// The outcome of a scrub, which is `limited` if anything was out of its reach.
pub fn scrubbed(method: Option<Method>, out_of_reach: BTreeSet<String>) -> Scrubbed {
    let limit = (!out_of_reach.is_empty()).then_some(StoreLimit { scrub: ScrubState::Limited, out_of_reach });
    Scrubbed { method, limit }
}
