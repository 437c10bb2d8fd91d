//! Opens a database with all the stores that are attached to it. They are read and erased together,
//! because one store's map may read the rows that another's deletes.

use std::ops::Deref;

use anyhow::{Context, Result, ensure};

use super::attached::{config_of, driver_of, identity, location_of, map_of, timeouts};
use super::mem0_history::{self, WithHistory, share_history};
use super::select::{self, Share};
use super::similar_ids;
use crate::base::spellings::Spellings;
use crate::ledger::Ledger;
use crate::ledger::attachments::{self, Attachment};
use crate::stores::api::{Access, Claim, Commit, Deletion, Schema, Selector, Session, Timeouts};
use crate::stores::map::{Map, invalid};

pub struct Database<'l> {
    ledger: &'l Ledger,
    /// The store that was asked for comes first. The others may be in any project.
    pub stores: Vec<Attachment>,
    /// The stores in other databases that share a mem0 history file with one of `stores`.
    pub neighbours: Vec<Attachment>,
}

impl<'l> Database<'l> {
    pub fn of(ledger: &'l Ledger, store: Attachment) -> Result<Self> {
        // The application would have to wait for the ledger for as long as we wait for the store.
        ensure!(!ledger.blocks_writers()?, "the store {} may not be opened under the ledger's write lock", store.name);
        store.require_bound(ledger)?;
        let wanted = identity(&store);
        let mut others = attachments::list(&ledger.db, None)?;
        others.retain(|other| other.name != store.name && other.is_bound_to(ledger));
        let mut stores = vec![store];
        let mut neighbours = Vec::new();
        for other in others {
            if identity(&other) == wanted
                && driver_of(&other)?.is_same_database(
                    &config_of(&stores[0])?,
                    &config_of(&other)?,
                    timeouts(ledger),
                )?
            {
                stores.push(other);
            } else {
                neighbours.push(other);
            }
        }
        neighbours.retain(|other| stores.iter().any(|store| share_history(store, other)));
        Ok(Self { ledger, stores, neighbours })
    }

    pub fn read(&self, is_needed: impl Fn(&Attachment) -> bool) -> Result<OpenDatabase> {
        self.open(Access::Read, is_needed)
    }

    /// Opens the database for an erasure and closes it again, if it cannot be read. That makes SQLite roll back the
    /// journal of a killed transaction. Any other fault is reported when the database is used.
    pub fn repair_if_unreadable(&self) {
        if self.stores.iter().any(|store| !store.settings.unmapped) && self.read(|_| false).is_err() {
            _ = self.open(Access::Erase, |_| false);
        }
    }

    /// The access that a dry run of an erasure needs.
    pub fn dry_run_access(&self) -> Access {
        let overwrites = |store| map_of(store).is_ok_and(|map| map.overwrites());
        Access::DryRun { may_overwrite: self.stores.iter().any(overwrites) }
    }

    /// Binds every store's map. It is an error only if the first store's does not fit, or one that `is_needed`.
    /// Maps are bound inside the session's transaction, so that no migration can come between.
    pub fn open(&self, access: Access, is_needed: impl Fn(&Attachment) -> bool) -> Result<OpenDatabase> {
        let timeouts = timeouts(self.ledger);
        let is_needed = |store: &Attachment| store.name == self.stores[0].name || is_needed(store);
        // mem0 writes a memory before its history. Opening the history first means that none of it lacks its memory.
        let needed = Vec::from_iter(self.stores.iter().filter(|store| is_needed(store)));
        let files = mem0_history::open_files(&needed, &self.neighbours, access, timeouts)?;

        let mut session = connect(&self.stores[0], access, timeouts)?;
        for (position, store) in self.stores.iter().enumerate() {
            let bound = bind(&mut *session, store);
            if is_needed(store) {
                let map = store.preset.as_ref().map_or("the map".to_owned(), |preset| format!("the preset {preset}"));
                let whose = if position == 0 { String::new() } else { format!(" of the store {}", store.name) };
                bound.with_context(|| format!("{map}{whose} does not fit {}", store.path))?;
            }
        }
        if files.is_empty() {
            return Ok(OpenDatabase::Plain(session));
        }
        Ok(OpenDatabase::WithHistory(Box::new(WithHistory::new(session, files)?)))
    }
}

/// Opens a store's database, with no map bound yet.
pub fn connect(store: &Attachment, access: Access, timeouts: Timeouts) -> Result<Box<dyn Session>> {
    driver_of(store)?.open(&location_of(store), access, timeouts)
}

pub fn bind(session: &mut dyn Session, store: &Attachment) -> Result<()> {
    let config = config_of(store)?;
    let map = config.map()?;
    ensure!(
        session.capabilities().can_overwrite || !map.overwrites(),
        invalid("this kind of store cannot overwrite a record, so a \"keep\" cannot have a \"set\"")
    );
    session.bind(&config, map)
}

/// A session on a database, joined with mem0's history files if its stores have any.
pub enum OpenDatabase {
    Plain(Box<dyn Session>),
    WithHistory(Box<WithHistory>),
}

impl Deref for OpenDatabase {
    type Target = dyn Session;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Plain(session) => &**session,
            Self::WithHistory(session) => &**session,
        }
    }
}

impl OpenDatabase {
    pub fn history(&self) -> Option<&WithHistory> {
        match self {
            Self::Plain(_) => None,
            Self::WithHistory(history) => Some(history),
        }
    }

    pub fn commit(self, deletion: &Deletion<'_>) -> Result<Commit> {
        match self {
            Self::Plain(session) => session.commit(deletion),
            Self::WithHistory(session) => session.commit(deletion),
        }
    }
}

/// One store, open for reading.
pub struct Store {
    pub name: String,
    pub session: OpenDatabase,
    pub map: Map,
    pub schema: Schema,
}

impl Store {
    pub fn open(ledger: &Ledger, attachment: &Attachment) -> Result<Self> {
        let session = Database::of(ledger, attachment.clone())?.read(|_| false)?;
        let schema = session.schemas().of(&attachment.name)?.clone();
        Ok(Self { name: attachment.name.clone(), session, map: map_of(attachment)?, schema })
    }

    /// Returns those of the subjects that have any row here, alone or with others.
    pub fn those_with_rows<'a>(&self, subjects: &[&'a str]) -> Result<Vec<&'a str>> {
        let selectors = Vec::from_iter(subjects.iter().map(|subject| Selector::Subject(subject)));
        let matched = subjects.iter().zip(self.session.select(&self.name, &selectors)?);
        Ok(matched.filter(|(_, matched)| !matched.rows.is_empty()).map(|(&subject, _)| subject).collect())
    }

    /// Returns what an erasure of one person's ids would take if nobody were held and nothing were kept.
    pub fn share_of(&self, ids: &[&str]) -> Result<Share> {
        let claim =
            |id| Claim { store: &self.name, selector: Selector::Subject(id), claimant: Selector::Subject(ids[0]) };
        let claims = Vec::from_iter(ids.iter().copied().map(claim));
        let mut all = Share::default();
        for mut share in select::select_all(&*self.session, &claims)?.shares {
            all.taken.append(&mut share.taken);
            all.shared.append(&mut share.shared);
        }
        Ok(all)
    }

    /// Returns the ids that differ from one of `subjects` only in spelling, and that are aliases or have rows here.
    pub fn near_spellings(&self, subjects: &[&str]) -> Result<Vec<String>> {
        let mut near = similar_ids::near(&*self.session, &self.name, subjects)?;
        let wanted = Spellings::of(subjects);
        self.each_alias_row(&mut |ids| {
            near.extend(ids.iter().filter(|id| wanted.include(id)).map(|&id| id.to_owned()));
        })?;
        Ok(near)
    }
}
