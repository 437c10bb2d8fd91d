use std::path::PathBuf;

use anyhow::Result;

use super::shared::globals::Context;
use super::shared::output;
use crate::base::text::counted;
use crate::ops::config::{self, Applied};

/// Keep all stores and policies in one TOML file
#[derive(clap::Subcommand)]
#[command(after_help = "Example:
  forgetctl store discover . --config > forgetctl.toml
  forgetctl config apply forgetctl.toml")]
pub enum Action {
    /// Make the ledger agree with a file, all or nothing, and show the difference
    #[command(after_help = "Example:\n  forgetctl config apply forgetctl.toml --dry-run")]
    Apply {
        /// The TOML file; its paths are relative to it
        file: PathBuf,
        /// Check the file and show the difference, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Also remove the stores that the file lacks; their data is left as it is
        #[arg(long)]
        prune: bool,
    },
    /// Print the ledger's stores and policies as such a file
    #[command(after_help = "Example:\n  forgetctl config show > forgetctl.toml")]
    Show,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Apply { file, dry_run, prune } => context.with_writer(|writer| {
                let applied = config::apply(writer, context.project(), &file, prune, dry_run)?;
                context.show(&applied, &applied.warnings, || render(&applied))
            }),
            Self::Show => {
                let config = config::show(&context.ledger()?, context.project())?;
                let text = config.to_toml()?;
                context.show(&config, &[], || text)
            }
        }
    }
}

fn render(Applied { dry_run, changes, .. }: &Applied) -> String {
    if changes.is_empty() {
        return "The ledger already agrees with the file.".to_owned();
    }
    let rows = changes.iter().map(|change| {
        let keys = if change.keys.is_empty() { "-".to_owned() } else { change.keys.join(", ") };
        vec![change.action.to_string(), change.kind.to_owned(), change.name.clone(), keys]
    });
    let count = counted(changes.len() as u64, "change");
    let summary = if *dry_run { format!("Would make {count}; nothing was changed.") } else { format!("Made {count}.") };
    format!("{}\n\n{summary}", output::table(&["ACTION", "KIND", "NAME", "KEYS"], rows))
}
