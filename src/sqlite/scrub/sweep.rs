//! Zeroes every byte that belongs to no live record.

use anyhow::Result;
use rusqlite::{Connection, params};

use super::{Method, Report};
use crate::base::progress;
use crate::sqlite::page::Layout;
use crate::sqlite::walk::{self, Pages, damaged};

/// Sweeps inside the caller's write transaction, or returns `None` where that cannot be done.
/// The whole file is checked before the first write, so damage never leads to one.
pub fn sweep(db: &Connection) -> Result<Option<Report>> {
    if !walk::is_supported(db) {
        return Ok(None);
    }
    let mut pages = Pages::new(db)?;
    // Reserved bytes may hold a checksum of the page, which only its extension can recompute.
    if pages.usable != pages.size {
        return Ok(None);
    }
    // Each page is read once, so a cache that fits in the processor's is the fastest.
    db.execute_batch("PRAGMA cache_size = -256")?;
    let mut stained = Vec::new();
    pages.walk(|page| {
        if page.layout.has_leftovers(page.bytes) {
            stained.push((page.number, page.role));
        }
    })?;
    stained.sort_unstable_by_key(|&(number, _)| number);

    let mut write = db.prepare("UPDATE sqlite_dbpage SET data = ?2 WHERE pgno = ?1")?;
    let mut layout = Layout::default();
    let bar = progress::bar("Zeroing leftovers", stained.len() as u64);
    for &(number, role) in bar.wrap_iter(stained.iter()) {
        let mut page = pages.with(number, |page| Ok(page.to_vec()))?;
        layout.read(&page, number, role).ok_or_else(|| damaged(number, "is damaged"))?;
        for range in layout.unused.drain(..) {
            page[range].fill(0);
        }
        write.execute(params![number, page])?;
    }
    Ok(Some(Report {
        method: Method::Sweep,
        pages: pages.count.into(),
        pages_written: stained.len() as u64,
        out_of_reach: Vec::new(),
    }))
}
