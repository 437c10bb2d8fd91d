//! The options that every command takes, and the settings that they resolve to.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueHint::{FilePath, Other};
use clap::builder::{FalseyValueParser, NonEmptyStringValueParser};
use nix::unistd::{Uid, User};

use crate::audit::{self, Writer};
use crate::base::error::Kind;
use crate::base::files::beside;
use crate::base::text::{MAX_ID_LENGTH, unpadded};
use crate::ledger::{Ledger, Location};
use crate::subjects::placement::Within;

pub const DEFAULT_LEDGER: &str = "ledger.db";

/// The longest wait in seconds. SQLite stores a wait as a 32-bit number of milliseconds.
const LONGEST_WAIT: f64 = 1_000_000.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The ledger file
    #[arg(long, global = true, value_name = "PATH", value_hint = FilePath, default_value = DEFAULT_LEDGER)]
    #[arg(env = "FORGETCTL_LEDGER", hide_env_values = true)]
    ledger: PathBuf,
    /// The project to act on, if the ledger has several
    #[arg(long, global = true, value_name = "ID", value_hint = Other, env = "FORGETCTL_PROJECT", hide_env_values = true)]
    project: Option<String>,
    /// Print one JSON document in place of tables
    #[arg(long, global = true, value_parser = FalseyValueParser::new(), env = "FORGETCTL_JSON", hide_env_values = true)]
    json: bool,
    /// Who is acting, for the log [default: your user name]
    #[arg(long, global = true, value_name = "NAME", value_hint = Other, value_parser = NonEmptyStringValueParser::new())]
    #[arg(env = "FORGETCTL_ACTOR", hide_env_values = true)]
    actor: Option<String>,
    /// The ledger's key [default: <ledger>.key]
    #[arg(long, global = true, value_name = "PATH", value_hint = FilePath, env = "FORGETCTL_KEY_FILE", hide_env_values = true)]
    key_file: Option<PathBuf>,
    /// The log's mirror [default: <ledger>.audit.jsonl]
    #[arg(long, global = true, value_name = "PATH", value_hint = FilePath, env = "FORGETCTL_AUDIT_LOG", hide_env_values = true)]
    audit_log: Option<PathBuf>,
    /// How long to wait for another program's lock
    #[arg(long, global = true, value_name = "SECONDS", value_hint = Other, default_value = "10", value_parser = seconds)]
    #[arg(env = "FORGETCTL_WAIT", hide_env_values = true)]
    wait: Duration,
    /// How long one query of a store's map may run [default: 30, more for a large store]
    #[arg(long, global = true, value_name = "SECONDS", value_hint = Other, value_parser = seconds)]
    #[arg(env = "FORGETCTL_MAP_TIMEOUT", hide_env_values = true)]
    map_timeout: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=LONGEST_WAIT).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("expected a number of seconds from 0 to {LONGEST_WAIT}"))
}

pub struct Context {
    pub location: Location,
    pub json: bool,
    project: Option<String>,
    actor: Option<String>,
}

impl Globals {
    pub fn resolve(self) -> Result<Context> {
        let Self { ledger, project, json, actor, key_file, audit_log, wait, map_timeout } = self;
        // An unset shell variable must not select a default.
        let is_valid =
            project.as_deref().is_none_or(|id| !unpadded(id).is_empty() && id.chars().count() <= MAX_ID_LENGTH);
        ensure!(
            is_valid,
            Kind::Usage.because(format!("a project's id has 1 to {MAX_ID_LENGTH} characters")).field("project")
        );
        let key = key_file.unwrap_or_else(|| beside(&ledger, ".key"));
        let audit_log = audit_log.unwrap_or_else(|| beside(&ledger, ".audit.jsonl"));
        let resolved = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let ledger_path = resolved(&ledger);
        let key_path = resolved(&key);
        let audit_log_path = resolved(&audit_log);
        let are_distinct = ledger_path != key_path && key_path != audit_log_path && ledger_path != audit_log_path;
        ensure!(
            are_distinct,
            Kind::Usage.because("the ledger, the key and the audit log must be three different files")
        );
        Ok(Context { location: Location { ledger, key, audit_log, wait, map_timeout }, json, project, actor })
    }
}

impl Context {
    pub fn project(&self) -> Option<&str> {
        self.project.as_deref()
    }

    pub fn within(&self, all_projects: bool) -> Within<'_> {
        if all_projects { Within::All } else { Within::One(self.project()) }
    }

    pub fn actor(&self) -> String {
        if let Some(actor) = &self.actor {
            return actor.clone();
        }
        let uid = Uid::effective();
        match User::from_uid(uid) {
            Ok(Some(user)) => user.name,
            _ => format!("uid {uid}"),
        }
    }

    pub fn ledger(&self) -> Result<Ledger> {
        Ledger::open(&self.location)
    }

    /// Opens the ledger in order to show records. Refuses a restored backup until `log replay` has
    /// run, because it may hold records that were erased since.
    pub fn current_ledger(&self) -> Result<Ledger> {
        audit::open_current(&self.location)
    }

    /// Runs `command` with the ledger open for writing, then fails if the audit log could not be brought up to date.
    pub fn with_writer(&self, command: impl FnOnce(&Writer) -> Result<()>) -> Result<()> {
        let writer = Writer::open(&self.location, &self.actor())?;
        command(&writer)?;
        writer.lag().map_or(Ok(()), |lag| Err(lag.into()))
    }
}
