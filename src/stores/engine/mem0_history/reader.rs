//! A database and the history files of its stores, read as one.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::file::{HISTORY_TABLES, HistoryFile, unmarked};
use super::neighbours::{find, not_in};
use crate::base::time::Timestamp;
use crate::ledger::attachments::Attachment;
use crate::proof::receipt::StoreNote;
use crate::stores::api::row::{Row, Rows, by_table};
use crate::stores::api::session::{
    Claim, Content, Gaps, Link, Listing, Matched, Reader, Role, Selector, TableCoverage, TableStanding,
};
use crate::stores::map::Map;
use crate::stores::map::keep::Keep;

pub struct WithHistory<R: ?Sized> {
    pub memories: Box<R>,
    pub files: Vec<HistoryFile<R>>,
}

/// Those of the rows that are in the database itself.
pub(super) fn of_memories(rows: &Rows) -> Rows {
    rows.iter().filter(|row| unmarked(&row.table).is_none()).cloned().collect()
}

impl<R: Reader + ?Sized> WithHistory<R> {
    pub(super) fn file_of(&self, store: &str) -> Option<&HistoryFile<R>> {
        self.files.iter().find(|file| file.stores.iter().any(|own| own.name == store))
    }

    pub(super) fn is_in_file(&self, store: &str, selector: Selector<'_>) -> bool {
        let Selector::Key { table, .. } = selector else { return false };
        !self.memories.requestable(store).iter().any(|known| known.eq_ignore_ascii_case(table))
    }

    fn history_of(&self, file: &HistoryFile<R>, memories: &Rows) -> Result<Rows> {
        let by_memory = file.by_memory()?;
        let mut history = Rows::new();
        self.memories.each_row(memories, &mut |_, memory| {
            history.extend(by_memory.get(&memory.key).into_iter().flatten().cloned());
            Ok(())
        })?;
        Ok(history)
    }

    /// The history of memories that mem0 has deleted, or that are in a store that is not attached.
    fn strays(&self, file: &HistoryFile<R>) -> Result<Rows> {
        let by_memory = file.by_memory()?;
        let mut strays = Rows::new();
        let mut ids = Vec::from_iter(by_memory.keys().map(String::as_str));
        for Attachment { name: store, .. } in &file.stores {
            ids = not_in(&*self.memories, store, ids)?;
        }
        file.not_in_neighbours(ids)?.into_iter().for_each(|id| strays.extend(by_memory[id].iter().cloned()));
        Ok(strays)
    }

    /// Whether the store has any memory that its history file knows.
    pub fn has_any_history(&self, store: &str) -> Result<bool> {
        let Some(file) = self.file_of(store) else { return Ok(false) };
        Ok(!find(&*self.memories, store, &Vec::from_iter(file.by_memory()?.keys().map(String::as_str)))?.is_empty())
    }

    fn count_strays(&self, file: &HistoryFile<R>, to_delete: &Rows) -> Result<BTreeMap<String, u64>> {
        let strays = file.own(&(&self.strays(file)? - to_delete));
        Ok(by_table(&strays).into_iter().map(|(table, rows)| (table.to_owned(), rows.len() as u64)).collect())
    }

    fn match_in_file(&self, file: &HistoryFile<R>, store: &str, selector: Selector<'_>) -> Result<Matched> {
        if !matches!(selector, Selector::Subject(_)) {
            file.require_neighbours()?;
        }
        let rows = match selector {
            Selector::Orphans => self.strays(file)?,
            // The memory itself may be gone.
            Selector::Key { id, .. } if !self.is_in_file(store, selector) => {
                file.by_memory()?.get(id).cloned().unwrap_or_default()
            }
            _ => file.all_marked(&file.reader.matching(store, &[selector])?.pop().unwrap_or_default().rows),
        };
        let is_a_neighbours =
            matches!(selector, Selector::Key { id, .. } if file.not_in_neighbours(vec![id])?.is_empty());
        Ok(Matched { shared: if is_a_neighbours { rows.clone() } else { Rows::new() }, rows })
    }
}

impl<R: Reader + ?Sized> Reader for WithHistory<R> {
    fn fit(&mut self, store: &Attachment, map: Map) -> Result<()> {
        self.memories.fit(store, map)
    }

    fn fingerprint(&self, store: &str) -> Result<String> {
        self.memories.fingerprint(store)
    }

    fn try_map(&self, store: &str) -> Result<Vec<TableStanding>> {
        let mut tables = self.memories.try_map(store)?;
        let Some(file) = self.file_of(store) else { return Ok(tables) };
        let strays = self.count_strays(file, &Rows::new())?;
        for mut table in file.reader.try_map(store)? {
            if HISTORY_TABLES.contains(&&*table.table) {
                table.coverage = TableCoverage::Covered;
                table.rows_without_subject = strays.get(&table.table).copied().unwrap_or(0);
            }
            tables.push(table);
        }
        Ok(tables)
    }

    fn requestable(&self, store: &str) -> Vec<String> {
        let in_file = self.file_of(store).map(|file| file.reader.requestable(store));
        [self.memories.requestable(store), in_file.unwrap_or_default()].concat()
    }

    fn table_name<'t>(&self, store: &str, table: &'t str) -> &'t str {
        unmarked(table).map_or_else(|| self.memories.table_name(store, table), |(_, table)| table)
    }

    fn secret_columns(&self, row: &Row) -> Vec<&str> {
        if unmarked(&row.table).is_some() { Vec::new() } else { self.memories.secret_columns(row) }
    }

    /// A memory's history goes with the memory, and not by its own age.
    fn roles(&self, store: &str) -> Result<Vec<Role>> {
        let mut roles = self.memories.roles(store)?;
        let Some(file) = self.file_of(store) else { return Ok(roles) };
        for mut role in file.reader.roles(store)? {
            role.rule.expires = Some(!HISTORY_TABLES.contains(&&*role.table));
            roles.push(Role { table: file.marked_table(&role.table), ..role });
        }
        Ok(roles)
    }

    fn list(&self, store: &str, listing: Listing<'_>, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        let Some(file) = self.file_of(store) else { return self.memories.list(store, listing, visit) };
        let Listing::Records(table) = listing else {
            return self.memories.list(store, listing, visit).and_then(|()| file.reader.list(store, listing, visit));
        };
        match unmarked(table) {
            Some((_, table)) => file.reader.list(store, Listing::Records(table), visit),
            None => self.memories.list(store, listing, visit),
        }
    }

    fn owner(&self, store: &str, row: &Row) -> Result<Option<String>> {
        let row = self.original(store, row)?.unwrap_or(row.clone());
        match self.file_of(store).and_then(|file| Some((file, file.own(&[row.clone()].into()).pop_first()?))) {
            Some((file, row)) => file.reader.owner(store, &row),
            None => self.memories.owner(store, &row),
        }
    }

    fn original(&self, store: &str, trace: &Row) -> Result<Option<Row>> {
        let Some(file) = self.file_of(store).filter(|_| unmarked(&trace.table).is_some()) else { return Ok(None) };
        let Some(memory) = file.memory_of(trace)? else { return Ok(None) };
        // What goes with a memory is named after it, and sorts later.
        Ok(find(&*self.memories, store, &[&memory])?.into_values().flatten().min())
    }

    fn times(&self, store: &str, rows: &Rows) -> Result<HashMap<Row, Option<Timestamp>>> {
        let mut times = self.memories.times(store, &of_memories(rows))?;
        if let Some(file) = self.file_of(store) {
            times
                .extend(file.reader.times(store, &file.own(rows))?.iter().map(|(row, &time)| (file.marked(row), time)));
        }
        Ok(times)
    }

    fn keep(&self, table: &str) -> Option<&Keep> {
        self.memories.keep(table)
    }

    fn not_overwritten(&self, kept: &Rows) -> Result<Rows> {
        self.memories.not_overwritten(&of_memories(kept))
    }

    fn rows_with_keys(&self, store: &str, table: &str, keys: Option<&HashSet<&str>>) -> Result<Rows> {
        match self.file_of(store).filter(|_| self.is_in_file(store, Selector::Key { table, id: "" })) {
            Some(file) => Ok(file.all_marked(&file.reader.rows_with_keys(store, table, keys)?)),
            None => self.memories.rows_with_keys(store, table, keys),
        }
    }

    fn gaps(&self, store: &str, selector: Selector<'_>, to_delete: &Rows) -> Result<Gaps> {
        let Some(file) = self.file_of(store) else {
            return self.memories.gaps(store, selector, &of_memories(to_delete));
        };
        if self.is_in_file(store, selector) {
            let notes = self.memories.gaps(store, Selector::Orphans, &Rows::new())?.notes;
            return Ok(Gaps { notes, ..file.reader.gaps(store, selector, &file.own(to_delete))? });
        }
        let mut gaps = self.memories.gaps(store, selector, &of_memories(to_delete))?;
        gaps.out_of_reach.retain(|name| name != "history");
        if selector == Selector::Orphans {
            gaps.notes.extend((!file.own(to_delete).is_empty()).then_some(StoreNote::HistoryMayBeShared));
            return Ok(gaps);
        }
        if let Selector::Key { .. } = selector {
            // Nothing says which of them a memory was drawn from.
            gaps.out_of_reach.extend(file.reader.requestable(store).into_iter().filter(|table| table == "messages"));
            return Ok(gaps);
        }
        let in_file = file.reader.gaps(store, selector, &file.own(to_delete))?;
        gaps.uncovered.extend(in_file.uncovered.into_iter().filter(|table| !HISTORY_TABLES.contains(&&**table)));
        gaps.rows_without_subject
            .extend(in_file.rows_without_subject.into_iter().chain(self.count_strays(file, to_delete)?));
        Ok(gaps)
    }

    fn mentions(&self, claims: &[Claim<'_>]) -> Result<Vec<Rows>> {
        self.memories.mentions(claims)
    }

    fn histories(&self, store: &str, rows: &Rows) -> Result<Vec<(String, bool)>> {
        let Some(file) = self.file_of(store) else { return Ok(Vec::new()) };
        let mut memories = of_memories(rows);
        let known = file.by_memory()?;
        let mut histories = Vec::new();
        let collections = self.memories.requestable(store);
        memories.retain(|row| {
            let table = self.memories.table_name(store, &row.table);
            !table.ends_with("_entities") && collections.iter().any(|collection| collection == table)
        });
        self.memories.each_row(&memories, &mut |_, Content { key, .. }| {
            histories.push((key.clone(), known.contains_key(&key)));
            Ok(())
        })?;
        Ok(histories)
    }

    fn matching(&self, store: &str, selectors: &[Selector<'_>]) -> Result<Vec<Matched>> {
        let Some(file) = self.file_of(store) else { return self.memories.matching(store, selectors) };
        let of_database =
            Vec::from_iter(selectors.iter().copied().filter(|&selector| !self.is_in_file(store, selector)));
        let mut memories = self.memories.matching(store, &of_database)?.into_iter();
        let with_history = |&selector| {
            let found = if self.is_in_file(store, selector) { None } else { memories.next() };
            let Matched { mut rows, mut shared } = found.unwrap_or_default();
            shared.extend(self.history_of(file, &shared)?);
            rows.extend(self.history_of(file, &rows)?);
            let in_file = self.match_in_file(file, store, selector)?;
            rows.extend(in_file.rows);
            shared.extend(in_file.shared);
            Ok(Matched { rows, shared })
        };
        selectors.iter().map(with_history).collect()
    }

    fn dependents(&self, rows: &Rows) -> Result<Vec<Link>> {
        let mut links = self.memories.dependents(&of_memories(rows))?;
        for file in &self.files {
            let marked =
                |link: Link| Link { parent: file.marked(&link.parent), child: file.marked(&link.child), ..link };
            links.extend(file.reader.dependents(&file.own(rows))?.into_iter().map(marked));
        }
        Ok(links)
    }

    fn found_through(&self, store: &str, rows: &Rows, among: &Rows) -> Result<Rows> {
        self.memories.found_through(store, &of_memories(rows), &of_memories(among))
    }

    fn with_owner(&self, rows: &Rows) -> Result<Rows> {
        let mut owned = self.memories.with_owner(&of_memories(rows))?;
        for file in self.files.iter().filter(|file| !file.own(rows).is_empty()) {
            owned.extend(file.all_marked(&file.reader.with_owner(&file.own(rows))?));
            let asked = file.by_memory()?.iter().filter(|(_, history)| !history.is_disjoint(rows));
            let ids = Vec::from_iter(asked.map(|(id, _)| id.as_str()));
            for Attachment { name: store, .. } in &file.stores {
                let memories =
                    self.memories.with_owner(&find(&*self.memories, store, &ids)?.into_values().flatten().collect())?;
                owned.extend(&self.history_of(file, &memories)? & rows);
            }
        }
        Ok(owned)
    }

    /// What one id names in a history file is one message, or one memory's history.
    fn have_common_owner(&self, store: &str, rows: &Rows) -> Result<bool> {
        let memories = of_memories(rows);
        Ok(memories.len() < 2 || self.memories.have_common_owner(store, &memories)?)
    }

    fn each_id_holder(&self, store: &str, subjects: &[&str], visit: &mut dyn FnMut(&str)) -> Result<()> {
        self.memories.each_id_holder(store, subjects, visit)?;
        self.file_of(store).map_or(Ok(()), |file| file.reader.each_id_holder(store, subjects, visit))
    }

    fn each_row(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        self.memories.each_row(&of_memories(rows), visit)?;
        self.files.iter().try_for_each(|file| {
            file.reader.each_row(&file.own(rows), &mut |row, content| visit(&file.marked(row), content))
        })
    }
}
