use anyhow::Result;

use super::shared::globals::Context;
use super::shared::output;
use crate::ops::stats;

/// Count requests, records, receipts and pending scrubs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl stats --json")]
pub struct Args {}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let stats = stats::stats(&context.ledger()?, context.project())?;
        let section = |heading, counts: &[(&str, u64)]| {
            output::fields(heading, counts.iter().map(|&(label, count)| (label, count.to_string())))
        };
        let records = stats.records;
        context.show(&stats, &[], || {
            [
                section(
                    "Requests",
                    &[
                        ("Total", stats.total),
                        ("Erasure", stats.erasure),
                        ("Access", stats.access),
                        ("Pending", stats.pending),
                        ("Overdue", stats.overdue),
                        ("Approved", stats.approved),
                        ("Rejected", stats.rejected),
                    ],
                ),
                section(
                    "Records",
                    &[
                        ("Facts", records.facts),
                        ("Events", records.events),
                        ("Conflict sets", records.conflict_sets),
                        ("Traces", records.context_traces),
                    ],
                ),
                section(
                    "Erasures",
                    &[
                        ("Receipts", stats.receipts),
                        ("Scrub pending", stats.scrub_pending),
                        ("Unfinished", stats.unfinished),
                        ("Holds", stats.holds),
                        ("Stores", stats.stores),
                    ],
                ),
            ]
            .join("\n")
        })
    }
}
