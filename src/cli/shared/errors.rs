//! Errors on standard error, as text or as JSON.

use std::io::{Write, stderr};

use anyhow::{Result, bail};
use clap::Command;
use clap::error::{ContextKind, ErrorKind};
use serde::Serialize;

use super::output::{self, Style};
use super::version::version;
use crate::base::error::{Failure, Kind};

#[derive(Serialize)]
struct Document<'a> {
    error: &'a Failure,
}

/// Read from the raw arguments, since an error may be that they do not parse.
fn wants_json() -> bool {
    let is_on = |value: String| !["", "0", "n", "no", "f", "false", "off"].contains(&value.to_lowercase().as_str());
    std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json")
        || std::env::var("FORGETCTL_JSON").is_ok_and(is_on)
}

/// Returns the exit status.
pub fn report(failure: &Failure) -> u8 {
    let text = if wants_json() {
        serde_json::to_string(&Document { error: failure }).unwrap_or_default()
    } else {
        let heading = Style::Error.label(&format!("error[{}]:", failure.kind));
        let labels = std::iter::once(heading.as_str()).chain(std::iter::repeat(" "));
        let lines = labels.zip(failure.message.split('\n')).map(|(label, line)| output::notice(label, line));
        let hint = failure.hint.iter().map(|hint| output::notice(&Style::Bold.label("hint:"), hint));
        lines.chain(hint).collect::<Vec<_>>().join("\n")
    };
    // With standard error closed, the exit status is all that can be said.
    let _ = writeln!(stderr(), "{text}");
    failure.kind.exit_status()
}

/// Ending at once is safe: every change is a transaction.
pub fn report_interruptions() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        let failure = Kind::Interrupted
            .because("interrupted; each change is stored whole or not at all")
            .hint("`forgetctl check` shows whether an erasure is left to finish");
        std::process::exit(report(&failure).into())
    })?)
}

/// Prints what clap has to say if that is help or the version, and otherwise gives it a type.
pub fn explain_usage(error: &clap::Error, command: Command) -> Result<()> {
    match error.kind() {
        ErrorKind::DisplayVersion => return output::print(&version()),
        ErrorKind::DisplayHelp => return output::written(error.print()),
        _ => {}
    }
    let matches = command.ignore_errors(true).try_get_matches().unwrap_or_default();
    let path: Vec<_> =
        std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()).map(|(name, _)| name).collect();
    let argument = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let field = argument
        .split([' ', ',', '|'])
        .next()
        .unwrap_or_default()
        .trim_matches(['-', '<', '>', '[', ']', '.'])
        .to_lowercase()
        .replace('-', "_");

    let lacks_command =
        matches!(error.kind(), ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::MissingSubcommand);
    let is_incomplete =
        lacks_command || matches!(error.kind(), ErrorKind::MissingRequiredArgument | ErrorKind::ArgumentConflict);
    let kind = match path[..] {
        ["forget"] => Kind::InvalidForgetScope,
        ["forget", _]
            if is_incomplete
                || field == "mode"
                || (error.kind() == ErrorKind::UnknownArgument && !argument.starts_with('-')) =>
        {
            Kind::InvalidForgetScope
        }
        ["request", _] if is_incomplete || field == "received" || field == "regulation" => Kind::InvalidRequest,
        ["policy", "set"] if field == "after" && !is_incomplete => Kind::InvalidInput,
        _ => Kind::Usage,
    };
    let rendered = error.to_string();
    if lacks_command && !wants_json() && !rendered.starts_with("error: ") {
        let _ = writeln!(stderr(), "{rendered}");
    }
    let message = match rendered.strip_prefix("error: ") {
        Some(text) => text
            .lines()
            .map(str::trim)
            .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"))
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join(" "),
        None => "a command is required".to_owned(),
    };
    let help = ["forgetctl"].into_iter().chain(path).collect::<Vec<_>>().join(" ");
    bail!(Failure {
        field: Some(field).filter(|field| !field.is_empty()),
        ..kind.because(message).hint(format!("see `{help} --help`"))
    })
}
