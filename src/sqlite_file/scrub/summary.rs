//! A summary of what a sweep needs to know about a page, for each role that the page may turn out to have. Pages can
//! therefore be summarised in any order. A summary is valid until its page is written.

use super::dividers::{interior_cells, last_key};
use crate::sqlite_file::page::{self, FILE_HEADER, INTERIOR_TABLE, LEAF_TABLE, Layout, Link, Role, u32_at};

#[derive(Clone, PartialEq)]
pub struct PageSummary {
    /// `None` unless the page parses as a b-tree page.
    tree: Option<TreePage>,
    /// The next page in the chain, if this is an overflow page.
    next: u32,
    /// The offset after the last byte that is not zero.
    end: u32,
}

#[derive(Clone, PartialEq)]
struct TreePage {
    of_table: bool,
    has_leftovers: bool,
    links: Box<[Link]>,
    keys: Keys,
}

/// The integer keys on a page of a table.
#[derive(Clone, PartialEq)]
pub enum Keys {
    Dividers(Box<[i64]>),
    /// The last key on a leaf.
    Last(i64),
    None,
}

impl PageSummary {
    pub fn of(page: &[u8], number: u32, layout: &mut Layout) -> Self {
        let tree = layout.read(page, number, Role::Root).map(|()| {
            let kind = page[if number == 1 { FILE_HEADER } else { 0 }];
            TreePage {
                of_table: kind == INTERIOR_TABLE || kind == LEAF_TABLE,
                has_leftovers: layout.has_leftovers(page),
                links: layout.links[..].into(),
                keys: keys(page).unwrap_or(Keys::None),
            }
        });
        Self { tree, next: u32_at(page, 0).unwrap_or(0), end: end_of_content(page) as u32 }
    }

    /// Adds the page's links, and returns whether it has leftovers. Returns `None` if the page cannot have this role,
    /// and for a trunk of the free list, which must be read in full.
    pub fn read(&self, role: Role, size: usize, links: &mut Vec<Link>) -> Option<bool> {
        match role {
            Role::Root | Role::Child { .. } => {
                let tree = self.tree.as_ref().filter(|tree| role != Role::Child { of_table: !tree.of_table })?;
                links.extend(&tree.links);
                Some(tree.has_leftovers)
            }
            Role::Overflow { payload_left } => {
                let (link, payload_end) = page::overflow(self.next, payload_left, size)?;
                links.extend(link);
                Some(self.end as usize > payload_end)
            }
            Role::FreeLeaf => Some(self.end > 0),
            Role::FreeTrunk => None,
        }
    }

    pub fn keys(&self) -> &Keys {
        self.tree.as_ref().map_or(&Keys::None, |tree| &tree.keys)
    }
}

fn keys(page: &[u8]) -> Option<Keys> {
    match page[0] {
        INTERIOR_TABLE => Some(Keys::Dividers(interior_cells(page)?.into_iter().map(|(_, key)| key).collect())),
        LEAF_TABLE => last_key(page).map(Keys::Last),
        _ => None,
    }
}

fn end_of_content(page: &[u8]) -> usize {
    const STRIDE: usize = 32;
    let zeros = page.as_rchunks().1.iter().rev().take_while(|&&bytes| bytes == [0; STRIDE]).count() * STRIDE;
    page[..page.len() - zeros].iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
}
