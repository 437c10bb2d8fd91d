//! Zeroes every byte that belongs to no live record.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::dividers::Dividers;
use super::savepoint::rehearse;
use super::{Method, Report};
use crate::base::progress;
use crate::sqlite::Query;
use crate::sqlite::page::{Layout, Role};
use crate::sqlite::walk::{self, Pages, damaged};

const WRITE_PAGE: &str = "UPDATE sqlite_dbpage SET data = ?2 WHERE pgno = ?1";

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
    let (mut stained, mut dividers) = (BTreeMap::new(), Dividers::new(db)?);
    pages.walk(|page| {
        dividers.visit(&page);
        if page.layout.has_leftovers(page.bytes) {
            stained.insert(page.number, page.role);
        }
    })?;
    zero_leftovers(db, &mut pages, &stained)?;
    let mended = mend_dividers(db, &mut pages, &mut dividers)?;

    let written = stained.len() + mended.iter().filter(|number| !stained.contains_key(number)).count();
    Ok(Some(Report {
        method: Method::Sweep,
        pages: pages.count.into(),
        pages_written: written as u64,
        out_of_reach: dividers.unmended.iter().map(|table| format!("integer_key:{table}")).collect(),
    }))
}

fn zero_leftovers(db: &Connection, pages: &mut Pages<'_>, stained: &BTreeMap<u32, Role>) -> Result<()> {
    let (mut write, mut layout) = (db.prepare(WRITE_PAGE)?, Layout::default());
    let bar = progress::bar("Zeroing leftovers", stained.len() as u64);
    for (&number, &role) in bar.wrap_iter(stained.iter()) {
        let mut page = pages.with(number, |page| Ok(page.to_vec()))?;
        layout.read(&page, number, role).ok_or_else(|| damaged(number, "is damaged"))?;
        for range in layout.unused.drain(..) {
            page[range].fill(0);
        }
        write.execute(params![number, page])?;
    }
    Ok(())
}

/// Returns the numbers of the pages that it wrote.
fn mend_dividers(db: &Connection, pages: &mut Pages<'_>, dividers: &mut Dividers) -> Result<Vec<u32>> {
    let mut mended = Vec::new();
    for (&number, stale) in &dividers.stale {
        let Some(page) = pages.with(number, |page| Ok(stale.mend(page)))? else {
            dividers.unmended.insert(stale.table.clone());
            continue;
        };
        db.run(WRITE_PAGE, params![number, page])?;
        // This connection remembers how much room the page had, and its next write there would
        // trust that. It forgets when a write to the page is rolled back.
        rehearse(db, || db.run(WRITE_PAGE, params![number, page]))?;
        mended.push(number);
    }
    Ok(mended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sweeping_connection_can_write_to_a_page_whose_dividers_shrank() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let db = Connection::open(&file).unwrap();
        let insert = |keys: &str| {
            let numbers = "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 200)";
            db.execute(&format!("{numbers} INSERT INTO t SELECT {keys}, zeroblob(200) FROM n"), []).unwrap();
        };
        db.execute_batch(
            "PRAGMA page_size = 512; BEGIN; CREATE TABLE t (id INTEGER PRIMARY KEY, body);
             INSERT INTO t VALUES (1, zeroblob(400)), (1 << 60, ''), ((1 << 60) + 1, zeroblob(400));
             DELETE FROM t WHERE id = 1 << 60",
        )
        .unwrap();
        assert!(sweep(&db).unwrap().unwrap().pages_written > 0);
        insert("k * 1000");
        insert("k * 1000 + 1");
        assert_eq!(db.value::<String>("PRAGMA integrity_check", []).unwrap(), "ok");
    }
}
