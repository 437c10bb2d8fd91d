mod view;

use anyhow::Result;
use clap::ValueHint::Other;

use self::view::{Approval, HEADINGS, RequestView};
use super::shared::args::{FromFile, one_of};
use super::shared::confirm::Confirm;
use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::{output, receipts};
use crate::base::error::Kind;
use crate::base::time::LocalTime;
use crate::ledger::{self, keyspace::Keyspace, requests::Request};
use crate::ops::padded_ids;
use crate::ops::requests::{self, NewRequest};
use crate::proof::entry::{Regulation, RequestStatus};
use crate::subjects::placement::Checks;

/// Take erasure requests, and decide them in time
#[derive(clap::Subcommand)]
#[command(after_help = "Example:
  forgetctl request create --keyspace subjects --id usr_42 --reason \"Art. 17\"
  forgetctl request approve 5d1c07aa")]
pub enum Action {
    /// File a request; nothing is erased until it is approved
    #[command(after_help = "Example:\n  forgetctl request create --keyspace subjects --id usr_42 --reason \"Art. 17\"")]
    Create(Create),
    /// List requests, with the days left on each
    #[command(after_help = "Example:\n  forgetctl request list --status pending")]
    List {
        /// Only those with this status
        #[arg(long, value_parser = one_of::<RequestStatus>())]
        status: Option<RequestStatus>,
        /// Only pending ones whose due day has passed
        #[arg(long)]
        overdue: bool,
        #[command(flatten)]
        limit: Limit,
    },
    /// Show one request
    #[command(after_help = "Example:\n  forgetctl request show 5d1c07aa")]
    Show(Id),
    /// Approve a request, which deletes what it names
    #[command(after_help = "Example:\n  forgetctl request approve 5d1c07aa --yes")]
    Approve {
        #[command(flatten)]
        request: Id,
        /// Take subjects' ids as they are, even if stored ones are spelt much like them
        #[arg(long)]
        exact: bool,
        /// Erase the others, if some of its subjects are under a legal hold
        #[arg(long)]
        skip_held: bool,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Reject a request
    #[command(after_help = "Example:\n  forgetctl request reject 5d1c07aa --reason \"identity not confirmed\"")]
    Reject(Explained),
    /// Move the due date, once and before it passes: by two months (GDPR) or 45 days (CCPA)
    #[command(after_help = "Example:\n  forgetctl request extend 5d1c07aa --reason \"awaiting proof of identity\"")]
    Extend(Explained),
}

#[derive(clap::Args)]
pub struct Id {
    /// The request's id, or a unique beginning of it
    #[arg(value_hint = Other)]
    id: String,
}

#[derive(clap::Args)]
pub struct Explained {
    #[command(flatten)]
    request: Id,
    /// Why; kept with the request, never logged
    #[arg(long, value_name = "TEXT", value_hint = Other)]
    reason: String,
}

#[derive(clap::Args)]
pub struct Create {
    /// What the ids name: subjects, facts, events, conflict_sets, context_traces, STORE.TABLE or orphans
    #[arg(long, value_hint = Other)]
    keyspace: String,
    /// The ids to erase
    #[arg(long, num_args = 1.., value_hint = Other)]
    id: Vec<String>,
    #[command(flatten)]
    list: FromFile,
    /// Keep the spaces inside the quotes of the list's ids
    #[arg(long, requires = "from_file")]
    exact: bool,
    /// Why; kept with the request, never logged
    #[arg(long, value_name = "TEXT", value_hint = Other)]
    reason: String,
    /// Who asked
    #[arg(long, value_name = "WHO", value_hint = Other, default_value = ledger::requests::ANONYMOUS)]
    requester: String,
    /// Sets the due date: one month (gdpr) or 45 days (ccpa)
    #[arg(long, value_parser = one_of::<Regulation>(), default_value = "gdpr")]
    regulation: Regulation,
    /// When the request arrived, as 2026-01-31 or 2026-01-31T18:00-08:00 [default: now, in UTC]
    #[arg(long, value_name = "DATE", value_hint = Other)]
    received: Option<LocalTime>,
    /// File one request in every project that holds the ids
    #[arg(long)]
    all_projects: bool,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Create(args) => args.run(context),
            Self::List { status, overdue, limit } => {
                let views =
                    ledger::requests::list(&context.ledger()?.db, context.project())?.into_iter().map(RequestView::of);
                let wanted = views.filter(|view| {
                    status.is_none_or(|status| view.state.status == status) && (view.overdue || !overdue)
                });
                Listing::new(context, "requests", HEADINGS, limit).of(wanted, RequestView::row)
            }
            Self::Show(Id { id }) => show(context, ledger::requests::get(&context.ledger()?.db, &id)?),
            Self::Approve { request: Id { id }, exact, skip_held, confirm } => context.with_writer(|writer| {
                let approve =
                    |run| requests::approve(writer, &id, Checks { exact, require_match: false, skip_held }, run);
                let outcome = approve(confirm.ask(writer, approve)?)?;
                let shown = Approval::of(&outcome).map_or(Ok(()), |approval| {
                    context.show(&approval, &receipts::warnings(&outcome), || receipts::render(&outcome.receipts))
                });
                output::ending(shown, outcome.shortfall)
            }),
            Self::Reject(Explained { request, reason }) => {
                context.with_writer(|writer| show(context, requests::reject(writer, &request.id, &reason)?))
            }
            Self::Extend(Explained { request, reason }) => {
                context.with_writer(|writer| show(context, requests::extend(writer, &request.id, &reason)?))
            }
        }
    }
}

impl Create {
    fn run(self, context: &Context) -> Result<()> {
        let listed = self.list.or_typed(self.id, self.exact, Kind::InvalidRequest)?;
        let new = NewRequest {
            keyspace: &self.keyspace,
            ids: listed.iter().map(|listed| &*listed.id).collect(),
            reason: &self.reason,
            requester: &self.requester,
            regulation: self.regulation,
            received: self.received,
        };
        context.with_writer(|writer| {
            let within = context.within(self.all_projects);
            if Keyspace::named(&self.keyspace) == Some(Keyspace::Subjects) {
                padded_ids::refuse_stored(&writer.ledger, within, &listed)?;
            }
            let created = requests::create(writer, within, &new)?.into_iter();
            if self.all_projects {
                Listing::new(context, "requests", HEADINGS, Limit::default())
                    .of(created.map(RequestView::of), RequestView::row)
            } else {
                created.into_iter().try_for_each(|request| show(context, request))
            }
        })
    }
}

fn show(context: &Context, request: Request) -> Result<()> {
    let view = RequestView::of(request);
    context.show(&view, &view.warnings(), || view.card())
}
