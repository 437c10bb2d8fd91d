//! Connects to the first server of an address that answers and is not a standby.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use postgres::error::SqlState;
use postgres::{Client, Config};

use super::address::{Address, invalid};
use super::tls::{self, Mode};
use super::{describe, failure, password, settings};
use crate::base::error::Kind;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(20);
/// The settings that the client library reads as libpq does.
const PASSED_THROUGH: [&str; 7] = [
    "options",
    "connect_timeout",
    "channel_binding",
    "sslnegotiation",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
];
const OLDEST_VERSION: i32 = 14;

pub fn primary(address: &Address) -> Result<Client> {
    settings::require_supported(address)?;
    let mode = Mode::of(address)?;
    let common = common_config(address)?;
    let numeric_hosts = address.get("hostaddr").unwrap_or_default();
    let mut numeric_hosts = numeric_hosts.split(',');
    let mut causes = Vec::new();
    for (host, port) in address.servers()? {
        let mut config = common.clone();
        // As in libpq, a socket is never encrypted.
        let mut mode = mode;
        match numeric_hosts.next().filter(|numeric| !numeric.is_empty()) {
            Some(numeric) => _ = config.hostaddr(numeric.parse().map_err(|_| invalid("hostaddr is no IP address"))?),
            None if host.starts_with('/') => mode = Mode::Disable,
            None => {}
        }
        let client = dial(address, config, &host, port, mode).and_then(|client| require_primary(address, client));
        match client.with_context(|| format!("cannot connect to {host}, port {port}")) {
            Ok(client) => return Ok(client),
            Err(error) => causes.push(format!("{error:#}")),
        }
    }
    Err(Kind::StoreFailed.because(causes.join("; ")).into())
}

/// The part of the configuration that is the same for each of the address's servers.
fn common_config(address: &Address) -> Result<Config> {
    let quoted = |name| Some(format!("{name}='{}' ", address.get(name)?.replace('\\', "\\\\").replace('\'', "\\'")));
    let text = String::from_iter(PASSED_THROUGH.into_iter().filter_map(quoted));
    let mut config: Config = text.parse().map_err(|error| invalid(describe(&error)))?;
    config.user(&address.user()).dbname(&address.database()).notice_callback(drop);
    if address.get("keepalives_idle").is_none() {
        config.keepalives_idle(KEEPALIVE);
    }
    if config.get_keepalives_interval().is_none() {
        config.keepalives_interval(KEEPALIVE);
    }
    if let Some(count @ 1..) = address.number("keepalives_count")? {
        config.keepalives_retries(count);
    }
    // The client library would read this setting as seconds.
    if let Some(milliseconds @ 1..) = address.number("tcp_user_timeout")? {
        config.tcp_user_timeout(Duration::from_millis(milliseconds.into()));
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    Ok(config)
}

fn dial(address: &Address, mut config: Config, host: &str, port: u16, mode: Mode) -> Result<Client> {
    config.host(host).port(port);
    if let Some(password) = password::find(address, host, port) {
        config.password(password);
    }
    let connector = tls::connector(address, mode)?;
    let (first, second) = mode.attempts();
    let mut outcome = config.ssl_mode(first).connect(connector.clone());
    if let Some(second) = second
        && outcome.as_ref().is_err_and(is_turned_down)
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

/// Whether the server's `pg_hba.conf` refused the connection. A failed TLS handshake does not count: psql may well
/// succeed in it, so going on without TLS would drop an encryption that the operator expects.
fn is_turned_down(error: &postgres::Error) -> bool {
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
}

/// Refuses a standby, and a server that is too old. A standby may lag, so even a read could wrongly
/// find that a subject has no rows.
fn require_primary(address: &Address, mut client: Client) -> Result<Client> {
    let sql = "SELECT pg_is_in_recovery(), current_setting('server_version_num')::int / 10000,
                      current_setting('transaction_read_only')::bool";
    let row = client.query_typed_one(sql, &[]).map_err(failure)?;
    ensure!(!row.try_get::<_, bool>(0)?, "the server is a standby; attach the primary");
    ensure!(row.try_get::<_, i32>(1)? >= OLDEST_VERSION, "the server is older than PostgreSQL {OLDEST_VERSION}");
    let must_write = address.get("target_session_attrs").is_some_and(|wanted| wanted == "read-write");
    ensure!(!(must_write && row.try_get::<_, bool>(2)?), "the session is read-only");
    Ok(client)
}
