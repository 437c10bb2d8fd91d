//! A connection URL, read as libpq reads it. No message quotes one, since it may hold a password.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::settings::{self, Role, SETTINGS};
use super::{keywords, service};
use crate::base::error::{Failure, Kind};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const DEFAULT_PORT: u16 = 5432;

#[derive(Clone, PartialEq)]
pub struct Address {
    url: String,
    /// The settings that the URL states, without defaults from the environment.
    stated: BTreeMap<String, String>,
    /// The settings of the service that the URL or `PGSERVICE` names.
    of_service: BTreeMap<String, String>,
}

pub fn invalid(problem: impl Into<String>) -> Failure {
    Kind::InvalidInput.because(problem).field("path")
}

fn holds_password() -> Failure {
    invalid("the address holds a password, which would be stored in the ledger")
        .hint("give a postgresql:// URL without it, and put it in ~/.pgpass or PGPASSWORD")
}

/// SQLAlchemy names its driver in the scheme, as in `postgresql+psycopg://`.
pub fn is_address(text: &str) -> bool {
    keywords::is_list(text)
        || text
            .split_once("://")
            .is_some_and(|(scheme, _)| matches!(scheme.split('+').next(), Some("postgresql" | "postgres")))
}

/// If the text holds a PostgreSQL URL with a password, returns only the part before the password.
/// The rest is dropped too, because it is not certain where a password ends.
pub fn redact(text: &str) -> String {
    if keywords::is_list(text)
        && let Some((before, _)) = text.split_once("password")
    {
        return format!("{before}...");
    }
    let Some((_, rest)) = text.split_once("://").filter(|(scheme, _)| scheme.contains("postgres")) else {
        return text.to_owned();
    };
    let user = rest.split('?').next().and_then(|rest| rest.rsplit_once('@')).map(|(user, _)| user);
    if !user.is_some_and(|user| user.contains(':')) && !rest.contains("password=") {
        return text.to_owned();
    }
    let safe_length = rest.find([':', '?', '&']).unwrap_or(0);
    format!("{}...", &text[..text.len() - rest.len() + safe_length])
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        if keywords::is_list(url) {
            let pairs = keywords::parse(url).ok_or_else(|| invalid("the address is not a list of name=value"))?;
            let parameter = |(name, value): &(&str, String)| {
                format!("{}={}", utf8_percent_encode(name, ESCAPED), utf8_percent_encode(value, ESCAPED))
            };
            return Self::parse(&format!("postgresql://?{}", Vec::from_iter(pairs.iter().map(parameter)).join("&")));
        }
        let (_, rest) = url.split_once("://").ok_or_else(|| invalid("the address is not a URL"))?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (user, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        ensure!(!user.contains(':'), holds_password());
        let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        let hosts = hosts.join(",");
        let ports = ports.join(",");

        let mut pairs = vec![("user", user), ("host", &*hosts), ("port", &*ports), ("dbname", database)];
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            // libpq accepts this spelling, which is JDBC's.
            let pair = if pair == "ssl=true" { "sslmode=require" } else { pair };
            pairs.push(pair.split_once('=').ok_or_else(|| invalid("a parameter of the URL has no value"))?);
        }
        let mut stated = BTreeMap::new();
        for (name, value) in pairs {
            ensure!(!name.ends_with("password"), holds_password());
            if settings::find(name).is_none() {
                let known = Vec::from_iter(SETTINGS.iter().map(|setting| setting.name)).join(", ");
                bail!(invalid(format!("the URL has a parameter other than {known}")));
            }
            let value = percent_decode_str(value).decode_utf8().map_err(|_| invalid("the URL is not UTF-8"))?;
            if !value.is_empty() {
                stated.insert(name.to_owned(), value.into_owned());
            }
        }
        let mut address = Self { url: url.to_owned(), stated, of_service: BTreeMap::new() };
        if let Some(name) = address.get("service") {
            address.of_service = service::read(&name)?;
        }
        // Refuses an invalid port now, rather than at the first connection.
        address.servers()?;
        Ok(address)
    }

    /// Returns the URL with the settings of the environment and the service written into it, so that it means the
    /// same under cron.
    pub fn with_environment(&self) -> Result<String> {
        let mut url = self.url.clone();
        for setting in SETTINGS.iter().filter(|setting| setting.role != Role::Other) {
            let name = setting.name;
            let Some(mut value) = self.get(name) else { continue };
            if setting.role == Role::StoredPath && value != "system" {
                value = std::path::absolute(value)?.display().to_string();
            }
            if self.stated.get(name) != Some(&value) {
                let separator = if url.contains('?') { '&' } else { '?' };
                url += &format!("{separator}{name}={}", utf8_percent_encode(&value, ESCAPED));
            }
        }
        Ok(url)
    }

    /// As in libpq, the URL comes before the service, and the service before the environment.
    pub fn get(&self, name: &str) -> Option<String> {
        let from_environment = || env::var(settings::find(name)?.variable?).ok();
        let given = self.stated.get(name).or(self.of_service.get(name));
        given.cloned().or_else(from_environment).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Result<Option<u32>> {
        let not_a_number = |_| invalid(format!("{name} is not a whole number"));
        Ok(self.get(name).map(|value| value.trim().parse()).transpose().map_err(not_a_number)?)
    }

    /// Returns the same address, with more command-line options for the server's process.
    pub fn with_options(&self, options: &str) -> Self {
        let mut address = self.clone();
        address.stated.insert("options".to_owned(), format!("{} {options}", self.get("options").unwrap_or_default()));
        address
    }

    /// Returns the file that the setting `name` gives, or else `in_home` under the home folder if
    /// that exists.
    pub fn file(&self, name: &str, in_home: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(in_home)).filter(|path| path.exists()))
    }

    pub fn user(&self) -> String {
        let account = || nix::unistd::User::from_uid(nix::unistd::geteuid()).ok().flatten().map(|user| user.name);
        self.get("user").or_else(account).unwrap_or_default()
    }

    /// The name under which the server lists our sessions. Characters that would need escaping are replaced.
    pub fn application_name(&self) -> String {
        let name = self.get("application_name").or_else(|| self.get("fallback_application_name"));
        name.as_deref().unwrap_or("forgetctl").replace(['\'', '\\'], "?")
    }

    pub fn database(&self) -> String {
        self.get("dbname").unwrap_or_else(|| self.user())
    }

    /// Hosts, or folders of sockets, with their ports, in the order to try them.
    pub fn servers(&self) -> Result<Vec<(String, u16)>> {
        let debian = "/var/run/postgresql";
        let default = || if Path::new(debian).is_dir() { debian } else { "/tmp" }.to_owned();
        let hosts = self.get("host").or_else(|| self.get("hostaddr")).unwrap_or_else(default);
        let ports = self.get("port").unwrap_or_default();
        let server = |(host, port): (&str, &str)| {
            let port = if port.is_empty() { Ok(DEFAULT_PORT) } else { port.parse() };
            Ok((host.to_owned(), port.map_err(|_| invalid("the port is not a number from 0 to 65535"))?))
        };
        hosts.split(',').zip(ports.split(',').cycle()).map(server).collect()
    }
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, port)) => (address, port.trim_start_matches(':')),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_its_servers_user_and_database() {
        let address = Address::parse("postgresql+psycopg://a%40b@[::1]:6,%2Frun:7/my%20db?sslmode=require").unwrap();
        assert_eq!(address.servers().unwrap(), [("::1".to_owned(), 6), ("/run".to_owned(), 7)]);
        assert_eq!([address.user(), address.database(), address.get("sslmode").unwrap()], ["a@b", "my db", "require"]);
    }
}
