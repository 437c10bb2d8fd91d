//! An open folder, with the presets that have been fitted to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};

use super::folder::Folder;
use super::ownership::Ownership;
use super::{mentions, ticket};
use crate::base::time::Timestamp;
use crate::ledger::attachments::Attachment;
use crate::proof::receipt::RowCounts;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{
    Claim, Commit, Content, Deletion, Erased, Eraser, Gaps, Link, Listing, Matched, Reader, Role, Selector,
    TableCoverage, TableStanding,
};
use crate::stores::map::Map;

pub struct Session<F> {
    folder: F,
    stores: BTreeMap<String, Ownership>,
}

impl<F> Session<F> {
    pub fn new(folder: F) -> Self {
        Self { folder, stores: BTreeMap::new() }
    }

    fn store(&self, name: &str) -> Result<&Ownership> {
        self.stores.get(name).with_context(|| format!("the store {name} is not open"))
    }

    fn has_owner(&self, row: &Row) -> bool {
        self.stores.values().any(|store| !store.owners(row).is_empty())
    }

    fn count_without_subject(&self, store: &Ownership) -> RowCounts {
        let mut counts = RowCounts::new();
        for row in store.records.keys().filter(|row| !self.has_owner(row)) {
            *counts.entry(row.table.to_string()).or_default() += 1;
        }
        counts
    }
}

impl<F: Folder> Reader for Session<F> {
    fn fit(&mut self, store: &Attachment, map: Map) -> Result<()> {
        self.stores.insert(store.name.clone(), Ownership::read(&self.folder, store, map)?);
        Ok(())
    }

    /// A key's name cannot come to mean another.
    fn fingerprint(&self, _: &str) -> Result<String> {
        Ok("{}".to_owned())
    }

    fn try_map(&self, store: &str) -> Result<Vec<TableStanding>> {
        let store = self.store(store)?;
        let without_subject = self.count_without_subject(store);
        let standing = |table: &str, coverage| TableStanding {
            table: table.to_owned(),
            coverage,
            id_column: (coverage == TableCoverage::Covered).then(|| "id".to_owned()),
            rows_without_subject: without_subject.get(table).copied().unwrap_or(0),
            obstacle: None,
            lacks_orphans: false,
        };
        let coverage =
            |name| if store.is_impersonal(name) { TableCoverage::NotPersonal } else { TableCoverage::Covered };
        let collections = self.folder.collections().into_iter().map(|collection| &*collection.name);
        let uncovered = self.folder.uncovered()?.into_iter().map(|table| standing(&table, TableCoverage::Uncovered));
        Ok(collections.map(|name| standing(name, coverage(name))).chain(uncovered).collect())
    }

    fn requestable(&self, store: &str) -> Vec<String> {
        let names = self.folder.collections().into_iter().map(|collection| collection.name.to_string());
        names.filter(|name| self.stores.get(store).is_some_and(|store| !store.is_impersonal(name))).collect()
    }

    fn roles(&self, name: &str) -> Result<Vec<Role>> {
        let store = self.store(name)?;
        let each = store.map.each_table.as_ref().context("the preset names no key")?;
        let role = |collection: String| Role {
            rule: each.rule(each.by_subject(), vec!["id".to_owned()], |_| store.has_times(&collection)),
            table: collection.into(),
            is_person: false,
            parents: Vec::new(),
            whole: None,
            loose_parents: Vec::new(),
        };
        Ok(self.requestable(name).into_iter().map(role).collect())
    }

    fn list(&self, store: &str, listing: Listing<'_>, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        for (row, record) in &self.store(store)?.records {
            match listing {
                Listing::Subjects => visit(&record.owners),
                Listing::Records(table) if *table == *row.table => visit(&[record.id.clone(), record.time.clone()]),
                _ => {}
            }
        }
        Ok(())
    }

    fn owner(&self, store: &str, row: &Row) -> Result<Option<String>> {
        Ok(self.store(store)?.owners(row).first().cloned())
    }

    fn times(&self, store: &str, rows: &Rows) -> Result<HashMap<Row, Option<Timestamp>>> {
        let store = self.store(store)?;
        let dated = rows.iter().filter(|row| store.has_times(&row.table));
        Ok(dated.filter_map(|row| Some((row.clone(), Timestamp::stored(&store.records.get(row)?.time)))).collect())
    }

    fn rows_with_keys(&self, store: &str, table: &str, keys: Option<&HashSet<&str>>) -> Result<Rows> {
        let records = self.store(store)?.records.iter().filter(|(row, _)| *row.table == *table);
        Ok(records
            .filter(|(_, record)| keys.is_none_or(|keys| keys.contains(&*record.id)))
            .map(|(row, _)| row.clone())
            .collect())
    }

    fn gaps(&self, store: &str, selector: Selector<'_>, _: &Rows) -> Result<Gaps> {
        let store = self.store(store)?;
        let mut gaps = Gaps { notes: self.folder.notes(), ..Gaps::default() };
        if let Selector::Subject(_) = selector {
            gaps.uncovered = self.folder.uncovered()?;
            gaps.rows_without_subject = self.count_without_subject(store);
        }
        if selector != Selector::Orphans {
            gaps.out_of_reach = store.map.out_of_reach.clone();
        }
        Ok(gaps)
    }

    fn mentions(&self, claims: &[Claim<'_>]) -> Result<Vec<Rows>> {
        let subjects = claims.iter().filter_map(|claim| match claim.selector {
            Selector::Subject(subject) => Some(subject),
            Selector::Key { .. } | Selector::Orphans => None,
        });
        let by_subject = mentions::of(&subjects.collect(), &self.folder)?;
        let mut found: HashMap<_, _> = by_subject.into_iter().map(|(id, rows)| (Selector::Subject(id), rows)).collect();
        for (entity, memories) in self.stores.values().flat_map(Ownership::entities) {
            for memory in memories {
                found.entry(memory).or_default().insert(entity.clone());
            }
        }
        Ok(claims.iter().map(|claim| found.get(&claim.selector).cloned().unwrap_or_default()).collect())
    }

    fn matching(&self, store: &str, selectors: &[Selector<'_>]) -> Result<Vec<Matched>> {
        Ok(self.store(store)?.matching(selectors))
    }

    fn dependents(&self, _: &Rows) -> Result<Vec<Link>> {
        Ok(Vec::new())
    }

    fn with_owner(&self, rows: &Rows) -> Result<Rows> {
        Ok(rows.iter().filter(|row| self.has_owner(row)).cloned().collect())
    }

    fn have_common_owner(&self, store: &str, rows: &Rows) -> Result<bool> {
        let store = self.store(store)?;
        let mut candidates = rows.first().into_iter().flat_map(|row| store.owners(row));
        Ok(candidates.any(|owner| rows.iter().all(|row| store.owners(row).contains(owner))))
    }

    fn each_id_holder(&self, store: &str, _: &[&str], visit: &mut dyn FnMut(&str)) -> Result<()> {
        let owners: HashSet<_> = self.store(store)?.records.values().flat_map(|record| &record.owners).collect();
        owners.into_iter().for_each(|owner| visit(owner));
        Ok(())
    }

    fn each_row(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        self.folder.each_content(rows, visit)
    }
}

impl<F: Folder> Eraser for Session<F> {
    fn has_committed(&self, ticket: &str) -> Result<bool> {
        ticket::shows_committed(ticket, &self.folder)
    }

    fn erase(&self, deletion: &Deletion<'_>) -> Result<Erased> {
        self.folder.delete(deletion.to_delete)?;
        // A scrub removes whatever is dead, so it needs no note.
        Ok(Erased { ticket: ticket::of(deletion.to_delete)?, scrub_state: "[]".to_owned() })
    }

    fn commit(self: Box<Self>, _: &Deletion<'_>) -> Result<Commit> {
        self.folder.commit()
    }
}
