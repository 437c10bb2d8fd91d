//! The format of FTS3 and FTS4. Follows <https://www.sqlite.org/fts3.html#data_structures>.

use anyhow::Result;
use rusqlite::params;

use super::{Claim, Format, Posting, ShadowTables, damaged, read_term, write_term};
use crate::sqlite_file::Query;
use crate::sqlite_file::varint::{read_little_endian as read, write_little_endian as write};

/// A node opens with its height above the leaves.
const LEAF: u8 = 0;
const END_OF_POSITIONS: u8 = 0;

pub struct Index<'a> {
    pub tables: ShadowTables<'a>,
    pub is_descending: bool,
}

impl Format for Index<'_> {
    fn each_posting(&self, visit: &mut dyn FnMut(Posting<'_>)) -> Result<()> {
        self.each_node(|node| read_leaf(node, self.is_descending, visit).ok_or_else(damaged))
    }

    fn has_stale_interior_pages(&self, _: &dyn Fn(i64) -> bool) -> Result<bool> {
        let mut is_stale = false;
        self.each_node(|node| {
            for (child, prefix) in separators(node).ok_or_else(damaged)? {
                is_stale |= !self.first_term_under(child)?.is_some_and(|term| term.starts_with(&prefix));
            }
            Ok(())
        })?;
        Ok(is_stale)
    }

    /// Each language and each prefix length has a segment of its own.
    fn add_markers(&self, is_chosen: &dyn Fn(Posting<'_>) -> bool) -> Result<()> {
        let db = self.tables.db;
        let directory = self.tables.named("segdir");
        let blocks = self.tables.named("segments");
        let leaves = format!(
            "SELECT root, 0 FROM {directory} WHERE rowid = ?1 UNION ALL
             SELECT block, blockid FROM {directory} AS segment
             JOIN {blocks} ON blockid BETWEEN start_block AND leaves_end_block WHERE segment.rowid = ?1 ORDER BY 2"
        );
        let add =
            format!("INSERT INTO {directory} SELECT level, idx + 1, 0, 0, 0, ?2 FROM {directory} WHERE rowid = ?1");
        for segment in db.column::<i64>(&format!("SELECT rowid FROM {directory}"), [])? {
            let mut markers: Vec<(Vec<u8>, Vec<i64>)> = Vec::new();
            let mut collect = |posting: Posting<'_>| match markers.last_mut() {
                _ if !is_chosen(posting) => {}
                Some((term, rows)) if term == posting.term => rows.push(posting.row),
                _ => markers.push((posting.term.to_vec(), vec![posting.row])),
            };
            db.each(&leaves, [segment], |row| {
                let node = row.get_ref(0)?.as_bytes_or_null()?.unwrap_or_default();
                read_leaf(node, self.is_descending, &mut collect).ok_or_else(damaged)
            })?;
            if !markers.is_empty() {
                db.run(&add, params![segment, leaf_of_markers(&markers, self.is_descending)])?;
            }
        }
        Ok(())
    }

    fn uncount(&self, row: i64) -> Result<()> {
        let db = self.tables.db;
        let stat = self.tables.named("stat");
        let totals: Vec<u8> = db.value(&format!("SELECT value FROM {stat} WHERE id = 0"), [])?;
        let left = self.tables.take_lengths(row, &totals, read, write)?;
        db.run(&format!("UPDATE {stat} SET value = ?1 WHERE id = 0"), [left]).map(drop)
    }

    fn row_count(&self) -> Result<Option<u64>> {
        Ok(None)
    }
}

impl Index<'_> {
    fn each_node(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let directory = self.tables.named("segdir");
        let blocks = self.tables.named("segments");
        let sql = format!("SELECT block FROM {blocks} UNION ALL SELECT root FROM {directory}");
        self.tables.db.each(&sql, [], |row| visit(row.get_ref(0)?.as_bytes_or_null()?.unwrap_or_default()))
    }

    /// Returns the first term in a block's subtree, or `None` if a block is missing, as during an unfinished merge.
    fn first_term_under(&self, mut block: i64) -> Result<Option<Vec<u8>>> {
        let sql =
            format!("SELECT block FROM {} WHERE blockid = ?1 AND length(block) > 1", self.tables.named("segments"));
        // A height is one byte, so a longer descent means a cycle.
        for _ in 0..=u8::MAX {
            let Some(node) = self.tables.db.row(&sql, [block], |row| row.get::<_, Vec<u8>>(0))? else { break };
            if node.first() == Some(&LEAF) {
                let mut term = Vec::new();
                read_term(&node, &mut 1, &mut term, true, read).ok_or_else(damaged)?;
                return Ok(Some(term));
            }
            block = read(&node, &mut 1).ok_or_else(damaged)? as i64;
        }
        Ok(None)
    }
}

/// Visits a leaf's postings: each term is followed by its list of rows. An interior node has none.
fn read_leaf(node: &[u8], is_descending: bool, visit: &mut dyn FnMut(Posting<'_>)) -> Option<()> {
    let mut at = 1;
    let mut term = Vec::new();
    while node.first() == Some(&LEAF) && at < node.len() {
        let is_first = at == 1;
        read_term(node, &mut at, &mut term, is_first, read)?;
        let length = read(node, &mut at)? as usize;
        read_rows(node.get(at..)?.get(..length)?, &term, is_descending, visit)?;
        at += length;
    }
    Some(())
}

/// A row with no positions is a delete marker.
fn read_rows(list: &[u8], term: &[u8], is_descending: bool, visit: &mut dyn FnMut(Posting<'_>)) -> Option<()> {
    let mut at = 0;
    let mut row = read(list, &mut at)? as i64;
    loop {
        let mut claim = Claim::Deleted;
        while read(list, &mut at)? != u64::from(END_OF_POSITIONS) {
            claim = Claim::Present;
        }
        visit(Posting { term, row, claim });
        if at == list.len() {
            return Some(());
        }
        let step = read(list, &mut at)? as i64;
        row = if is_descending { row.wrapping_sub(step) } else { row.wrapping_add(step) };
    }
}

fn leaf_of_markers(markers: &[(Vec<u8>, Vec<i64>)], is_descending: bool) -> Vec<u8> {
    let mut leaf = vec![LEAF];
    for (position, (term, rows)) in markers.iter().enumerate() {
        let mut list = Vec::new();
        let mut previous: Option<i64> = None;
        for &row in rows {
            let step = match previous.replace(row) {
                None => row,
                Some(previous) if is_descending => previous.wrapping_sub(row),
                Some(previous) => row.wrapping_sub(previous),
            };
            write(&mut list, step as u64);
            list.push(END_OF_POSITIONS);
        }
        write_term(&mut leaf, term, position == 0, write);
        write(&mut leaf, list.len() as u64);
        leaf.extend(list);
    }
    leaf
}

/// Returns the separators of an interior node. For each child but the first, that is the child's block and a prefix of
/// its first term.
fn separators(node: &[u8]) -> Option<Vec<(i64, Vec<u8>)>> {
    let mut at = 1;
    let mut term = Vec::new();
    let mut separators = Vec::new();
    if node.first().is_some_and(|&height| height != LEAF) {
        let mut child = read(node, &mut at)? as i64;
        while at < node.len() {
            read_term(node, &mut at, &mut term, separators.is_empty(), read)?;
            child = child.checked_add(1)?;
            separators.push((child, term.clone()));
        }
    }
    Some(separators)
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;
    use crate::base::fuzz;

    #[test]
    fn fuzzed_nodes_give_no_term_longer_than_themselves() {
        let db = Connection::open_in_memory().unwrap();
        let script = "PRAGMA page_size = 512; CREATE VIRTUAL TABLE search USING fts4(body);
            WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 150)
            INSERT INTO search SELECT 'hazel nut' || k FROM n; DELETE FROM search WHERE rowid = 7";
        db.execute_batch(script).unwrap();
        let sql = "SELECT block FROM search_segments UNION ALL SELECT root FROM search_segdir";
        fuzz::run(&db.column::<Vec<u8>>(sql, []).unwrap(), |node| {
            let mut visit = |posting: Posting<'_>| assert!(posting.term.len() <= node.len());
            read_leaf(node, false, &mut visit).and(separators(node)).is_some()
        });
    }
}
