use anyhow::Result;
use serde_json::value::RawValue;

use super::shared::args::{not_blank, one_of};
use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::output::clipped;
use crate::ledger::tables::{FactStatus, Table};
use crate::ops::export;
use crate::sqlite_file::readable;

const LONGEST_VALUE: usize = 80;

/// Look at the facts that the ledger holds
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl fact list --subject usr_42")]
pub enum Action {
    /// List facts, with the ids that `forget fact` takes
    #[command(after_help = "Example:\n  forgetctl fact list --subject usr_42 --status active")]
    List {
        /// Only this subject's
        #[arg(long, value_name = "ID", value_parser = not_blank)]
        subject: Option<String>,
        /// Only those with this status
        #[arg(long, value_parser = one_of::<FactStatus>())]
        status: Option<FactStatus>,
        #[command(flatten)]
        limit: Limit,
    },
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self::List { subject, status, limit } = self;
        let ledger = context.current_ledger()?;
        // A full fact id leaves little room, so the SUBJECT column is left out when `--subject` is
        // given.
        let headings: &[&str] =
            if subject.is_some() { &["ID", "STATUS", "FACT"] } else { &["ID", "SUBJECT", "STATUS", "FACT"] };
        let mut listing = Listing::new(context, "facts", headings, limit);
        export::each_record(&ledger, Table::Facts, context.project(), subject.as_deref(), |fact| {
            if status.is_some() && fact.status() != status {
                return Ok(());
            }
            listing.push(&RawValue::from_string(fact.line())?, || {
                let predicate = readable(fact.field("predicate"));
                let value = readable(fact.field("value"));
                let text = if predicate.is_empty() {
                    String::new()
                } else {
                    format!("{predicate} {}", clipped(&value, LONGEST_VALUE))
                };
                let mut row = vec![fact.id()];
                if subject.is_none() {
                    row.push(fact.subject());
                }
                row.push(readable(fact.field("status")));
                row.push(text);
                row
            })
        })?;
        listing.end()
    }
}
