//! Errors on standard error, as text or as JSON.

use std::io::{Write, stderr};

use anyhow::Result;
use serde::Serialize;

use super::output::{self, ERROR, HINT};
use crate::base::error::{Failure, Kind};

#[derive(Serialize)]
struct Document<'a> {
    error: &'a Failure,
}

/// Whether errors are to be printed as JSON. Reads the raw arguments, because the error may be that
/// they do not parse.
pub fn wants_json() -> bool {
    let is_on = |value: String| !["", "0", "n", "no", "f", "false", "off"].contains(&value.to_lowercase().as_str());
    std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json")
        || std::env::var("FORGETCTL_JSON").is_ok_and(is_on)
}

/// Prints the failure, and returns its exit status.
pub fn report(failure: &Failure) -> u8 {
    let text = if wants_json() {
        serde_json::to_string(&Document { error: failure }).unwrap_or_default()
    } else {
        let heading = output::label(ERROR, &format!("error[{}]:", failure.kind));
        let labels = std::iter::once(heading.as_str()).chain(std::iter::repeat(" "));
        let lines = labels.zip(failure.message.split('\n')).map(|(label, line)| output::notice(label, line));
        let hint = failure.hint.iter().map(|hint| output::notice(&output::label(HINT, "hint:"), hint));
        lines.chain(hint).collect::<Vec<_>>().join("\n")
    };
    // With standard error closed, the exit status is all that can be said.
    let _ = writeln!(stderr(), "{text}");
    failure.kind.exit_status()
}

/// Makes Ctrl-C print an error and exit at once. That is safe because every change is a
/// transaction.
pub fn report_interruptions() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        let failure = Kind::Interrupted
            .because("interrupted; each change is stored whole or not at all")
            .hint("`forgetctl check` shows whether an erasure is left to finish");
        std::process::exit(report(&failure).into())
    })?)
}
