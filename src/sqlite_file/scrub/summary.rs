//! What a sweep must know of a page, whatever the page turns out to be. It can be drawn without
//! knowing which page points to it, so in any order, and it holds until the page is written.

use super::dividers::{interior_cells, last_key};
use crate::sqlite_file::page::{self, FILE_HEADER, INTERIOR_TABLE, LEAF_TABLE, Layout, Link, Role, u32_at};

#[derive(Clone, PartialEq)]
pub struct Sketch {
    /// `None` unless it can be read as a page of a b-tree.
    tree: Option<TreePage>,
    /// As an overflow page, the next in its chain.
    next: u32,
    /// Only zeros stand from here on.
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
    /// Of a leaf.
    Last(i64),
    None,
}

impl Sketch {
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

    /// Adds the page's links, and returns whether it has leftovers. `None` if it cannot have this role.
    /// A sketch does not tell that of a trunk of the free list.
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
