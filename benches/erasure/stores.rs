//! How the time in a store grows: each case is run at one size and at ten times that.

use std::fs;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use serde_json::json;

use crate::Bench;
use crate::data::subject;
use crate::ledger::forget;
use crate::measure::{Sample, alternate, report};
use crate::site::Site;

/// As langgraph-checkpoint-sqlite makes them.
pub const LANGGRAPH: &str = "
    CREATE TABLE checkpoints (
        thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT '', checkpoint_id TEXT NOT NULL,
        parent_checkpoint_id TEXT, type TEXT, checkpoint BLOB, metadata BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id));
    CREATE TABLE writes (
        thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT '', checkpoint_id TEXT NOT NULL,
        task_id TEXT NOT NULL, task_path TEXT NOT NULL DEFAULT '', idx INTEGER NOT NULL, channel TEXT NOT NULL,
        type TEXT, value BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx));";
const CHECKPOINTS_PER_USER: u64 = 3;

pub fn all(bench: &Bench) -> Result<()> {
    let tenfold = |work: &str, size: u64, case: fn(&Bench, u64) -> Result<Sample>| -> Result<()> {
        let samples = alternate(bench.runs, |_| Ok((case(bench, 10 * size)?, case(bench, size)?)))?;
        report(&format!("{} {work}, against {size}", 10 * size), samples);
        Ok(())
    };
    tenfold("subjects of a LangGraph file", 1_000, subjects)?;
    tenfold("holds beside a request for a thread", 200, holds)?;
    tenfold("tables in a store", 20, tables)
}

fn store(site: &Site) -> Result<Connection> {
    let db = Connection::open(site.folder.join("app.db"))?;
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF")?;
    Ok(db)
}

fn numbers(count: u64) -> String {
    format!("WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})")
}

/// Each user has one thread.
fn with_langgraph<'a>(bench: &Bench<'a>, users: u64) -> Result<Site<'a>> {
    let site = bench.ledger("store", 0)?;
    let numbers = numbers(users * CHECKPOINTS_PER_USER);
    store(&site)?.execute_batch(&format!(
        "{LANGGRAPH} {numbers}
         INSERT INTO checkpoints SELECT 'thread-' || (n % {users}), '', n, NULL, 'msgpack', randomblob(600),
             CAST(json_object('user_id', format('usr_%07d', n % {users})) AS BLOB) FROM numbers;
         INSERT INTO writes SELECT thread_id, '', checkpoint_id, 'task', '', 0, 'messages', 'msgpack', randomblob(200)
             FROM checkpoints"
    ))?;
    site.forgetctl("store add app app.db --preset langgraph-checkpoints")?;
    Ok(site)
}

fn require_rows(site: &Site, table: &str, expected: u64) -> Result<()> {
    let left: u64 = store(site)?.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))?;
    ensure!(left == expected, "{left} rows are left in {table}, not {expected}");
    Ok(())
}

/// Every second user goes.
fn subjects(bench: &Bench, count: u64) -> Result<Sample> {
    let site = with_langgraph(bench, 2 * count)?;
    let sample = site.forget_list("subject", (0..count).map(|number| subject(2 * number)))?;
    require_rows(&site, "checkpoints", count * CHECKPOINTS_PER_USER).map(|()| sample)
}

/// Every second user is held.
fn holds(bench: &Bench, count: u64) -> Result<Sample> {
    let site = with_langgraph(bench, 2 * count)?;
    for number in 0..count {
        site.forgetctl(&format!("hold add {} --reason dispute", subject(2 * number)))?;
    }
    site.forgetctl("request create --keyspace app.checkpoints --id thread-1 --reason asked")?;
    let sample = site.forgetctl(&format!("request approve {} --yes", site.printed("/id")?))?;
    require_rows(&site, "checkpoints", (2 * count - 1) * CHECKPOINTS_PER_USER).map(|()| sample)
}

/// Each table has a hundred users, and a foreign key to the first.
fn tables(bench: &Bench, count: u64) -> Result<Sample> {
    let site = bench.ledger("store", 0)?;
    let (db, mut map) = (store(&site)?, serde_json::Map::new());
    for table in (0..count).map(|number| format!("t{number}")) {
        db.execute_batch(&format!(
            "CREATE TABLE {table} (id INTEGER PRIMARY KEY, parent REFERENCES t0, user TEXT, body);
             {} INSERT INTO {table} SELECT n, n, format('usr_%07d', n), randomblob(100) FROM numbers",
            numbers(100)
        ))?;
        map.insert(table, json!({"where": "user = :subject"}));
    }
    drop(db);
    fs::write(site.folder.join("map.json"), json!({"tables": map}).to_string())?;
    site.forgetctl("store add app app.db --map map.json")?;
    let sample = site.forgetctl(&forget(1))?;
    require_rows(&site, "t1", 99).map(|()| sample)
}
