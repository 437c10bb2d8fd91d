//! Makes a ledger agree with a configuration file. Every store is checked first, and all changes then commit together.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use strum::Display;

use super::file::{PolicyEntry, StoreEntry};
use super::read::ConfigFile;
use crate::audit::{Change, Writer};

use crate::ledger::attachments::{self, Attachment};
use crate::ledger::controller;
use crate::ops::attach::{self, Added};
use crate::ops::policies;
use crate::proof::entry::Event;
use crate::stores::engine::edges::Graph;

#[derive(Serialize)]
pub struct Applied {
    pub dry_run: bool,
    pub changes: Vec<Difference>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// One way in which the ledger differed from the file.
#[derive(Serialize)]
pub struct Difference {
    pub action: Action,
    /// `store`, `policy` or `controller`.
    pub kind: &'static str,
    pub name: String,
    /// For a change, the keys whose values differ.
    pub keys: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    Add,
    Change,
    Remove,
}

impl Applied {
    fn note(&mut self, action: Action, kind: &'static str, name: &str, keys: Vec<String>) {
        self.changes.push(Difference { action, kind, name: name.to_owned(), keys });
    }
}

/// `prunes` removes the stores that the file lacks, in `project` if one is given.
pub fn apply(writer: &Writer, project: Option<&str>, path: &Path, prunes: bool, dry_run: bool) -> Result<Applied> {
    let file = ConfigFile::read(path)?;
    let mut applied = Applied { dry_run, changes: Vec::new(), warnings: Vec::new() };
    let before = attachments::with_manual_steps(&writer.ledger.db, None)?;
    let earlier = |name: &str| before.iter().find(|store| store.name == name);

    let mut after = Vec::new();
    let mut changed = Vec::new();
    for (name, entry) in &file.config.stores {
        let mut address = String::new();
        let located = (file.new_store(name, entry, &mut address))
            .and_then(|new| attach::locate(writer, entry.project.as_deref().or(project), new));
        let store = located.map_err(|error| file.in_store(name, &error))?;
        applied.warnings.extend(entry.review.iter().map(|review| format!("the store {name} has a review: {review}")));
        match earlier(name).map(|earlier| differing_keys(earlier, &store).map(|keys| (earlier, keys))).transpose()? {
            Some((earlier, keys)) if keys.is_empty() => {
                after.push(earlier.clone());
                continue;
            }
            Some((_, keys)) => applied.note(Action::Change, "store", name, keys),
            None => applied.note(Action::Add, "store", name, Vec::new()),
        }
        after.push(store.clone());
        changed.push(store);
    }
    let mut removed = Vec::new();
    for store in before.iter().filter(|store| !file.config.stores.contains_key(&store.name)) {
        let is_in_scope = project.is_none_or(|project| store.project_id == project);
        if prunes && is_in_scope {
            applied.note(Action::Remove, "store", &store.name, Vec::new());
            removed.push(&store.name);
            continue;
        }
        if is_in_scope {
            applied
                .warnings
                .push(format!("the store {} is not in the file, and stays; --prune removes it", store.name));
        }
        after.push(store.clone());
    }

    if let Err((child, failure)) = Graph::check(&after) {
        return Err(file.in_store(&child, &failure.into()).into());
    }
    // A parent's own fault is reported before the faults that it causes in its children.
    let graph = Graph::of(&after);
    changed.sort_by_key(|store| graph.depth(&store.name));
    let mut checked = Vec::<Added>::new();
    for store in changed {
        let name = store.name.clone();
        let added = attach::check(&writer.ledger, store, earlier(&name), &after)
            .map_err(|error| file.in_store(&name, &error))?;
        applied.warnings.extend(added.warnings().into_iter().map(|warning| format!("the store {name}: {warning}")));
        checked.push(added);
    }
    for Added { store, .. } in &checked {
        attach::require_edges_to(&writer.ledger, &store.name, &after)
            .map_err(|error| file.in_store(&store.name, &error))?;
    }

    let mut change = writer.begin()?;
    for name in removed {
        attach::detach(&mut change, name)?;
    }
    for Added { store, .. } in &checked {
        attach::save(&mut change, store, earlier(&store.name))?;
    }
    Graph::check(&attachments::list(change.db, None)?).map_err(|(_, failure)| failure)?;
    for (id, entry) in &file.config.policies {
        set_policy(&mut change, id, entry, &mut applied).map_err(|error| file.in_policy(id, &error))?;
    }
    if let Some(wanted) = &file.config.controller {
        let current = controller::get(change.db)?;
        let keys = differing(&current.clone().unwrap_or_default(), wanted)?;
        if !keys.is_empty() {
            controller::save(change.db, wanted)?;
            let action = if current.is_some() { Action::Change } else { Action::Add };
            applied.note(action, "controller", wanted.name.as_deref().unwrap_or_default(), keys);
        }
    }
    if !dry_run && !applied.changes.is_empty() {
        change.commit()?;
    }
    Ok(applied)
}

fn set_policy(change: &mut Change<'_>, id: &str, entry: &PolicyEntry, applied: &mut Applied) -> Result<()> {
    let current = policies::named(change.db, id)?.state;
    let mut wanted = current.clone();
    wanted.enabled = entry.enabled.unwrap_or(current.enabled);
    if let Some(after) = entry.after {
        policies::set_age_of(&mut wanted, after)?;
    }
    if wanted != current {
        applied.note(Action::Change, "policy", id, differing(&current, &wanted)?);
        change.record(Event::Policy(wanted))?;
    }
    Ok(())
}

fn differing_keys(earlier: &Attachment, store: &Attachment) -> Result<Vec<String>> {
    // A map that does not parse differs from any that was saved, and its check says why.
    let entry = |store: &Attachment| {
        StoreEntry::of(store).or_else(|_| StoreEntry::of(&Attachment { map: None, ..store.clone() }))
    };
    let mut keys = differing(&entry(earlier)?, &entry(store)?)?;
    // The same path may now lead to another file or server, a ledger that has moved must be bound again, and one with a
    // new key must authenticate its stores again.
    let is_same_place = earlier.settings.tag == store.settings.tag && earlier.ledger_path == store.ledger_path;
    if keys.is_empty() && !is_same_place {
        keys.push("path".to_owned());
    }
    Ok(keys)
}

/// Returns the names of the fields in which two values differ.
fn differing<T: Serialize>(one: &T, other: &T) -> Result<Vec<String>> {
    let [one, other] = [serde_json::to_value(one)?, serde_json::to_value(other)?];
    let keys =
        BTreeSet::from_iter([&one, &other].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys()));
    Ok(keys.into_iter().filter(|&key| one[key] != other[key]).cloned().collect())
}
