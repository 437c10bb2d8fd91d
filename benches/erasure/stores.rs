//! How the time in a store grows: each case is run at one size and at ten times that.

use std::fs;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use serde_json::json;

use crate::data::subject;
use crate::ledger::forget;
use crate::measure::{Sample, alternate, report};
use crate::site::Site;
use crate::{Bench, QUICK_RUNS};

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
const USERS_PER_TABLE: u64 = 100;

pub fn langgraph(bench: &Bench) -> Result<()> {
    let pair = |_| Ok((every_second_user(bench, 10_000)?, every_second_user(bench, 1_000)?));
    report("10,000 subjects of a LangGraph file, against 1,000", alternate(bench.runs, pair)?);
    Ok(())
}

pub fn holds(bench: &Bench) -> Result<()> {
    let (many, few) = (with_holds(bench, 2_000)?, with_holds(bench, 200)?);
    let pair = |number| Ok((request_thread(&many, 2 * number + 1)?, request_thread(&few, 2 * number + 1)?));
    report("A request for a thread beside 2,000 holds, against 200", alternate(QUICK_RUNS, pair)?);
    require_rows(&many, "checkpoints", (4_000 - QUICK_RUNS) * CHECKPOINTS_PER_USER)
}

pub fn tables(bench: &Bench) -> Result<()> {
    let (many, few) = (with_tables(bench, 200)?, with_tables(bench, 20)?);
    let pair = |number| Ok((many.forgetctl(&forget(number))?, few.forgetctl(&forget(number))?));
    report("One subject in a store of 200 tables, against 20", alternate(QUICK_RUNS, pair)?);
    require_rows(&many, "t199", USERS_PER_TABLE - QUICK_RUNS)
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
    let site = bench.ledger(&format!("users-{users}"), 0)?;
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

fn every_second_user(bench: &Bench, count: u64) -> Result<Sample> {
    let site = with_langgraph(bench, 2 * count)?;
    let sample = site.forget_list("subject", (0..count).map(|number| subject(2 * number)))?;
    require_rows(&site, "checkpoints", count * CHECKPOINTS_PER_USER).map(|()| sample)
}

/// The users with even numbers are held.
fn with_holds<'a>(bench: &Bench<'a>, count: u64) -> Result<Site<'a>> {
    let site = with_langgraph(bench, 2 * count)?;
    for number in 0..count {
        site.forgetctl(&format!("hold add {} --reason dispute", subject(2 * number)))?;
    }
    Ok(site)
}

fn request_thread(site: &Site, number: u64) -> Result<Sample> {
    site.forgetctl(&format!("request create --keyspace app.checkpoints --id thread-{number} --reason asked"))?;
    site.forgetctl(&format!("request approve {} --yes", site.printed("/id")?))
}

/// Each table has a row for each user, and a foreign key to the first.
fn with_tables<'a>(bench: &Bench<'a>, count: u64) -> Result<Site<'a>> {
    let site = bench.ledger(&format!("tables-{count}"), 0)?;
    let (db, mut map) = (store(&site)?, serde_json::Map::new());
    for table in (0..count).map(|number| format!("t{number}")) {
        db.execute_batch(&format!(
            "CREATE TABLE {table} (id INTEGER PRIMARY KEY, parent REFERENCES t0, user TEXT, body);
             {} INSERT INTO {table} SELECT n, n, format('usr_%07d', n), randomblob(100) FROM numbers",
            numbers(USERS_PER_TABLE)
        ))?;
        map.insert(table, json!({"where": "user = :subject"}));
    }
    drop(db);
    fs::write(site.folder.join("map.json"), json!({"tables": map}).to_string())?;
    site.forgetctl("store add app app.db --map map.json")?;
    Ok(site)
}
