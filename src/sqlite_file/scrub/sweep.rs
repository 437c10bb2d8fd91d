//! Zeroes every byte that belongs to no live record.

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::row_set::RowSet;
use super::savepoint::try_and_roll_back;
use super::summary::PageSummary;
use super::survey::{Findings, Survey};
use super::{Method, Report};
use crate::sqlite_file::Query;
use crate::sqlite_file::page::Layout;
use crate::sqlite_file::walk::{self, Pages, damaged};

/// Reserved bytes may hold a checksum of the page, which only its extension can recompute.
pub fn is_possible(db: &Connection) -> Result<bool> {
    Ok(walk::is_supported(db) && Pages::new(db).map(|pages| pages.usable == pages.size)?)
}

/// Sweeps the whole file in one write transaction.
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
    /// Checks the whole file, and finds the pages to write. The caller must hold a transaction.
    pub fn check(&mut self, db: &Connection) -> Result<Findings> {
        let mut pages = Pages::new(db)?;
        self.pages = pages.count;
        self.survey.check(&mut pages)
    }

    /// Writes at most `most` pages, and returns whether none is left. `findings` must come from this same transaction:
    /// the whole file is checked first, so that a damaged file is never written to.
    pub fn write(&mut self, db: &Connection, findings: &mut Findings, most: usize) -> Result<bool> {
        let mut pages = Pages::new(db)?;
        let mut layout = Layout::default();
        for &(number, role) in findings.with_leftovers.iter().take(most) {
            let mut page = pages.with(number, |page| Ok(page.to_vec()))?;
            let is_as_checked = self.survey.has_summary(number, &PageSummary::of(&page, number, &mut layout));
            ensure!(is_as_checked, "page {number} has changed, and the WAL did not say so");
            layout.read(&page, number, role).ok_or_else(|| damaged(number, "is damaged"))?;
            layout.zero_leftovers(&mut page);
            pages.write(number, &page)?;
            self.written.insert(number.into());
        }
        let Some(mut left) = most.checked_sub(findings.with_leftovers.len()) else {
            return Ok(false);
        };
        let dividers = &mut findings.dividers;
        for (&number, stale) in &dividers.stale {
            let Some(page) = pages.with(number, |page| Ok(stale.repair(page)))? else {
                dividers.unrepaired.insert(stale.table.clone());
                continue;
            };
            if left == 0 {
                return Ok(false);
            }
            pages.write(number, &page)?;
            // This connection caches how much free space the page had, and its next write there would trust that
            // number. Rolling back a write to the page clears it.
            try_and_roll_back(db, || pages.write(number, &page))?;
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
            out_of_reach: last.dividers.unrepaired.iter().map(|table| format!("integer_key:{table}")).collect(),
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
