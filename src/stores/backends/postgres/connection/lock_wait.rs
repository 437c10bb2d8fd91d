//! Bounds the time spent waiting for other sessions, without bounding the work.

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::Result;
use postgres::types::Type;

use super::{Address, Connection, milliseconds};
use crate::base::error::Kind;
use crate::base::text::escape;

const LOOK_EVERY: Duration = Duration::from_millis(100);
const POLL_EVERY: Duration = Duration::from_millis(10);
/// The server's own limit stays behind the watcher's, in case that cannot connect.
const HEAD_START: Duration = Duration::from_secs(1);

/// Asks until nothing is in the way or the time is up, and returns what still is.
pub fn poll(wait: Duration, mut in_the_way: impl FnMut() -> Result<Vec<String>>) -> Result<Vec<String>> {
    let started = Instant::now();
    loop {
        let obstacles = in_the_way()?;
        if obstacles.is_empty() || started.elapsed() >= wait {
            return Ok(obstacles);
        }
        sleep(POLL_EVERY.max(started.elapsed() / 10).min(LOOK_EVERY));
    }
}

impl Connection {
    /// `lock_timeout` starts anew for each lock, and `statement_timeout` counts the work too. So a second
    /// connection adds up the waits, and cancels the statement once they pass `wait`.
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

/// Returns who was in the way, if it had to cancel.
fn watch(address: &Address, process: i32, wait: Duration, ended: &Receiver<()>) -> Result<Option<String>> {
    let goes_on = || ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout);
    if !goes_on() {
        return Ok(None);
    }
    let db = Connection::open(address, wait)?;
    let process = [(&process as _, Type::INT4)];
    let mut waited = Duration::ZERO;
    let sql = "SELECT coalesce('the session ' || nullif((pg_blocking_pids(pid))[1], 0), 'another transaction')
               FROM pg_stat_activity WHERE pid = $1 AND wait_event_type IN ('Lock', 'BufferPin')";
    loop {
        if let Some(blocker) = db.column::<String>(sql, &process)?.pop() {
            waited += LOOK_EVERY;
            if waited >= wait {
                return db.value::<bool>("SELECT pg_cancel_backend($1)", &process).map(|_| Some(blocker));
            }
        }
        if !goes_on() {
            return Ok(None);
        }
    }
}
