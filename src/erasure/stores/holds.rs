//! The legal holds that bear on one database: those of every project that has a store in it,
//! or one that shares its history file.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use rusqlite::Connection;

use crate::keys::Key;
use crate::ledger::attachments::Attachment;
use crate::ledger::{Ledger, holds};
use crate::proof::ids::Reference;
use crate::stores::{self, Database, Rows, Session};
use crate::subjects::held::{self, Held};

pub struct StoreHolds {
    /// For each store with any.
    by_store: BTreeMap<String, Held>,
    stated: BTreeSet<Reference>,
}

/// Each store's name, with each project whose holds bear on it.
fn projects<'d>(database: &'d Database<'_>) -> impl Iterator<Item = (&'d String, &'d String)> {
    database.stores.iter().flat_map(|store| {
        let sharing =
            database.neighbours.iter().filter(|other| stores::engine::mem0_history::share_history(store, other));
        sharing.chain([store]).map(|other| (&store.name, &other.project_id))
    })
}

fn stated(db: &Connection, database: &Database<'_>) -> Result<BTreeSet<Reference>> {
    let mut subjects = BTreeSet::new();
    for project in BTreeSet::from_iter(projects(database).map(|(_, project)| project)) {
        subjects.extend(holds::standing(db, Some(project))?.into_iter().map(|hold| hold.state.subject_ref));
    }
    Ok(subjects)
}

impl StoreHolds {
    /// It reads aliases from stores, so none may be locked.
    pub fn of(ledger: &Ledger, key: &Key, database: &Database<'_>) -> Result<Self> {
        let stated = stated(&ledger.db, database)?;
        let mut by_store = BTreeMap::<_, Held>::new();
        for (store, project) in projects(database) {
            let held = held::in_project(ledger, key, project)?;
            if !held.is_empty() {
                by_store.entry(store.clone()).or_default().extend(held);
            }
        }
        Ok(Self { by_store, stated })
    }

    pub fn have_changed(&self, db: &Connection, database: &Database<'_>) -> Result<bool> {
        Ok(stated(db, database)? != self.stated)
    }

    pub fn is_empty(&self) -> bool {
        self.by_store.is_empty()
    }

    pub fn concern(&self, store: &Attachment) -> bool {
        self.by_store.contains_key(&store.name)
    }

    pub fn is_on(&self, subject: &Reference) -> bool {
        self.by_store.values().any(|held| held.contains_key(subject))
    }

    pub fn lack_an_id(&self) -> bool {
        self.by_store.values().flat_map(HashMap::values).any(Option::is_none)
    }

    pub fn rows(&self, session: &dyn Session) -> Result<Rows> {
        let mut rows = Rows::new();
        for (store, held) in &self.by_store {
            rows.extend(stores::held_rows(
                session,
                store,
                &Vec::from_iter(held.values().filter_map(Option::as_deref)),
            )?);
        }
        Ok(rows)
    }
}
