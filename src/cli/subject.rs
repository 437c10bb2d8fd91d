use anyhow::Result;
use serde::Serialize;

use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use crate::ledger::records::{self, Counts};

/// Look at the subjects that the ledger holds
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl subject list")]
pub enum Action {
    /// List the subjects, with a count of their records
    #[command(after_help = "Example:\n  forgetctl subject list --project support")]
    List(Limit),
}

#[derive(Serialize)]
struct Subject {
    subject_id: String,
    project_id: String,
    #[serde(flatten)]
    counts: Counts,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self::List(limit) = self;
        let subjects = records::count_by_subject(&context.current_ledger()?.db, context.project())?;
        let subjects =
            subjects.into_iter().map(|((project_id, subject_id), counts)| Subject { subject_id, project_id, counts });
        Listing::new(context, "subjects", &["SUBJECT", "PROJECT", "FACTS", "EVENTS", "CONFLICTS", "TRACES"], limit).of(
            subjects,
            |subject| {
                let Counts { facts, events, conflict_sets, context_traces } = subject.counts;
                let counts = [facts, events, conflict_sets, context_traces].map(|count| count.to_string());
                [subject.subject_id.clone(), subject.project_id.clone()].into_iter().chain(counts).collect()
            },
        )
    }
}
