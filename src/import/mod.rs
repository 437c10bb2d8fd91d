//! Imports records into the ledger. One thread reads and checks them while another writes.

mod dialects;
mod documents;
mod fields;
mod gaps;
mod members;
mod record;
mod splitter;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Result, anyhow};
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Connection, params_from_iter};
use serde::Serialize;
use strum::VariantArray;

use self::dialects::Object;
use self::gaps::Gaps;
use self::record::{Defaults, Incoming};
use crate::base::error::Failure;
use crate::base::input::MIB;
use crate::base::progress;
use crate::base::time::Timestamp;
use crate::keys::Key;
use crate::ledger::erased::Erased;
use crate::ledger::policies::Policy;
use crate::ledger::tables::{Column, ColumnType, ID, PROJECT, SUBJECT, Table};
use crate::ledger::{lines, projects};

/// How many bytes of input the reading thread sends at a time.
const BATCH_BYTES: usize = MIB / 8;

#[derive(Default, PartialEq, Serialize)]
pub struct Imported {
    pub imported: u64,
    pub skipped_existing: u64,
    /// Records whose id is in the ledger already, with other content.
    pub skipped_differing: u64,
    pub skipped_erased: u64,
    pub skipped_store_rows: u64,
    /// mem0's memories that belong to an agent, a run or an app, and to no user.
    pub skipped_without_subject: u64,
    /// The edges of mem0's graph.
    pub skipped_relations: u64,
    /// Warnings about records that seem to be missing from the input.
    #[serde(skip)]
    pub gaps: Vec<String>,
}

/// Imports inside the caller's write transaction.
pub fn import(
    db: &Connection,
    key: &Key,
    paths: &[PathBuf],
    project: Option<&str>,
    now: Timestamp,
) -> Result<Imported> {
    let project = projects::chosen(db, project).map_err(|error| Failure::of(&error));
    let defaults = Defaults { key, project, now: now.to_string() };
    let mut sink = Sink::new(db, key)?;
    let bar = progress::counter("Importing records:");
    let skipped = std::thread::scope(|scope| {
        let (sender, batches) = sync_channel(2);
        let reader = scope.spawn(|| read(paths, &defaults, sender));
        for batch in batches {
            batch.iter().try_for_each(|record| sink.write(record))?;
            bar.inc(batch.len() as u64);
        }
        reader.join().map_err(|_| anyhow!("the reading thread failed"))?
    })?;
    for project in &sink.projects {
        projects::remember(db, project)?;
    }
    let Imported { imported, skipped_existing, skipped_differing, skipped_erased, .. } = sink.counts;
    Ok(Imported { imported, skipped_existing, skipped_differing, skipped_erased, ..skipped })
}

/// Sends the records to the writing thread, and returns the counts of the objects that it skipped.
fn read(paths: &[PathBuf], defaults: &Defaults<'_>, sender: SyncSender<Vec<Incoming>>) -> Result<Imported> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    let mut counts = Imported::default();
    let mut gaps = Gaps::default();
    let send = |batch| sender.send(batch).map_err(|_| anyhow!("the writing thread stopped"));
    for path in paths {
        documents::each_record(path, &mut gaps, |mut members, source| {
            bytes += members.bytes;
            match dialects::adapt(&mut members, source)? {
                Object::Record(table) => batch.push(record::read(&members, table, defaults)?),
                Object::StoreRow => counts.skipped_store_rows += 1,
                Object::WithoutSubject => counts.skipped_without_subject += 1,
            }
            if bytes >= BATCH_BYTES {
                bytes = 0;
                send(std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
    }
    send(batch)?;
    Ok(Imported { skipped_relations: gaps.relations, gaps: gaps.warnings(), ..counts })
}

struct Sink<'a> {
    db: &'a Connection,
    key: &'a Key,
    /// The `INSERT` of each table, in the order of `Table`.
    inserts: Vec<CachedStatement<'a>>,
    blocked: Option<Erased<'a>>,
    projects: BTreeSet<String>,
    counts: Imported,
}

impl<'a> Sink<'a> {
    fn new(db: &'a Connection, key: &'a Key) -> Result<Self> {
        let insert = |table: &Table| {
            let values: Vec<_> = table
                .columns()
                .iter()
                .map(|column| if column.kind == ColumnType::Salt { "coalesce(?, randomblob(16))" } else { "?" })
                .collect();
            db.prepare_cached(&format!(
                "INSERT INTO {table} ({}) VALUES ({}) ON CONFLICT (id) DO NOTHING",
                table.column_list(),
                values.join(", ")
            ))
        };
        let inserts = Table::VARIANTS.iter().map(insert).collect::<Result<_, _>>()?;
        let blocked = if Policy::BlockReimport.state(db)?.enabled { Erased::index(db)? } else { None };
        Ok(Self { db, key, inserts, blocked, projects: BTreeSet::new(), counts: Imported::default() })
    }

    fn write(&mut self, record: &Incoming) -> Result<()> {
        if self.was_erased(record)? {
            self.counts.skipped_erased += 1;
        } else if self.inserts[record.table as usize].execute(params_from_iter(&record.values))? == 1 {
            self.counts.imported += 1;
            if !self.projects.contains(&*record.text(PROJECT)) {
                self.projects.insert(record.text(PROJECT).into_owned());
            }
        } else if self.differs(record)? {
            self.counts.skipped_differing += 1;
        } else {
            self.counts.skipped_existing += 1;
        }
        Ok(())
    }

    fn was_erased(&self, record: &Incoming) -> Result<bool> {
        let Some(erased) = &self.blocked else { return Ok(false) };
        let table = record.table.into();
        let id = record.text(ID);
        let subject = self.key.subject_ref(&record.text(PROJECT), &record.text(SUBJECT));
        if erased.has_record(self.key.record_ref(table, &id))? {
            return Ok(true);
        }
        // A record dated in the future does not count as newer. A stream may run for long, so the time is taken anew
        // for each record.
        let is_newer = |erased_at| record.dated.is_some_and(|dated| erased_at < dated && dated <= Timestamp::now());
        let went_with_subject = erased.subject_at(&subject)?.is_some_and(|erased_at| !is_newer(erased_at))
            || erased.has_record(self.key.subjects_record_ref(table, &id))?;
        Ok(went_with_subject && !erased.is_readmitted(&subject)?)
    }

    /// Whether the stored record with the same id differs. Only the fields that the input gave are compared, because
    /// defaults such as the salt differ from run to run.
    fn differs(&self, record: &Incoming) -> Result<bool> {
        let table = record.table;
        let mut select =
            self.db.prepare_cached(&format!("SELECT {} FROM {table} WHERE id = ?1", table.column_list()))?;
        Ok(select.query_row([&record.values[ID]], |stored| {
            for (position, column) in table.columns().iter().enumerate().skip(ID + 1) {
                if record.gave(position)
                    && exported(column, stored.get_ref(position)?)
                        != exported(column, (&record.values[position]).into())
                {
                    return Ok(true);
                }
            }
            Ok(false)
        })?)
    }
}

/// Returns a value as an export would write it.
fn exported(column: &Column, value: ValueRef<'_>) -> String {
    let mut field = String::new();
    lines::push_field(&mut field, column, value);
    field
}

#[cfg(test)]
mod tests;
