use std::io::{IsTerminal, stdout};

use anyhow::Result;
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use serde::Serialize;
use strum::VariantArray;

use super::shared::confirm::Confirm;
use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::outcome::Receipts;
use super::shared::output;
use crate::base::text::{counted, quoted};
use crate::base::time::Period;
use crate::ledger::policies::Policy;
use crate::ops::policies::{self, Described, Skipped};
use crate::proof::entry::PolicyState;

/// Set the ledger's policies, and run its retention rules
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl policy toggle purge-traces --enabled true\n  forgetctl policy run --yes")]
pub enum Action {
    /// List the policies
    #[command(after_help = "Example:\n  forgetctl policy list")]
    List(Limit),
    /// Turn a policy on or off
    #[command(after_help = "Example:\n  forgetctl policy toggle four-eyes --enabled true")]
    Toggle {
        /// The policy; a store's is purge-store:NAME
        #[arg(value_parser = PolicyIdParser)]
        id: String,
        /// The value to give it [default: the opposite of what it has]
        #[arg(long, value_name = "BOOL")]
        enabled: Option<bool>,
    },
    /// Set the age at which a retention rule acts
    #[command(after_help = "Example:\n  forgetctl policy set purge-events --after 90d")]
    Set {
        /// The policy; a store's is purge-store:NAME
        #[arg(value_parser = PolicyIdParser)]
        id: String,
        /// A whole number and a unit: w, d, h or s
        #[arg(long, value_name = "AGE", allow_hyphen_values = true, value_hint = clap::ValueHint::Other)]
        after: Period,
    },
    /// Apply the retention rules that are on; silent in cron if nothing is due
    #[command(after_help = "Example:\n  forgetctl policy run --yes")]
    Run(Confirm),
}

/// Offers the policies' ids for shell completion, but accepts any id. An unknown id then fails as
/// `policy_not_found`, not as a usage error.
#[derive(Clone)]
struct PolicyIdParser;

impl TypedValueParser for PolicyIdParser {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Policy::VARIANTS.iter().map(<&str>::from).map(PossibleValue::new)))
    }
}

#[derive(Serialize)]
struct Changed {
    #[serde(flatten)]
    policy: Described,
    message: String,
}

fn on_or_off(state: &PolicyState) -> &'static str {
    if state.enabled { "on" } else { "off" }
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::List(limit) => Listing::new(context, "policies", &["POLICY", "STATE", "AFTER", "EFFECT"], limit).of(
                policies::list(&context.ledger()?.db)?,
                |Described { state, name }| {
                    vec![
                        state.id.clone(),
                        on_or_off(state).to_owned(),
                        state.after.map_or("-".to_owned(), |age| age.to_string()),
                        (*name).to_owned(),
                    ]
                },
            ),
            Self::Toggle { id, enabled } => {
                context.with_writer(|writer| show(context, policies::toggle(writer, &id, enabled)?))
            }
            Self::Set { id, after } => {
                context.with_writer(|writer| show(context, policies::set_age(writer, &id, after)?))
            }
            Self::Run(confirm) => context.with_writer(|writer| {
                let apply = |run| policies::run(writer, context.project(), run);
                let (outcome, skipped) = apply(confirm.ask(writer, |run| Ok(apply(run)?.0))?)?;
                let all = Receipts { db: &writer.ledger.db, outcome: &outcome };
                let mut warnings = [all.warnings()?, skip_warnings(&skipped)].concat();
                // Under cron, warn only if there is other output. Otherwise this would be mailed
                // every night.
                if !skipped.stores_not_reached.is_empty()
                    && (context.json || confirm.dry_run || !outcome.receipts.is_empty() || stdout().is_terminal())
                {
                    warnings.push(format!("age rules do not reach stores: {}", skipped.stores_not_reached.join(", ")));
                }
                let heading =
                    if outcome.receipts.is_empty() { output::if_terminal("Nothing is due.") } else { String::new() };
                let shown = all.show(context, &skipped, &heading, &warnings);
                output::ending(shown, outcome.shortfall)
            }),
        }
    }
}

fn show(context: &Context, policy: Described) -> Result<()> {
    let age = policy.state.after.map_or(String::new(), |age| format!(", with an age of {age}"));
    let view = Changed { message: format!("{} is {}{age}", policy.state.id, on_or_off(&policy.state)), policy };
    context.show(&view, &[], || view.message.clone())
}

fn skip_warnings(skipped: &Skipped) -> Vec<String> {
    let mut warnings = Vec::new();
    if skipped.skipped_held > 0 {
        warnings.push(format!("skipped {} under a legal hold", counted(skipped.skipped_held, "record")));
    }
    if let Some(first) = skipped.unreadable.first() {
        let count = counted(skipped.unreadable.len() as u64, "record");
        let id = quoted(&first.id);
        warnings.push(format!("skipped {count} whose time cannot be read, such as {id} in {}", first.keyspace));
    }
    if skipped.skipped_undated > 0 {
        let count = counted(skipped.skipped_undated, "row");
        warnings.push(format!("skipped {count} of stores, whose age cannot be told"));
    }
    warnings
}
