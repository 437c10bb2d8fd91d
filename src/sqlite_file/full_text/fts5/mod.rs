//! The format of FTS5. Follows <https://www.sqlite.org/fts5.html#fts5_data_structures>.

mod leaf;

use anyhow::{Result, ensure};
use rusqlite::params;

use self::leaf::{LeafReader, MarkerWriter};
use super::{Format, Posting, ShadowTables, damaged};
use crate::sqlite_file::{Query, varint};

const TOTALS: i64 = 1;
const STRUCTURE: i64 = 10;

// A page's id is a segment (16 bits), six bits that are 0 for a leaf, and a page number (31 bits).
const SEGMENT_SHIFT: u32 = 37;
const IS_LEAF: &str = "id >> 37 BETWEEN 1 AND 65535 AND (id >> 31) & 63 = 0";
/// A page of a doclist index, which repeats the first rowid on each leaf of a long list. Higher levels only repeat
/// rowids from this lowest one.
const IS_DOCLIST_INDEX: &str = "id >> 37 BETWEEN 1 AND 65535 AND (id >> 31) & 63 = 32";
/// With `contentless_delete`, a page of deleted rowids takes the place of delete markers.
const IS_TOMBSTONE: &str = "id >= 65536 << 37";

/// The structure opens with a counter of changed options. These bytes follow it in an index that
/// has tombstones.
const TOMBSTONE_FORMAT: [u8; 4] = [0xff, 0, 0, 1];

pub struct Index<'a> {
    pub tables: ShadowTables<'a>,
    pub has_positions: bool,
}

struct Segment {
    id: u64,
    first_page: u64,
    last_page: u64,
}

impl Format for Index<'_> {
    fn each_posting(&self, visit: &mut dyn FnMut(Posting<'_>)) -> Result<()> {
        self.read_leaves("true", visit)
    }

    fn has_stale_interior_pages(&self, is_live: &dyn Fn(i64) -> bool) -> Result<bool> {
        let db = self.tables.db;
        let data = self.tables.named("data");
        let mut is_stale = db.any(&format!("SELECT 1 FROM {data} WHERE {IS_TOMBSTONE}"), [])?;
        db.each(&format!("SELECT block FROM {data} WHERE {IS_DOCLIST_INDEX}"), [], |row| {
            is_stale |= !doclist_index_rows(row.get_ref(0)?.as_bytes()?).ok_or_else(damaged)?.into_iter().all(is_live);
            Ok(())
        })?;
        let separators = format!(
            "SELECT term, block FROM {} LEFT JOIN {data} ON id = (segid << {SEGMENT_SHIFT}) + (pgno >> 1)
             WHERE length(term) > 0",
            self.tables.named("idx")
        );
        db.each(&separators, [], |row| {
            let prefix = row.get_ref(0)?.as_bytes()?;
            let leaf = row.get_ref(1)?.as_bytes_or_null()?;
            is_stale |= !leaf.and_then(leaf::first_term).is_some_and(|term| term.starts_with(prefix));
            Ok(())
        })?;
        Ok(is_stale)
    }

    /// Puts both segments on a single level, because a merge keeps the markers if any level lies beyond its output,
    /// even an empty one.
    fn add_markers(&self, is_chosen: &dyn Fn(Posting<'_>) -> bool) -> Result<()> {
        let structure = self.block(STRUCTURE)?;
        let (options_counter, levels) = structure.split_first_chunk::<4>().ok_or_else(damaged)?;
        ensure!(!levels.starts_with(&TOMBSTONE_FORMAT), "an index with tombstones takes no delete markers");
        let (pages_written, merged) = only_segment(levels).ok_or_else(damaged)?;

        let mut writer = MarkerWriter::new(self.has_positions);
        self.read_leaves(&format!("id >> {SEGMENT_SHIFT} = {}", merged.id), &mut |posting| {
            if is_chosen(posting) {
                writer.add(posting.term, posting.row);
            }
        })?;
        let leaves = writer.finish().ok_or_else(damaged)?;
        // A segment with no leaves starts at page 0. It still makes SQLite rewrite the other segment.
        let last_page = leaves.len() as u64;
        let markers = Segment { id: if merged.id == 1 { 2 } else { 1 }, first_page: last_page.min(1), last_page };
        let insert = format!("INSERT INTO {} VALUES (?1, ?2)", self.tables.named("data"));
        for (page, leaf) in (1..).zip(leaves) {
            self.tables.db.run(&insert, params![markers.id << SEGMENT_SHIFT | page, leaf])?;
        }
        self.set_block(STRUCTURE, &[&options_counter[..], &one_level(pages_written, &[merged, markers])].concat())
    }

    fn uncount(&self, row: i64) -> Result<()> {
        self.set_block(TOTALS, &self.tables.take_lengths(row, &self.block(TOTALS)?, varint::read, varint::write)?)
    }

    fn row_count(&self) -> Result<Option<u64>> {
        Ok(Some(varint::read(&self.block(TOTALS)?, &mut 0).unwrap_or(0)))
    }
}

impl Index<'_> {
    fn read_leaves(&self, condition: &str, visit: &mut dyn FnMut(Posting<'_>)) -> Result<()> {
        let sql =
            format!("SELECT block FROM {} WHERE {IS_LEAF} AND {condition} ORDER BY id", self.tables.named("data"));
        let mut reader = LeafReader::new(self.has_positions, visit);
        self.tables.db.each(&sql, [], |row| reader.read(row.get_ref(0)?.as_bytes()?).ok_or_else(damaged))?;
        reader.end_term();
        Ok(())
    }

    fn block(&self, id: i64) -> Result<Vec<u8>> {
        self.tables.db.value(&format!("SELECT block FROM {} WHERE id = ?1", self.tables.named("data")), [id])
    }

    fn set_block(&self, id: i64, block: &[u8]) -> Result<()> {
        let sql = format!("UPDATE {} SET block = ?2 WHERE id = ?1", self.tables.named("data"));
        self.tables.db.run(&sql, params![id, block]).map(drop)
    }
}

/// Returns the rowids on a page of a doclist index. After a byte of flags and a page number, it holds the first rowid
/// and then the difference to each next one.
fn doclist_index_rows(page: &[u8]) -> Option<Vec<i64>> {
    let mut at = 1;
    let mut row = 0_i64;
    let mut rows = Vec::new();
    varint::read(page, &mut at)?;
    while at < page.len() {
        row = row.wrapping_add(varint::read(page, &mut at)? as i64);
        rows.push(row);
    }
    Some(rows)
}

/// Reads the structure of a merged index: its count of pages written, and its segment.
fn only_segment(structure: &[u8]) -> Option<(u64, Segment)> {
    let mut at = 0;
    let mut next = || varint::read(structure, &mut at);
    let _levels = next()?;
    let segments = next()?;
    let pages_written = next()?;
    if segments != 1 {
        return None;
    }
    loop {
        let _being_merged = next()?;
        let on_level = next()?;
        if on_level > 0 {
            return Some((pages_written, Segment { id: next()?, first_page: next()?, last_page: next()? }));
        }
    }
}

/// Writes a structure whose segments, oldest first, are all on one level.
fn one_level(pages_written: u64, segments: &[Segment]) -> Vec<u8> {
    let levels = 1;
    let count = segments.len() as u64;
    let being_merged = 0;
    let mut structure = Vec::new();
    let places = segments.iter().flat_map(|segment| [segment.id, segment.first_page, segment.last_page]);
    for number in [levels, count, pages_written, being_merged, count].into_iter().chain(places) {
        varint::write(&mut structure, number);
    }
    structure
}
