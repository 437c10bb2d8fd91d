//! The leaves of an FTS5 segment.
//!
//! A leaf begins with two offsets. The first is that of a rowid that comes before any term, or 0. The second is that of
//! the footer, which lists the distances between the terms. A term's rows may continue in the next leaf.

use std::mem::take;

use crate::sqlite_file::full_text::{Claim, Posting, read_term, write_term};
use crate::sqlite_file::page::u16_at;
use crate::sqlite_file::varint;

const HEADER: usize = 4;
/// A leaf of markers ends once it is this long. With the longest term, its offsets still fit.
const FULL: usize = 4_000;

pub fn first_term(leaf: &[u8]) -> Option<Vec<u8>> {
    let mut start = varint::read(leaf, &mut u16_at(leaf, 2)?)? as usize;
    let mut term = Vec::new();
    read_term(leaf, &mut start, &mut term, true, varint::read)?;
    Some(term)
}

/// Reads the leaves of segments, in order.
pub struct LeafReader<'a> {
    has_positions: bool,
    visit: &'a mut dyn FnMut(Posting<'_>),
    term: Vec<u8>,
    term_lacks_rows: bool,
}

impl<'a> LeafReader<'a> {
    pub fn new(has_positions: bool, visit: &'a mut dyn FnMut(Posting<'_>)) -> Self {
        Self { has_positions, visit, term: Vec::new(), term_lacks_rows: false }
    }

    /// `None` means that the leaf is damaged.
    pub fn read(&mut self, leaf: &[u8]) -> Option<()> {
        let first_row = u16_at(leaf, 0)?;
        let footer = u16_at(leaf, 2)?;
        let (body, distances) = leaf.split_at_checked(footer)?;
        let mut at = 0;
        let mut starts = Vec::new();
        while at < distances.len() {
            starts.push((varint::read(distances, &mut at)? as usize).checked_add(*starts.last().unwrap_or(&0))?);
        }
        starts.push(footer);
        if first_row != 0 {
            self.read_rows(body.get(first_row..starts[0])?)?;
        }
        for (position, bounds) in starts.windows(2).enumerate() {
            self.end_term();
            let entry = body.get(bounds[0]..bounds[1])?;
            let mut at = 0;
            read_term(entry, &mut at, &mut self.term, position == 0, varint::read)?;
            self.term_lacks_rows = true;
            self.read_rows(&entry[at..])?;
        }
        Some(())
    }

    pub fn end_term(&mut self) {
        if take(&mut self.term_lacks_rows) {
            (self.visit)(Posting { term: &self.term, row: 0, claim: Claim::Deleted });
        }
    }

    /// The last row's positions may continue in the next leaf, whose first offset skips them.
    fn read_rows(&mut self, list: &[u8]) -> Option<()> {
        let mut at = 0;
        let mut row = 0_i64;
        while at < list.len() {
            row = row.wrapping_add(varint::read(list, &mut at)? as i64);
            let claim = if self.has_positions { skip_positions(list, &mut at)? } else { skip_flags(list, &mut at) };
            self.term_lacks_rows = false;
            (self.visit)(Posting { term: &self.term, row, claim });
        }
        Some(())
    }
}

/// A list of positions begins with twice its length, plus 1 if it cancels older positions.
fn skip_positions(list: &[u8], at: &mut usize) -> Option<Claim> {
    let opening = varint::read(list, at)?;
    *at = at.checked_add((opening >> 1) as usize)?;
    Some(match opening {
        0 | 1 => Claim::Deleted,
        _ if opening % 2 == 1 => Claim::Moved,
        _ => Claim::Present,
    })
}

/// With `detail=none`, one zero marks a delete, and a second says that the row has the term again.
fn skip_flags(list: &[u8], at: &mut usize) -> Claim {
    let (length, claim) = match list.get(*at..) {
        Some([0, 0, ..]) => (2, Claim::Moved),
        Some([0, ..]) => (1, Claim::Deleted),
        _ => (0, Claim::Present),
    };
    *at += length;
    claim
}

/// Writes the leaves of a segment that has only delete markers. They must be added in order.
#[derive(Default)]
pub struct MarkerWriter {
    has_positions: bool,
    leaves: Vec<OpenLeaf>,
    term: Option<Vec<u8>>,
    row: i64,
}

/// A leaf that is being written.
#[derive(Default)]
struct OpenLeaf {
    opens_with_row: bool,
    body: Vec<u8>,
    footer: Vec<u8>,
    last_term_at: usize,
}

impl MarkerWriter {
    pub fn new(has_positions: bool) -> Self {
        Self { has_positions, ..Self::default() }
    }

    pub fn add(&mut self, term: &[u8], row: i64) {
        let mut leaf = self.leaves.pop_if(|leaf| leaf.body.len() < FULL).unwrap_or_default();
        if self.term.as_deref() != Some(term) {
            let start = HEADER + leaf.body.len();
            write_term(&mut leaf.body, term, leaf.footer.is_empty(), varint::write);
            varint::write(&mut leaf.footer, (start - leaf.last_term_at) as u64);
            leaf.last_term_at = start;
            self.term = Some(term.to_vec());
            self.row = 0;
        } else if leaf.body.is_empty() {
            leaf.opens_with_row = true;
            self.row = 0;
        }
        varint::write(&mut leaf.body, row.wrapping_sub(self.row) as u64);
        leaf.body.push(if self.has_positions { 1 } else { 0 });
        self.row = row;
        self.leaves.push(leaf);
    }

    /// Returns the leaves, or `None` if a term was longer than FTS5 allows.
    pub fn finish(self) -> Option<Vec<Vec<u8>>> {
        let finish = |leaf: OpenLeaf| {
            let first_row = if leaf.opens_with_row { HEADER as u16 } else { 0 };
            let footer = u16::try_from(HEADER + leaf.body.len()).ok()?;
            Some([&first_row.to_be_bytes()[..], &footer.to_be_bytes(), &leaf.body, &leaf.footer].concat())
        };
        self.leaves.into_iter().map(finish).collect()
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;
    use crate::base::fuzz;
    use crate::sqlite_file::Query;

    #[test]
    fn a_leaf_whose_terms_overlap_is_damaged() {
        let read = |distance| LeafReader::new(true, &mut |_| {}).read(&[0, 0, 0, 10, 2, 1, 1, 1, 1, b'a', 4, distance]);
        assert_eq!((read(3), read(1)), (Some(()), None));
    }

    #[test]
    fn fuzzed_leaves_give_no_term_longer_than_themselves() {
        let db = Connection::open_in_memory().unwrap();
        let script = "CREATE VIRTUAL TABLE search USING fts5(body);
            INSERT INTO search VALUES ('hazel hazelnut hazelnuts'), ('are not walnuts'); DELETE FROM search WHERE rowid = 1";
        db.execute_batch(script).unwrap();
        fuzz::run(&db.column::<Vec<u8>>("SELECT block FROM search_data WHERE id > 10", []).unwrap(), |leaf| {
            let mut visit = |posting: Posting<'_>| assert!(posting.term.len() <= leaf.len());
            let outcomes = [true, false].map(|has_positions| LeafReader::new(has_positions, &mut visit).read(leaf));
            outcomes[0].is_some() && first_term(leaf).is_some()
        });
    }
}
