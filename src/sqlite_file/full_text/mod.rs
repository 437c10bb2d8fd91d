//! Reads the pages of a full-text index. A query would skip the terms of deleted rows, and a byte search would miss
//! them, because terms are prefix-compressed.
//!
//! An index is a list of segments, each sorted by term and row. A delete only adds markers, which
//! repeat the row's terms. A merge into one segment drops them, with the postings that they cancel.

mod fts3;
mod fts5;
pub mod upkeep;

use anyhow::{Result, anyhow};
use rusqlite::Connection;

use super::catalog::FullText;
use super::{Query, identifier};

/// What an index says about one term in one row.
#[derive(Clone, Copy)]
pub struct Posting<'a> {
    pub term: &'a [u8],
    pub row: i64,
    pub claim: Claim,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    Present,
    /// The row has the term, at other positions than older segments say.
    Moved,
    /// A delete marker, or a term with no row at all.
    Deleted,
}

/// What differs between FTS3 or FTS4, and FTS5.
pub trait Format {
    fn each_posting(&self, visit: &mut dyn FnMut(Posting<'_>)) -> Result<()>;

    /// Whether the interior pages may hold a prefix of a term, or a rowid, that no leaf has any more.
    fn has_stale_interior_pages(&self, is_live: &dyn Fn(i64) -> bool) -> Result<bool>;

    /// Adds a segment to a merged index, with a delete marker for each chosen posting. The caller must merge again
    /// before the transaction ends, because only a merge can read that segment.
    fn add_markers(&self, is_chosen: &dyn Fn(Posting<'_>) -> bool) -> Result<()>;

    /// Takes a row out of the lengths and totals by which results are ranked.
    fn uncount(&self, row: i64) -> Result<()>;

    /// Returns the number of rows that a contentless index claims to have, or `None` if it does not support deletes.
    fn row_count(&self) -> Result<Option<u64>>;
}

pub fn format<'a>(db: &'a Connection, name: &'a str, index: FullText) -> Box<dyn Format + 'a> {
    let tables = ShadowTables { db, index: name };
    if index.is_fts5 {
        Box::new(fts5::Index { tables, has_positions: index.has_positions })
    } else {
        Box::new(fts3::Index { tables, is_descending: index.is_descending })
    }
}

/// Returns an FTS5 index's total of rows minus the rows that it lists, or `None` if either is unknown. Deleting a row
/// that the index never had changes this difference, and damages the index.
pub fn miscount(db: &Connection, name: &str, index: FullText) -> Option<i64> {
    // A savepoint makes the index write out what it holds in memory.
    db.execute_batch("SAVEPOINT flush; RELEASE flush").ok()?;
    let lengths = ShadowTables { db, index: name }.named("docsize");
    let listed: i64 = db.value(&format!("SELECT count(*) FROM {lengths}"), []).ok()?;
    Some((format(db, name, index).row_count().ok()?? as i64).wrapping_sub(listed))
}

/// The ordinary tables in which an index keeps its pages.
struct ShadowTables<'a> {
    db: &'a Connection,
    index: &'a str,
}

type ReadNumber = fn(&[u8], &mut usize) -> Option<u64>;
type WriteNumber = fn(&mut Vec<u8>, u64);

impl ShadowTables<'_> {
    fn named(&self, suffix: &str) -> String {
        identifier(&format!("{}_{suffix}", self.index))
    }

    /// Deletes a row's lengths, and returns `totals` without them. Totals are a count of rows and
    /// then a length for each column.
    fn take_lengths(&self, row: i64, totals: &[u8], read: ReadNumber, write: WriteNumber) -> Result<Vec<u8>> {
        let sql = format!("DELETE FROM {} WHERE rowid = ?1 RETURNING *", self.named("docsize"));
        let lengths: Vec<u8> = self.db.rows(&sql, [row], |row| row.get(1))?.pop().ok_or_else(damaged)?;
        let mut total_at = 0;
        let mut length_at = 0;
        let mut taken = 1;
        let mut left = Vec::new();
        while let Some(total) = read(totals, &mut total_at) {
            write(&mut left, total.saturating_sub(taken));
            taken = read(&lengths, &mut length_at).unwrap_or(0);
        }
        Ok(left)
    }
}

fn damaged() -> anyhow::Error {
    anyhow!("a page of the full-text index is damaged")
}

/// Reads a term into `term`, which must hold the previous one. A page's first term is stored whole. Each later term
/// shares a prefix with the one before.
fn read_term(page: &[u8], at: &mut usize, term: &mut Vec<u8>, is_first: bool, number: ReadNumber) -> Option<()> {
    term.truncate(if is_first { 0 } else { number(page, at)? as usize });
    let length = number(page, at)? as usize;
    term.extend(page.get(*at..)?.get(..length)?);
    *at += length;
    Some(())
}

fn write_term(page: &mut Vec<u8>, term: &[u8], is_first: bool, number: WriteNumber) {
    if !is_first {
        number(page, 0);
    }
    number(page, term.len() as u64);
    page.extend(term);
}
