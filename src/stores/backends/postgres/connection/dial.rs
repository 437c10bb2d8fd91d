//! Connects to the first server of an address that answers and is not a standby.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use postgres::Client;
use postgres::error::SqlState;

use super::address::Address;
use super::tls::{self, Mode};
use super::{describe, failure, password};
use crate::base::error::Kind;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(20);
const OLDEST_VERSION: i32 = 14;

pub fn primary(address: &Address) -> Result<Client> {
    let mode = Mode::of(address)?;
    let mut causes = Vec::new();
    for (host, port) in address.servers()? {
        // As in libpq, a socket is never encrypted.
        let mode = if host.starts_with('/') { Mode::Disable } else { mode };
        let client = dial(address, &host, port, mode).and_then(require_primary);
        match client.with_context(|| format!("cannot connect to {host}, port {port}")) {
            Ok(client) => return Ok(client),
            Err(error) => causes.push(format!("{error:#}")),
        }
    }
    Err(Kind::StoreFailed.because(causes.join("; ")).into())
}

fn dial(address: &Address, host: &str, port: u16, mode: Mode) -> Result<Client> {
    let mut config = address.passed_through_settings()?;
    config.host(host).port(port).user(&address.user()).dbname(&address.database());
    config.keepalives_idle(KEEPALIVE).keepalives_interval(KEEPALIVE).notice_callback(drop);
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_application_name().is_none() {
        config.application_name("forgetctl");
    }
    if let Some(password) = password::find(address, host, port) {
        config.password(password);
    }
    let connector = tls::connector(address, mode)?;
    let (first, second) = mode.attempts();
    let mut outcome = config.ssl_mode(first).connect(connector.clone());
    if let Some(second) = second
        && outcome.as_ref().is_err_and(may_be_about_encryption)
    {
        outcome = config.ssl_mode(second).connect(connector).or(outcome);
    }
    outcome.map_err(|error| match describe(&error) {
        cause if cause.ends_with("password missing") => {
            anyhow!("the server asks for a password: set PGPASSWORD, or put it in ~/.pgpass, with mode 0600")
        }
        cause => anyhow!(cause),
    })
}

fn may_be_about_encryption(error: &postgres::Error) -> bool {
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) || error.to_string().contains("TLS")
}

/// Refuses a standby, and a server that is too old. A standby may lag, so even a read could wrongly
/// find that a subject has no rows.
fn require_primary(mut client: Client) -> Result<Client> {
    let sql = "SELECT pg_is_in_recovery(), current_setting('server_version_num')::int / 10000";
    let row = client.query_typed_one(sql, &[]).map_err(failure)?;
    ensure!(!row.try_get::<_, bool>(0)?, "the server is a standby; attach the primary");
    ensure!(row.try_get::<_, i32>(1)? >= OLDEST_VERSION, "the server is older than PostgreSQL {OLDEST_VERSION}");
    Ok(client)
}
