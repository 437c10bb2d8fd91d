use anyhow::Result;

use super::shared::args::not_blank;
use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::receipts::{HEADINGS, render, row};
use crate::erasure::receipt::view::ReceiptView;
use crate::ledger::{projects, receipts};

/// Look at the receipts of erasures
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl receipt list --subject usr_42")]
pub enum Action {
    /// List receipts, oldest first
    #[command(after_help = "Example:\n  forgetctl receipt list --subject usr_42")]
    List {
        /// Only this subject's, found by its reference; needs the key
        #[arg(long, value_name = "ID", value_parser = not_blank)]
        subject: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Show one receipt
    #[command(after_help = "Example:\n  forgetctl receipt show 0b6f41c2")]
    Show {
        /// The receipt's forget_id, or a unique beginning of it
        #[arg(value_hint = clap::ValueHint::Other)]
        id: String,
    },
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        let ledger = context.ledger()?;
        let _snapshot = ledger.snapshot()?;
        let db = &ledger.db;
        match self {
            Self::Show { id } => {
                let view = ReceiptView::of(db, receipts::get(db, &id)?)?;
                context.show(&view, &[], || render(std::slice::from_ref(&view)))
            }
            Self::List { subject, limit } => {
                let stored = match subject {
                    None => receipts::list(db, context.project())?,
                    Some(subject) => {
                        let key = ledger.key(&context.location.key)?;
                        let projects = projects::covered(db, context.project())?;
                        receipts::of_subject(
                            db,
                            &Vec::from_iter(projects.iter().map(|project| key.subject_ref(project, &subject))),
                        )?
                    }
                };
                let views = stored.into_iter().map(|stored| ReceiptView::of(db, stored)).collect::<Result<Vec<_>>>()?;
                Listing::new(context, "receipts", HEADINGS, limit).of(views, row)
            }
        }
    }
}
