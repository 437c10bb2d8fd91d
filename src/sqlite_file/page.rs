//! One page of an SQLite file: which pages it points to, and which of its bytes hold nothing.
//! Follows <https://www.sqlite.org/fileformat2.html>.

use std::ops::Range;

use super::varint;

pub const FILE_HEADER: usize = 100;
pub const LEAF_HEADER: usize = 8;
pub const INTERIOR_HEADER: usize = 12;

const INTERIOR_INDEX: u8 = 2;
pub const INTERIOR_TABLE: u8 = 5;
const LEAF_INDEX: u8 = 10;
pub const LEAF_TABLE: u8 = 13;

/// What a page is used for. Only the page that points to it can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Root,
    Child { of_table: bool },
    Overflow { payload_left: u32 },
    FreeTrunk,
    FreeLeaf,
}

/// A page that another points to.
pub type Link = (u32, Role);

/// The links and the unused bytes of one page. One value is reused from page to page, to save allocations.
#[derive(Default)]
pub struct Layout {
    pub links: Vec<Link>,
    pub unused: Vec<Range<usize>>,
    /// For each offset, the length of the cell or free block that starts there, or 0.
    lengths: Vec<u16>,
}

impl Layout {
    /// Reads the usable part of a page. `None` means that it is damaged.
    pub fn read(&mut self, page: &[u8], number: u32, role: Role) -> Option<()> {
        self.links.clear();
        self.unused.clear();
        match role {
            Role::Root | Role::Child { .. } => {
                self.lengths.resize(page.len(), 0);
                let outcome = self.read_tree(page, if number == 1 { FILE_HEADER } else { 0 }, role);
                if outcome.is_none() {
                    self.lengths.clear();
                }
                outcome
            }
            Role::Overflow { payload_left } => self.read_overflow(page, payload_left),
            Role::FreeTrunk => self.read_trunk(page),
            Role::FreeLeaf => {
                self.unused.push(0..page.len());
                Some(())
            }
        }
    }

    pub fn has_leftovers(&self, page: &[u8]) -> bool {
        // A fold has no early exit, so it compiles to vector instructions.
        self.unused.iter().any(|range| page[range.clone()].iter().fold(0, |bits, byte| bits | byte) != 0)
    }

    pub fn zero_leftovers(&self, page: &mut [u8]) {
        self.unused.iter().for_each(|range| page[range.clone()].fill(0));
    }

    fn read_overflow(&mut self, page: &[u8], payload_left: u32) -> Option<()> {
        let (link, end) = overflow(u32_at(page, 0)?, payload_left, page.len())?;
        self.links.extend(link);
        self.unused.push(end..page.len());
        Some(())
    }

    fn read_trunk(&mut self, page: &[u8]) -> Option<()> {
        let end = (u32_at(page, 4)? as usize).checked_mul(4)?.checked_add(8)?;
        let leaves = page.get(8..end)?.as_chunks().0;
        self.links.extend(leaves.iter().map(|&leaf| (u32::from_be_bytes(leaf), Role::FreeLeaf)));
        self.links.extend(u32_at(page, 0).filter(|&next| next != 0).map(|next| (next, Role::FreeTrunk)));
        self.unused.push(end..page.len());
        Some(())
    }

    fn read_tree(&mut self, page: &[u8], header: usize, role: Role) -> Option<()> {
        let (of_table, is_leaf) = match *page.get(header)? {
            INTERIOR_INDEX => (false, false),
            INTERIOR_TABLE => (true, false),
            LEAF_INDEX => (false, true),
            LEAF_TABLE => (true, true),
            _ => return None,
        };
        if role == (Role::Child { of_table: !of_table }) {
            return None;
        }
        let pointers_start = header + if is_leaf { LEAF_HEADER } else { INTERIOR_HEADER };
        let pointers_end = pointers_start + 2 * u16_at(page, header + 3)?;
        let content = match u16_at(page, header + 5)? {
            0 => 65_536,
            start => start,
        };
        page.get(pointers_end..content)?;
        self.unused.push(pointers_end..content);

        let pointers = page[pointers_start..pointers_end].as_chunks().0;
        for &pointer in pointers {
            let start = usize::from(u16::from_be_bytes(pointer));
            let length = self.read_cell(page.get(start..)?, page.len(), of_table, is_leaf)?;
            self.lengths[start] = u16::try_from(length).ok()?;
        }
        if !is_leaf {
            self.links.push((u32_at(page, header + 8)?, Role::Child { of_table }));
        }
        let free_blocks = self.read_free_blocks(page, u16_at(page, header + 1)?)?;
        self.find_fragments(content, pointers.len() + free_blocks, usize::from(page[header + 7]))
    }

    /// Records the cell's links, and returns its length.
    #[inline]
    fn read_cell(&mut self, cell: &[u8], usable: usize, of_table: bool, is_leaf: bool) -> Option<usize> {
        let mut at = 0;
        if !is_leaf {
            self.links.push((u32_at(cell, 0)?, Role::Child { of_table }));
            at = 4;
        }
        let payload = if is_leaf || !of_table { u32::try_from(varint::read(cell, &mut at)?).ok()? } else { 0 };
        if of_table {
            varint::read(cell, &mut at)?;
        }
        let local = local_payload(payload as usize, usable, of_table);
        at += local;
        if local < payload as usize {
            self.links.push((u32_at(cell, at)?, Role::Overflow { payload_left: payload - local as u32 }));
            at += 4;
        }
        Some(at.max(4))
    }

    fn read_free_blocks(&mut self, page: &[u8], mut start: usize) -> Option<usize> {
        let mut count = 0;
        while start != 0 {
            let next = u16_at(page, start)?;
            let length = u16_at(page, start + 2)?;
            if length < 4 || (next != 0 && next < start + length) {
                return None;
            }
            self.lengths[start] = length as u16;
            self.unused.push(start + 4..start + length);
            count += 1;
            start = next;
        }
        Some(count)
    }

    /// Finds the unused bytes between cells. The cells, the free blocks and the header's count of fragments must cover
    /// the content area exactly. Otherwise a byte that looks unused might belong to a record.
    fn find_fragments(&mut self, mut at: usize, mut pieces: usize, mut fragments: usize) -> Option<()> {
        while let Some(slot) = self.lengths.get_mut(at) {
            match std::mem::take(slot) {
                0 => {
                    fragments = fragments.checked_sub(1)?;
                    self.unused.push(at..at + 1);
                    at += 1;
                }
                length => {
                    pieces = pieces.checked_sub(1)?;
                    at += usize::from(length);
                }
            }
        }
        (at == self.lengths.len() && pieces == 0 && fragments == 0).then_some(())
    }
}

/// For an overflow page that begins with the page number `next`, returns its link and where its payload ends.
pub fn overflow(next: u32, payload_left: u32, usable: usize) -> Option<(Option<Link>, usize)> {
    let room = usable as u32 - 4;
    if payload_left > room {
        return Some((Some((next, Role::Overflow { payload_left: payload_left - room })), usable));
    }
    (next == 0).then_some((None, 4 + payload_left as usize))
}

/// How much of a payload stays in its cell. The rest goes to overflow pages.
#[inline]
fn local_payload(payload: usize, usable: usize, of_table: bool) -> usize {
    let most = if of_table { usable - 35 } else { (usable - 12) * 64 / 255 - 23 };
    if payload <= most {
        return payload;
    }
    let least = (usable - 12) * 32 / 255 - 23;
    let local = least + (payload - least) % (usable - 4);
    if local <= most { local } else { least }
}

pub fn u16_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(usize::from(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?)))
}

pub fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::fuzz;

    const SIZE: usize = 512;
    const ROLES: [Role; 5] = [
        Role::Root,
        Role::FreeTrunk,
        Role::Child { of_table: true },
        Role::Overflow { payload_left: 100 },
        Role::Overflow { payload_left: 1_000 },
    ];

    fn tree_pages() -> Vec<Vec<u8>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let script = "PRAGMA page_size = 512; PRAGMA secure_delete = OFF;
            CREATE TABLE t (a); CREATE INDEX i ON t (a);
            WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 200)
            INSERT INTO t SELECT printf('%d%.*c', k, iif(k % 20, k % 37, 900), 'x') FROM n;
            DELETE FROM t WHERE rowid % 3 = 0; UPDATE t SET a = substr(a, 3) WHERE rowid % 4 = 0";
        rusqlite::Connection::open(&file).unwrap().execute_batch(script).unwrap();
        let bytes = std::fs::read(&file).unwrap();
        bytes.chunks(SIZE).filter(|page| Layout::default().read(page, 2, Role::Root).is_some()).map(Vec::from).collect()
    }

    #[test]
    fn fuzzed_pages_are_refused_or_read_the_same_once_zeroed() {
        let mut layout = Layout::default();
        fuzz::run(&tree_pages(), |input| {
            let accepted = ROLES.map(|role| {
                let mut page = input.to_vec();
                page.resize(SIZE, 0);
                layout.read(&page, 2, role)?;
                layout.zero_leftovers(&mut page);
                let mut again = Layout::default();
                again.read(&page, 2, role).unwrap();
                assert_eq!((&again.links, &again.unused), (&layout.links, &layout.unused));
                assert!(!again.has_leftovers(&page));
                Some(())
            });
            accepted[0].is_some()
        });
    }
}
