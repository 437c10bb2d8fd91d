//! Zeroes every byte that belongs to no live record.

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::row_set::RowSet;
use super::savepoint::rehearse;
use super::summary::Sketch;
use super::survey::{Findings, Survey};
use super::{Method, Report};
use crate::sqlite_file::Query;
use crate::sqlite_file::page::Layout;
use crate::sqlite_file::walk::{self, Pages, damaged};

/// Reserved bytes may hold a checksum of the page, which only its extension can recompute.
pub fn is_possible(db: &Connection) -> Result<bool> {
    Ok(walk::is_supported(db) && Pages::new(db).map(|pages| pages.usable == pages.size)?)
}

/// Holds the write lock throughout.
pub fn at_once(db: &Connection) -> Result<Report> {
    let transaction = db.write_transaction()?;
    let mut sweep = Sweep::default();
    let mut findings = sweep.check(db)?;
    sweep.write(db, &mut findings, usize::MAX)?;
    transaction.commit()?;
    Ok(sweep.report(&findings))
}

#[derive(Default)]
pub struct Sweep {
    pub survey: Survey,
    pages: u32,
    written: RowSet,
}

impl Sweep {
    /// The caller holds a transaction.
    pub fn check(&mut self, db: &Connection) -> Result<Findings> {
        let mut pages = Pages::new(db)?;
        self.pages = pages.count;
        self.survey.check(&mut pages)
    }

    /// Writes at most `most` pages, and returns whether that was all. The findings are from this same
    /// transaction: the whole file is checked before a write, so damage never leads to one.
    pub fn write(&mut self, db: &Connection, findings: &mut Findings, most: usize) -> Result<bool> {
        let mut pages = Pages::new(db)?;
        let mut layout = Layout::default();
        for &(number, role) in findings.stained.iter().take(most) {
            let mut page = pages.with(number, |page| Ok(page.to_vec()))?;
            let is_as_checked = self.survey.has_sketched(number, &Sketch::of(&page, number, &mut layout));
            ensure!(is_as_checked, "page {number} has changed, and the WAL did not say so");
            layout.read(&page, number, role).ok_or_else(|| damaged(number, "is damaged"))?;
            layout.zero_leftovers(&mut page);
            pages.write(number, &page)?;
            self.written.insert(number.into());
        }
        let (dividers, Some(mut left)) = (&mut findings.dividers, most.checked_sub(findings.stained.len())) else {
            return Ok(false);
        };
        for (&number, stale) in &dividers.stale {
            let Some(page) = pages.with(number, |page| Ok(stale.mend(page)))? else {
                dividers.unmended.insert(stale.table.clone());
                continue;
            };
            if left == 0 {
                return Ok(false);
            }
            pages.write(number, &page)?;
            // This connection remembers how much room the page had, and its next write there would
            // trust that. It forgets when a write to the page is rolled back.
            rehearse(db, || pages.write(number, &page))?;
            self.written.insert(number.into());
            left -= 1;
        }
        Ok(true)
    }

    pub fn report(&self, last: &Findings) -> Report {
        Report {
            method: Method::Sweep,
            pages: self.pages.into(),
            pages_written: self.written.count(),
            out_of_reach: last.dividers.unmended.iter().map(|table| format!("integer_key:{table}")).collect(),
        }
    }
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
            "PRAGMA page_size = 512; CREATE TABLE t (id INTEGER PRIMARY KEY, body);
             INSERT INTO t VALUES (1, zeroblob(400)), (1 << 60, ''), ((1 << 60) + 1, zeroblob(400));
             DELETE FROM t WHERE id = 1 << 60",
        )
        .unwrap();
        assert!(at_once(&db).unwrap().pages_written > 0);
        insert("k * 1000");
        insert("k * 1000 + 1");
        assert_eq!(db.value::<String>("PRAGMA integrity_check", []).unwrap(), "ok");
    }
}
