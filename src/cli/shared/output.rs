//! Results on standard output, as tables or as JSON. Every cell is escaped here.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write, stderr, stdout};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use comfy_table::presets::NOTHING;
use comfy_table::{Attribute, Cell, ColumnConstraint, ContentArrangement, Table};
use serde::Serialize;
use textwrap::{Options, WordSplitter};

use super::globals::Context;
use crate::base::error::{Failure, Kind};
use crate::base::text::escape;

/// Columns no wider than a UUID are never wrapped, so that ids can be copied.
const UNBROKEN_WIDTH: u16 = 36;

fn colour_is_wanted() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub const ERROR: Style = AnsiColor::Red.on_default();
pub const HINT: Style = Style::new().bold();
const WARNING: Style = AnsiColor::Yellow.on_default();

/// Styles a label for standard error. The label stays plain if that is not a terminal, or if
/// `NO_COLOR` is set.
pub fn label(style: Style, text: &str) -> String {
    if colour_is_wanted() && stderr().is_terminal() { format!("{style}{text}{style:#}") } else { text.to_owned() }
}

pub fn buffered() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, stdout().lock())
}

/// Turns a failed write to standard output into an error which says that only the output was lost.
pub fn written(outcome: io::Result<()>) -> Result<()> {
    Ok(outcome.map_err(|cause| {
        Kind::Io
            .because(format!("cannot write the output: {cause}"))
            .hint("only the output is lost; any change was stored")
    })?)
}

pub fn print(text: &str) -> Result<()> {
    // In one write, so that `| head -1` does not close the pipe on a short result.
    if text.is_empty() { Ok(()) } else { written(stdout().write_all(format!("{text}\n").as_bytes())) }
}

/// Escapes `text` and puts `label` before it. Given a terminal's `width`, wraps the result between
/// words, never inside an id.
fn wrapped(width: Option<u16>, label: &str, text: &str, indent: usize) -> String {
    let text = escape(text);
    let indent = " ".repeat(indent);
    let Some(width) = width else { return format!("{label}{text}") };
    let options = Options::new(width.into()).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&text, options.initial_indent(label).subsequent_indent(&indent))
}

/// Formats a labelled message for standard error.
pub fn notice(label: &str, text: &str) -> String {
    wrapped(Table::new().use_stderr().width(), &format!("{label} "), text, 2)
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        let _ = writeln!(stderr(), "{}", notice(&label(WARNING, "warning:"), warning));
    }
}

/// Returns `text` if standard output is a terminal, and otherwise an empty string. This keeps
/// routine messages out of a cron job's mail.
pub fn if_terminal(text: &str) -> String {
    if stdout().is_terminal() { text.to_owned() } else { String::new() }
}

#[derive(Serialize)]
struct WithWarnings<'a, T> {
    #[serde(flatten)]
    document: &'a T,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
}

impl Context {
    /// Prints `document` with `--json`, and otherwise the text that `render_text` returns. With
    /// `--json` the warnings go into the document, so that standard error holds only errors.
    pub fn show<T: Serialize>(
        &self,
        document: &T,
        warnings: &[String],
        render_text: impl FnOnce() -> String,
    ) -> Result<()> {
        if !self.json {
            let printed = print(&render_text());
            warn(warnings);
            return printed;
        }
        let mut out = buffered();
        let serialized = serde_json::to_writer_pretty(&mut out, &WithWarnings { document, warnings });
        written(serialized.map_err(io::Error::from).and_then(|()| writeln!(out)).and_then(|()| out.flush()))
    }
}

/// Returns a command's result. Its own `failure` takes priority over an error in writing the
/// output, so that a closed pipe cannot hide a failed erasure.
pub fn ending(shown: Result<()>, failure: Option<Failure>) -> Result<()> {
    failure.map_or(shown, |failure| Err(failure.into()))
}

pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    let emphasis = if colour_is_wanted() { vec![Attribute::Bold] } else { Vec::new() };
    table.set_header(headings.iter().map(|heading| Cell::new(heading).add_attributes(emphasis.clone())));
    table.add_rows(rows.into_iter().map(|row| Vec::from_iter(row.iter().map(|cell| escape(cell)))));
    let is_id_first = table.column_max_content_widths().first().is_some_and(|&width| width <= UNBROKEN_WIDTH);
    for column in table.column_iter_mut() {
        column.set_padding((0, if column.index + 1 < headings.len() { 2 } else { 0 }));
        if column.index == 0 && is_id_first {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    table.trim_fmt()
}

/// Renders a heading with labelled values below it. Empty values are left out.
pub fn fields<'a>(heading: &str, fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let fields: Vec<_> = fields.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let columns = Table::new().width();
    let lines = fields.iter().map(|(label, value)| wrapped(columns, &format!("  {label:width$}  "), value, width + 4));
    lines.fold(escape(heading), |text, line| text + "\n" + &line)
}

/// Returns a prefix of a request's or a receipt's id. Commands accept it in place of the full id.
pub fn short(id: &str) -> String {
    id.chars().take(8).collect()
}

pub fn clipped(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
