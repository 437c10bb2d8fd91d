//! One history file, and the names that its rows have among those of the database.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use serde::Deserialize;

use super::neighbours::Neighbour;
use crate::ledger::attachments::Attachment;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Reader, Selector};
use crate::stores::map::Map;

/// In Python's mem0, and in JavaScript's.
pub const HISTORY_TABLES: [&str; 2] = ["history", "memory_history"];
/// Parts a file's path from a table's name. No name in a database has one.
const MARK: char = '\0';

pub struct HistoryFile<R: ?Sized> {
    pub path: String,
    pub reader: Box<R>,
    /// The stores of this database whose history it is.
    pub stores: Vec<Attachment>,
    pub neighbours: Vec<Neighbour>,
    by_memory: OnceCell<HashMap<String, Rows>>,
}

#[derive(Deserialize)]
struct Entry {
    memory_id: serde_json::Value,
}

/// The file and the table, if the name is that of a history file's table.
pub fn unmarked(table: &str) -> Option<(&str, &str)> {
    table.split_once(MARK)
}

impl<R: Reader + ?Sized> HistoryFile<R> {
    pub fn new(path: String, reader: Box<R>, neighbours: Vec<Neighbour>) -> Self {
        Self { path, reader, stores: Vec::new(), neighbours, by_memory: OnceCell::new() }
    }

    pub fn fit(&mut self, companion: &Attachment) -> Result<()> {
        let mut map = Map::of(companion)?;
        map.out_of_reach.clear();
        // Seen from the file alone, every row of history is an orphan.
        for (_, rule) in map.tables.iter_mut().filter(|(table, _)| HISTORY_TABLES.contains(&table.as_str())) {
            rule.orphans = Some("1".to_owned());
        }
        self.reader.fit(companion, map)?;
        self.stores.push(companion.clone());
        Ok(())
    }

    pub fn marked(&self, row: &Row) -> Row {
        Row { table: self.marked_table(&row.table), key: row.key.clone() }
    }

    pub fn marked_table(&self, table: &str) -> Rc<str> {
        format!("{}{MARK}{table}", self.path).into()
    }

    /// The id of the memory, if this marked row is one of history.
    pub fn memory_of(&self, row: &Row) -> Result<Option<String>> {
        let mut memory = None;
        self.reader.each_row(&self.own(&[row.clone()].into()), &mut |_, content| {
            let entry = serde_json::from_str::<Entry>(&content.json).ok();
            memory = entry.and_then(|entry| Some(entry.memory_id.as_str()?.to_owned()));
            Ok(())
        })?;
        Ok(memory)
    }

    pub fn all_marked(&self, rows: &Rows) -> Rows {
        rows.iter().map(|row| self.marked(row)).collect()
    }

    /// Those of the rows that are in this file, as it names them.
    pub fn own(&self, rows: &Rows) -> Rows {
        let own = |row: &Row| {
            let (_, table) = unmarked(&row.table).filter(|(path, _)| *path == self.path)?;
            Some(Row { table: table.into(), key: row.key.clone() })
        };
        rows.iter().filter_map(own).collect()
    }

    /// The marked rows of history, by their memory's id. The file has no index on that, so it is read once.
    pub fn by_memory(&self) -> Result<&HashMap<String, Rows>> {
        if let Some(known) = self.by_memory.get() {
            return Ok(known);
        }
        let mut by_memory: HashMap<_, Rows> = HashMap::new();
        for all in self.reader.matching(&self.stores[0].name, &[Selector::Orphans])? {
            self.reader.each_row(&all.rows, &mut |row, content| {
                let Entry { memory_id } = serde_json::from_str(&content.json)?;
                by_memory
                    .entry(memory_id.as_str().unwrap_or_default().to_owned())
                    .or_default()
                    .insert(self.marked(row));
                Ok(())
            })?;
        }
        Ok(self.by_memory.get_or_init(|| by_memory))
    }
}
