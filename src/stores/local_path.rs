//! What the stores on a local disk have in common, be they one SQLite file or a folder with some.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::base::error::{Failure, Kind};
use crate::base::files::locate;
use crate::ledger::attachments::Attachment;
use crate::proof::limits::StoreLimit;
use crate::proof::receipt::ScrubState;
use crate::sqlite_file::scrub::Method;
use crate::stores::api::session::{Address, Scrubbed, Settings};

pub fn invalid_path(problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field("path")
}

pub fn refuse_server_settings(settings: &Settings) -> Result<()> {
    ensure!(
        settings.schema.is_none() && settings.scrub.is_none(),
        Kind::Usage.because("--schema and --scrub are for PostgreSQL")
    );
    Ok(())
}

/// `scheme` goes before the path.
pub fn address(scheme: &str, path: &Path) -> Result<Address> {
    let text = |path: &Path| {
        let not_text = || invalid_path(format!("the path {} is not UTF-8", path.display()));
        path.to_str().map(str::to_owned).ok_or_else(not_text)
    };
    Ok(Address {
        path: format!("{scheme}{}", text(&locate(path)?)?),
        given: Some(text(&std::path::absolute(path)?)?),
        options: None,
    })
}

/// The store's path, provided that the name it was attached by has not come to mean another.
pub fn current<'p>(store: &Attachment, path: &'p Path) -> Result<&'p Path> {
    if let Some(given) = &store.given_path
        && let Ok(target) = Path::new(given).canonicalize()
    {
        ensure!(
            path.canonicalize().is_ok_and(|attached| attached == target),
            "{given} now leads to {}, and led to {} when it was attached; run `forgetctl store add` again",
            target.display(),
            path.display()
        );
    }
    Ok(path)
}

/// A missing path may only be unmounted. Once its store is removed too, it is taken as gone.
pub fn is_gone(path: &Path, attached: Option<&Attachment>) -> Result<bool> {
    Ok(attached.is_none() && !path.try_exists()?)
}

pub fn scrubbed(method: Option<Method>, out_of_reach: BTreeSet<String>) -> Scrubbed {
    let limit = (!out_of_reach.is_empty()).then_some(StoreLimit { scrub: ScrubState::Limited, out_of_reach });
    Scrubbed { method, limit }
}
