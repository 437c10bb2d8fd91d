//! The stores in other databases that share a history file, as all mem0 stores of one account do by default.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::file::HistoryFile;
use crate::ledger::attachments::Attachment;
use crate::stores::boundary::{Reader, Selector};
use crate::stores::rows::Rows;

pub struct Neighbour {
    pub store: Attachment,
    /// `None` if it cannot be read.
    pub reader: Option<Box<dyn Reader>>,
}

/// Those of the ids that name a memory in the store, each with it.
pub fn find<'i, R: Reader + ?Sized>(reader: &R, store: &str, ids: &[&'i str]) -> Result<HashMap<&'i str, Rows>> {
    let mut found = HashMap::new();
    for table in &reader.requestable(store) {
        let selectors = Vec::from_iter(ids.iter().map(|id| Selector::Key { table, id }));
        let matched = ids.iter().zip(reader.matching(store, &selectors)?);
        found.extend(matched.filter(|(_, matched)| !matched.rows.is_empty()).map(|(&id, matched)| (id, matched.rows)));
    }
    Ok(found)
}

pub fn not_in<'i, R: Reader + ?Sized>(reader: &R, store: &str, mut ids: Vec<&'i str>) -> Result<Vec<&'i str>> {
    let found = find(reader, store, &ids)?;
    ids.retain(|id| !found.contains_key(id));
    Ok(ids)
}

impl<R: ?Sized> HistoryFile<R> {
    pub fn not_in_neighbours<'i>(&self, ids: Vec<&'i str>) -> Result<Vec<&'i str>> {
        self.neighbours.iter().try_fold(ids, |ids, Neighbour { store, reader }| {
            let reader = reader
                .as_ref()
                .with_context(|| format!("the store {} shares its history file, and cannot be read", store.name))?;
            not_in(&**reader, &store.name, ids)
        })
    }

    /// Of a project's stores, the first by name takes the messages, so that a plan counts them once.
    pub fn is_left_to_neighbour(&self, store: &str) -> bool {
        let project = self.stores.iter().find(|own| own.name == store).map(|own| &own.project_id);
        self.neighbours.iter().any(|other| Some(&other.store.project_id) == project && *other.store.name < *store)
    }
}
