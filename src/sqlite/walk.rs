//! Visits every page of a database exactly once, through `sqlite_dbpage`.

use anyhow::{Result, bail};
use rusqlite::{Connection, Statement};

use super::page::{Layout, Role, u32_at};
use crate::base::error::Failure;
use crate::base::progress;
use crate::sqlite::Query;

const READ_PAGE: &str = "SELECT data FROM sqlite_dbpage WHERE pgno = ?1";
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
    db: &'db Connection,
    read: Statement<'db>,
    pub count: u32,
    pub size: usize,
    /// The size without the bytes that an extension reserves at the end of each page.
    pub usable: usize,
    first_trunk: u32,
    has_pointer_maps: bool,
}

/// A page as the walk found it.
pub struct Visit<'a> {
    pub number: u32,
    pub role: Role,
    /// The root page of the table or index that it belongs to; 0 for a free page.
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

    pub fn walk(&mut self, mut visit: impl FnMut(Visit<'_>)) -> Result<()> {
        let roots: Vec<u32> = self.db.column("SELECT rootpage FROM sqlite_schema WHERE rootpage > 0", [])?;
        let mut waiting: Vec<_> = roots.into_iter().chain([1]).map(|root| (root, Role::Root, root)).collect();
        waiting.extend((self.first_trunk != 0).then_some((self.first_trunk, Role::FreeTrunk, 0)));

        let mut reached: Vec<bool> = (0..=self.count).map(|number| self.is_outside_trees(number)).collect();
        let (mut layout, usable, mut visited) = (Layout::default(), self.usable, 0);
        let bar = progress::bar("Reading pages", self.count.into());
        while let Some((number, role, root)) = waiting.pop() {
            match reached.get_mut(number as usize) {
                None => bail!(damaged(number, "is past the end of the file")),
                Some(true) => bail!(damaged(number, "is reached twice")),
                Some(seen) => *seen = true,
            }
            self.with(number, |page| {
                let bytes = &page[..usable];
                layout.read(bytes, number, role).ok_or_else(|| damaged(number, "is damaged"))?;
                visit(Visit { number, role, root, bytes, layout: &layout });
                Ok(())
            })?;
            // Reversed, so that pages come off the stack in key order, which is close to file order.
            waiting.extend(layout.links.iter().rev().map(|&(number, role)| (number, role, root)));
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

    /// Pointer maps, the lock page and the number 0 are never pointed to, and hold no user data.
    fn is_outside_trees(&self, number: u32) -> bool {
        let lock_page = (LOCK_OFFSET / self.size) as u32 + 1;
        let is_pointer_map = self.has_pointer_maps && number >= 2 && {
            let map = number - (number - 2) % (self.usable as u32 / 5 + 1);
            number == map + u32::from(map == lock_page)
        };
        number == 0 || number == lock_page || is_pointer_map
    }
}
