//! A file or folder in a format that forgetctl cannot erase from, such as FAISS's or LanceDB's.
//! It is attached with `--unmapped`, and its bytes are only searched.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::base::files;
use crate::proof::limits::StoreLimit;
use crate::proof::receipt::UNMAPPED_FILES;
use crate::scan::Scan;
use crate::stores::api::{
    Access, Atomicity, Capabilities, Content, Driver, Guard, Location, Options, Row, Rows, ScrubJob, Scrubbed, Search,
    Session, StoreConfig, StoreKind, TableOutline, Timeouts,
};
use crate::stores::local_path::{self, OPAQUE_SCHEME, invalid_path};
use crate::stores::records::{Head, Layout, RecordOptions, RecordSession, Records};

pub static KIND: StoreKind = StoreKind { name: "unmapped files", presets: &[], options: &[], driver: &OpaqueDriver };

struct OpaqueDriver;

fn path_of(address: &str) -> &Path {
    Path::new(address.strip_prefix(OPAQUE_SCHEME).unwrap_or(address))
}

/// The store's path, provided that it exists and is still the one that was attached.
fn current_path(location: &Location) -> Result<&Path> {
    let path = path_of(&location.address);
    files::locate(path)?;
    local_path::require_same_target(location, path)?;
    Ok(path)
}

impl Driver for OpaqueDriver {
    fn accepts(&self, address: &str) -> bool {
        address.strip_prefix(OPAQUE_SCHEME).is_some_and(|path| !path.starts_with("//"))
    }

    fn owns_file(&self, _: &Path) -> bool {
        false
    }

    fn redact(&self, address: &str) -> String {
        address.to_owned()
    }

    fn locate(&self, given: &str, _: Option<&str>, _: &Options, _: Timeouts) -> Result<Location> {
        let path = path_of(given);
        ensure!(path.exists(), invalid_path(format!("there is no file or folder at {}", path.display())));
        // There are no records, so the field that would name their owner is never looked up.
        let options = serde_json::to_string(&RecordOptions { owner_field: Some(String::new()) })?;
        Ok(Location { options: Some(options), ..local_path::locate(OPAQUE_SCHEME, path)? })
    }

    fn may_fit(&self, _: &str, _: &str) -> Result<bool> {
        Ok(false)
    }

    fn identity(&self, location: &Location) -> String {
        local_path::identity(OPAQUE_SCHEME, path_of(&location.address))
    }

    /// Equal identities always mean the same files, because a copy has another inode and so another identity.
    fn is_same_database(&self, _: &StoreConfig, _: &StoreConfig, _: Timeouts) -> Result<bool> {
        Ok(true)
    }

    fn open(&self, location: &Location, _: Access, _: Timeouts) -> Result<Box<dyn Session>> {
        current_path(location)?;
        Ok(Box::new(RecordSession::new(NoRecords)?))
    }

    fn outline(&self, _: &Location, _: Timeouts) -> Result<Vec<TableOutline>> {
        bail!(invalid_path("unmapped files take no map".to_owned()))
    }

    /// Nothing is ever deleted here, so there is nothing to scrub.
    fn scrub(&self, _: &ScrubJob<'_>, _: Timeouts) -> Result<Scrubbed> {
        Ok(Scrubbed::default())
    }

    fn foresee_scrub(&self, _: &Location, _: &[String]) -> Result<Option<StoreLimit>> {
        Ok(None)
    }

    fn search(&self, stores: &[StoreConfig], _: Timeouts, search: &mut Search<'_>) -> Result<()> {
        let root = current_path(&stores[0].location)?;
        for file in files_under(root) {
            match file {
                Ok(file) => search.file(&file.strip_prefix(root.parent().unwrap_or(root))?.to_string_lossy(), &file),
                Err(error) => search.unsearched.push(error.to_string()),
            }
        }
        Ok(())
    }

    fn scan(&self, store: &StoreConfig, _: Timeouts, scan: &mut Scan) {
        let root = path_of(&store.location.address);
        for file in files_under(root) {
            match file {
                Ok(file) => scan.plain_file(&file),
                Err(error) => scan.note_failure(root, Err(error)),
            }
        }
    }
}

/// Lists the store's files without following symbolic links. A link that leads out of the store gives an error, since
/// its target is not searched.
fn files_under(root: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let file_of = move |entry: walkdir::Result<DirEntry>| {
        let entry = entry?;
        let leads_out =
            entry.path_is_symlink() && entry.path().canonicalize().is_ok_and(|target| !target.starts_with(root));
        ensure!(!leads_out, "{} is a link that leads out of the folder", entry.path().display());
        Ok(entry.file_type().is_file().then(|| entry.into_path()))
    };
    WalkDir::new(root).sort_by_file_name().into_iter().map(file_of).filter_map(Result::transpose)
}

/// Presents the store as having no records, and reports all its files as uncovered.
struct NoRecords;

impl Records for NoRecords {
    fn capabilities(&self) -> Capabilities {
        Capabilities { atomicity: Atomicity::Transaction, guard: Guard::Enforced, can_overwrite: false }
    }

    fn layout(&self) -> Result<Layout> {
        Ok(Layout { collections: Vec::new(), uncovered: vec![UNMAPPED_FILES.to_owned()], notes: Vec::new() })
    }

    fn list(&self, _: &mut dyn FnMut(Head) -> Result<()>) -> Result<()> {
        Ok(())
    }

    fn get(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Option<Content>) -> Result<()>) -> Result<()> {
        rows.iter().try_for_each(|row| visit(row, None))
    }

    fn check_delete(&self, rows: &Rows) -> Result<()> {
        ensure!(rows.is_empty(), "unmapped files are never changed");
        Ok(())
    }

    fn delete(&mut self, _: &[&Row]) -> Result<Vec<bool>> {
        bail!("unmapped files are never changed")
    }
}
