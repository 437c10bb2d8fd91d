//! Zeroes the leftovers on the leaf pages that a delete has just changed. Those pages are about to be written anyway,
//! and the sweep would otherwise write each of them again.

use anyhow::Result;
use rusqlite::Connection;

use super::dividers::interior_cells;
use super::sweep;
use crate::sqlite_file::Query;
use crate::sqlite_file::page::{INTERIOR_TABLE, LEAF_TABLE, Layout, Role, u32_at};
use crate::sqlite_file::walk::Pages;

/// SQLite treats a deeper tree as damaged.
const DEEPEST: usize = 20;

/// `rowids` must be sorted, and this transaction must have deleted or changed their rows.
pub fn tidy_leaves(db: &Connection, table: &str, rowids: &[i64]) -> Result<()> {
    if !sweep::is_possible(db)? {
        return Ok(());
    }
    let root = db.value("SELECT rootpage FROM sqlite_schema WHERE type = 'table' AND name = ?1", [table])?;
    let mut pages = Pages::new(db)?;
    let mut layout = Layout::default();
    let mut waiting = vec![(root, rowids, 0)];
    while let Some((number, mut rowids, depth)) = waiting.pop() {
        let mut page = pages.with(number, |page| Ok(page.to_vec()))?;
        // Damage is for the sweep to report.
        if depth == DEEPEST || layout.read(&page, number, Role::Child { of_table: true }).is_none() {
            continue;
        }
        if page[0] == INTERIOR_TABLE {
            let last = u32_at(&page, 8).map(|child| (child, i64::MAX));
            for (child, divider) in interior_cells(&page).into_iter().flatten().chain(last) {
                let (below, rest) = rowids.split_at(rowids.partition_point(|&rowid| rowid <= divider));
                if !below.is_empty() {
                    waiting.push((child, below, depth + 1));
                }
                rowids = rest;
            }
        } else if page[0] == LEAF_TABLE && layout.has_leftovers(&page) {
            layout.zero_leftovers(&mut page);
            pages.write(number, &page)?;
        }
    }
    Ok(())
}
