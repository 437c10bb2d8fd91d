//! Shows the plan and asks for confirmation before an erasure that cannot be undone.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write, stderr, stdin};

use anyhow::{Result, bail, ensure};
use clap::builder::FalseyValueParser;

use super::{output, receipts};
use crate::audit::Writer;
use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::erasure::{Extent, Outcome, Run, StoreError};
use crate::proof::receipt::Scope;
use crate::subjects::placement;

/// This keeps the plan within one screen.
const WARNINGS_IN_PLAN: usize = 8;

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
    /// Change nothing unless the receipt would admit to leaving no data
    #[arg(long)]
    require_full: bool,
    /// Do not search the stores for what their maps missed; the receipt is then partial
    #[arg(long)]
    no_search: bool,
    /// Vouch that the libraries which could write erased data back are stopped; where that cannot be checked, the receipt is otherwise partial
    #[arg(long, value_parser = FalseyValueParser::new(), env = "FORGETCTL_STOPPED", hide_env_values = true)]
    stopped: bool,
}

impl Confirm {
    /// Returns the settings of the run without asking for confirmation, which an action that can be
    /// undone does not need.
    pub fn without_asking(&self) -> Run {
        let extent = match self {
            Self { dry_run: true, .. } => Extent::DryRun,
            Self { defer_scrub: true, .. } => Extent::DeferScrub,
            _ => Extent::Full,
        };
        Run { extent, require_full: self.require_full, searches: !self.no_search, libraries_are_stopped: self.stopped }
    }

    /// Shows the dry run that `preview` makes, asks for confirmation, and returns the settings of
    /// the real run. No lock is held while waiting for the answer, so the caller must plan the
    /// erasure again.
    pub fn ask(&self, writer: &Writer, preview: impl FnOnce(Run) -> Result<Outcome>) -> Result<Run> {
        if self.yes || self.dry_run {
            return Ok(self.without_asking());
        }
        if !stdin().is_terminal() || !stderr().is_terminal() {
            bail!(
                Kind::ConfirmationRequired
                    .because("this cannot be undone, and there is no terminal to ask on")
                    .hint("pass --yes, or look first with --dry-run")
            );
        }
        let plan = preview(Run { extent: Extent::DryRun, ..self.without_asking() })?;
        if plan.receipts.is_empty() {
            return Ok(self.without_asking());
        }
        writeln!(stderr(), "{}", receipts::preview(&plan.receipts))?;
        let failing = plan.store_errors.iter().map(StoreError::foreseen).collect();
        let mut warnings = [failing, in_other_projects(writer, &plan)?, receipts::warnings(&plan)].concat();
        if warnings.len() > WARNINGS_IN_PLAN {
            let more = warnings.split_off(WARNINGS_IN_PLAN - 1).len();
            warnings.push(format!("and {more} more, which --dry-run shows"));
        }
        output::warn(&warnings);
        writeln!(stderr(), "\n{}", receipts::summary(&plan.receipts))?;
        write!(stderr(), "This cannot be undone. Go on? [y/N] ")?;
        let mut answer = String::new();
        stdin().read_line(&mut answer)?;
        ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), Kind::Declined.because("nothing was changed"));
        Ok(self.without_asking())
    }
}

/// Returns a warning for each erased id that also has data in a project which the plan leaves
/// alone.
fn in_other_projects(writer: &Writer, plan: &Outcome) -> Result<Vec<String>> {
    let planned: BTreeSet<(&str, &str)> = plan
        .receipts
        .iter()
        .filter(|view| view.receipt.scope == Scope::Subject)
        .flat_map(|view| view.call.ids.iter().map(|subject| (&*view.receipt.project_id, &**subject)))
        .collect();
    let subjects = Vec::from_iter(BTreeSet::from_iter(planned.iter().map(|&(_, subject)| subject)));
    let mut notes = Vec::new();
    if subjects.is_empty() {
        return Ok(notes);
    }
    for (project, held) in placement::across_projects(&writer.ledger, &subjects)? {
        let left = held.into_iter().filter(|subject| !planned.contains(&(&*project, *subject)));
        notes.extend(
            left.map(|subject| format!("{} also has data in the project {}", quoted(subject), quoted(&project))),
        );
    }
    Ok(notes)
}
