//! Attaching and removing stores.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::audit::{Change, Writer};
use crate::base::error::{Failure, Kind};
use crate::base::id_forms::may_contain_id;
use crate::base::text::{counted, quoted, quoted_list, shell_word, unpadded};
use crate::ledger::attachments::{self, Attachment, MANUAL_SCHEME, Settings};
use crate::ledger::{Ledger, policies, projects, unfinished};
use crate::proof::entry::Event;
use crate::stores::discover::{self, FittingPreset};
use crate::stores::engine::attached::config_of;
use crate::stores::engine::edges::{EdgeStatus, Graph, ParentField};
use crate::stores::engine::{authentication, mem0_history, retention};
use crate::stores::map::preset::{CONNECTOR, MEM0};
use crate::stores::{
    self, Database, Options, PROGRAM_SCHEME, Rows, Selector, Store, TableCoverage, TableStatus, Timeouts, registry,
};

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

#[derive(Default)]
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
    pub edges: Vec<EdgeStatus>,
}

fn invalid(field: &str, problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field(field)
}

/// Attaches a store. Adding the same store again replaces its map, or binds it to a ledger that has moved.
pub fn add(writer: &Writer, project: Option<&str>, new: NewStore<'_>) -> Result<Added> {
    let ledger = &writer.ledger;
    let before = attachments::with_manual_steps(&ledger.db, None)?;
    let store = locate(writer, project, new)?;
    let earlier = before.iter().find(|earlier| earlier.name == store.name);
    if let Some(replaced) = earlier.filter(|earlier| earlier.is_bound_to(ledger)) {
        require_same_store(replaced, &store)?;
    }
    let mut after = before.clone();
    after.retain(|other| other.name != store.name);
    after.push(store.clone());
    Graph::check(&after).map_err(|(_, failure)| failure)?;
    let added = check(ledger, store, earlier, &after)?;
    require_edges_to(ledger, &added.store.name, &after)?;
    writer.commit(|change| {
        save(change, &added.store, earlier)?;
        Ok(Graph::check(&attachments::list(change.db, None)?).map_err(|(_, failure)| failure)?)
    })?;
    Ok(added)
}

/// Runs a store's map on its rows. `earlier` is the store that it replaces, and `all` are the stores as they will be.
pub fn check(
    ledger: &Ledger,
    mut store: Attachment,
    earlier: Option<&Attachment>,
    all: &[Attachment],
) -> Result<Added> {
    for name in &store.settings.same_ids_as {
        let other = all.iter().find(|other| other.name == *name).ok_or_else(|| attachments::not_found(name))?;
        ensure!(
            other.project_id == store.project_id,
            invalid("same_ids_as", format!("the store {name} belongs to another project"))
        );
    }

    let replaced = earlier.filter(|earlier| earlier.is_bound_to(ledger));
    if store.manual_text().is_some() {
        return Ok(Added { store, lists_subjects: true, ..Added::default() });
    }
    for other in all.iter().filter(|other| other.name != store.name && other.manual_text().is_none()) {
        require_outside(other, &store)?;
        require_outside(&store, other)?;
    }
    // Keep the old fingerprint. Otherwise adding the same map again would hide that a name in it now refers to
    // another column.
    let same_store = replaced.filter(|replaced| require_same_store(replaced, &store).is_ok());
    store.fingerprint = same_store.and_then(|replaced| replaced.fingerprint.clone());

    let Store { session, map, schema, .. } = Store::first_of(&Database::among(ledger, store.clone(), all)?)?;
    let edges = session.edges().map(|edges| edges.check_edges(&store.name)).transpose()?.unwrap_or_default();
    let tables = session.check_map(&store.name)?;
    let uncovered = session.gaps(&store.name, Selector::Subject(""), &Rows::new())?.uncovered;
    drop(session);
    let expiring = retention::expiring(&schema)?.into_iter().map(|table| schema.display_name(&table.name).to_owned());
    let expiring = expiring.collect();
    store.fingerprint = Some(schema.fingerprint);
    store.settings.uncovered_when_added = Some(uncovered);
    Ok(Added {
        lists_subjects: schema.lists_subjects,
        unreviewed: map.unreviewed,
        left_behind: replaced.map(|replaced| replaced.path.clone()).filter(|path| *path != store.path),
        store,
        tables,
        expiring,
        edges,
    })
}

/// Fails if `folder` could delete the files of `store`, which no row owns and which would therefore pass for orphans.
fn require_outside(store: &Attachment, folder: &Attachment) -> Result<()> {
    let Ok(config) = config_of(folder) else { return Ok(()) };
    for address in [&store.path].into_iter().chain(&store.history) {
        let problem = format!("the files of the store {} fit the map of the folder {}", store.name, folder.name);
        ensure!(
            !registry::could_erase(&config, address)?,
            invalid("path", problem).hint("move one of them, or narrow the \"key\" in the folder's map")
        );
    }
    Ok(())
}

/// Fails if a store's new map lacks a table or a column through which another store is owned.
pub fn require_edges_to(ledger: &Ledger, name: &str, all: &[Attachment]) -> Result<()> {
    let graph = Graph::of(all);
    let fields = graph.fields_of(name);
    let Some(store) = all.iter().find(|store| store.name == name && !fields.is_empty()) else { return Ok(()) };
    let session = Database::among(ledger, store.clone(), all)?.read(|_| false)?;
    for from in fields {
        let read = ParentField::find(&*session, from).and_then(|field| field.each(&*session, None, &mut |_, _| {}));
        let children = Vec::from_iter(graph.children_via(from)).join(", ");
        read.with_context(|| format!("the store {children} is owned via this one"))?;
    }
    Ok(())
}

/// Saves and logs a store that has been checked. `earlier` is what had its name at the time of the check.
pub fn save(change: &mut Change<'_>, store: &Attachment, earlier: Option<&Attachment>) -> Result<()> {
    let project_and_path = |store: &Attachment| (store.project_id.clone(), store.path.clone());
    ensure!(
        attachments::find(change.db, &store.name)?.as_ref().map(project_and_path) == earlier.map(project_and_path),
        invalid("name", format!("another command has just changed the store {}", store.name))
    );
    let ledger = &change.writer.ledger;
    let is_left_behind = |earlier: &&Attachment| {
        earlier.is_bound_to(ledger) && earlier.path != store.path && earlier.manual_text().is_none()
    };
    if let Some(left_behind) = earlier.filter(is_left_behind) {
        unfinished::detach(change.db, left_behind)?;
    }
    projects::remember(change.db, &store.project_id)?;
    attachments::save(change.db, store)?;
    let event = Event::Store { name: store.name.clone(), project_id: store.project_id.clone(), attached: true };
    change.record(event).map(drop)
}

/// Checks the arguments, and fills in the preset and the history file if they can be recognised.
pub fn locate(writer: &Writer, project: Option<&str>, new: NewStore<'_>) -> Result<Attachment> {
    let ledger = &writer.ledger;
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
    let earlier = attachments::find(&ledger.db, name)?;
    ensure!(
        !may_contain_id(name) || earlier.is_some(),
        invalid("name", format!("the name {name} looks as if it had someone's id in it, and the log would keep it"))
            .hint("choose a name that says nothing about a person")
    );
    let not_text = || invalid("ledger", format!("the path {} is not UTF-8", ledger.path.display()));
    let named = Attachment {
        name: name.to_owned(),
        project_id: projects::chosen(&ledger.db, project.or(earlier.as_ref().map(|earlier| &*earlier.project_id)))?,
        ledger_path: ledger.path.to_str().ok_or_else(not_text)?.to_owned(),
        ..Attachment::default()
    };
    if let Some(text) = path.strip_prefix(MANUAL_SCHEME) {
        let is_bare = preset.is_none() && map.is_none() && pattern.is_none() && history.is_none() && options.is_empty();
        let has_no_settings = settings.owned_via.is_none() && settings.same_ids_as.is_empty() && !settings.unmapped;
        ensure!(is_bare && has_no_settings, invalid("manual", "a manual step takes only a label".to_owned()));
        ensure!(!unpadded(text).is_empty(), invalid("manual", "a manual step must say what to do".to_owned()));
        return Ok(Attachment { path: path.to_owned(), settings, ..named });
    }
    if path.starts_with(PROGRAM_SCHEME) {
        ensure!(map.is_none() && !settings.unmapped, invalid("program", "a connector takes no map".to_owned()));
        preset.get_or_insert(CONNECTOR.to_owned());
    }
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
    if let Some(path) = location.given_path.as_ref().and_then(|path| Path::new(path).canonicalize().ok()) {
        require_apart_from_ledger(writer, &path, settings.unmapped)?;
    }

    let history = history.map(|file| mem0_history::locate(&file, preset.as_deref())).transpose()?;
    if let Some(file) = &history {
        ensure!(
            discover::is_history_of(path, &options, file, timeouts)? != Some(false),
            invalid("history", format!("{file} has the history of none of this store's memories"))
                .hint("name the history_db_path that mem0 uses")
        );
    }
    let mut store = Attachment {
        path: location.address,
        given_path: location.given_path,
        options: location.options,
        preset,
        pattern,
        map,
        history,
        settings,
        ..named
    };
    store.settings.tag = Some(authentication::tag(&writer.key, &store));
    Ok(store)
}

/// A map could erase the ledger's files. The search would find the ledger's own records, and closing its file would
/// drop this process's locks on it.
fn require_apart_from_ledger(writer: &Writer, path: &Path, is_unmapped: bool) -> Result<()> {
    let is_inside = |file: &Path| file.canonicalize().is_ok_and(|file| file.starts_with(path));
    let has_any = [&writer.ledger.path, &writer.key_path, &writer.audit_log].into_iter().any(|file| is_inside(file));
    // A database's folder, such as Chroma's, is read by the names of its own files.
    ensure!(
        !has_any || (registry::is_store_folder(path) && !is_unmapped),
        invalid(
            "path",
            "the ledger cannot be its own store, or be in one, and neither can its key or its audit log".to_owned()
        )
        .hint("attach the folders inside it, each by itself")
    );
    Ok(())
}

/// Fails if the name is being reused for another project or path. The path may change only if it was given as the same
/// symbolic link, and that link now points elsewhere.
fn require_same_store(earlier: &Attachment, store: &Attachment) -> Result<()> {
    // The address of a folder also changes when it is given a map after having had none.
    let is_repointed = earlier.given_path.is_some() && earlier.given_path == store.given_path;
    let is_reworded = earlier.manual_text().is_some() && store.manual_text().is_some();
    let message =
        format!("the store {} is {}, in the project {}", store.name, earlier.path, quoted(&earlier.project_id));
    ensure!(
        earlier.project_id == store.project_id && (earlier.path == store.path || is_repointed || is_reworded),
        invalid("name", message).hint("choose another name, or `forgetctl store remove` it first")
    );
    Ok(())
}

/// Returns the one preset that fits. A pattern is only suggested, since a wrong one erases the wrong rows.
fn recognise(path: &str, options: &Options, has_pattern: bool, timeouts: Timeouts) -> Result<&'static str> {
    let unrecognised = |problem: String| Kind::Usage.because(problem).field("preset");
    match &discover::fitting_presets(path, options, timeouts)?[..] {
        [] if registry::is_store_folder(Path::new(path)) => {
            bail!(unrecognised("no preset fits its collections".to_owned()).hint(ANY_PRESET))
        }
        [] if Path::new(path).is_dir() => bail!(
            invalid("path", format!("{path} is a folder, but no library is recognised by its files"))
                .hint("give it a --map, or --unmapped to have it searched; `forgetctl store discover` looks inside it")
        ),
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
        let graph = Graph::of(&attachments::list(change.db, None)?);
        if let Some(child) = graph.children_of(name).first() {
            let problem = format!("the store {child} is owned via {name}, and could not be erased without it");
            bail!(invalid("name", problem).hint(format!("`forgetctl store remove {child}` first")));
        }
        detach(change, name)
    })
}

pub fn detach(change: &mut Change<'_>, name: &str) -> Result<Attachment> {
    let store = attachments::get(change.db, name)?;
    attachments::remove(change.db, name)?;
    unfinished::detach(change.db, &store)?;
    // Reset the store's retention policy, so that it does not apply to a later store with the same name.
    if policies::current(change.db, policies::purge_of(name))? != policies::purge_of(name) {
        change.record(Event::Policy(policies::purge_of(name)))?;
    }
    change.record(Event::Store { name: store.name.clone(), project_id: store.project_id.clone(), attached: false })?;
    Ok(store)
}

impl Added {
    pub fn uncovered(&self) -> Vec<&str> {
        self.tables_with(&[TableCoverage::RequestOnly, TableCoverage::Uncovered])
    }

    pub fn tables_with(&self, kinds: &[TableCoverage]) -> Vec<&str> {
        self.tables.iter().filter(|table| kinds.contains(&table.coverage)).map(|table| &*table.table).collect()
    }

    pub fn rows_without_subject(&self) -> u64 {
        self.tables.iter().map(|table| table.rows_without_subject).sum()
    }

    pub fn warnings(&self) -> Vec<String> {
        let Self { store, tables, unreviewed, left_behind, edges, .. } = self;
        let mut warnings: Vec<_> = tables.iter().filter_map(|table| table.obstacle.clone()).collect();
        if let Some(path) = left_behind {
            warnings.push(format!("erasures no longer reach {path}, which this store was before"));
        }
        warnings.extend(tables.iter().filter(|table| table.lacks_orphan_rule).map(|table| {
        let name = quoted(&table.table);
        format!("the \"where\" of {name} reads another table, and nothing says which of its rows are orphans: give it \"belongs_to\" or \"orphans\"")
    }));
        if !unreviewed.is_empty() {
            warnings.push(format!("the map still has a \"review\" for {}", quoted_list(unreviewed)));
        }
        if store.preset.as_deref() == Some(MEM0) && store.history.is_none() {
            warnings
                .push("mem0's history keeps every memory's text: add the store again with --history FILE".to_owned());
        }
        if store.settings.unmapped {
            warnings.push(
                "the store is only searched, so receipts are partial while it holds data and has no map".to_owned(),
            );
        } else if !self.uncovered().is_empty() {
            warnings.push(format!("a subject's erasure does not cover {}", quoted_list(self.uncovered())));
        }
        if self.rows_without_subject() > 0 {
            warnings.push(format!(
                "no subject's erasure reaches {} without a subject",
                counted(self.rows_without_subject(), "row")
            ));
        }
        warnings.extend(edges.iter().filter_map(EdgeStatus::doubt));
        warnings
    }
}
