//! Bounds the time spent waiting for other sessions, without bounding the work.

use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::Result;
use uuid::Uuid;

use super::{Address, CHECK_CLIENT, Connection, milliseconds};
use crate::base::error::Kind;
use crate::base::text::escape;

const WATCH_INTERVAL: Duration = Duration::from_millis(100);
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How much later than the watcher the server's own `lock_timeout` fires. That is the fallback if
/// the watcher cannot connect.
const HEAD_START: Duration = Duration::from_secs(1);

/// Calls `in_the_way` until it returns no obstacle or `wait` has passed. Returns the obstacles that
/// remain.
pub fn poll(wait: Duration, mut in_the_way: impl FnMut() -> Result<Vec<String>>) -> Result<Vec<String>> {
    let started = Instant::now();
    loop {
        let obstacles = in_the_way()?;
        if obstacles.is_empty() || started.elapsed() >= wait {
            return Ok(obstacles);
        }
        sleep(MIN_POLL_INTERVAL.max(started.elapsed() / 10).min(WATCH_INTERVAL));
    }
}

impl Connection {
    /// Runs `work` in the open transaction, and limits the total time that it waits for locks. `lock_timeout`
    /// restarts for each lock, and `statement_timeout` counts the work too. So a second connection adds up the waits,
    /// and cancels the statement once they exceed `wait`.
    pub fn with_lock_wait<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let limit = |time| self.run(&format!("SET LOCAL lock_timeout = {}", milliseconds(time)));
        limit(self.wait.saturating_add(HEAD_START))?;
        let process: i32 = self.value("SELECT pg_backend_pid()", &[])?;
        let result = watched(&self.address, self.wait, &format!("pid = {process}"), work)?;
        limit(self.wait).map(|()| result)
    }

    /// Runs a statement that no transaction may contain, such as `VACUUM`, and limits its wait for locks likewise.
    ///
    /// `SET LOCAL` cannot apply to it, and `SET` would stay on a pooler's connection. So it gets a connection whose
    /// settings are given at login. A pooler refuses or ignores those, which leaves the watcher as the only limit.
    pub fn run_outside_transaction(&self, sql: &str) -> Result<()> {
        let limit = milliseconds(self.wait.saturating_add(HEAD_START));
        let name = self.address.application_name().replace(char::is_whitespace, "\\ ");
        let mut options = format!("-c application_name={name} -c statement_timeout=0 -c lock_timeout={limit}");
        if self.checks_client {
            options += &format!(" -c {CHECK_CLIENT}");
        }
        let worker = Self::open(&self.address.with_options(&options), self.wait).or_else(|_| self.another())?;
        // A pooler chooses the server process only when the statement arrives, so the watcher finds it by a comment.
        let comment = format!("/* forgetctl {} */", Uuid::new_v4());
        let is_watched = format!("starts_with(query, '{comment}')");
        let (working, ended) = channel::<()>();
        let (outcome, blocker) = scope(|threads| {
            let running = threads.spawn(move || {
                let _working = working;
                worker.send(&format!("{comment} {sql}"))
            });
            let blocker = if is_still_working(&ended) { watch(self, &is_watched, &ended) } else { Ok(None) };
            (running.join().unwrap_or_else(|panic| resume_unwind(panic)), blocker)
        });
        blame(outcome, blocker)
    }
}

/// Runs `work`, while another thread watches the session for which the condition `is_watched` is true.
fn watched<T>(address: &Address, wait: Duration, is_watched: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (working, ended) = channel();
    scope(|threads| {
        let watcher = threads.spawn(move || {
            if is_still_working(&ended) {
                watch(&Connection::open(address, wait)?, is_watched, &ended)
            } else {
                Ok(None)
            }
        });
        let outcome = work();
        drop(working);
        blame(outcome, watcher.join().unwrap_or(Ok(None)))
    })
}

/// If the watcher cancelled the work, replaces the work's error with one that names the blocker.
fn blame<T>(outcome: Result<T>, blocker: Result<Option<String>>) -> Result<T> {
    match (outcome, blocker) {
        (Err(_), Ok(Some(blocker))) => {
            let message = format!("{} holds a lock; try again, or raise --wait", escape(&blocker));
            Err(Kind::StoreFailed.because(message).into())
        }
        (outcome, _) => outcome,
    }
}

/// Waits for one interval, unless the work ends sooner.
fn is_still_working(ended: &Receiver<()>) -> bool {
    ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout)
}

/// Watches a session until the work ends. If it had to cancel the statement, returns a description of the blocker.
fn watch(db: &Connection, is_watched: &str, ended: &Receiver<()>) -> Result<Option<String>> {
    let waiting = format!("FROM pg_stat_activity WHERE {is_watched} AND wait_event_type IN ('Lock', 'BufferPin')");
    let blocker = "coalesce('the session ' || nullif((pg_blocking_pids(pid))[1], 0), 'another transaction')";
    let mut waited = Duration::ZERO;
    loop {
        if let Some(blocker) = db.column::<String>(&format!("SELECT {blocker} {waiting}"), &[])?.pop() {
            waited += WATCH_INTERVAL;
            let cancel = || db.column::<bool>(&format!("SELECT pg_cancel_backend(pid) {waiting}"), &[]);
            if waited >= db.wait && !cancel()?.is_empty() {
                return Ok(Some(blocker));
            }
        }
        if !is_still_working(ended) {
            return Ok(None);
        }
    }
}
