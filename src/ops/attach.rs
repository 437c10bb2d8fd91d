//! Attaching and removing stores.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::audit::Writer;
use crate::base::error::{Failure, Kind};
use crate::base::text::{quoted, shell_word};
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{policies, projects, unfinished};
use crate::proof::entry::Event;
use crate::stores::discover::{self, Fit};
use crate::stores::engine::retention;
use crate::stores::map::Map;
use crate::stores::map::preset::Preset;
use crate::stores::{self, Settings, Store, TableStanding, Timeouts};

pub const LONGEST_NAME: usize = 64;
const ANY_PRESET: &str = "--preset NAME says why that preset does not fit";

pub struct NewStore<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub settings: Settings,
    pub pattern: Option<String>,
    pub map: Option<String>,
    pub history: Option<PathBuf>,
}

pub struct Added {
    pub store: Attachment,
    pub tables: Vec<TableStanding>,
    /// The tables whose records its retention rule would take.
    pub expiring: Vec<String>,
    pub lists_subjects: bool,
    /// The tables whose entries in the map still have a `review`.
    pub unreviewed: Vec<String>,
    /// The file that the same name led to before.
    pub left_behind: Option<String>,
}

fn invalid(field: &str, problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field(field)
}

/// Adding a store again replaces its map, or binds it to a ledger that has moved.
pub fn add(writer: &Writer, project: Option<&str>, new: NewStore<'_>) -> Result<Added> {
    let NewStore { name, path, mut settings, pattern, map, mut history } = new;
    let is_plain = (1..=LONGEST_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    ensure!(
        is_plain,
        invalid(
            "name",
            format!("a store's name is 1 to {LONGEST_NAME} letters, digits, - and _, not {}", quoted(name))
        )
    );
    if settings.preset.is_none() && map.is_none() {
        let timeouts = Timeouts::of(&writer.ledger);
        settings.preset = Some(recognise(path, &settings, pattern.is_some(), timeouts)?);
        let inside = Path::new(path).join("history.db");
        let is_its_history = |file: &PathBuf| {
            matches!(discover::is_history_of(path, &settings, &file.to_string_lossy(), timeouts), Ok(Some(true)))
        };
        if settings.preset == Some(Preset::Mem0) {
            history = history.or(Some(inside).filter(is_its_history));
        }
    }
    ensure!(
        settings.key.is_none() || settings.preset == Some(Preset::Chroma),
        Kind::Usage.because("--key is for the preset chroma")
    );
    let ledger = &writer.ledger;
    let backend = stores::backend(path);
    let address = backend.locate(path, &settings, Timeouts::of(ledger))?;
    ensure!(Path::new(&address.path) != ledger.path, invalid("path", "the ledger cannot be its own store".to_owned()));
    let history = history.map(|file| stores::engine::mem0_history::locate(&file, settings.preset)).transpose()?;
    if let Some(file) = &history {
        ensure!(
            discover::is_history_of(path, &settings, file, Timeouts::of(ledger))? != Some(false),
            invalid("history", format!("{file} has the history of none of this store's memories"))
                .hint("name the history_db_path that mem0 uses")
        );
    }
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
            fingerprint: None,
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
            store.fingerprint = earlier.fingerprint.clone();
            if earlier.path != store.path {
                unfinished::detach(change.db, &earlier)?;
                left_behind = Some(earlier.path);
            }
        }
        let reader = Store::open(ledger, &store)?.reader;
        let tables = reader.try_map(name)?;
        let roles = reader.roles(name)?;
        let expiring =
            retention::expiring(&roles)?.into_iter().map(|role| reader.table_name(name, &role.table).to_owned());
        let expiring = expiring.collect();
        let map = Map::of(&store)?;
        store.fingerprint = Some(reader.fingerprint(name)?);
        projects::remember(change.db, &store.project_id)?;
        attachments::save(change.db, &store)?;
        change.record(Event::Store {
            name: store.name.clone(),
            project_id: store.project_id.clone(),
            attached: true,
        })?;
        Ok(Added {
            lists_subjects: map.lists_subjects(),
            unreviewed: map.unreviewed,
            store,
            tables,
            expiring,
            left_behind,
        })
    })
}

/// The one preset that fits. A pattern is only suggested, since a wrong one erases the wrong rows.
fn recognise(path: &str, settings: &Settings, has_pattern: bool, timeouts: Timeouts) -> Result<Preset> {
    let unsure = |problem: String| Kind::Usage.because(problem).field("preset");
    match &discover::fits(path, settings, timeouts)?[..] {
        [] if Path::new(path).is_dir() => bail!(unsure("no preset fits its collections".to_owned()).hint(ANY_PRESET)),
        [] => bail!(
            unsure("no library is recognised by its tables".to_owned())
                .hint(format!("{ANY_PRESET}; for a schema of your own, `forgetctl store draft` drafts a --map"))
        ),
        [Fit { preset, patterns }] if patterns.is_empty() || has_pattern => Ok(*preset),
        [Fit { preset, patterns }] => {
            let options = Vec::from_iter(patterns.iter().map(|pattern| format!("--pattern {}", shell_word(pattern))));
            let problem = format!("this is a {preset}, and nothing says where its names have the subject");
            bail!(
                unsure(problem)
                    .field("pattern")
                    .hint(format!("its names suggest {}", options.join(", and under another name ")))
            )
        }
        several => {
            let presets = Vec::from_iter(several.iter().map(|fit| fit.preset.to_string())).join(", ");
            bail!(
                unsure(format!("several presets fit: {presets}"))
                    .hint("attach it once for each, with --preset and another name")
            )
        }
    }
}

pub fn remove(writer: &Writer, name: &str) -> Result<Attachment> {
    writer.commit(|change| {
        let store = attachments::get(change.db, name)?;
        attachments::remove(change.db, name)?;
        unfinished::detach(change.db, &store)?;
        // Another store may take its name, and must not be purged for that.
        if policies::current(change.db, policies::purge_of(name))? != policies::purge_of(name) {
            change.record(Event::Policy(policies::purge_of(name)))?;
        }
        change.record(Event::Store {
            name: store.name.clone(),
            project_id: store.project_id.clone(),
            attached: false,
        })?;
        Ok(store)
    })
}
