use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::shared::globals::Context;
use super::shared::output;
use crate::base::error::{Failure, Kind};
use crate::base::text::counted;
use crate::erasure::scrubbing::{self, Scrubbed};
use crate::ledger::attachments;
use crate::ops::check;
use crate::proof::receipt::ScrubState;
use crate::sqlite::scrub::{self, Method};

/// Zero what deleted rows left in the ledger and its stores, or in any SQLite file
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  forgetctl scrub\n  forgetctl scrub checkpoints.db")]
pub struct Args {
    /// An SQLite file to scrub, with no ledger
    path: Option<PathBuf>,
    /// Use VACUUM in place of the sweep: slower, but it shrinks the file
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
            let scrubbed = scrub::scrub_file(&path, method, context.location.wait, &BTreeSet::new());
            return show(
                context,
                scrubbed.map(|report| Scrubbed { report, receipts_completed: 0, stores: Vec::new() }),
                None,
            );
        }
        context.with_writer(|writer| {
            let stores = attachments::names(&writer.ledger.db, context.project())?;
            let scrubbed = scrubbing::commit_and_scrub(writer.begin()?, method, &stores)?;
            let unfinished: Vec<_> =
                check::unfinished_erasures(&writer.ledger, None)?.into_iter().map(|problem| problem.message).collect();
            show(context, scrubbed, (!unfinished.is_empty()).then(|| Kind::StoreFailed.because(unfinished.join("\n"))))
        })
    }
}

fn show(context: &Context, scrubbed: Result<Scrubbed>, unfinished: Option<Failure>) -> Result<()> {
    let (failure, done) = match scrubbed.map_err(|error| Failure::of(&error)) {
        Ok(done) => (done.failure().or(unfinished), Some(done)),
        Err(failure) if failure.kind == Kind::ScrubPending => (Some(failure), None),
        Err(failure) => return Err(failure.into()),
    };
    let document = Document { scrub: if failure.is_some() { ScrubState::Pending } else { ScrubState::Complete }, done };
    let shown = context.show(&document, &[], || {
        let mut fields = Vec::new();
        if let Some(Scrubbed { report, receipts_completed, stores }) = &document.done {
            fields.push(("Method", report.method.to_string()));
            fields.push(("Written", format!("{} of {}", report.pages_written, counted(report.pages, "page"))));
            fields.extend((*receipts_completed > 0).then(|| ("Completed", counted(*receipts_completed, "receipt"))));
            fields.extend(stores.iter().map(|store| {
                ("Store", format!("{}: {}", store.name, if store.error.is_some() { "pending" } else { "complete" }))
            }));
        }
        output::fields(&format!("Scrub {}", document.scrub), fields)
    });
    output::ending(shown, failure)
}
