//! The command line. Each command has a file: its arguments, one call, and how the result is shown.

mod check;
mod completions;
mod config;
mod enable;
mod export;
mod fact;
mod forget;
mod hold;
mod import;
mod init;
mod log;
mod policy;
mod proof;
mod receipt;
mod report;
mod request;
mod scan;
mod scrub;
mod stats;
mod store;
mod subject;

mod shared;

#[cfg(test)]
mod generated;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::shared::errors;
pub use self::shared::errors::report;
use self::shared::globals::Globals;

/// Make an AI agent's memory forget a fact or a person, to the byte, with proof
#[derive(Parser)]
#[command(name = "forgetctl", version, max_term_width = 100, disable_help_subcommand = true)]
#[command(after_help = "Examples:
  forgetctl init
  forgetctl import memories.jsonl
  forgetctl forget subject usr_42 --mode delete

Exit status: 0 done, 1 failure, 2 bad call or input, 3 not found, 4 refused,
5 a check failed, 6 erased but unfinished, 7 locked.")]
struct Cli {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Subcommand)]
enum Action {
    Init(init::Args),
    Import(import::Args),
    Export(export::Args),
    #[command(subcommand)]
    Subject(subject::Action),
    #[command(subcommand)]
    Fact(fact::Action),
    #[command(subcommand)]
    Forget(forget::Action),
    #[command(subcommand)]
    Enable(enable::Action),
    #[command(subcommand)]
    Receipt(receipt::Action),
    #[command(subcommand)]
    Request(request::Action),
    #[command(subcommand)]
    Proof(proof::Action),
    #[command(subcommand)]
    Policy(policy::Action),
    #[command(subcommand)]
    Hold(hold::Action),
    #[command(subcommand)]
    Log(log::Action),
    #[command(subcommand)]
    Store(store::Action),
    #[command(subcommand)]
    Config(config::Action),
    Scrub(scrub::Args),
    Scan(scan::Args),
    Stats(stats::Args),
    Report(report::Args),
    Check(check::Args),
    Completions(completions::Args),
}

pub fn run() -> Result<()> {
    errors::report_interruptions()?;
    std::env::args_os()
        .try_for_each(|argument| crate::stores::registry::refuse_credentials(&argument.to_string_lossy()))?;
    let matches = match Cli::command().try_get_matches() {
        Ok(matches) => matches,
        Err(error) => return shared::usage::explain(&error, Cli::command()),
    };
    let Cli { action, globals } = Cli::from_arg_matches(&matches)?;
    let context = &globals.resolve()?;
    match action {
        Action::Init(args) => args.run(context),
        Action::Import(args) => args.run(context),
        Action::Export(args) => args.run(context),
        Action::Subject(action) => action.run(context),
        Action::Fact(action) => action.run(context),
        Action::Forget(action) => action.run(context),
        Action::Enable(action) => action.run(context),
        Action::Receipt(action) => action.run(context),
        Action::Request(action) => action.run(context),
        Action::Proof(action) => action.run(context),
        Action::Policy(action) => action.run(context),
        Action::Hold(action) => action.run(context),
        Action::Log(action) => action.run(context),
        Action::Store(action) => action.run(context),
        Action::Config(action) => action.run(context),
        Action::Scrub(args) => args.run(context),
        Action::Scan(args) => args.run(context),
        Action::Stats(args) => args.run(context),
        Action::Report(args) => args.run(context),
        Action::Check(args) => args.run(context),
        Action::Completions(args) => args.run(Cli::command()),
    }
}
