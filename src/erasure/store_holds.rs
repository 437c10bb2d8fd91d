//! The legal holds that bear on one database: those of every project that has a store in it,
//! or one that shares its history file.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use rusqlite::Connection;

use crate::ledger::attachments::Attachment;
use crate::ledger::holds;
use crate::proof::ids::Reference;
use crate::stores::{self, Database, Reader, Rows};

/// For each store with any, the held subjects. A hold that a replay brought back may lack the id.
#[derive(PartialEq)]
pub struct StoreHolds(BTreeMap<String, HashMap<Reference, Option<String>>>);

impl StoreHolds {
    pub fn of(db: &Connection, database: &Database<'_>) -> Result<Self> {
        let mut by_store: BTreeMap<_, HashMap<_, _>> = BTreeMap::new();
        for store in &database.stores {
            let sharing = database.neighbours.iter().filter(|other| stores::history::share_history(store, other));
            for project in sharing.chain([store]).map(|store| &store.project_id) {
                for hold in holds::standing(db, Some(project))? {
                    by_store.entry(store.name.clone()).or_default().insert(hold.state.subject_ref, hold.subject_id);
                }
            }
        }
        Ok(Self(by_store))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn concern(&self, store: &Attachment) -> bool {
        self.0.contains_key(&store.name)
    }

    pub fn is_on(&self, subject: &Reference) -> bool {
        self.0.values().any(|held| held.contains_key(subject))
    }

    pub fn lack_an_id(&self) -> bool {
        self.0.values().flat_map(HashMap::values).any(Option::is_none)
    }

    pub fn rows(&self, reader: &dyn Reader) -> Result<Rows> {
        let mut rows = Rows::new();
        for (store, held) in &self.0 {
            rows.extend(stores::held_rows(reader, store, &Vec::from_iter(held.values().filter_map(Option::as_deref)))?);
        }
        Ok(rows)
    }
}
