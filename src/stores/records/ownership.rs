//! Whose each record is under one store's preset, and which records a selector gives.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};

use super::Options;
use super::folder::{Folder, Record};
use crate::ledger::attachments::Attachment;
use crate::stores::api::row::Row;
use crate::stores::api::session::{Matched, Selector};
use crate::stores::map::Map;
use crate::stores::map::preset::Preset;

/// mem0 keeps the names that it draws from a collection's memories in a second collection.
const ENTITIES_SUFFIX: &str = "_entities";
const ENTITY_LINKS: &str = "linked_memory_ids";

pub struct Ownership {
    pub map: Map,
    pub records: BTreeMap<Row, Owned>,
}

pub struct Owned {
    pub id: String,
    /// As it is stored.
    pub time: String,
    pub owners: Vec<String>,
    /// Of one of mem0's entities, the ids of the memories that it was drawn from.
    memories: Vec<String>,
}

impl Ownership {
    pub fn read(folder: &impl Folder, store: &Attachment, map: Map) -> Result<Self> {
        let damaged = "the store's options are damaged";
        let options: Options = serde_json::from_str(store.options.as_deref().unwrap_or_default()).context(damaged)?;
        let key = options.key.or(map.each_table.as_ref().map(|each| each.subject_column.clone())).context(damaged)?;
        let is_mem0 = store.preset == Some(Preset::Mem0.to_string());
        let time_keys = map.each_table.as_ref().map(|each| each.times.clone()).unwrap_or_default();
        let mut ownership = Self { map, records: BTreeMap::new() };
        folder.each_record(&mut |Record { row, id, metadata }| {
            if !ownership.is_impersonal(&row.table) {
                let memories = if is_mem0 { metadata.ids_under(ENTITY_LINKS) } else { Vec::new() };
                let time = time_keys.iter().find_map(|key| metadata.ids_under(key).pop()).unwrap_or_default();
                ownership.records.insert(row, Owned { id, time, owners: metadata.ids_under(&key), memories });
            }
            Ok(())
        })?;
        Ok(ownership)
    }

    pub fn is_impersonal(&self, collection: &str) -> bool {
        self.map.tables.get(collection).is_some_and(|rule| rule.is_impersonal())
    }

    /// An entity has no time, and goes with its memories.
    pub fn has_times(&self, collection: &str) -> bool {
        self.map.has_times() && !collection.ends_with(ENTITIES_SUFFIX)
    }

    pub fn owners(&self, row: &Row) -> &[String] {
        self.records.get(row).map_or(&[], |record| &record.owners)
    }

    /// One pass over the records, however many selectors there are.
    pub fn matching(&self, selectors: &[Selector<'_>]) -> Vec<Matched> {
        let mut found: HashMap<_, _> = selectors.iter().map(|&selector| (selector, Matched::default())).collect();
        for (row, record) in &self.records {
            for owner in &record.owners {
                if let Some(matched) = found.get_mut(&Selector::Subject(owner)) {
                    matched.rows.insert(row.clone());
                    matched.shared.extend(record.owners.iter().any(|other| other != owner).then(|| row.clone()));
                }
            }
            if let Some(matched) = found.get_mut(&Selector::Key { table: &row.table, id: &record.id }) {
                matched.rows.insert(row.clone());
            }
        }
        for (entity, memory) in self.entities_going_with(&selectors.iter().copied().collect()) {
            found.entry(memory).or_default().rows.insert(entity.clone());
        }
        let answer = |selector| Matched { rows: found[selector].rows.clone(), shared: found[selector].shared.clone() };
        selectors.iter().map(answer).collect()
    }

    /// Each entity, with the memories that it was drawn from.
    pub fn entities(&self) -> impl Iterator<Item = (&Row, Vec<Selector<'_>>)> {
        self.records.iter().filter_map(|(row, record)| {
            let table = row.table.strip_suffix(ENTITIES_SUFFIX)?;
            Some((row, record.memories.iter().map(|id| Selector::Key { table, id }).collect()))
        })
    }

    /// As in mem0's own delete, an entity goes with the last of its owner's memories that names it.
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
