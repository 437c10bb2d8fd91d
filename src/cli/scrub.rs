use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::shared::globals::Context;
use super::shared::output;
use crate::base::error::{Failure, Kind};
use crate::base::text::counted;
use crate::erasure::scrub::{self, Scrubbed, Scrubbing};
use crate::ledger::attachments;
use crate::ops::check;
use crate::proof::receipt::ScrubState;
use crate::sqlite_file::scrub::{Method, scrub_file};

/// Zero what deleted rows left in the ledger and its stores, or in any SQLite file
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  forgetctl scrub\n  forgetctl scrub checkpoints.db")]
pub struct Args {
    /// An SQLite file to scrub, with no ledger
    path: Option<PathBuf>,
    /// Use VACUUM in place of the sweep: slower, but it shrinks the file. In PostgreSQL, VACUUM FULL
    #[arg(long)]
    rewrite: bool,
}

#[derive(Serialize)]
struct Document {
    scrub: ScrubState,
    #[serde(flatten)]
    done: Option<Scrubbed>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let method = if self.rewrite { Method::Rewrite } else { Method::Sweep };
        if let Some(path) = self.path {
            let scrubbed = scrub_file(&path, method, context.location.wait, &BTreeSet::new());
            let scrubbing = match scrubbed {
                Ok(report) => Scrubbing::Done(Scrubbed { report, receipts_completed: 0, stores: Vec::new() }),
                Err(error) => Scrubbing::Stopped(Failure::of(&error)),
            };
            return show(context, scrubbing, None);
        }
        context.with_writer(|writer| {
            let stores = attachments::names(&writer.ledger.db, context.project())?;
            let scrubbed = scrub::scrub_all(writer, method, &stores)?;
            let unfinished: Vec<_> =
                check::unfinished_erasures(&writer.ledger, None)?.into_iter().map(|problem| problem.message).collect();
            show(context, scrubbed, (!unfinished.is_empty()).then(|| Kind::StoreFailed.because(unfinished.join("\n"))))
        })
    }
}

fn show(context: &Context, scrubbing: Scrubbing, unfinished: Option<Failure>) -> Result<()> {
    let (failure, done) = match scrubbing {
        Scrubbing::Done(done) => (done.failure().or(unfinished), Some(done)),
        Scrubbing::Stopped(failure) if failure.kind == Kind::ScrubPending => (Some(failure), None),
        Scrubbing::Stopped(failure) => return Err(failure.into()),
    };
    let scrub = match &done {
        _ if failure.is_some() => ScrubState::Pending,
        Some(done) if done.is_limited() => ScrubState::Limited,
        _ => ScrubState::Complete,
    };
    let document = Document { scrub, done };
    let shown = context.show(&document, &[], || {
        let mut fields = Vec::new();
        if let Some(Scrubbed { report, receipts_completed, stores }) = &document.done {
            fields.push(("Method", report.method.to_string()));
            fields.push(("Written", format!("{} of {}", report.pages_written, counted(report.pages, "page"))));
            if *receipts_completed > 0 {
                fields.push(("Completed", counted(*receipts_completed, "receipt")));
            }
            fields.push(("Out of reach", report.out_of_reach.join(", ")));
            fields.extend(stores.iter().map(|store| {
                let state = match (&store.error, &store.limit) {
                    (Some(_), _) => ScrubState::Pending.to_string(),
                    (None, Some(limit)) => format!(
                        "{}; out of reach: {}",
                        limit.scrub,
                        Vec::from_iter(limit.out_of_reach.clone()).join(", ")
                    ),
                    (None, None) => ScrubState::Complete.to_string(),
                };
                ("Store", format!("{}: {state}", store.name))
            }));
        }
        output::fields(&format!("Scrub {}", document.scrub), fields)
    });
    output::ending(shown, failure)
}
