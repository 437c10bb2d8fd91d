//! The stores in other databases that share a history file, as all mem0 stores of one account do by default.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::file::HistoryFile;
use crate::ledger::attachments::Attachment;
use crate::stores::api::row::Rows;
use crate::stores::api::session::{Reader, Selector};

pub struct Neighbour {
    pub name: String,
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
    /// A neighbour that cannot be read is taken to have none of them.
    pub fn not_in_neighbours<'i>(&self, ids: Vec<&'i str>) -> Result<Vec<&'i str>> {
        let mut readable = self.neighbours.iter().filter_map(|other| Some((other.reader.as_deref()?, &other.name)));
        readable.try_fold(ids, |ids, (reader, name)| not_in(reader, name, ids))
    }

    /// Before history is erased without its memory.
    pub fn require_neighbours(&self) -> Result<()> {
        match self.neighbours.iter().find(|other| other.reader.is_none()) {
            Some(other) => bail!("the store {} shares its history file, and cannot be read", other.name),
            None => Ok(()),
        }
    }
}

/// Whether two stores have one history file.
pub fn share_history(one: &Attachment, other: &Attachment) -> bool {
    super::companion(one).zip(super::companion(other)).is_some_and(|(one, other)| one.path == other.path)
}
