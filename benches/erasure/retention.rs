//! A purge of idle threads from a LangGraph file, in which as many rows stay as go.

use std::fs::{self, File};

use anyhow::{Result, ensure};
use chrono::{TimeDelta, Utc};
use rusqlite::{Connection, params};
use uuid::{NoContext, Timestamp, Uuid};

use crate::Bench;
use crate::data::subject;
use crate::measure::{self, alternate, report};
use crate::stores::LANGGRAPH;

/// Each step writes a checkpoint and a write.
const STEPS: u64 = 10;
/// The threads whose rows are interleaved.
const AT_ONCE: u64 = 20;

pub fn purge(bench: &Bench) -> Result<()> {
    let original = bench.folder.join("threads.db");
    fill(&Connection::open(&original)?, bench.facts / STEPS)?;
    let by_hand = format!(
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; BEGIN;
         CREATE TEMP TABLE idle AS SELECT thread_id FROM checkpoints GROUP BY 1 HAVING max(checkpoint_id) < '{}';
         DELETE FROM writes WHERE thread_id IN idle; DELETE FROM checkpoints WHERE thread_id IN idle;
         COMMIT; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)",
        checkpoint_id(90, 0)
    );
    let run = |is_ours: bool| {
        let site = bench.ledger("retention", 0)?;
        let file = site.folder.join("app.db");
        fs::copy(&original, &file)?;
        File::open(&file)?.sync_all()?;
        let sample = if is_ours {
            site.forgetctl("store add app app.db --preset langgraph-checkpoints")?;
            site.forgetctl("policy set purge-store:app --after 90d")?;
            site.forgetctl("policy toggle purge-store:app --enabled true")?;
            site.forgetctl("policy run --yes")?
        } else {
            measure::run(&site.folder, "sqlite3", &["-bail", "app.db", &by_hand])?
        };
        let count = "SELECT (SELECT count(*) FROM checkpoints) + (SELECT count(*) FROM writes)";
        let left: u64 = Connection::open(&file)?.query_row(count, [], |row| row.get(0))?;
        ensure!(left == bench.facts, "{left} rows are left");
        Ok(sample)
    };
    let samples = alternate(bench.runs, |_| Ok((run(true)?, run(false)?)))?;
    report(&format!("Purge {} rows of a LangGraph file", bench.facts), samples);
    Ok(fs::remove_file(original)?)
}

/// LangGraph's are of version 6, which sort by time.
fn checkpoint_id(days_ago: i64, serial: u64) -> String {
    let seconds = (Utc::now() - TimeDelta::days(days_ago)).timestamp() as u64 + serial / 1_000;
    let (ticks, _) = Timestamp::from_unix(NoContext, seconds, (serial % 1_000) as u32 * 1_000_000).to_gregorian();
    uuid::Builder::from_sorted_gregorian_timestamp(ticks, 0, &[1; 6]).into_uuid().to_string()
}

/// The first half of the threads is idle.
fn fill(db: &Connection, threads: u64) -> Result<()> {
    db.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000; PRAGMA secure_delete = OFF; {LANGGRAPH} BEGIN"
    ))?;
    let mut checkpoint = db.prepare(
        "INSERT INTO checkpoints
         VALUES (?1, '', ?2, NULL, 'msgpack', randomblob(600), CAST(json_object('user_id', ?3) AS BLOB))",
    )?;
    let mut write =
        db.prepare("INSERT INTO writes VALUES (?1, '', ?2, 'task', '', 0, 'messages', 'msgpack', randomblob(200))")?;
    for serial in 0..threads * STEPS {
        let thread = serial / (AT_ONCE * STEPS) * AT_ONCE + serial % AT_ONCE;
        let thread_id = Uuid::from_u128(fastrand::Rng::with_seed(thread).u128(..)).to_string();
        let id = checkpoint_id(if thread < threads / 2 { 200 } else { 30 }, serial);
        checkpoint.execute(params![thread_id, id, subject(thread % 10_000)])?;
        write.execute([thread_id, id])?;
    }
    Ok(db.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?)
}
