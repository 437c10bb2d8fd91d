//! Stores that are a library's folder of vector collections. A collection stands for a table, and a
//! record for a row.

pub mod folder;
mod mentions;
mod ownership;
mod scan;
mod session;
mod ticket;

use self::folder::Folder;
use self::session::Session;
use super::api::session::{Address, Backend, Eraser, Purpose, Reader, Scrubbed, Settings, Timeouts};
use super::backends::local_path::{self, invalid_path};
use crate::base::error::Kind;
use crate::base::files::locate;
pub use crate::decode::{pickle, value};
use crate::ledger::attachments::Attachment;
use crate::ledger::store_scrubs::PendingScrub;
use crate::scan::Scan;
use crate::sqlite_file::scrub::Method;
use crate::stores::map::preset::Preset;

use std::marker::PhantomData;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

pub struct Vectors<F>(PhantomData<F>);

#[derive(Serialize, Deserialize)]
struct Options {
    /// In place of the preset's key for the subject.
    key: Option<String>,
}

impl<F: Folder> Vectors<F> {
    /// Answers for a store's address, and for the bare path of a folder that is there.
    pub fn at(address: &str) -> Option<&'static dyn Backend> {
        (address.starts_with(F::SCHEME) || F::is_at(Path::new(address))).then_some(&Self(PhantomData))
    }

    fn folder(address: &str) -> &Path {
        Path::new(address.strip_prefix(F::SCHEME).unwrap_or(address))
    }

    fn current_folder(store: &Attachment) -> Result<&Path> {
        let folder = Self::folder(&store.path);
        locate(folder)?;
        local_path::current(store, folder)
    }
}

impl<F: Folder> Backend for Vectors<F> {
    fn locate(&self, given: &str, settings: &Settings, _: Timeouts) -> Result<Address> {
        local_path::refuse_server_settings(settings)?;
        let folder = Self::folder(given);
        ensure!(F::is_at(folder), invalid_path(format!("there is no such store at {given}")));
        if settings.preset.is_none() {
            let preset = F::fitting_preset(folder)?.unwrap_or(Preset::Mem0);
            bail!(Kind::Usage.because("a folder of vectors takes no map").hint(format!("try --preset {preset}")));
        }
        let options = Some(serde_json::to_string(&Options { key: settings.key.clone() })?);
        Ok(Address { options, ..local_path::address(F::SCHEME, folder)? })
    }

    fn preset(&self, preset: Preset) -> Option<&'static str> {
        match preset {
            _ if !F::PRESETS.contains(&preset) => None,
            Preset::Mem0 => Some(include_str!("presets/mem0.json")),
            _ => Some(include_str!("presets/chroma.json")),
        }
    }

    fn likely_presets(&self, given: &str) -> Result<Vec<Preset>> {
        Ok(Vec::from_iter(F::fitting_preset(Self::folder(given))?))
    }

    fn identity(&self, store: &Attachment) -> String {
        let folder = Self::folder(&store.path).metadata();
        folder.map_or_else(|_| store.path.clone(), |folder| format!("{}{}:{}", F::SCHEME, folder.dev(), folder.ino()))
    }

    fn read(&self, store: &Attachment, timeouts: Timeouts) -> Result<Box<dyn Reader>> {
        Ok(Box::new(Session::new(F::open(Self::current_folder(store)?, None, timeouts.lock)?)))
    }

    fn begin(&self, store: &Attachment, timeouts: Timeouts, purpose: Purpose) -> Result<Box<dyn Eraser>> {
        Ok(Box::new(Session::new(F::open(Self::current_folder(store)?, Some(purpose), timeouts.lock)?)))
    }

    fn scrub(
        &self,
        pending: &PendingScrub,
        attached: Option<&Attachment>,
        method: Method,
        timeouts: Timeouts,
    ) -> Result<Scrubbed> {
        let folder = Self::folder(pending.path.as_deref().unwrap_or_default());
        if local_path::is_gone(folder, attached)? {
            return Ok(Scrubbed::default());
        }
        let reports = F::scrub(folder, method, timeouts.lock)?;
        let method = reports.first().map(|report| report.method);
        Ok(local_path::scrubbed(method, reports.into_iter().flat_map(|report| report.out_of_reach).collect()))
    }

    fn scan(&self, store: &Attachment, timeouts: Timeouts, scan: &mut Scan) {
        let folder = Self::folder(&store.path);
        let outcome = scan::folder::<F>(folder, timeouts.lock, scan);
        scan.note_failure(folder, Self::current_folder(store).and(outcome));
    }
}
