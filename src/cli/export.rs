use std::io::Write;

use anyhow::Result;

use super::shared::args::not_blank;
use super::shared::globals::Context;
use super::shared::output::{self, written};
use crate::ops::export;

/// Print records as JSON Lines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl export --subject usr_42 > usr_42.jsonl")]
pub struct Args {
    /// Only this subject's records, with its rows in attached stores
    #[arg(long, value_name = "ID", value_parser = not_blank)]
    subject: Option<String>,
    /// Take the id without its aliases
    #[arg(long, requires = "subject")]
    exact: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let ledger = context.current_ledger()?;
        let key = ledger.key(&context.location.key).ok();
        let mut out = output::buffered();
        let write = |line: &str| written(writeln!(out, "{line}"));
        let warnings =
            export::export(&ledger, key.as_ref(), context.project(), self.subject.as_deref(), self.exact, write)?;
        written(out.flush())?;
        output::warn(&warnings);
        Ok(())
    }
}
