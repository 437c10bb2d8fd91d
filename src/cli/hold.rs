use anyhow::Result;
use clap::ValueHint::Other;

use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::output::short;
use crate::base::text::quoted;
use crate::ledger::{self, holds::Hold};
use crate::ops::holds;

const HEADINGS: &[&str] = &["SUBJECT", "PROJECT", "SINCE", "BY", "REASON"];

/// Keep a subject's data from being deleted, for legal reasons
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl hold add usr_42 --reason \"case 2026-114\"")]
pub enum Action {
    /// Place a hold, which blocks every way of deleting the subject's data
    #[command(after_help = "Example:\n  forgetctl hold add usr_42 --reason \"case 2026-114\"")]
    Add {
        /// The subject's id
        #[arg(value_hint = Other)]
        subject: String,
        /// Why; kept with the hold, never logged
        #[arg(long, value_name = "TEXT", value_hint = Other)]
        reason: String,
        /// Take the id as it is, even if a stored one is spelt much like it
        #[arg(long)]
        exact: bool,
        /// Hold the subject in every project that has its data
        #[arg(long)]
        all_projects: bool,
    },
    /// List the holds that stand
    #[command(after_help = "Example:\n  forgetctl hold list")]
    List(Limit),
    /// End a hold
    #[command(after_help = "Example:\n  forgetctl hold release usr_42")]
    Release {
        /// The subject's id
        #[arg(value_hint = Other)]
        subject: String,
    },
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Add { subject, reason, exact, all_projects } => context.with_writer(|writer| {
                match &holds::add(writer, context.within(all_projects), &subject, &reason, exact)?[..] {
                    [(hold, has_data)] if !all_projects => {
                        let mut warnings = Vec::new();
                        if !has_data {
                            warnings.push("the subject has no data in this project".to_owned());
                        }
                        context.show(hold, &warnings, || {
                            format!("Holding {} in {}", quoted(&subject), quoted(&hold.state.project_id))
                        })
                    }
                    added => Listing::new(context, "holds", HEADINGS, Limit::default())
                        .of(added.iter().map(|(hold, _)| hold), |hold| row(hold)),
                }
            }),
            Self::List(limit) => Listing::new(context, "holds", HEADINGS, limit)
                .of(ledger::holds::standing(&context.ledger()?.db, context.project())?, row),
            Self::Release { subject } => context.with_writer(|writer| {
                let hold = holds::release(writer, context.project(), &subject)?;
                let held = hold.subject_id.as_ref().unwrap_or(&subject);
                context.show(&hold, &[], || format!("Released {} in {}", quoted(held), quoted(&hold.state.project_id)))
            }),
        }
    }
}

fn row(Hold { state, subject_id, reason }: &Hold) -> Vec<String> {
    let subject = subject_id.clone().unwrap_or_else(|| format!("(ref {})", short(&state.subject_ref.to_string())));
    vec![subject, state.project_id.clone(), state.created_at.day(), state.created_by.clone(), reason.clone()]
}
