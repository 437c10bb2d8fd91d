//! Changes the ledger's rows as the plans say. Nothing else disables or deletes a record.

use anyhow::{Result, bail};
use rusqlite::{Connection, params};
use strum::VariantArray;

use super::plan::Plan;
use super::related_records::ids_in;
use crate::audit::Change;
use crate::base::error::Kind;
use crate::base::progress;
use crate::base::time::Timestamp;
use crate::erasure::order::Origin;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::records::RecordReader;
use crate::ledger::tables::Table;
use crate::ledger::{erased, projects, requests};
use crate::proof::receipt::{Mode, Scope};
use crate::sqlite_file::{Query, identifier, readable, scrub};

/// How many rows to delete before tidying their pages: few enough that the pages are still in the
/// cache.
const ROWS_PER_TIDYING: usize = 256;

pub fn apply(change: &Change<'_>, plans: &[Plan]) -> Result<()> {
    let db = change.db;
    let mut to_delete = Vec::new();
    let tombstone_sql = tombstone_statement(db)?;
    for plan in plans {
        let order = &plan.order;
        let at = plan.effective_at();
        projects::remember(db, &order.project)?;
        erased::note_records(db, &plan.record_refs)?;
        if !change.writes_records {
            continue;
        }
        for (&table, rows) in &plan.rows {
            match (order.mode, table, &order.keyspace) {
                (Mode::Disable, _, keyspace) => {
                    rows.iter().try_for_each(|&rowid| disable(db, rowid, keyspace.scope(), at))?
                }
                (Mode::Delete, Table::Facts, Keyspace::Records(_)) => {
                    rows.iter().try_for_each(|&rowid| make_tombstone(db, rowid, at, &tombstone_sql))?
                }
                (Mode::Delete, ..) => to_delete.push((table, rows)),
            }
        }
        for rowid in &plan.already_disabled {
            db.run("UPDATE facts SET disabled_by = ?2 WHERE rowid = ?1", params![rowid, Scope::Fact])?;
        }
        match (&order.keyspace, &order.origin) {
            (Keyspace::Requests, _) => order.ids().try_for_each(|(_, id)| requests::blank(db, id))?,
            // The restored backup may be older than the erased record. Note the record as erased
            // even so, or an import could bring it back.
            (Keyspace::Records(table), Origin::Replay { .. }) if order.mode == Mode::Delete => {
                erased::note_records(
                    db,
                    &Vec::from_iter(order.ids().map(|(_, id)| change.key.record_ref(table.into(), id))),
                )?;
            }
            _ => {}
        }
    }
    for &table in Table::VARIANTS {
        let of_this_table = to_delete.iter().filter(|(other, _)| *other == table);
        let rowids = of_this_table.flat_map(|(_, rows)| rows.iter().copied()).collect();
        delete(db, table, rowids)?;
    }
    Ok(())
}

/// Deletes the whole batch's rows in rowid order, so that each page is read and written once.
fn delete(db: &Connection, table: Table, mut rowids: Vec<i64>) -> Result<()> {
    if rowids.is_empty() {
        return Ok(());
    }
    rowids.sort_unstable();
    let mut statement = db.prepare(&format!("DELETE FROM {table} WHERE rowid = ?1"))?;
    let bar = progress::bar("Deleting records", rowids.len() as u64);
    for run in rowids.chunks(ROWS_PER_TIDYING) {
        run.iter().try_for_each(|rowid| require_changed(table, statement.execute([rowid])?))?;
        scrub::tidy_leaves(db, table.into(), run)?;
        bar.inc(run.len() as u64);
    }
    Ok(())
}

fn disable(db: &Connection, rowid: i64, by: Scope, at: Timestamp) -> Result<()> {
    let sql = "UPDATE facts SET status = 'disabled', disabled_by = ?2, status_changed_at = ?3 WHERE rowid = ?1";
    require_changed(Table::Facts, db.run(sql, params![rowid, by, at])?)
}

/// Returns the UPDATE that turns a fact into a tombstone. Columns that an application added are
/// reset to their defaults.
fn tombstone_statement(db: &Connection) -> Result<String> {
    let sql = "SELECT name, coalesce(dflt_value, 'NULL') FROM pragma_table_info('facts') WHERE cid >= ?1";
    let added = db.rows(sql, [Table::Facts.columns().len()], |row| <(String, String)>::try_from(row))?;
    let resets: String = added.iter().map(|(name, default)| format!(", {} = {default}", identifier(name))).collect();
    Ok(format!(
        "UPDATE facts SET status = 'deleted', previous_status = nullif(status, 'deleted'), status_changed_at = ?2,
             recorded_to = ?2, valid_from = ?3, valid_to = ?4, recorded_from = ?5, supersedes_id = ?6,
             source_event_ids = ?7, predicate = '', value = 'null', qualifiers = NULL, disabled_by = NULL,
             confidence = NULL, version = NULL, embedding = NULL, extra = NULL, salt = randomblob(16){resets}
         WHERE rowid = ?1"
    ))
}

/// Turns a fact into a tombstone, which keeps only its ids, status and times. Values in those
/// columns that do not parse as an id or a time are dropped, since they could hold personal data.
fn make_tombstone(db: &Connection, rowid: i64, at: Timestamp, sql: &str) -> Result<()> {
    let mut facts = RecordReader::new(db, Table::Facts)?;
    let (valid_from, valid_to, recorded_from, supersedes, sources) = facts.with(rowid, |fact| {
        let uuids = |column| -> Vec<String> {
            let text = readable(fact.field(column));
            ids_in(&text).filter(|id| uuid::Uuid::try_parse(id).is_ok()).map(str::to_owned).collect()
        };
        Ok((
            fact.time("valid_from"),
            fact.time("valid_to"),
            fact.time("recorded_from"),
            uuids("supersedes_id"),
            uuids("source_event_ids"),
        ))
    })?;
    let sources = serde_json::to_string(&sources)?;
    let values = params![rowid, at, valid_from, valid_to, recorded_from, supersedes.first(), sources];
    require_changed(Table::Facts, db.run(sql, values)?)
}

fn require_changed(table: Table, rows: usize) -> Result<()> {
    if rows == 0 {
        bail!(Kind::Io.because(format!(
            "a trigger that an application put on {table} kept a row from changing; nothing was erased"
        )));
    }
    Ok(())
}
