//! Attaching and removing stores.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::audit::Writer;
use crate::base::error::{Failure, Kind};
use crate::base::id_forms::may_contain_id;
use crate::base::text::{quoted, shell_word};
use crate::ledger::attachments::{self, Attachment, Settings};
use crate::ledger::{Ledger, policies, projects, unfinished};
use crate::proof::entry::Event;
use crate::stores::discover::{self, FittingPreset};
use crate::stores::engine::{mem0_history, retention};
use crate::stores::map::preset::MEM0;
use crate::stores::{self, Options, Rows, Selector, Store, TableStatus, Timeouts, registry};

pub const LONGEST_NAME: usize = 64;
const ANY_PRESET: &str = "--preset NAME says why that preset does not fit";

pub struct NewStore<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub preset: Option<String>,
    pub options: Options,
    pub pattern: Option<String>,
    pub map: Option<String>,
    pub history: Option<PathBuf>,
    pub settings: Settings,
}

pub struct Added {
    pub store: Attachment,
    pub tables: Vec<TableStatus>,
    /// The tables from which the store's retention rule would delete records.
    pub expiring: Vec<String>,
    pub lists_subjects: bool,
    /// The tables whose entries in the map still have a `review`.
    pub unreviewed: Vec<String>,
    /// The store's previous path, if its name now refers to another file.
    pub left_behind: Option<String>,
}

fn invalid(field: &str, problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field(field)
}

/// Attaches a store. Adding the same store again replaces its map, or binds it to a ledger that has moved.
pub fn add(writer: &Writer, project: Option<&str>, new: NewStore<'_>) -> Result<Added> {
    let ledger = &writer.ledger;
    let mut store = locate(ledger, new)?;
    let earlier = attachments::find(&ledger.db, &store.name)?;
    store.project_id = projects::chosen(&ledger.db, project.or(earlier.as_ref().map(|earlier| &*earlier.project_id)))?;
    for other in &store.settings.same_ids_as {
        ensure!(
            attachments::get(&ledger.db, other)?.project_id == store.project_id,
            invalid("same_ids_as", format!("the store {other} belongs to another project"))
        );
    }
    let replaced = earlier.clone().filter(|earlier| earlier.is_bound_to(ledger));
    if let Some(replaced) = &replaced {
        require_same_store(replaced, &store)?;
        // Keep the old fingerprint. Otherwise adding the same map again would hide that a name in it now refers to
        // another column.
        store.fingerprint = replaced.fingerprint.clone();
    }

    let Store { session, map, schema, .. } = Store::open(ledger, &store)?;
    let tables = session.check_map(&store.name)?;
    let uncovered = session.gaps(&store.name, Selector::Subject(""), &Rows::new())?.uncovered;
    drop(session);
    let expiring = retention::expiring(&schema)?.into_iter().map(|table| schema.display_name(&table.name).to_owned());
    let expiring = expiring.collect();
    store.fingerprint = Some(schema.fingerprint);
    store.settings.uncovered_when_added = Some(uncovered);
    let left_behind = replaced.filter(|replaced| replaced.path != store.path);
    writer.commit(|change| {
        let project_and_path = |store: Attachment| (store.project_id, store.path);
        ensure!(
            attachments::find(change.db, &store.name)?.map(project_and_path) == earlier.map(project_and_path),
            invalid("name", format!("another command has just changed the store {}", store.name))
        );
        if let Some(left_behind) = &left_behind {
            unfinished::detach(change.db, left_behind)?;
        }
        projects::remember(change.db, &store.project_id)?;
        attachments::save(change.db, &store)?;
        change.record(Event::Store { name: store.name.clone(), project_id: store.project_id.clone(), attached: true })
    })?;
    Ok(Added {
        lists_subjects: schema.lists_subjects,
        unreviewed: map.unreviewed,
        left_behind: left_behind.map(|store| store.path),
        store,
        tables,
        expiring,
    })
}

/// Checks the arguments, and fills in the preset and the history file if they can be recognised.
/// The result has no project yet.
fn locate(ledger: &Ledger, new: NewStore<'_>) -> Result<Attachment> {
    let NewStore { name, path, mut preset, options, pattern, map, mut history, settings } = new;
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
        !may_contain_id(name) || attachments::find(&ledger.db, name)?.is_some(),
        invalid("name", format!("the name {name} looks as if it had someone's id in it, and the log would keep it"))
            .hint("choose a name that says nothing about a person")
    );
    let mut path = path.to_owned();
    if settings.unmapped {
        path = registry::unmapped_address(&path);
    }
    let path = &*path;
    let timeouts = stores::timeouts(ledger);
    if preset.is_none() && map.is_none() && !settings.unmapped {
        let recognised = recognise(path, &options, pattern.is_some(), timeouts)?;
        preset = Some(recognised.to_owned());
        let inside = Path::new(path).join("history.db");
        let is_its_history = || discover::is_history_of(path, &options, &inside.to_string_lossy(), timeouts);
        if recognised == MEM0 && history.is_none() && matches!(is_its_history(), Ok(Some(true))) {
            history = Some(inside);
        }
    }
    let location = registry::locate(path, preset.as_deref(), &options, timeouts)?;
    // The search would find the ledger's own records, and closing its file would drop this process's locks on it.
    let has_ledger = location
        .given_path
        .as_ref()
        .and_then(|path| Path::new(path).canonicalize().ok())
        .is_some_and(|path| ledger.path == path || (settings.unmapped && ledger.path.starts_with(path)));
    ensure!(!has_ledger, invalid("path", "the ledger cannot be its own store, or be in one".to_owned()));
    let history = history.map(|file| mem0_history::locate(&file, preset.as_deref())).transpose()?;
    if let Some(file) = &history {
        ensure!(
            discover::is_history_of(path, &options, file, timeouts)? != Some(false),
            invalid("history", format!("{file} has the history of none of this store's memories"))
                .hint("name the history_db_path that mem0 uses")
        );
    }
    let not_text = || invalid("ledger", format!("the path {} is not UTF-8", ledger.path.display()));
    Ok(Attachment {
        name: name.to_owned(),
        project_id: String::new(),
        path: location.address,
        given_path: location.given_path,
        options: location.options,
        preset,
        pattern,
        map,
        history,
        ledger_path: ledger.path.to_str().ok_or_else(not_text)?.to_owned(),
        fingerprint: None,
        settings,
    })
}

/// Fails if the name is being reused for another project or path. The path may change only if it was given as the same
/// symbolic link, and that link now points elsewhere.
fn require_same_store(earlier: &Attachment, store: &Attachment) -> Result<()> {
    // The address of a folder also changes when it is given a map after having had none.
    let is_repointed = earlier.given_path.is_some() && earlier.given_path == store.given_path;
    let message =
        format!("the store {} is {}, in the project {}", store.name, earlier.path, quoted(&earlier.project_id));
    ensure!(
        earlier.project_id == store.project_id && (earlier.path == store.path || is_repointed),
        invalid("name", message).hint("choose another name, or `forgetctl store remove` it first")
    );
    Ok(())
}

/// Returns the one preset that fits. A pattern is only suggested, since a wrong one erases the wrong rows.
fn recognise(path: &str, options: &Options, has_pattern: bool, timeouts: Timeouts) -> Result<&'static str> {
    let unrecognised = |problem: String| Kind::Usage.because(problem).field("preset");
    match &discover::fitting_presets(path, options, timeouts)?[..] {
        [] if Path::new(path).is_dir() => {
            bail!(unrecognised("no preset fits its collections".to_owned()).hint(ANY_PRESET))
        }
        [] => bail!(
            unrecognised("no library is recognised by its tables".to_owned())
                .hint(format!("{ANY_PRESET}; for a schema of your own, `forgetctl store draft` drafts a --map"))
        ),
        [FittingPreset { preset, patterns, .. }] if patterns.is_empty() || has_pattern => Ok(preset),
        [FittingPreset { preset, patterns, .. }] => {
            let options = Vec::from_iter(patterns.iter().map(|pattern| format!("--pattern {}", shell_word(pattern))));
            let problem = format!("this is a {preset}, and nothing says where its names have the subject");
            bail!(
                unrecognised(problem)
                    .field("pattern")
                    .hint(format!("its names suggest {}", options.join(", and under another name ")))
            )
        }
        several => {
            let presets = Vec::from_iter(several.iter().map(|fitting| fitting.preset)).join(", ");
            bail!(
                unrecognised(format!("several presets fit: {presets}"))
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
        // Reset the store's retention policy, so that it does not apply to a later store with the same name.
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
