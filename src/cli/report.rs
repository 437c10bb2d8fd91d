use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint::{DirPath, FilePath, Other};

use super::shared::globals::Context;
use super::shared::output;
use crate::base::text::counted;
use crate::base::time::{Day, Days};
use crate::ops::report::{self, Group, Holds, Outputs, Report};

/// Report how requests were handled, with no personal data
///
/// A request counts in the period in which it was received. Days are in UTC.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl report --from 2026-01-01 --to 2026-03-31 --html q1.html --proofs q1")]
pub struct Args {
    /// The period's first day, as 2026-01-01
    #[arg(long, value_name = "DATE", value_hint = Other)]
    from: Option<Day>,
    /// The period's last day
    #[arg(long, value_name = "DATE", value_hint = Other)]
    to: Option<Day>,
    /// Also write it as a page, to this new file
    #[arg(long, value_name = "FILE", value_hint = FilePath)]
    html: Option<PathBuf>,
    /// Write the proofs of the period's deletions and requests to this new folder
    #[arg(long, value_name = "DIR", value_hint = DirPath)]
    proofs: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let period = Days { from: self.from, to: self.to };
        let outputs = Outputs { html: self.html.as_deref(), proofs: self.proofs.as_deref() };
        let report = report::report(&context.current_ledger()?, context.project(), period, &outputs)?;
        let unavailable = report.proofs.iter().flat_map(|proofs| &proofs.unavailable);
        let warnings = Vec::from_iter(unavailable.map(|it| format!("receipt {}: {}", it.forget_id, it.message)));
        context.show(&report, &warnings, || render(&report, &outputs))
    }
}

fn render(report: &Report, outputs: &Outputs<'_>) -> String {
    let heading = |Group { kind, regulation, .. }: &Group| format!("{kind} {regulation}").to_uppercase();
    let groups = Vec::from_iter(report.requests.iter().map(heading));
    let headings = Vec::from_iter([""].into_iter().chain(groups.iter().map(String::as_str)).chain(["ALL"]));
    let retention = report.retention.iter().map(|it| {
        let runs = counted(it.runs as u64, "run");
        ("Retention", format!("{}: {runs}, {} deleted, {} disabled", it.policy, it.deleted, it.disabled))
    });
    let Holds { placed, released, standing } = &report.holds;
    let log = &report.log;
    let proofs = report.proofs.as_ref().map(|proofs| format!("{} in {}", proofs.count, proofs.path));
    let rest = retention.chain([
        ("Holds", format!("{placed} placed, {released} released, {standing} standing")),
        ("Log", format!("{}, of size {}", log.origin, log.size)),
        ("Root", log.root.to_string()),
        ("Page", outputs.html.map(|path| path.display().to_string()).unwrap_or_default()),
        ("Proofs", proofs.unwrap_or_default()),
    ]);
    format!(
        "Requests received {}\n\n{}\n{}",
        report.period,
        output::table(&headings, report.figures()),
        output::fields("", rest)
    )
}
