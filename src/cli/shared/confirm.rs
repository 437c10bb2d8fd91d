//! Showing the plan and asking, before what cannot be undone.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{IsTerminal, Write, stderr, stdin};

use anyhow::{Result, bail, ensure};

use super::{output, receipts};
use crate::audit::Writer;
use crate::base::error::Kind;
use crate::base::text::{quoted, quoted_list};
use crate::erasure::lookup::{self, Holdings};
use crate::erasure::{Outcome, Run};

#[derive(clap::Args)]
pub struct Confirm {
    /// List what would be erased, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask; required without a terminal
    #[arg(long, short)]
    yes: bool,
    /// Leave the scrub to a later `forgetctl scrub`
    #[arg(long)]
    defer_scrub: bool,
}

impl Confirm {
    /// For what can be undone, and so needs no question.
    pub fn unasked(&self) -> Run {
        match self {
            Self { dry_run: true, .. } => Run::Dry,
            Self { defer_scrub: true, .. } => Run::DeferScrub,
            _ => Run::Full,
        }
    }

    /// No lock is held while the question waits, so the erasure is planned again after it.
    pub fn ask(&self, writer: &Writer, preview: impl FnOnce(Run) -> Result<Outcome>) -> Result<Run> {
        if self.yes || self.dry_run {
            return Ok(self.unasked());
        }
        if !stdin().is_terminal() || !stderr().is_terminal() {
            bail!(
                Kind::ConfirmationRequired
                    .because("this cannot be undone, and there is no terminal to ask on")
                    .hint("pass --yes, or look first with --dry-run")
            );
        }
        let plan = preview(Run::Preview)?;
        if plan.receipts.is_empty() {
            return Ok(self.unasked());
        }
        writeln!(stderr(), "{}", receipts::plan(&plan.receipts))?;
        output::warn(&[receipts::warnings(&plan), lookalikes(writer, &plan)?].concat());
        write!(stderr(), "This cannot be undone. Go on? [y/N] ")?;
        let mut answer = String::new();
        stdin().read_line(&mut answer)?;
        ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), Kind::Declined.because("nothing was changed"));
        Ok(self.unasked())
    }
}

/// Data that may be the same person's, and that the plan leaves.
fn lookalikes(writer: &Writer, plan: &Outcome) -> Result<Vec<String>> {
    let planned: BTreeSet<(&str, &str)> = plan
        .receipts
        .iter()
        .flat_map(|view| view.subjects.iter().map(|subject| (&*view.receipt.project_id, &**subject)))
        .collect();
    let subjects = Vec::from_iter(BTreeSet::from_iter(planned.iter().map(|&(_, subject)| subject)));
    let mut notes = Vec::new();
    for (project, held) in lookup::across_projects(&writer.ledger, &subjects)? {
        let left = held.into_iter().filter(|subject| !planned.contains(&(&*project, *subject)));
        notes.extend(
            left.map(|subject| format!("{} also has data in the project {}", quoted(subject), quoted(&project))),
        );
    }
    for project in BTreeSet::from_iter(planned.iter().map(|&(project, _)| project)) {
        let near = BTreeMap::from_iter(Holdings::open(&writer.ledger, project)?.near_spellings(&subjects)?);
        notes.extend(near.into_iter().map(|(subject, others)| {
            format!("{} is spelt much like {}, which stays", quoted(subject), quoted_list(others))
        }));
    }
    Ok(notes)
}
