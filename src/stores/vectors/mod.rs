//! Stores that are a library's folder of vector collections. A collection stands for a table, and a
//! record for a row.

pub(super) mod folder;
mod mentions;
mod ownership;
pub(super) mod pickle;
mod scan;
mod session;
mod ticket;
pub(super) mod value;

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use self::folder::Folder;
use self::session::Session;
use super::boundary::{Address, Backend, Eraser, Purpose, Reader, Scrubbed, Settings, Timeouts};
use super::presets::Preset;
use crate::base::error::Kind;
use crate::base::files::locate;
use crate::ledger::attachments::Attachment;
use crate::ledger::store_scrubs::OwedScrub;
use crate::proof::limits::StoreLimit;
use crate::proof::receipt::ScrubState;
use crate::sqlite::scan::Scan;
use crate::sqlite::scrub::Method;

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

    /// The store's folder, provided that the name it was attached by has not come to mean another.
    fn current_folder(store: &Attachment) -> Result<&Path> {
        let folder = Self::folder(&store.path);
        let attached = locate(folder)?;
        if let Some(given) = &store.given_path
            && let Ok(target) = Path::new(given).canonicalize()
        {
            ensure!(
                attached == target,
                "{given} now leads to {}, and led to {} when it was attached; run `forgetctl store add` again",
                target.display(),
                folder.display()
            );
        }
        Ok(folder)
    }
}

impl<F: Folder> Backend for Vectors<F> {
    fn locate(&self, given: &str, settings: &Settings, _: Timeouts) -> Result<Address> {
        ensure!(
            settings.schema.is_none() && settings.scrub.is_none(),
            Kind::Usage.because("--schema and --scrub are for PostgreSQL")
        );
        let (folder, invalid) = (Self::folder(given), |problem| Kind::InvalidInput.because(problem).field("path"));
        ensure!(F::is_at(folder), invalid(format!("there is no such store at {given}")));
        if settings.preset.is_none() {
            let preset = F::fitting_preset(folder)?.unwrap_or(Preset::Mem0);
            bail!(Kind::Usage.because("a folder of vectors takes no map").hint(format!("try --preset {preset}")));
        }
        let text = |path: &Path| {
            path.to_str().map(str::to_owned).ok_or_else(|| invalid(format!("the path {} is not UTF-8", path.display())))
        };
        Ok(Address {
            path: format!("{}{}", F::SCHEME, text(&locate(folder)?)?),
            given: Some(text(&std::path::absolute(folder)?)?),
            options: Some(serde_json::to_string(&Options { key: settings.key.clone() })?),
        })
    }

    fn preset(&self, preset: Preset) -> Option<&'static str> {
        match preset {
            _ if !F::PRESETS.contains(&preset) => None,
            Preset::Mem0 => Some(include_str!("../presets/vectors/mem0.json")),
            _ => Some(include_str!("../presets/vectors/chroma.json")),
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
        owed: &OwedScrub,
        attached: Option<&Attachment>,
        method: Method,
        timeouts: Timeouts,
    ) -> Result<Scrubbed> {
        let folder = Self::folder(owed.path.as_deref().unwrap_or_default());
        // A missing folder may only be unmounted. Once its store is removed too, it is taken as gone.
        if attached.is_none() && !folder.try_exists()? {
            return Ok(Scrubbed::default());
        }
        let reports = F::scrub(folder, method, timeouts.lock)?;
        let method = reports.first().map(|report| report.method);
        let out_of_reach = BTreeSet::from_iter(reports.into_iter().flat_map(|report| report.out_of_reach));
        let limit = (!out_of_reach.is_empty()).then_some(StoreLimit { scrub: ScrubState::Limited, out_of_reach });
        Ok(Scrubbed { method, limit })
    }

    fn scan(&self, store: &Attachment, timeouts: Timeouts, scan: &mut Scan) {
        let folder = Self::folder(&store.path);
        let outcome = scan::folder::<F>(folder, timeouts.lock, scan);
        scan.note_failure(folder, Self::current_folder(store).and(outcome));
    }
}
