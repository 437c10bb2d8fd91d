//! Attaching and removing stores.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::audit::Writer;
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{projects, unfinished};
use crate::proof::entry::Event;
use crate::stores::presets::Preset;
use crate::stores::{self, Settings, Store, TableStanding, Timeouts};

const LONGEST_NAME: usize = 64;

pub struct NewStore<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub settings: Settings,
    pub pattern: Option<String>,
    pub map: Option<String>,
    pub history: Option<&'a Path>,
}

pub struct Added {
    pub store: Attachment,
    pub tables: Vec<TableStanding>,
    /// The file that the same name led to before.
    pub left_behind: Option<String>,
}

fn invalid(field: &str, problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field(field)
}

/// Adding a store again replaces its map, or binds it to a ledger that has moved.
pub fn add(writer: &Writer, project: Option<&str>, new: NewStore<'_>) -> Result<Added> {
    let NewStore { name, path, settings, pattern, map, history } = new;
    let is_plain = (1..=LONGEST_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    ensure!(
        is_plain,
        invalid(
            "name",
            format!("a store's name is 1 to {LONGEST_NAME} letters, digits, - and _, not {}", quoted(name))
        )
    );
    ensure!(
        settings.key.is_none() || settings.preset == Some(Preset::Chroma),
        Kind::Usage.because("--key is for the preset chroma")
    );
    let (ledger, backend) = (&writer.ledger, stores::backend(path));
    let address = backend.locate(path, &settings, Timeouts::of(ledger))?;
    ensure!(Path::new(&address.path) != ledger.path, invalid("path", "the ledger cannot be its own store".to_owned()));
    let history = history.map(|file| stores::history::locate(file, settings.preset)).transpose()?;
    let not_text = || invalid("ledger", format!("the path {} is not UTF-8", ledger.path.display()));
    let ledger_path = ledger.path.to_str().ok_or_else(not_text)?.to_owned();

    writer.commit(|change| {
        let earlier = attachments::find(change.db, name)?;
        let mut store = Attachment {
            name: name.to_owned(),
            project_id: projects::chosen(change.db, project.or(earlier.as_ref().map(|store| &*store.project_id)))?,
            path: address.path,
            given_path: address.given,
            preset: settings.preset.map(|preset| preset.to_string()),
            pattern,
            map,
            history,
            ledger_path,
            options: address.options,
            pins: None,
        };
        let mut left_behind = None;
        if let Some(earlier) = earlier.filter(|earlier| earlier.is_bound_to(ledger)) {
            let is_repointed = earlier.given_path.is_some() && earlier.given_path == store.given_path;
            let message =
                format!("the store {name} is {}, in the project {}", earlier.path, quoted(&earlier.project_id));
            ensure!(
                earlier.project_id == store.project_id && (earlier.path == store.path || is_repointed),
                invalid("name", message).hint("choose another name, or `forgetctl store remove` it first")
            );
            // So that adding the same map again cannot make a name's changed meaning its own.
            store.pins = earlier.pins.clone();
            if earlier.path != store.path {
                unfinished::detach(change.db, &earlier)?;
                left_behind = Some(earlier.path);
            }
        }
        let reader = Store::open(ledger, &store)?.reader;
        let tables = reader.try_map(name)?;
        store.pins = Some(reader.pins(name)?);
        projects::remember(change.db, &store.project_id)?;
        attachments::save(change.db, &store)?;
        change.record(Event::Store {
            name: store.name.clone(),
            project_id: store.project_id.clone(),
            attached: true,
        })?;
        Ok(Added { store, tables, left_behind })
    })
}

pub fn remove(writer: &Writer, name: &str) -> Result<Attachment> {
    writer.commit(|change| {
        let store = attachments::get(change.db, name)?;
        attachments::remove(change.db, name)?;
        unfinished::detach(change.db, &store)?;
        change.record(Event::Store {
            name: store.name.clone(),
            project_id: store.project_id.clone(),
            attached: false,
        })?;
        Ok(store)
    })
}
