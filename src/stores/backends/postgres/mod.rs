//! Stores that are a schema of a PostgreSQL database.

mod bind;
mod catalog;
mod cleared_references;
mod concurrent_writes;
mod conditions;
mod connection;
mod content;
mod coverage;
mod ctids;
mod erase;
mod id_columns;
mod id_types;
mod links;
mod listing;
mod matching;
mod options;
mod outline;
mod overwrite;
mod ownership;
mod query;
mod reads;
mod scan;
mod schema_fingerprint;
mod scrub;
mod session;
mod side_effects;
mod syntax;
mod ticket;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::connection::Connection;
pub use self::connection::{is_address, refuse_password};
use self::options::Options;
use self::session::Session;
use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::ledger::attachments::Attachment;
use crate::ledger::store_scrubs::PendingScrub;
use crate::scan::Scan;
use crate::sqlite_file::scrub::Method;
use crate::stores::api::session::{Address, Backend, Eraser, Purpose, Reader, Scrubbed, Settings, Timeouts};
use crate::stores::map::Map;
use crate::stores::map::preset::Preset;

pub struct Postgres;

impl Backend for Postgres {
    fn locate(&self, given: &str, settings: &Settings, timeouts: Timeouts) -> Result<Address> {
        let address = connection::Address::parse(given)?;
        let path = address.pinned()?;
        let db = Connection::open(&address, timeouts.lock)?;
        let schema = match (&settings.schema, settings.preset) {
            (Some(schema), _) => schema.clone(),
            (None, Some(Preset::Agno)) => "ai".to_owned(),
            (None, _) => db.value("SELECT coalesce(current_schema(), 'public')::text", &[])?,
        };
        let options = Options { identity: db.identity()?, schema, scrub: settings.scrub.unwrap_or_default() };
        Ok(Address { path, given: None, options: Some(serde_json::to_string(&options)?) })
    }

    fn identity(&self, store: &Attachment) -> String {
        Options::of(store).map_or_else(|_| store.path.clone(), |options| options.identity)
    }

    fn confirm_same(&self, one: &Attachment, other: &Attachment, timeouts: Timeouts) -> Result<bool> {
        if one.path == other.path {
            return Ok(true);
        }
        let ask = |store: &Attachment| -> Result<(String, String)> {
            let db = Options::of(store)?.connect(&store.path, timeouts)?;
            let started = db.value("SELECT extract(epoch FROM pg_postmaster_start_time())::text", &[])?;
            Ok((started, db.value("SELECT current_user::text", &[])?))
        };
        let (started, role) = ask(one)?;
        let (other_started, other_role) = ask(other)
            .with_context(|| format!("cannot tell whether the store {} is in the same database", other.name))?;
        let message = format!("the store {} is in the same database, as the role {}", other.name, quoted(&other_role));
        ensure!(
            started != other_started || role == other_role,
            Kind::InvalidInput.because(message).field("path").hint("one transaction erases from both, so use one role")
        );
        Ok(started == other_started)
    }

    fn preset(&self, preset: Preset) -> Option<&'static str> {
        preset.for_postgres()
    }

    fn read(&self, store: &Attachment, timeouts: Timeouts) -> Result<Box<dyn Reader>> {
        Ok(Box::new(Session::read(store, timeouts)?))
    }

    fn begin(&self, store: &Attachment, timeouts: Timeouts, purpose: Purpose) -> Result<Box<dyn Eraser>> {
        Ok(Box::new(Session::begin(store, timeouts, purpose)?))
    }

    fn scrub(
        &self,
        pending: &PendingScrub,
        attached: Option<&Attachment>,
        method: Method,
        timeouts: Timeouts,
    ) -> Result<Scrubbed> {
        Ok(Scrubbed { method: None, limit: Some(scrub::pay(pending, attached, method, timeouts)?) })
    }

    fn scan(&self, store: &Attachment, timeouts: Timeouts, scan: &mut Scan) {
        scan.paths.push(store.path.clone());
        let outcome = Session::read(store, timeouts).and_then(|mut session| {
            session.fit(store, Map::of(store)?)?;
            session.scan(store, scan)
        });
        scan.note_failure(Path::new(&store.path), outcome);
    }
}
