//! Erases a fact or a person from an AI agent's memory, with a receipt that is true to the byte.
//!
//! Each group of modules below uses only the groups after it; see `docs/architecture.md`.

mod cli;

mod attach;
mod forget;
mod health;
mod holds;
mod policies;
mod replay;
mod requests;
mod setup;
mod transfer;

mod erasure;

mod audit;
mod import;
mod stores;

mod ledger;

mod proof;
mod scrub;

mod base;

use std::process::ExitCode;

fn main() -> ExitCode {
    match cli::run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => cli::report(&base::error::Failure::of(&error)).into(),
    }
}
