use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::base::text::{escape, shell_word};
use crate::cli::shared::globals::{Context, DEFAULT_LEDGER};
use crate::cli::shared::output;
use crate::ledger::attachments::Attachment;
use crate::ops::config::{self, Draft};
use crate::ops::discover::{self, Discovered, Discovery};

const CONFIG_HEADING: &str = "\
# Each \"review\" names a guess: check it, and then delete that line.
# Paths are relative to this file, so save it in the folder where it was drafted.";

/// Find the stores under folders and in mem0's default places, each with the command that attaches it
///
/// Without --attach it changes nothing and needs no ledger, and the output is a shell script or, with --config, a TOML
/// file.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  forgetctl store discover ~/agent\n  forgetctl store discover . --config > forgetctl.toml"
)]
pub struct Args {
    /// The folders to look in [default: this one, /tmp/qdrant and /tmp/chroma]
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folders: Vec<PathBuf>,
    /// Attach the stores that are found
    #[arg(long)]
    attach: bool,
    /// Print a configuration file, with drafted maps for your own databases, logs and uploads
    #[arg(long, conflicts_with = "attach")]
    config: bool,
}

#[derive(Serialize)]
struct Document<'a> {
    stores: &'a [Store<'a>],
    count: usize,
    unrecognised: &'a [String],
}

#[derive(Serialize)]
struct Store<'a> {
    name: &'a str,
    path: &'a str,
    preset: Option<&'a str>,
    pattern: Option<&'a str>,
    history: Option<&'a str>,
    unmapped: bool,
    attached: bool,
    command: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        if self.config {
            let Draft { config, warnings } = config::draft(&context.location, &self.folders)?;
            let text = format!("{CONFIG_HEADING}\n\n{}", config.to_toml()?);
            return context.show(&config, &warnings, || text);
        }
        let mut discovery = discover::discover(&context.location, &self.folders)?;
        if !self.attach {
            return show(context, &discovery);
        }
        context.with_writer(|writer| {
            let failure = discover::attach_all(writer, context.project(), &mut discovery);
            output::ending(show(context, &discovery), failure)
        })
    }
}

fn show(context: &Context, discovery: &Discovery) -> Result<()> {
    let stores = Vec::from_iter(discovery.stores.iter().map(|Discovered { store, is_attached }| Store {
        name: &store.name,
        path: &store.path,
        preset: store.preset.as_deref(),
        pattern: store.pattern.as_deref(),
        history: store.history.as_deref(),
        unmapped: store.settings.unmapped,
        attached: *is_attached,
        command: command(context, store),
    }));
    let document = Document { stores: &stores, count: stores.len(), unrecognised: &discovery.unrecognised };
    context.show(&document, &discovery.warnings, || script(&document))
}

fn command(context: &Context, store: &Attachment) -> String {
    let ledger = Some(&context.location.ledger).filter(|ledger| *ledger != Path::new(DEFAULT_LEDGER));
    let options = [
        ("--preset", store.preset.as_deref()),
        ("--pattern", store.pattern.as_deref()),
        ("--history", store.history.as_deref()),
        ("--project", context.project()),
        ("--ledger", ledger.and_then(|ledger| ledger.to_str())),
    ];
    let path = if store.path.starts_with('-') { format!("./{}", store.path) } else { store.path.clone() };
    let mut command = format!("forgetctl store add {} {}", store.name, shell_word(&path));
    if store.settings.unmapped {
        command += " --unmapped";
    }
    for (flag, value) in options {
        let Some(value) = value else { continue };
        // As a word of its own, a value with a leading dash would be read as an option.
        let separator = if value.starts_with('-') { '=' } else { ' ' };
        command += &format!(" {flag}{separator}{}", shell_word(value));
    }
    command
}

fn script(Document { stores, .. }: &Document<'_>) -> String {
    let line = |store: &Store<'_>| match store {
        Store { attached: true, name, path, .. } => format!("# {path} is attached as {name}"),
        // Escaping this command for the terminal would make it name another file.
        Store { command, .. } if escape(command) != *command => format!("# use --json for: {command}"),
        Store { command, .. } => command.clone(),
    };
    let mut lines = Vec::from_iter(stores.iter().map(line));
    if stores.is_empty() {
        lines.push("# No store was found.".to_owned());
    }
    if stores.iter().any(|store| store.unmapped) {
        lines.push("# An unmapped store is searched, and never changed. For an SQLite file, `forgetctl store draft` drafts a map.".to_owned());
    }
    Vec::from_iter(lines.iter().map(|line| escape(line).to_string())).join("\n")
}
