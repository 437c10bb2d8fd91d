//! Stores that are SQLite files.

mod bind;
mod compile;
mod conditions;
mod content;
mod coverage;
mod erase;
mod foreign_keys;
mod fts_mirrors;
mod integrity;
mod links;
mod listing;
mod lookups;
mod matching;
mod outline;
mod overwrite;
mod ownership;
mod schema_fingerprint;
mod session;
mod side_effects;
mod table;
mod ticket;
mod triggers;
mod vec0_tables;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};

use self::session::Session;
pub use self::session::commit;
use crate::base::files::length_of;
use crate::ledger::attachments::Attachment;
use crate::ledger::store_scrubs::PendingScrub;
use crate::scan::Scan;
use crate::sqlite_file::scrub::{self, Method};
use crate::stores::api::session::{Address, Backend, Eraser, Purpose, Reader, Scrubbed, Settings, Timeouts};
use crate::stores::discover::walk;
use crate::stores::local_path::{self, invalid_path};
use crate::stores::map::Map;
use crate::stores::map::preset::Preset;

pub struct Sqlite;

impl Backend for Sqlite {
    fn locate(&self, given: &str, settings: &Settings, _: Timeouts) -> Result<Address> {
        local_path::refuse_server_settings(settings)?;
        let path = Path::new(given);
        ensure!(
            !path.is_dir(),
            invalid_path(format!("{given} is no folder of Qdrant or Chroma"))
                .hint("`forgetctl store discover` looks inside it")
        );
        ensure!(
            !walk::is_part_of_vectors(path) || settings.preset.is_none(),
            invalid_path(format!("{given} is a part of a store")).hint("name its folder")
        );
        ensure!(path.is_file() && length_of(path) > 0, invalid_path(format!("there is no SQLite database at {given}")));
        local_path::address("", path)
    }

    fn preset(&self, preset: Preset) -> Option<&'static str> {
        preset.for_sqlite()
    }

    fn identity(&self, store: &Attachment) -> String {
        let file = Path::new(&store.path).metadata();
        file.map_or_else(|_| store.path.clone(), |file| format!("{}:{}", file.dev(), file.ino()))
    }

    fn read(&self, store: &Attachment, timeouts: Timeouts) -> Result<Box<dyn Reader>> {
        Ok(Box::new(Session::read(current_path(store)?, timeouts)?))
    }

    fn begin(&self, store: &Attachment, timeouts: Timeouts, purpose: Purpose) -> Result<Box<dyn Eraser>> {
        let overwrites = Map::of(store).is_ok_and(|map| map.overwrites());
        Ok(Box::new(Session::begin(current_path(store)?, timeouts, purpose, overwrites)?))
    }

    fn scrub(
        &self,
        pending: &PendingScrub,
        attached: Option<&Attachment>,
        method: Method,
        timeouts: Timeouts,
    ) -> Result<Scrubbed> {
        let path = Path::new(pending.path.as_deref().unwrap_or_default());
        if local_path::is_gone(path, attached)? {
            return Ok(Scrubbed::default());
        }
        let rules = attached.map(Map::of).transpose()?.into_iter().flat_map(|map| map.tables);
        let impersonal = rules.filter(|(_, rule)| rule.is_impersonal()).map(|(table, _)| table).collect();
        let report = scrub::scrub_file(path, method, timeouts.lock, &impersonal)?;
        let mut out_of_reach = BTreeSet::from_iter(report.out_of_reach);
        for scrub_state in &pending.states {
            out_of_reach.extend(serde_json::from_str::<Vec<String>>(scrub_state)?);
        }
        Ok(local_path::scrubbed(Some(report.method), out_of_reach))
    }

    fn scan(&self, store: &Attachment, _: Timeouts, scan: &mut Scan) {
        scan.database(Path::new(&store.path));
        scan.note_failure(Path::new(&store.path), current_path(store).map(drop));
    }
}

fn current_path(store: &Attachment) -> Result<&Path> {
    local_path::current(store, Path::new(&store.path))
}

#[cfg(test)]
mod tests;
