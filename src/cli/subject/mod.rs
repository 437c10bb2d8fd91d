mod card;

use anyhow::Result;
use clap::ValueHint::Other;
use serde::Serialize;

use super::shared::args::not_blank;
use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::output;
use crate::base::error::Kind;
use crate::base::text::{counted, quoted};
use crate::ledger::records::Counts;
use crate::ops::inventory;
use crate::ops::people::{self, Linked};
use crate::subjects::people::Alias;

const HEADINGS: &[&str] = &["SUBJECT", "PROJECT", "FACTS", "EVENTS", "CONFLICTS", "TRACES", "STORES"];

/// Look at subjects, and say which ids are one person's
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl subject show usr_42")]
pub enum Action {
    /// List the subjects of the ledger and its stores
    #[command(after_help = "Example:\n  forgetctl subject list --project support")]
    List(Limit),
    /// Show what is held on a person: ids, rows, holds, requests and erasures
    #[command(after_help = "Example:\n  forgetctl subject show usr_42 --records")]
    Show {
        #[command(flatten)]
        id: Id,
        /// List each memory and conversation, with the keyspace and id that a request takes
        #[arg(long)]
        records: bool,
        /// Take the id without its aliases
        #[arg(long)]
        exact: bool,
    },
    /// Make several ids one person, so that what names one of them covers all
    #[command(after_help = "Example:\n  forgetctl subject link usr_42 ann@example.test")]
    Link {
        #[command(flatten)]
        ids: Ids,
        /// Take the ids as they are, even if a stored one is spelt much like one of them
        #[arg(long)]
        exact: bool,
    },
    /// Take linked ids away from a person
    #[command(after_help = "Example:\n  forgetctl subject unlink usr_42 ann@example.test")]
    Unlink(Ids),
    /// Log that an erased person is a user again, which ends the reports and the block on imports
    #[command(after_help = "Example:\n  forgetctl subject readmit usr_42")]
    Readmit {
        #[command(flatten)]
        id: Id,
        /// Only this id, as when it has been given to someone else
        #[arg(long)]
        exact: bool,
    },
}

#[derive(clap::Args)]
pub struct Id {
    /// Any of the person's ids
    #[arg(value_parser = not_blank, value_hint = Other)]
    subject: String,
}

#[derive(clap::Args)]
pub struct Ids {
    #[command(flatten)]
    id: Id,
    /// The other ids
    #[arg(value_name = "ALIAS", required = true, value_parser = not_blank, value_hint = Other)]
    aliases: Vec<String>,
}

#[derive(Serialize)]
struct Person<'a> {
    subject_id: &'a str,
    project_id: &'a str,
    aliases: &'a [Alias],
}

impl Ids {
    fn all(&self) -> Vec<&str> {
        [&self.id.subject].into_iter().chain(&self.aliases).map(String::as_str).collect()
    }
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        let project = context.project();
        match self {
            Self::List(limit) => list(context, limit),
            Self::Show { id, records, exact } => {
                let ledger = context.current_ledger()?;
                let key = ledger.key(&context.location.key)?;
                let dossier = inventory::dossier(&ledger, &key, project, &id.subject, exact, records)?;
                let errors = Vec::from_iter(dossier.stores.iter().filter_map(|store| store.error.clone()));
                let shown = context.show(&dossier, &card::warnings(&dossier), || card::render(&dossier));
                output::ending(shown, (!errors.is_empty()).then(|| Kind::StoreFailed.because(errors.join("\n"))))
            }
            Self::Link { ids, exact } => {
                context.with_writer(|writer| show(context, &ids, people::link(writer, project, &ids.all(), exact)?))
            }
            Self::Unlink(ids) => context.with_writer(|writer| {
                show(context, &ids, people::unlink(writer, project, &ids.id.subject, &ids.all()[1..])?)
            }),
            Self::Readmit { id, exact } => context.with_writer(|writer| {
                let readmitted = people::readmit(writer, project, &id.subject, exact)?;
                let ids = counted(readmitted.subject_refs.len() as u64, "id");
                context.show(&readmitted, &[], || format!("Readmitted {}, under {ids}", quoted(&id.subject)))
            }),
        }
    }
}

fn list(context: &Context, limit: Limit) -> Result<()> {
    let (subjects, warnings) = inventory::subjects(&context.current_ledger()?, context.project())?;
    let has_stores = subjects.iter().any(|subject| !subject.stores.is_empty());
    // The last column, STORES, is shown only if a subject has rows in a store.
    let headings = if has_stores { HEADINGS } else { &HEADINGS[..HEADINGS.len() - 1] };
    let mut listing = Listing::new(context, "subjects", headings, limit);
    listing.warnings = warnings;
    listing.of(subjects, |subject| {
        let Counts { facts, events, conflict_sets, context_traces } = subject.counts;
        let mut row = vec![subject.subject_id.clone(), subject.project_id.clone()];
        row.extend([facts, events, conflict_sets, context_traces].map(|count| count.to_string()));
        if has_stores {
            row.push(Vec::from_iter(subject.stores.iter().cloned()).join(", "));
        }
        row
    })
}

fn show(context: &Context, ids: &Ids, Linked { project, person, without_data }: Linked) -> Result<()> {
    let subject = &ids.id.subject;
    let mut warnings = Vec::from_iter(without_data.iter().map(|id| format!("nothing is stored under {}", quoted(id))));
    if let Some(reason) = &person.ambiguity {
        warnings.push(card::ambiguity_warning(subject, reason));
    }
    context.show(&Person { subject_id: subject, project_id: &project, aliases: &person.aliases }, &warnings, || {
        let has = if person.aliases.is_empty() { " has no other id" } else { "" };
        output::fields(&format!("{} in {}{has}", quoted(subject), quoted(&project)), card::aliases(&person.aliases))
    })
}
