//! A connection to a PostgreSQL database, set up so that nothing fails in silence.

mod address;
mod dial;
mod lock_wait;
mod password;
mod pool;
mod tls;

use std::cell::{RefCell, RefMut};
use std::error::Error;
use std::time::Duration;

use anyhow::{Context, Result};
use postgres::error::SqlState;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::{FromSqlOwned, ToSql, Type};
use postgres::{Client, Row};

pub use self::address::{Address, is_address, redact};
pub use self::lock_wait::poll;
use crate::base::error::Kind;
use crate::base::text::escape;
use crate::stores::map::invalid;

/// A value and its type. With explicit types, a statement takes one round trip and need not use
/// every parameter.
pub type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

/// The settings of every connection. They turn row-level security into an error, make commits
/// durable, and make a value's text independent of the role's own settings. The keepalives free our
/// locks if this machine goes away.
const SETTINGS: &str = "
    SET row_security = off; SET statement_timeout = 0; SET standard_conforming_strings = on; SET jit = off;
    SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'postgres'; SET extra_float_digits = 1;
    SET bytea_output = 'hex'; SET work_mem = '64MB'; SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 20;
    SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off'";

pub struct Connection {
    /// `None` only while the connection is being dropped.
    client: RefCell<Option<Client>>,
    address: Address,
    /// How long to wait for other sessions.
    pub wait: Duration,
    /// The id of this connection's process on the server.
    process: i32,
}

impl Connection {
    pub fn open(address: &Address, wait: Duration) -> Result<Self> {
        let client = pool::take(address).map_or_else(|| dial::primary(address), Ok)?;
        let mut db = Self { client: Some(client).into(), address: address.clone(), wait, process: 0 };
        db.run(&format!("{SETTINGS}; SET lock_timeout = {}", milliseconds(wait)))?;
        // Ends a query soon after this process is killed. The error is ignored, because not every
        // server platform supports the setting.
        _ = db.run("SET client_connection_check_interval = 500");
        db.process = db.value("SELECT pg_backend_pid()", &[])?;
        Ok(db)
    }

    fn client(&self) -> Result<RefMut<'_, Client>> {
        RefMut::filter_map(self.client.borrow_mut(), Option::as_mut).ok().context("the connection is closed")
    }

    pub fn another(&self) -> Result<Self> {
        Self::open(&self.address, self.wait)
    }

    /// A text that differs between any two databases, unless one is a physical copy of the other.
    pub fn identity(&self) -> Result<String> {
        let sql = "SELECT system_identifier || ':' || oid FROM pg_control_system(), pg_database
                   WHERE datname = current_database()";
        self.value(sql, &[])
    }

    /// Runs one or more statements that have no parameters.
    pub fn run(&self, sql: &str) -> Result<()> {
        self.client()?.batch_execute(sql).map_err(failure)
    }

    /// Visits a query's rows one at a time, so that memory does not grow with the result. `visit`
    /// must not use the connection.
    pub fn each(&self, sql: &str, parameters: &[Parameter], mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let mut client = self.client()?;
        let mut rows = client.query_typed_raw(sql, parameters.iter().cloned()).map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)? {
            visit(row)?;
        }
        Ok(())
    }

    pub fn column<T: FromSqlOwned>(&self, sql: &str, parameters: &[Parameter]) -> Result<Vec<T>> {
        let rows = self.client()?.query_typed(sql, parameters).map_err(failure)?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub fn value<T: FromSqlOwned>(&self, sql: &str, parameters: &[Parameter]) -> Result<T> {
        self.column(sql, parameters)?.pop().context("the server gave no answer")
    }

    /// Has the server check a statement, and describe its parameters and columns. An error in the
    /// SQL is reported as an invalid map.
    pub fn prepare(&self, sql: &str, types: &[Type]) -> Result<postgres::Statement> {
        // These SQLSTATE classes are bad data, bad syntax or names, and unsupported features.
        let is_in_text = |state: &SqlState| {
            *state != SqlState::INSUFFICIENT_PRIVILEGE && matches!(state.code().get(..2), Some("22" | "42" | "0A"))
        };
        self.client()?.prepare_typed(sql, types).map_err(|error| {
            if error.code().is_some_and(is_in_text) { invalid(describe(&error)).into() } else { failure(error) }
        })
    }

    /// Commits. Returns `Ok(Some(error))` if the server refused, so that nothing was committed.
    /// After `Err`, the outcome is unknown.
    pub fn commit(&self) -> Result<Option<anyhow::Error>> {
        let outcome = self.client()?.batch_execute("COMMIT");
        match outcome {
            Ok(()) => Ok(None),
            Err(error) if self.run("SELECT").is_ok() => Ok(Some(failure(error))),
            Err(error) => Err(failure(error)),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(client) = self.client.take() {
            pool::keep(&self.address, client);
        }
    }
}

/// Converts a duration to the value of a timeout setting. The result is at least 1, since 0 would
/// mean no limit.
pub fn milliseconds(time: Duration) -> u128 {
    time.as_millis().clamp(1, i32::MAX as u128)
}

/// The message of an error. The server's detail is left out, since it quotes the values of rows.
fn describe(error: &postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => escape(refusal.message()),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

fn failure(error: postgres::Error) -> anyhow::Error {
    let cause = describe(&error);
    let message = match error.code().cloned() {
        Some(SqlState::LOCK_NOT_AVAILABLE) => format!("another session holds a lock ({cause}); raise --wait"),
        Some(SqlState::T_R_SERIALIZATION_FAILURE) => format!("another session changed a row meanwhile ({cause})"),
        Some(SqlState::QUERY_CANCELED) if cause.contains("timeout") => {
            "a query passed the time limit; mend the map, or raise --map-timeout".to_owned()
        }
        Some(SqlState::INSUFFICIENT_PRIVILEGE) if cause.contains("row-level security") => {
            format!("{cause}; the role needs BYPASSRLS")
        }
        None if error.is_closed() || error.source().is_some_and(|source| source.is::<std::io::Error>()) => {
            format!("the connection to the server was lost ({cause})")
        }
        _ => cause,
    };
    Kind::StoreFailed.because(message).into()
}
