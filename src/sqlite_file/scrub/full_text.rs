//! Removes the terms of deleted rows from a full-text index, and checks that they are gone.
//!
//! An index is never rebuilt from its table, because the application may have indexed other text, or only some rows.
//! Instead, delete markers are added for rows that are gone from the table but not from the index, and the index is
//! merged.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::row_set::RowSet;
use super::savepoint::{attempt, tolerate, try_and_roll_back};
use crate::sqlite_file::catalog::{Content, FullText};
use crate::sqlite_file::full_text::{self, Claim, Format, Posting, upkeep};
use crate::sqlite_file::{Query, identifier};

/// Returns whether the index is now known to hold nothing of a deleted row.
pub fn purge(db: &Connection, name: &str, kind: FullText) -> Result<bool> {
    let index = Index { db, name, kind, format: full_text::format(db, name, kind) };
    // Reading the rows may fail where merging does not, and a merge still removes most leftovers.
    let Some(live) = tolerate(db, attempt(db, || index.live_rows()))? else {
        tolerate(db, attempt(db, || index.command("optimize")))?;
        return Ok(false);
    };
    let checked = attempt(db, || index.remove_deleted(live.as_ref()))
        .and_then(|contents| index.is_proven_clean(&contents, live.is_some()));
    Ok(tolerate(db, checked)? == Some(true))
}

/// Whether reading alone shows that there is nothing to purge. Such an index needs no write lock.
pub fn is_clean(db: &Connection, name: &str, kind: FullText) -> Result<bool> {
    let index = Index { db, name, kind, format: full_text::format(db, name, kind) };
    let check = || {
        if index.must_match_its_table()? {
            return Ok(false);
        }
        let live = index.live_rows()?;
        let is_live = |row| live.as_ref().is_none_or(|live| live.contains(row));
        Ok(index.counted_though_deleted(&is_live)?.is_empty()
            && index.is_proven_clean(&index.contents(&is_live)?, live.is_some())?)
    };
    Ok(tolerate(db, check())? == Some(true))
}

struct Index<'a> {
    db: &'a Connection,
    name: &'a str,
    kind: FullText,
    format: Box<dyn Format + 'a>,
}

/// What the index's own pages hold.
#[derive(Default)]
struct Contents {
    has_leftovers: bool,
    /// The live rows that have postings.
    rows: RowSet,
    /// A hash of those rows' terms that does not depend on their order.
    fingerprint: u64,
}

impl Index<'_> {
    /// Returns the rows that still exist, or `None` if the index keeps neither text nor a list of its rows.
    fn live_rows(&self) -> Result<Option<RowSet>> {
        let key = if self.kind.is_fts5 { "rowid" } else { "docid" };
        let through_index = format!("SELECT {key} FROM {}", identifier(self.name));
        // This opens the index, which FTS3 and FTS4 cannot do without its tokenizer.
        self.db.prepare(&through_index)?;
        let sql = match (self.kind.content, self.lengths_table()?) {
            (Content::Own | Content::External, _) => through_index,
            (Content::Absent, Some(lengths)) => format!("SELECT rowid FROM {lengths}"),
            (Content::Absent, None) => return Ok(None),
        };
        let mut rows = RowSet::default();
        self.db.each(&sql, [], |row| {
            rows.insert(row.get(0)?);
            Ok(())
        })?;
        Ok(Some(rows))
    }

    /// The table with the length of each indexed row, unless the index was made without one.
    fn lengths_table(&self) -> Result<Option<String>> {
        let name = format!("{}_docsize", self.name);
        let sql = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE";
        Ok(self.db.any(sql, [&name])?.then(|| identifier(&name)))
    }

    /// Takes the cheapest steps that leave the index clean, and returns what it then holds.
    fn remove_deleted(&self, live: Option<&RowSet>) -> Result<Contents> {
        let is_live = |row| live.is_none_or(|live| live.contains(row));
        self.counted_though_deleted(&is_live)?.into_iter().try_for_each(|row| self.format.uncount(row))?;
        let mut contents = self.contents(&is_live)?;
        if contents.has_leftovers {
            // The first merge may only finish one that the application had begun.
            self.command("optimize")?;
            self.command("optimize")?;
            contents = self.contents(&is_live)?;
        }
        if contents.has_leftovers
            && let Some(cleaned) = tolerate(self.db, attempt(self.db, || self.cancel_deleted(&is_live, &contents)))?
        {
            contents = cleaned;
        }
        Ok(contents)
    }

    /// Returns the deleted rows that the index still lists in its table of lengths.
    fn counted_though_deleted(&self, is_live: &dyn Fn(i64) -> bool) -> Result<Vec<i64>> {
        let Some(lengths) = self.lengths_table()? else { return Ok(Vec::new()) };
        let mut deleted = Vec::new();
        self.db.each(&format!("SELECT rowid FROM {lengths}"), [], |row| {
            let row = row.get(0)?;
            if !is_live(row) {
                deleted.push(row);
            }
            Ok(())
        })?;
        Ok(deleted)
    }

    fn cancel_deleted(&self, is_live: &dyn Fn(i64) -> bool, before: &Contents) -> Result<Contents> {
        self.format.add_markers(&|posting| is_deleted(posting, is_live))?;
        self.command("optimize")?;
        let after = self.contents(is_live)?;
        ensure!(!after.has_leftovers && after.fingerprint == before.fingerprint, "the markers missed their postings");
        Ok(after)
    }

    fn contents(&self, is_live: &dyn Fn(i64) -> bool) -> Result<Contents> {
        let mut contents =
            Contents { has_leftovers: self.format.has_stale_interior_pages(is_live)?, ..Contents::default() };
        self.format.each_posting(&mut |posting| {
            if is_deleted(posting, is_live) {
                contents.has_leftovers = true;
                return;
            }
            contents.has_leftovers |= posting.claim == Claim::Moved;
            contents.rows.insert(posting.row);
            let mut hasher = DefaultHasher::new();
            (posting.term, posting.row).hash(&mut hasher);
            contents.fingerprint = contents.fingerprint.wrapping_add(hasher.finish());
        })?;
        Ok(contents)
    }

    /// Whether all remaining postings are known to belong to live rows.
    fn is_proven_clean(&self, contents: &Contents, knows_live_rows: bool) -> Result<bool> {
        if contents.has_leftovers {
            return Ok(false);
        }
        if !knows_live_rows {
            return Ok(self.format.row_count()?.is_none_or(|count| contents.rows.count() <= count));
        }
        if !self.must_match_its_table()? {
            return Ok(true);
        }
        // A new row may have inherited a deleted row's rowid and terms, because even a trigger misses what a REPLACE
        // deletes. So compare the index with its table.
        if self.mirrors_its_table()? {
            return Ok(true);
        }
        // The index may differ only because it lacks some rows. If so, a trial rebuild gives the indexed rows the same
        // terms that they have now.
        let rebuilt = try_and_roll_back(self.db, || {
            attempt(self.db, || self.command("rebuild"))?;
            self.contents(&|row| contents.rows.contains(row))
        })?;
        Ok(rebuilt.fingerprint == contents.fingerprint)
    }

    /// Whether the index must be compared with its table, which SQLite does only under the write lock.
    fn must_match_its_table(&self) -> Result<bool> {
        Ok(self.kind.content == Content::External && !upkeep::is_kept_with_other_text(self.db, self.name)?)
    }

    fn mirrors_its_table(&self) -> Result<bool> {
        let name = identifier(self.name);
        let check = if self.kind.is_fts5 {
            format!("INSERT INTO {name} ({name}, rank) VALUES ('integrity-check', 1)")
        } else {
            format!("INSERT INTO {name} ({name}) VALUES ('integrity-check')")
        };
        Ok(tolerate(self.db, self.db.run(&check, []))?.is_some())
    }

    fn command(&self, command: &str) -> Result<()> {
        let name = identifier(self.name);
        self.db.run(&format!("INSERT INTO {name} ({name}) VALUES (?1)"), [command]).map(drop)
    }
}

fn is_deleted(posting: Posting<'_>, is_live: &dyn Fn(i64) -> bool) -> bool {
    posting.claim == Claim::Deleted || !is_live(posting.row)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sqlite_file::catalog::{self, TableKind};

    #[test]
    fn an_untouched_index_is_known_to_be_clean_while_another_program_writes() {
        for module in ["fts4", "fts5"] {
            let folder = tempfile::tempdir().unwrap();
            let app = Connection::open(folder.path().join("app.db")).unwrap();
            let ours = Connection::open(folder.path().join("app.db")).unwrap();
            app.execute_batch(&format!(
                "PRAGMA journal_mode = WAL;
                 CREATE VIRTUAL TABLE touched USING {module}(body); INSERT INTO touched VALUES ('one'), ('two');
                 CREATE VIRTUAL TABLE untouched USING {module}(body); INSERT INTO untouched VALUES ('one'), ('two');
                 DELETE FROM touched WHERE rowid = 1; BEGIN IMMEDIATE"
            ))
            .unwrap();
            let _snapshot = ours.unchecked_transaction().unwrap();
            let mut clean = catalog::tables(&ours).unwrap();
            clean.retain(|table| match table.kind {
                TableKind::FullText(kind) => is_clean(&ours, &table.name, kind).unwrap(),
                _ => false,
            });
            assert_eq!(Vec::from_iter(clean.iter().map(|table| &table.name)), ["untouched"]);
        }
    }
}
