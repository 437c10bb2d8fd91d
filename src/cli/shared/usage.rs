//! Turns clap's parse errors into forgetctl's typed errors.

use std::error::Error as _;
use std::io::{Write, stderr};

use anyhow::{Result, bail};
use clap::error::{ContextKind, ErrorKind};
use clap::{Command, Error};

use super::errors::wants_json;
use super::output;
use super::version::version;
use crate::base::error::{Failure, Kind};

/// Prints the help or the version, which clap also reports as errors. Returns any other error as a
/// `Failure`.
pub fn explain(error: &Error, command: Command) -> Result<()> {
    match error.kind() {
        ErrorKind::DisplayVersion => return output::print(&version()),
        ErrorKind::DisplayHelp => return output::written(error.print()),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand if !wants_json() => _ = writeln!(stderr(), "{error}"),
        _ => {}
    }
    let matches = command.ignore_errors(true).try_get_matches().unwrap_or_default();
    let path: Vec<_> =
        std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).map(|(name, _)| name).collect();
    let help = [&["forgetctl"], &path[..]].concat().join(" ");
    let failure = kind(error, &path).because(problem(error) + &advice(error)).hint(format!("see `{help} --help`"));
    bail!(Failure { field: field(error), ..failure })
}

/// Returns one piece of the error's context, or an empty string if clap did not supply it.
fn context(error: &Error, kind: ContextKind) -> String {
    error.get(kind).map(ToString::to_string).unwrap_or_default()
}

/// Returns the error's `field`: the first invalid argument, such as `from_file` for `--from-file
/// <FILE>`.
fn field(error: &Error) -> Option<String> {
    let argument = context(error, ContextKind::InvalidArg);
    let name = argument.split([' ', ',', '|']).next()?.trim_matches(['-', '<', '>', '[', ']', '.']);
    if name.is_empty() { None } else { Some(name.to_lowercase().replace('-', "_")) }
}

fn kind(error: &Error, path: &[&str]) -> Kind {
    let is_incomplete = matches!(
        error.kind(),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
            | ErrorKind::MissingSubcommand
            | ErrorKind::MissingRequiredArgument
            | ErrorKind::ArgumentConflict
    );
    let is_extra_word =
        error.kind() == ErrorKind::UnknownArgument && !context(error, ContextKind::InvalidArg).starts_with('-');
    match (path, field(error).as_deref()) {
        (["forget"], _) | (["forget", _], Some("mode")) => Kind::InvalidForgetScope,
        (["forget", _], _) if is_incomplete || is_extra_word => Kind::InvalidForgetScope,
        (["request", _], Some("received" | "regulation" | "kind")) => Kind::InvalidRequest,
        (["request", _], _) if is_incomplete => Kind::InvalidRequest,
        (["policy", "set"], Some("after")) if !is_incomplete => Kind::InvalidInput,
        _ => Kind::Usage,
    }
}

fn problem(error: &Error) -> String {
    let argument = context(error, ContextKind::InvalidArg);
    let value = context(error, ContextKind::InvalidValue);
    let prior = context(error, ContextKind::PriorArg);
    let command = context(error, ContextKind::InvalidSubcommand);
    match error.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::MissingSubcommand => {
            "a command is required".to_owned()
        }
        ErrorKind::InvalidSubcommand => format!("unrecognized subcommand '{command}'"),
        ErrorKind::UnknownArgument => format!("unexpected argument '{argument}' found"),
        ErrorKind::MissingRequiredArgument => format!("the following required arguments were not provided: {argument}"),
        ErrorKind::ArgumentConflict if prior == argument => {
            format!("the argument '{argument}' cannot be used multiple times")
        }
        ErrorKind::ArgumentConflict => format!("the argument '{argument}' cannot be used with '{prior}'"),
        ErrorKind::InvalidValue if value.is_empty() => {
            format!("a value is required for '{argument}' but none was supplied")
        }
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => {
            let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
            format!("invalid value '{value}' for '{argument}'{cause}")
        }
        ErrorKind::TooManyValues => format!("unexpected value '{value}' for '{argument}'"),
        other => other.to_string(),
    }
}

fn advice(error: &Error) -> String {
    let leads = [
        (ContextKind::ValidValue, "possible values:"),
        (ContextKind::ValidSubcommand, "the commands are"),
        (ContextKind::SuggestedSubcommand, "similar:"),
        (ContextKind::SuggestedArg, "similar:"),
        (ContextKind::SuggestedValue, "similar:"),
        (ContextKind::Suggested, "tip:"),
    ];
    let pieces = leads.into_iter().map(|(kind, lead)| (lead, context(error, kind)));
    pieces.filter(|(_, text)| !text.is_empty()).map(|(lead, text)| format!("; {lead} {text}")).collect()
}
