//! Whose each record is under one store's preset, and which records a selector gives.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};

use super::{Head, RecordOptions, Records};
use crate::stores::api::{Matched, Row, Selector, StoreConfig};
use crate::stores::map::Map;
use crate::stores::map::edges::OwnedVia;
use crate::stores::map::preset::MEM0;

/// mem0 keeps the names that it draws from a collection's memories in a second collection.
const ENTITIES_SUFFIX: &str = "_entities";
const ENTITY_LINKS: &str = "linked_memory_ids";
/// In a group chat, mem0 notes who spoke under this key.
const SPEAKER: &str = "actor_id";

pub struct Ownership {
    pub map: Map,
    /// What `--owned-via` says of every collection.
    pub edge: Option<OwnedVia>,
    pub records: BTreeMap<Row, Owned>,
}

pub struct Owned {
    pub id: String,
    /// The time as it is stored, or empty.
    pub time: String,
    pub owners: Vec<String>,
    /// If the record is one of mem0's entities: the ids of the memories that it was drawn from.
    memories: Vec<String>,
}

impl Ownership {
    pub fn read(records: &impl Records, store: &StoreConfig, map: Map) -> Result<Self> {
        let damaged = "the store's options are damaged";
        let options: RecordOptions =
            serde_json::from_str(store.location.options.as_deref().unwrap_or_default()).context(damaged)?;
        let has_own_key = options.owner_field.is_some();
        let owner_field =
            options.owner_field.or(map.each_table.as_ref().map(|each| each.subject_column.clone())).context(damaged)?;
        let is_mem0 = store.preset.as_deref() == Some(MEM0);
        let time_keys = map.each_table.as_ref().map(|each| each.times.clone()).unwrap_or_default();
        let mut edge = map.each_table.as_ref().and_then(|each| each.owned_via.clone());
        // With `--owned-via`, the field that `--key` names has the parent's values, and so is no person's id.
        if let Some(edge) = edge.as_mut().filter(|_| has_own_key) {
            edge.field = vec![owner_field.clone()];
        }
        let names_owner = edge.as_ref().is_none_or(|edge| edge.field != [&*owner_field]);
        let mut ownership = Self { map, edge, records: BTreeMap::new() };
        let mut speakers = Vec::new();
        records.list(&mut |Head { row, id, fields }| {
            if !ownership.is_impersonal(&row.table) {
                let memories = if is_mem0 { fields.ids_under(ENTITY_LINKS) } else { Vec::new() };
                if is_mem0 {
                    speakers.extend(fields.ids_under(SPEAKER).into_iter().map(|speaker| (row.clone(), speaker)));
                }
                let time = time_keys.iter().find_map(|key| fields.ids_under(key).pop()).unwrap_or_default();
                let owners = if names_owner { fields.ids_under(&owner_field) } else { Vec::new() };
                ownership.records.insert(row, Owned { id, time, owners, memories });
            }
            Ok(())
        })?;
        ownership.share_with(speakers);
        Ok(ownership)
    }

    /// Makes each speaker a second owner of the memory that is filed under another user. A speaker who is no user
    /// of the store is left out, because that is usually the user's display name or the assistant's.
    fn share_with(&mut self, speakers: Vec<(Row, String)>) {
        if speakers.is_empty() {
            return;
        }
        let users: HashSet<String> = self.records.values().flat_map(|record| record.owners.clone()).collect();
        for (row, speaker) in speakers.into_iter().filter(|(_, speaker)| users.contains(speaker)) {
            if let Some(Owned { owners, .. }) = self.records.get_mut(&row)
                && !owners.is_empty()
                && !owners.contains(&speaker)
            {
                owners.push(speaker);
            }
        }
    }

    pub fn is_impersonal(&self, collection: &str) -> bool {
        self.map.tables.get(collection).is_some_and(|rule| rule.is_impersonal())
    }

    /// Whether a collection's records have times. mem0's entities have none, and expire with their memories.
    pub fn has_times(&self, collection: &str) -> bool {
        self.map.has_times() && !collection.ends_with(ENTITIES_SUFFIX)
    }

    pub fn owners(&self, row: &Row) -> &[String] {
        self.records.get(row).map_or(&[], |record| &record.owners)
    }

    /// Makes one pass over the records, however many selectors there are.
    pub fn select(&self, selectors: &[Selector<'_>]) -> Vec<Matched> {
        let mut found: HashMap<_, _> = selectors.iter().map(|&selector| (selector, Matched::default())).collect();
        for (row, record) in &self.records {
            for owner in &record.owners {
                if let Some(matched) = found.get_mut(&Selector::Subject(owner)) {
                    matched.rows.insert(row.clone());
                    if record.owners.iter().any(|other| other != owner) {
                        matched.shared.insert(row.clone());
                    }
                }
            }
            if let Some(matched) = found.get_mut(&Selector::Key { table: &row.table, id: &record.id }) {
                matched.rows.insert(row.clone());
            }
        }
        for (entity, memory) in self.entities_going_with(&selectors.iter().copied().collect()) {
            found.entry(memory).or_default().rows.insert(entity.clone());
        }
        selectors.iter().map(|selector| found[selector].clone()).collect()
    }

    /// Each entity, with the memories that it was drawn from.
    pub fn entities(&self) -> impl Iterator<Item = (&Row, Vec<Selector<'_>>)> {
        self.records.iter().filter_map(|(row, record)| {
            let table = row.table.strip_suffix(ENTITIES_SUFFIX)?;
            Some((row, record.memories.iter().map(|id| Selector::Key { table, id }).collect()))
        })
    }

    /// Returns the entities that are deleted with the `named` memories, each with such a memory.
    /// As in mem0's own delete, an entity goes when the last memory that links to it goes.
    fn entities_going_with(&self, named: &HashSet<Selector<'_>>) -> Vec<(&Row, Selector<'_>)> {
        let owners: HashMap<_, _> = self
            .records
            .iter()
            .map(|(row, record)| (Selector::Key { table: &row.table, id: &record.id }, &record.owners[..]))
            .collect();
        let mut going = Vec::new();
        for (entity, mut memories) in self.entities() {
            if memories.iter().all(|memory| named.contains(memory) || !owners.contains_key(memory)) {
                memories.retain(|memory| owners.get(memory) == Some(&self.owners(entity)));
                going.extend(memories.into_iter().map(|memory| (entity, memory)));
            }
        }
        going
    }
}
