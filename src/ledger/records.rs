//! Finding and reading records.
//!
//! Some drivers bind a string as a blob, which equals no text. So every id is looked for as both.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{CachedStatement, Connection, Row, params};
use serde::Serialize;
use strum::VariantArray;

use super::lines;
use super::tables::{FactStatus, ID, SUBJECT, Table};
use crate::base::spellings::Spellings;
use crate::base::time::Timestamp;
use crate::sqlite_file::{Query, readable};

pub const IN_PROJECT: &str = "project_id IN (?1, CAST(?1 AS BLOB))";
const OF_SUBJECT: &str = "subject_id IN (?2, CAST(?2 AS BLOB))";

/// One row of a record table.
pub struct Record<'a> {
    pub table: Table,
    row: &'a Row<'a>,
}

impl Record<'_> {
    pub fn value(&self, position: usize) -> ValueRef<'_> {
        self.row.get_ref(position).unwrap_or(ValueRef::Null)
    }

    pub fn field(&self, name: &str) -> ValueRef<'_> {
        self.table.position(name).map_or(ValueRef::Null, |position| self.value(position))
    }

    pub fn rowid(&self) -> Result<i64> {
        Ok(self.row.get(self.table.columns().len())?)
    }

    pub fn id(&self) -> String {
        readable(self.value(ID))
    }

    pub fn subject(&self) -> String {
        readable(self.value(SUBJECT))
    }

    pub fn status(&self) -> Option<FactStatus> {
        self.field("status").as_str().ok()?.parse().ok()
    }

    pub fn time(&self, column: &str) -> Option<Timestamp> {
        Timestamp::read(self.field(column).as_str().ok()?)
    }

    /// Returns the record's line in an export, without the newline.
    pub fn line(&self) -> String {
        lines::line(self.table, (0..).map(|position| self.value(position)))
    }
}

/// Reads the records of one table.
pub struct RecordReader<'db> {
    db: &'db Connection,
    table: Table,
    by_rowid: CachedStatement<'db>,
}

impl<'db> RecordReader<'db> {
    pub fn new(db: &'db Connection, table: Table) -> Result<Self> {
        Ok(Self { db, table, by_rowid: db.prepare_cached(&select(table, "rowid = ?1"))? })
    }

    pub fn with<T>(&mut self, rowid: i64, read: impl FnOnce(&Record<'_>) -> Result<T>) -> Result<T> {
        self.by_rowid.query_row([rowid], |row| Ok(read(&Record { table: self.table, row })))?
    }

    pub fn find(&self, project: &str, id: &str) -> Result<Option<i64>> {
        let sql = format!("SELECT rowid FROM {} WHERE id IN (?2, CAST(?2 AS BLOB)) AND +{IN_PROJECT}", self.table);
        self.db.row(&sql, [project, id], |row| row.get(0))
    }

    /// Returns the rowids of a subject's records, ordered by id. Only rowids pass through the sorter, so no content can
    /// spill to its temporary files.
    pub fn of_subject(&self, project: &str, subject: &str) -> Result<Vec<i64>> {
        let sql = format!("SELECT rowid FROM {} WHERE {IN_PROJECT} AND {OF_SUBJECT} ORDER BY +id", self.table);
        self.db.column(&sql, [project, subject])
    }
}

fn select(table: Table, condition: &str) -> String {
    format!("SELECT {}, rowid FROM {table} WHERE {condition}", table.column_list())
}

/// Visits a project's records in no set order.
pub fn each_in_project(
    db: &Connection,
    table: Table,
    project: &str,
    mut visit: impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<()> {
    db.each(&select(table, &format!("+{IN_PROJECT}")), [project], |row| visit(&Record { table, row }))
}

/// Visits the records of one project or of all, ordered by id.
pub fn each_by_id(
    db: &Connection,
    table: Table,
    project: Option<&str>,
    mut visit: impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<()> {
    let sql = select(table, &format!("?1 IS NULL OR +{IN_PROJECT} ORDER BY id"));
    db.each(&sql, [project], |row| visit(&Record { table, row }))
}

pub fn has_subject(db: &Connection, project: &str, subject: &str) -> Result<bool> {
    for table in Table::VARIANTS {
        if db.any(&format!("SELECT 1 FROM {table} WHERE {IN_PROJECT} AND {OF_SUBJECT}"), [project, subject])? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn count_of_subject(db: &Connection, project: &str, subject: &str) -> Result<usize> {
    let count = |table| format!("SELECT count(*) FROM {table} WHERE {IN_PROJECT} AND {OF_SUBJECT}");
    Table::VARIANTS.iter().map(|table| db.value::<usize>(&count(table), [project, subject])).sum()
}

/// Walks an index by seeks. `next_sql` selects the first value after `?2`. `visit` returns the bytes to seek past, or
/// `None` to stop.
fn seek_through(
    db: &Connection,
    next_sql: &str,
    project: Option<&Value>,
    mut visit: impl FnMut(&[u8]) -> Option<Vec<u8>>,
) -> Result<()> {
    let mut statement = db.prepare_cached(next_sql)?;
    let mut is_text = true;
    let mut past = Some(Vec::new());
    while let Some(bytes) = &past {
        let after = if is_text { ValueRef::Text(bytes) } else { ValueRef::Blob(bytes) };
        let mut rows = statement.query(params![project, after])?;
        let Some(row) = rows.next()? else { break };
        let value = row.get_ref(0)?;
        is_text = matches!(value, ValueRef::Text(_));
        past = visit(value.as_bytes()?);
    }
    Ok(())
}

/// Returns up to `most` distinct values of an indexed column. It seeks once for each value, and does not scan.
pub(super) fn distinct(db: &Connection, next_sql: &str, project: Option<&Value>, most: usize) -> Result<Vec<String>> {
    let mut found = Vec::new();
    seek_through(db, next_sql, project, |value| {
        found.push(String::from_utf8_lossy(value).into_owned());
        (found.len() < most).then(|| value.to_vec())
    })?;
    Ok(found)
}

/// Visits the ids in each table's index of subjects. `visit` returns the bytes to seek past.
fn seek_subjects(db: &Connection, project: &str, mut visit: impl FnMut(&[u8]) -> Vec<u8>) -> Result<()> {
    for table in Table::VARIANTS {
        let sql =
            format!("SELECT subject_id FROM {table} WHERE project_id = ?1 AND subject_id > ?2 ORDER BY 1 LIMIT 1");
        for project in [Value::Text(project.to_owned()), Value::Blob(project.into())] {
            seek_through(db, &sql, Some(&project), |id| Some(visit(id)))?;
        }
    }
    Ok(())
}

pub fn subjects(db: &Connection, project: &str) -> Result<BTreeSet<String>> {
    let mut subjects = BTreeSet::new();
    seek_subjects(db, project, |id| {
        subjects.insert(String::from_utf8_lossy(id).into_owned());
        id.to_vec()
    })?;
    Ok(subjects)
}

/// Returns the stored ids that fold to the same text as one of `subjects`, which may include those subjects. The cost
/// depends on the ids' length and alphabet, and not on how many subjects the project has.
pub fn near_spellings(db: &Connection, project: &str, subjects: &[&str]) -> Result<BTreeSet<String>> {
    let wanted = Spellings::of(subjects);
    let mut found = BTreeSet::new();
    seek_subjects(db, project, |id| {
        let text = String::from_utf8_lossy(id);
        if wanted.include(&text) {
            found.insert(text.into_owned());
        }
        wanted.skip_from(id)
    })?;
    Ok(found)
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub facts: u64,
    pub events: u64,
    pub conflict_sets: u64,
    pub context_traces: u64,
}

impl Counts {
    pub fn of(&mut self, table: Table) -> &mut u64 {
        match table {
            Table::Facts => &mut self.facts,
            Table::Events => &mut self.events,
            Table::ConflictSets => &mut self.conflict_sets,
            Table::ContextTraces => &mut self.context_traces,
        }
    }
}

pub fn count(db: &Connection, project: Option<&str>) -> Result<Counts> {
    let mut counts = Counts::default();
    for &table in Table::VARIANTS {
        *counts.of(table) =
            db.value(&format!("SELECT count(*) FROM {table} WHERE ?1 IS NULL OR {IN_PROJECT}"), [project])?;
    }
    Ok(counts)
}

/// Counts the records of each project and subject.
pub fn count_by_subject(db: &Connection, project: Option<&str>) -> Result<BTreeMap<(String, String), Counts>> {
    let mut subjects = BTreeMap::<_, Counts>::new();
    for &table in Table::VARIANTS {
        let sql = format!(
            "SELECT project_id, subject_id, count(*) FROM {table} WHERE ?1 IS NULL OR {IN_PROJECT} GROUP BY 1, 2"
        );
        db.each(&sql, [project], |row| {
            let counts = subjects.entry((readable(row.get_ref(0)?), readable(row.get_ref(1)?))).or_default();
            *counts.of(table) += row.get::<_, u64>(2)?;
            Ok(())
        })?;
    }
    Ok(subjects)
}

#[cfg(test)]
mod tests;
