//! The stores that are one database under several names. They are read and erased together, since
//! one's condition may read the rows that another deletes.

use anyhow::{Context, Result};

use super::mem0_history::{self, HistoryFile, WithHistory, share_history};
use super::select::{self, Share};
use super::similar_ids;
use crate::base::spellings::Spellings;
use crate::ledger::Ledger;
use crate::ledger::attachments::{self, Attachment};
use crate::stores::api::session::{Claim, Eraser, Purpose, Reader, Selector, Timeouts};
use crate::stores::backend;
use crate::stores::map::Map;

pub struct Database<'l> {
    ledger: &'l Ledger,
    /// The one that was asked for comes first. The others may be in any project.
    pub stores: Vec<Attachment>,
    /// The stores in other databases that share a history file with one of these.
    pub neighbours: Vec<Attachment>,
}

impl<'l> Database<'l> {
    pub fn of(ledger: &'l Ledger, store: Attachment) -> Result<Self> {
        store.require_bound(ledger)?;
        let identity = |store: &Attachment| backend(&store.path).identity(store);
        let wanted = identity(&store);
        let mut others = attachments::list(&ledger.db, None)?;
        others.retain(|other| other.name != store.name && other.is_bound_to(ledger));
        let mut stores = vec![store];
        let mut neighbours = Vec::new();
        for other in others {
            let is_same = identity(&other) == wanted
                && backend(&other.path).confirm_same(&stores[0], &other, Timeouts::of(ledger))?;
            if is_same { &mut stores } else { &mut neighbours }.push(other);
        }
        neighbours.retain(|other| stores.iter().any(|store| share_history(store, other)));
        Ok(Self { ledger, stores, neighbours })
    }

    /// The first store must fit, and so must each other one that `matters`.
    pub fn read(&self, matters: impl Fn(&Attachment) -> bool) -> Result<Box<dyn Reader>> {
        let open = |store: &Attachment| backend(&store.path).read(store, Timeouts::of(self.ledger));
        let files = self.histories(&matters, open)?;
        let mut memories = open(&self.stores[0])?;
        self.fit(&mut *memories, matters)?;
        Ok(if files.is_empty() { memories } else { Box::new(WithHistory { memories, files }) })
    }

    /// The schema is read inside the transaction, so that no migration can come between.
    pub fn begin(&self, purpose: Purpose, matters: impl Fn(&Attachment) -> bool) -> Result<Box<dyn Eraser>> {
        let open = |store: &Attachment| backend(&store.path).begin(store, Timeouts::of(self.ledger), purpose);
        let files = self.histories(&matters, open)?;
        let mut memories = open(&self.stores[0])?;
        self.fit(&mut *memories, matters)?;
        Ok(if files.is_empty() { memories } else { Box::new(WithHistory { memories, files }) })
    }

    /// They are opened first: mem0 writes a memory before its history, so no history then lacks its memory.
    fn histories<R: Reader + ?Sized>(
        &self,
        matters: impl Fn(&Attachment) -> bool,
        open: impl Fn(&Attachment) -> Result<Box<R>>,
    ) -> Result<Vec<HistoryFile<R>>> {
        let wanted = self.stores.iter().filter(|store| store.name == self.stores[0].name || matters(store));
        mem0_history::open(&Vec::from_iter(wanted), &self.neighbours, Timeouts::of(self.ledger), open)
    }

    fn fit(&self, reader: &mut dyn Reader, matters: impl Fn(&Attachment) -> bool) -> Result<()> {
        for (position, store) in self.stores.iter().enumerate() {
            let map = store.preset.as_ref().map_or("the map".to_owned(), |preset| format!("the preset {preset}"));
            let whose = if position == 0 { String::new() } else { format!(" of the store {}", store.name) };
            let fitted = Map::of(store).map_err(Into::into).and_then(|map| reader.fit(store, map));
            if position == 0 || matters(store) {
                fitted.with_context(|| format!("{map}{whose} does not fit {}", store.path))?;
            }
        }
        Ok(())
    }
}

/// One store, open for reading.
pub struct Store {
    pub name: String,
    pub reader: Box<dyn Reader>,
    pub map: Map,
}

impl Store {
    pub fn open(ledger: &Ledger, attachment: &Attachment) -> Result<Self> {
        let reader = Database::of(ledger, attachment.clone())?.read(|_| false)?;
        Ok(Self { name: attachment.name.clone(), reader, map: Map::of(attachment)? })
    }

    /// The subjects that have any row, alone or with others.
    pub fn those_with_rows<'a>(&self, subjects: &[&'a str]) -> Result<Vec<&'a str>> {
        let selectors: Vec<_> = subjects.iter().map(|subject| Selector::Subject(subject)).collect();
        let matched = subjects.iter().zip(self.reader.matching(&self.name, &selectors)?);
        Ok(matched.filter(|(_, matched)| !matched.rows.is_empty()).map(|(&subject, _)| subject).collect())
    }

    /// What an erasure of one person's ids would take, were nobody held and nothing kept.
    pub fn share_of(&self, ids: &[&str]) -> Result<Share> {
        let claim = |id| Claim { whose: Selector::Subject(ids[0]), ..Claim::new(&self.name, Selector::Subject(id)) };
        let claims = Vec::from_iter(ids.iter().copied().map(claim));
        let mut all = Share::default();
        for mut share in select::select_all(&*self.reader, &claims)?.shares {
            all.taken.append(&mut share.taken);
            all.shared.append(&mut share.shared);
        }
        Ok(all)
    }

    /// The aliases, and the ids with rows of their own here, that differ from one of `subjects` only in spelling.
    pub fn near_spellings(&self, subjects: &[&str]) -> Result<Vec<String>> {
        let mut near = similar_ids::near(&*self.reader, &self.name, subjects)?;
        let wanted = Spellings::of(subjects);
        self.each_alias_row(&mut |ids| {
            near.extend(ids.iter().filter(|id| wanted.include(id)).map(|&id| id.to_owned()));
        })?;
        Ok(near)
    }
}
