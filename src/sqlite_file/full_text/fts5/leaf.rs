//! The leaves of an FTS5 segment.
//!
//! A leaf opens with two offsets: of a rowid that comes before any term, or 0, and of its footer.
//! The footer has the distances between its terms. A term's rows may go on in the next leaf.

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
pub struct Reader<'a> {
    has_positions: bool,
    visit: &'a mut dyn FnMut(Posting<'_>),
    term: Vec<u8>,
    term_lacks_rows: bool,
}

impl<'a> Reader<'a> {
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

    /// The last row's positions may go on in the next leaf, whose header steps over them.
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

/// Positions open with twice their length, plus 1 if they cancel older ones.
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
    drafts: Vec<Draft>,
    term: Option<Vec<u8>>,
    row: i64,
}

#[derive(Default)]
struct Draft {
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
        let mut draft = self.drafts.pop_if(|draft| draft.body.len() < FULL).unwrap_or_default();
        if self.term.as_deref() != Some(term) {
            let start = HEADER + draft.body.len();
            write_term(&mut draft.body, term, draft.footer.is_empty(), varint::write);
            varint::write(&mut draft.footer, (start - draft.last_term_at) as u64);
            (draft.last_term_at, self.term, self.row) = (start, Some(term.to_vec()), 0);
        } else if draft.body.is_empty() {
            (draft.opens_with_row, self.row) = (true, 0);
        }
        varint::write(&mut draft.body, row.wrapping_sub(self.row) as u64);
        draft.body.push(if self.has_positions { 1 } else { 0 });
        self.row = row;
        self.drafts.push(draft);
    }

    /// `None` if a term was longer than FTS5 writes them.
    pub fn finish(self) -> Option<Vec<Vec<u8>>> {
        let finish = |draft: Draft| {
            let first_row = if draft.opens_with_row { HEADER as u16 } else { 0 };
            let footer = u16::try_from(HEADER + draft.body.len()).ok()?;
            Some([&first_row.to_be_bytes()[..], &footer.to_be_bytes(), &draft.body, &draft.footer].concat())
        };
        self.drafts.into_iter().map(finish).collect()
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
        let read = |distance| Reader::new(true, &mut |_| {}).read(&[0, 0, 0, 10, 2, 1, 1, 1, 1, b'a', 4, distance]);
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
            let outcomes = [true, false].map(|has_positions| Reader::new(has_positions, &mut visit).read(leaf));
            outcomes[0].is_some() && first_term(leaf).is_some()
        });
    }
}
