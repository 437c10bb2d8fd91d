//! Removes deleted integer keys from the interior pages of tables.
//!
//! Each cell of such a page holds a child and a divider, which no key under that child exceeds. A divider starts as the
//! child's last key, and stays when that row is deleted.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rusqlite::Connection;

use super::summary::Keys;
use crate::sqlite_file::page::{INTERIOR_HEADER, INTERIOR_TABLE, LEAF_HEADER, Role, u16_at, u32_at};
use crate::sqlite_file::walk::PagePosition;
use crate::sqlite_file::{Query, varint};

/// Finds, during a walk, the dividers that are no longer the last key under their child.
pub struct Dividers {
    /// The tables with an `INTEGER PRIMARY KEY`, by root page. Their rowids are the application's data.
    keyed_tables: BTreeMap<u32, String>,
    /// For each page that the walk has yet to visit, the divider that follows its last key.
    waiting: Vec<Option<Divider>>,
    pub stale: BTreeMap<u32, StalePage>,
    /// Tables in which a stale divider has no key to take its place.
    pub unrepaired: BTreeSet<String>,
}

#[derive(Clone, Copy)]
struct Divider {
    page: u32,
    cell: usize,
    key: i64,
}

pub struct StalePage {
    pub table: String,
    /// For each stale cell, the live key that replaces its divider.
    keys: BTreeMap<usize, i64>,
}

impl Dividers {
    pub fn new(db: &Connection) -> Result<Self> {
        // Any primary key but an alias of the rowid has an index.
        let has_integer_key = "SELECT 1 FROM pragma_table_info(?1)
                               WHERE pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')";
        let tables = "SELECT rootpage, name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0";
        let mut keyed_tables = BTreeMap::new();
        for (root, name) in db.rows::<(u32, String)>(tables, [], |row| row.try_into())? {
            if db.any(has_integer_key, [&name])? {
                keyed_tables.insert(root, name);
            }
        }
        Ok(Self { keyed_tables, waiting: Vec::new(), stale: BTreeMap::new(), unrepaired: BTreeSet::new() })
    }

    /// Relies on the walk's order: a page, then each of its subtrees from the left.
    pub fn visit(&mut self, page: PagePosition, keys: &Keys) {
        let Some(table) = self.keyed_tables.get(&page.root) else { return };
        let following = match page.role {
            Role::Root => None,
            Role::Child { of_table: true } => self.waiting.pop().flatten(),
            _ => return,
        };
        if let Keys::Dividers(keys) = keys {
            let cells = keys.iter().enumerate();
            self.waiting.push(following);
            self.waiting.extend(cells.rev().map(|(cell, &key)| Some(Divider { page: page.number, cell, key })));
        } else if let Some(divider) = following {
            match *keys {
                Keys::Last(key) if key == divider.key => {}
                Keys::Last(key) if key < divider.key => {
                    let new = || StalePage { table: table.clone(), keys: BTreeMap::new() };
                    self.stale.entry(divider.page).or_insert_with(new).keys.insert(divider.cell, key);
                }
                _ => _ = self.unrepaired.insert(table.clone()),
            }
        }
    }
}

impl StalePage {
    /// Returns the page with its stale dividers replaced, or `None` if the new keys do not fit. A negative key takes
    /// nine bytes, so it may be longer than the key that it replaces.
    pub fn repair(&self, old: &[u8]) -> Option<Vec<u8>> {
        let cells = interior_cells(old)?;
        let pointers_end = INTERIOR_HEADER + 2 * cells.len();
        let mut page = vec![0; old.len()];
        let mut content = old.len();
        for (position, (child, key)) in cells.iter().enumerate() {
            let mut cell = child.to_be_bytes().to_vec();
            varint::write(&mut cell, *self.keys.get(&position).unwrap_or(key) as u64);
            content = content.checked_sub(cell.len())?;
            if content < pointers_end {
                return None;
            }
            page[content..][..cell.len()].copy_from_slice(&cell);
            page[INTERIOR_HEADER + 2 * position..][..2].copy_from_slice(&(content as u16).to_be_bytes());
        }
        // The header keeps its count of cells and its last child, and has no free block or fragment.
        page[0] = INTERIOR_TABLE;
        page[3..5].copy_from_slice(&old[3..5]);
        page[5..7].copy_from_slice(&(content as u16).to_be_bytes());
        page[8..INTERIOR_HEADER].copy_from_slice(&old[8..INTERIOR_HEADER]);
        Some(page)
    }
}

/// Returns each child of an interior page, with its divider.
pub fn interior_cells(page: &[u8]) -> Option<Vec<(u32, i64)>> {
    let read_cell = |position| {
        let start = u16_at(page, INTERIOR_HEADER + 2 * position)?;
        Some((u32_at(page, start)?, varint::read(page, &mut (start + 4))? as i64))
    };
    (0..u16_at(page, 3)?).map(read_cell).collect()
}

/// Returns the key of a leaf's last cell. A cell begins with the length of its record, followed by its key.
pub fn last_key(leaf: &[u8]) -> Option<i64> {
    let mut at = u16_at(leaf, LEAF_HEADER + 2 * u16_at(leaf, 3)?.checked_sub(1)?)?;
    varint::read(leaf, &mut at)?;
    Some(varint::read(leaf, &mut at)? as i64)
}
