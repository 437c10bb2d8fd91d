//! Bounds the time spent waiting for other sessions, without bounding the work.

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::Result;
use postgres::types::Type;

use super::{Address, Connection, milliseconds};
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
    /// Runs `work`, and limits the total time that it waits for locks. `lock_timeout` restarts for
    /// each lock, and `statement_timeout` counts the work too. So a second connection adds up the
    /// waits, and cancels the statement once they exceed `wait`.
    pub fn with_lock_wait<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let limit = |time| self.run(&format!("SET lock_timeout = {}", milliseconds(time)));
        limit(self.wait.saturating_add(HEAD_START))?;
        let (working, ended) = channel();
        let address = &self.address;
        let process = self.process;
        let wait = self.wait;
        let (outcome, blocker) = scope(|threads| {
            let watcher = threads.spawn(move || watch(address, process, wait, &ended));
            let outcome = work();
            drop(working);
            (outcome, watcher.join().ok().and_then(Result::ok).flatten())
        });
        match (outcome, blocker) {
            (Err(_), Some(blocker)) => {
                let message = format!("{} holds a lock; try again, or raise --wait", escape(&blocker));
                Err(Kind::StoreFailed.because(message).into())
            }
            (outcome, _) => outcome.and_then(|result| limit(wait).map(|()| result)),
        }
    }
}

/// Watches the server's `process` until the work ends. If it had to cancel the statement, returns a
/// description of the blocker.
fn watch(address: &Address, process: i32, wait: Duration, ended: &Receiver<()>) -> Result<Option<String>> {
    let is_still_working = || ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout);
    if !is_still_working() {
        return Ok(None);
    }
    let db = Connection::open(address, wait)?;
    let process = [(&process as _, Type::INT4)];
    let mut waited = Duration::ZERO;
    let sql = "SELECT coalesce('the session ' || nullif((pg_blocking_pids(pid))[1], 0), 'another transaction')
               FROM pg_stat_activity WHERE pid = $1 AND wait_event_type IN ('Lock', 'BufferPin')";
    loop {
        if let Some(blocker) = db.column::<String>(sql, &process)?.pop() {
            waited += WATCH_INTERVAL;
            if waited >= wait {
                return db.value::<bool>("SELECT pg_cancel_backend($1)", &process).map(|_| Some(blocker));
            }
        }
        if !is_still_working() {
            return Ok(None);
        }
    }
}
