//! libpq's connection settings: which exist, and which `forgetctl` has to refuse.

use anyhow::{Result, bail};

use super::address::{Address, invalid};

pub struct Setting {
    pub name: &'static str,
    /// The environment variable that gives its default.
    pub variable: Option<&'static str>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It says which server is meant, or how the connection is protected. Its value is stored with the URL.
    Stored,
    /// The same, for a path. It is stored as an absolute path.
    StoredPath,
    /// It is looked up anew for each connection, or has no effect on ours.
    Other,
}

const fn with_variable(name: &'static str, variable: &'static str, role: Role) -> Setting {
    Setting { name, variable: Some(variable), role }
}

const fn without_variable(name: &'static str, role: Role) -> Setting {
    Setting { name, variable: None, role }
}

pub const SETTINGS: &[Setting] = &[
    with_variable("host", "PGHOST", Role::Stored),
    with_variable("hostaddr", "PGHOSTADDR", Role::Stored),
    with_variable("port", "PGPORT", Role::Stored),
    with_variable("dbname", "PGDATABASE", Role::Stored),
    with_variable("user", "PGUSER", Role::Stored),
    with_variable("sslmode", "PGSSLMODE", Role::Stored),
    with_variable("requiressl", "PGREQUIRESSL", Role::Stored),
    with_variable("sslnegotiation", "PGSSLNEGOTIATION", Role::Stored),
    with_variable("sslcertmode", "PGSSLCERTMODE", Role::Stored),
    with_variable("sslsni", "PGSSLSNI", Role::Stored),
    with_variable("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", Role::Stored),
    with_variable("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", Role::Stored),
    with_variable("channel_binding", "PGCHANNELBINDING", Role::Stored),
    with_variable("require_auth", "PGREQUIREAUTH", Role::Stored),
    with_variable("sslrootcert", "PGSSLROOTCERT", Role::StoredPath),
    with_variable("sslcert", "PGSSLCERT", Role::StoredPath),
    with_variable("sslkey", "PGSSLKEY", Role::StoredPath),
    with_variable("passfile", "PGPASSFILE", Role::StoredPath),
    with_variable("service", "PGSERVICE", Role::Other),
    with_variable("options", "PGOPTIONS", Role::Other),
    with_variable("application_name", "PGAPPNAME", Role::Other),
    without_variable("fallback_application_name", Role::Other),
    with_variable("connect_timeout", "PGCONNECT_TIMEOUT", Role::Other),
    without_variable("keepalives", Role::Other),
    without_variable("keepalives_idle", Role::Other),
    without_variable("keepalives_interval", Role::Other),
    without_variable("keepalives_count", Role::Other),
    without_variable("tcp_user_timeout", Role::Other),
    with_variable("target_session_attrs", "PGTARGETSESSIONATTRS", Role::Other),
    with_variable("load_balance_hosts", "PGLOADBALANCEHOSTS", Role::Other),
    with_variable("client_encoding", "PGCLIENTENCODING", Role::Other),
    with_variable("min_protocol_version", "PGMINPROTOCOLVERSION", Role::Other),
    with_variable("max_protocol_version", "PGMAXPROTOCOLVERSION", Role::Other),
    with_variable("sslcompression", "PGSSLCOMPRESSION", Role::Other),
    with_variable("sslcrl", "PGSSLCRL", Role::Other),
    with_variable("sslcrldir", "PGSSLCRLDIR", Role::Other),
    with_variable("requirepeer", "PGREQUIREPEER", Role::Other),
    with_variable("gssencmode", "PGGSSENCMODE", Role::Other),
    with_variable("krbsrvname", "PGKRBSRVNAME", Role::Other),
    with_variable("gsslib", "PGGSSLIB", Role::Other),
    with_variable("gssdelegation", "PGGSSDELEGATION", Role::Other),
];

pub fn find(name: &str) -> Option<&'static Setting> {
    SETTINGS.iter().find(|setting| setting.name == name)
}

/// Refuses a setting that asks for a protection or a server that we cannot give. Ignoring it would connect where
/// psql refuses to. Revocation lists are refused in `tls`, since they apply only if a certificate is verified.
pub fn require_supported(address: &Address) -> Result<()> {
    // Channel binding succeeds only with SCRAM, so it enforces this one value of `require_auth`.
    let binds_channel = address.get("channel_binding").is_some_and(|mode| mode == "require");
    let methods: &[&str] = if binds_channel { &["scram-sha-256"] } else { &[] };
    let limits: [(&str, &[&str], &str); 6] = [
        ("require_auth", methods, "only require_auth=scram-sha-256 with channel_binding=require can be enforced"),
        ("requirepeer", &[], "unset it, and limit who can write to the socket's folder"),
        ("gssencmode", &["disable", "prefer"], "encrypt with sslmode=verify-full in its place"),
        ("sslcertmode", &["disable", "allow"], "use sslcertmode=allow, with sslmode=verify-full"),
        ("min_protocol_version", &["3.0"], "unset it; forgetctl speaks version 3.0"),
        ("target_session_attrs", &["any", "read-write", "primary", "prefer-standby"], "attach the primary"),
    ];
    for (name, supported, hint) in limits {
        if address.get(name).is_some_and(|value| !supported.contains(&&*value)) {
            let variable = find(name).and_then(|setting| setting.variable).unwrap_or(name);
            bail!(invalid(format!("forgetctl cannot honour this value of {name} ({variable})")).hint(hint));
        }
    }
    Ok(())
}
