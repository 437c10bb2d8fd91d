mod add;
mod discover;
mod draft;
mod kind_options;

use anyhow::Result;
use clap::ValueHint::Other;

use super::shared::confirm::Confirm;
use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::{output, receipts};
use crate::ledger::attachments;
use crate::ops::{attach, prune};

/// Attach other programs' databases and vector stores, so that erasures reach them
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl store add chat checkpoints.db --preset langgraph-checkpoints")]
pub enum Action {
    Add(Box<add::Args>),
    Discover(discover::Args),
    Draft(draft::Args),
    /// List the attached stores
    #[command(after_help = "Example:\n  forgetctl store list")]
    List(Limit),
    /// Erase the orphans: rows whose parent is gone, so that no subject reaches them
    #[command(after_help = "Example:\n  forgetctl store prune chat --dry-run")]
    Prune {
        /// The store's name
        #[arg(value_hint = Other)]
        name: String,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Detach a store; its data is left as it is
    #[command(after_help = "Example:\n  forgetctl store remove chat")]
    Remove {
        /// The store's name
        #[arg(value_hint = Other)]
        name: String,
    },
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Add(args) => args.run(context),
            Self::Discover(args) => args.run(context),
            Self::Draft(args) => args.run(context),
            Self::List(limit) => {
                let stores = attachments::with_manual_steps(&context.ledger()?.db, context.project())?;
                Listing::new(context, "stores", &["STORE", "PROJECT", "MAP", "PATH"], limit).of(stores, |store| {
                    vec![
                        store.name.clone(),
                        store.project_id.clone(),
                        match &store.preset {
                            Some(preset) => preset,
                            None if store.manual_text().is_some() => "manual",
                            None if store.settings.unmapped => "unmapped",
                            None => "own",
                        }
                        .to_owned(),
                        store.path.clone(),
                    ]
                })
            }
            Self::Prune { name, confirm } => context.with_writer(|writer| {
                let prune = |run| prune::prune(writer, &name, run);
                let outcome = prune(confirm.ask(writer, prune)?)?;
                let shown = match outcome.receipts.first() {
                    Some(receipt) => {
                        context.show(receipt, &receipts::warnings(&outcome), || receipts::render(&outcome.receipts))
                    }
                    None => Ok(()),
                };
                output::ending(shown, outcome.shortfall)
            }),
            Self::Remove { name } => context.with_writer(|writer| {
                let store = attach::remove(writer, &name)?;
                context.show(&store, &[], || format!("Removed the store {}; erasures no longer reach it", store.name))
            }),
        }
    }
}
