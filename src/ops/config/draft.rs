//! Drafts the configuration file for all the stores under some folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::file::{Config, StoreEntry};
use crate::base::error::Failure;
use crate::ledger::Location;
use crate::ledger::attachments::{Attachment, Settings};
use crate::ops::discover::{self, Discovered, Discovery, free_name};
use crate::sqlite_file::is_database;
use crate::stores::discover::deployment::parents::Parents;
use crate::stores::discover::deployment::{self, sessions};
use crate::stores::discover::{fitting_presets, names};
use crate::stores::{self, Options, Timeouts};

pub struct Draft {
    pub config: Config,
    pub warnings: Vec<String>,
}

/// A store, with what is guessed about it.
struct Proposal {
    store: Attachment,
    review: Option<String>,
    /// Whether the ledger has the store with a map already, so that nothing has to be guessed.
    is_settled: bool,
}

pub fn draft(location: &Location, folders: &[PathBuf]) -> Result<Draft> {
    let Discovery { stores, attached, mut warnings, .. } = discover::discover(location, folders)?;
    let timeouts = Timeouts::waiting(location.wait);
    let mut proposals = Vec::new();
    for Discovered { store, .. } in stores {
        let known = attached.iter().find(|known| known.name == store.name && !known.settings.unmapped);
        proposals.push(Proposal { store: known.cloned().unwrap_or(store), review: None, is_settled: known.is_some() });
    }

    let mut taken = BTreeSet::from_iter(
        attached.iter().chain(proposals.iter().map(|proposal| &proposal.store)).map(|store| store.name.clone()),
    );
    let paths = BTreeSet::from_iter(proposals.iter().map(|proposal| proposal.store.path.clone()));
    for path in paths.iter().filter(|path| is_database(Path::new(path))) {
        if let Err(error) = draft_map(path, &mut proposals, &attached, &mut taken, timeouts) {
            warnings.push(format!("{path} has no drafted map: {}", Failure::of(&error).message));
        }
    }

    let mut parents = Parents::default();
    for proposal in &mut proposals {
        let path = proposal.store.path.clone();
        if proposal.store.map.is_some()
            && is_database(Path::new(&path))
            && let Err(error) = parents.add(&proposal.store, timeouts)
        {
            warnings.push(format!("{path} has no drafted map: {}", Failure::of(&error).message));
            if !proposal.is_settled {
                proposal.store.map = None;
                proposal.store.settings.unmapped = true;
            }
        }
    }
    for proposal in proposals.iter_mut().filter(|proposal| !proposal.is_settled && proposal.store.map.is_none()) {
        if let Err(error) = draft_edge(proposal, &parents, timeouts) {
            warnings.push(format!("{} cannot be read: {}", proposal.store.path, Failure::of(&error).message));
        }
        // The edge settles what the discovery doubted about the store's ids.
        if proposal.store.settings.owned_via.is_some() {
            warnings.retain(|warning| !warning.starts_with(&format!("{} is a ", proposal.store.path)));
        }
    }
    for (path, map) in draft_folders(location, &proposals, folders, &parents) {
        let map = map.map(|map| map.to_string());
        let path = path.to_string_lossy().into_owned();
        let known = attached.iter().find(|known| discover::is_at(known, &path));
        let stem = Path::new(&path).file_stem().unwrap_or_default().to_string_lossy();
        let name = known.map_or_else(
            || free_name(if names::is_impersonal(&stem) { &stem } else { "files" }, &mut taken),
            |known| known.name.clone(),
        );
        let settings = Settings { unmapped: map.is_none(), ..Settings::default() };
        let store = Attachment { name, path, map, settings, ..Attachment::default() };
        let known = known.filter(|known| !known.settings.unmapped);
        proposals.push(Proposal { store: known.cloned().unwrap_or(store), review: None, is_settled: known.is_some() });
    }

    let mut config = Config::default();
    for Proposal { mut store, review, .. } in proposals {
        let unmapped = "it has no map, so it is only searched, and receipts are partial while it holds data";
        let review = review.or(store.settings.unmapped.then(|| unmapped.to_owned()));
        for path in [&mut store.path].into_iter().chain(&mut store.history) {
            *path = stores::registry::without_scheme(path).trim_start_matches("./").to_owned();
        }
        config.stores.insert(store.name.clone(), StoreEntry { review, ..StoreEntry::of(&store)? });
    }
    Ok(Draft { config, warnings })
}

/// Proposes a map for the application's own tables in a database, if it has a table of people. If the file also has a
/// library's tables, the map is for a second store.
fn draft_map(
    path: &str,
    proposals: &mut Vec<Proposal>,
    attached: &[Attachment],
    taken: &mut BTreeSet<String>,
    timeouts: Timeouts,
) -> Result<()> {
    if let Some(known) = attached.iter().find(|known| known.map.is_some() && discover::is_at(known, path)) {
        if proposals.iter().all(|proposal| proposal.store.name != known.name) {
            proposals.push(Proposal { store: known.clone(), review: None, is_settled: true });
        }
        return Ok(());
    }
    let presets = fitting_presets(path, &Options::new(), timeouts)?;
    let Some((subject, map)) = stores::discover::draft_for_likely_people(path, &presets, timeouts)? else {
        return Ok(());
    };
    let is_replaced = |proposal: &Proposal| presets.is_empty() && proposal.store.path == path;
    let name = match proposals.iter().position(is_replaced) {
        Some(position) => proposals.remove(position).store.name,
        None => free_name("app", taken),
    };
    proposals.push(Proposal {
        store: Attachment { name, path: path.to_owned(), map: Some(map), ..Attachment::default() },
        review: Some(format!("{subject} is taken to hold the subjects' ids")),
        is_settled: false,
    });
    Ok(())
}

/// Ties a library's sessions to a column of the application's, unless their ids are people's own.
fn draft_edge(proposal: &mut Proposal, parents: &Parents, timeouts: Timeouts) -> Result<()> {
    // A store that was left unmapped because its sessions are no people's may be safe to erase through an edge.
    let presets = match &proposal.store.preset {
        Some(preset) => vec![preset.clone()],
        None => Vec::from_iter(
            fitting_presets(&proposal.store.path, &Options::new(), timeouts)
                .into_iter()
                .flatten()
                .map(|fit| fit.preset.to_owned()),
        ),
    };
    let store = &mut proposal.store;
    for preset in presets {
        let mut pattern = store.pattern.clone();
        let mut ids = sessions::session_ids(&store.path, &preset, pattern.as_deref(), timeouts)?;
        if pattern.is_none() && parents.best_fit(&ids).is_none() && parents.are_people(&ids) != Some(true) {
            pattern = sessions::common_pattern(&ids);
            ids = sessions::session_ids(&store.path, &preset, pattern.as_deref(), timeouts)?;
        }
        if let Some(fit) = parents.best_fit(&ids).filter(|_| parents.are_people(&ids) != Some(true)) {
            proposal.review = Some(fit.review("session ids"));
            store.settings = Settings { owned_via: Some(fit.from.to_owned()), ..Settings::default() };
            store.preset = Some(preset);
            store.pattern = pattern;
            return Ok(());
        }
    }
    proposal.review = store.pattern.as_ref().map(|_| "the pattern is a guess from the stored names".to_owned());
    Ok(())
}

/// Drafts the folders of plain files that are in the `searched` ones, and hold neither a store nor the ledger.
fn draft_folders(
    location: &Location,
    stores: &[Proposal],
    searched: &[PathBuf],
    parents: &Parents,
) -> BTreeMap<PathBuf, Option<Value>> {
    let absolute = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let of_stores =
        stores.iter().flat_map(|proposal| [&proposal.store.path].into_iter().chain(&proposal.store.history));
    let of_stores = of_stores.map(|path| Path::new(stores::registry::without_scheme(path)));
    let taken = Vec::from_iter(of_stores.chain([&*location.ledger, &location.key, &location.audit_log]).map(absolute));
    let here = absolute(Path::new("."));
    let mut files = discover::plain_files(searched);
    files.retain(|file| {
        let file = absolute(file);
        !taken.iter().any(|store| file.starts_with(store))
    });
    let folders = BTreeSet::from_iter(files.iter().flat_map(|file| file.ancestors().skip(1)));
    let free = BTreeSet::from_iter(folders.into_iter().filter(|folder| {
        let is_searched = searched.is_empty() || searched.iter().any(|top| folder.starts_with(top));
        let folder = absolute(folder);
        is_searched && folder.is_dir() && !taken.iter().chain([&here]).any(|store| store.starts_with(&folder))
    }));
    deployment::folders::draft(&files, &free, parents)
}
