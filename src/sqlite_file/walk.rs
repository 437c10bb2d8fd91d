//! Visits every page of a database exactly once, through `sqlite_dbpage`.

use anyhow::{Result, bail};
use rusqlite::{Connection, Statement, params};

use super::Query;
use super::page::{Layout, Link, Role, u32_at};
use crate::base::error::Failure;
use crate::base::progress;

const READ_PAGE: &str = "SELECT data FROM sqlite_dbpage WHERE pgno = ?1";
const WRITE_PAGE: &str = "UPDATE sqlite_dbpage SET data = ?2 WHERE pgno = ?1";
/// SQLite locks bytes at this offset, and stores nothing in the page that holds it.
const LOCK_OFFSET: usize = 1 << 30;
const PAGES_PER_TICK: u32 = 1_024;

pub fn is_supported(db: &Connection) -> bool {
    db.prepare(READ_PAGE).is_ok()
}

pub fn damaged(number: u32, how: &str) -> Failure {
    Failure::corrupt(format!("page {number} {how}"))
}

pub struct Pages<'db> {
    pub db: &'db Connection,
    read: Statement<'db>,
    pub count: u32,
    pub size: usize,
    /// The size without the bytes that an extension reserves at the end of each page.
    pub usable: usize,
    first_trunk: u32,
    has_pointer_maps: bool,
}

/// A page's position in the file's structure.
#[derive(Clone, Copy)]
pub struct PagePosition {
    pub number: u32,
    pub role: Role,
    /// The root page of the table or index that it belongs to; 0 for a free page.
    pub root: u32,
}

/// A page as the walk found it.
pub struct Visit<'a> {
    pub number: u32,
    pub root: u32,
    pub bytes: &'a [u8],
    pub layout: &'a Layout,
}

impl<'db> Pages<'db> {
    /// The caller holds a transaction, so the pages cannot change meanwhile.
    pub fn new(db: &'db Connection) -> Result<Self> {
        let mut read = db.prepare(READ_PAGE)?;
        let first: Vec<u8> = read.query_row([1], |row| row.get(0))?;
        let header = |offset| u32_at(&first, offset).unwrap_or(0);
        Ok(Self {
            db,
            count: db.value("PRAGMA page_count", [])?,
            size: first.len(),
            usable: first.len() - usize::from(first[20]),
            first_trunk: header(32),
            has_pointer_maps: header(52) != 0,
            read,
        })
    }

    pub fn with<T>(&mut self, number: u32, inspect: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let mut rows = self.read.query([number])?;
        let row = rows.next()?.ok_or_else(|| damaged(number, "is past the end of the file"))?;
        inspect(row.get_ref(0)?.as_blob()?)
    }

    pub fn write(&self, number: u32, page: &[u8]) -> Result<()> {
        self.db.run(WRITE_PAGE, params![number, page]).map(drop)
    }

    /// Reads and visits each page. Fails if one is damaged.
    pub fn walk(&mut self, mut visit: impl FnMut(Visit<'_>)) -> Result<()> {
        let mut layout = Layout::default();
        let usable = self.usable;
        self.follow_links(|pages, PagePosition { number, role, root }, links| {
            pages.with(number, |page| {
                let bytes = &page[..usable];
                layout.read(bytes, number, role).ok_or_else(|| damaged(number, "is damaged"))?;
                visit(Visit { number, root, bytes, layout: &layout });
                links.extend(&layout.links);
                Ok(())
            })
        })
    }

    /// Visits each page before its subtrees, and those from left to right. `visit` must add the page's links to its
    /// last argument. Fails unless every page is reached exactly once.
    pub fn follow_links(
        &mut self,
        mut visit: impl FnMut(&mut Self, PagePosition, &mut Vec<Link>) -> Result<()>,
    ) -> Result<()> {
        let roots: Vec<u32> = self.db.column("SELECT rootpage FROM sqlite_schema WHERE rootpage > 0", [])?;
        let mut waiting = Vec::from_iter(roots.into_iter().chain([1]).map(|root| PagePosition {
            number: root,
            role: Role::Root,
            root,
        }));
        if self.first_trunk != 0 {
            waiting.push(PagePosition { number: self.first_trunk, role: Role::FreeTrunk, root: 0 });
        }
        let mut reached = self.outside_trees();
        let mut links = Vec::new();
        let mut visited = 0;
        let bar = progress::bar("Checking pages", self.count.into());
        while let Some(position) = waiting.pop() {
            match reached.get_mut(position.number as usize) {
                None => bail!(damaged(position.number, "is past the end of the file")),
                Some(true) => bail!(damaged(position.number, "is reached twice")),
                Some(seen) => *seen = true,
            }
            visit(self, position, &mut links)?;
            // Reversed, so that pages come off the stack in key order, which is close to file order.
            waiting.extend(links.drain(..).rev().map(|(number, role)| PagePosition {
                number,
                role,
                root: position.root,
            }));
            visited += 1;
            if visited % PAGES_PER_TICK == 0 {
                bar.set_position(visited.into());
            }
        }
        match reached.iter().position(|seen| !seen) {
            Some(number) => bail!(damaged(number as u32, "belongs to no table, index or free list")),
            None => Ok(()),
        }
    }

    /// Marks the pages that nothing points to, and that hold no user data: pointer maps, the lock page and the number
    /// 0.
    fn outside_trees(&self) -> Vec<bool> {
        let count = self.count as usize;
        let lock_page = LOCK_OFFSET / self.size + 1;
        let mut numbers = vec![0, lock_page];
        if self.has_pointer_maps {
            for map in (2..=count).step_by(self.usable / 5 + 1) {
                // A map that would fall on the lock page is on the next page.
                numbers.push(if map == lock_page { map + 1 } else { map });
            }
        }
        let mut outside = vec![false; count + 1];
        for number in numbers {
            if let Some(is_outside) = outside.get_mut(number) {
                *is_outside = true;
            }
        }
        outside
    }
}
