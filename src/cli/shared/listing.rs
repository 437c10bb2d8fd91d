//! The output of the `list` commands. JSON is streamed item by item, so its memory use does not
//! grow with the list.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::globals::Context;
use super::output::{self, written};

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Limit {
    /// Show only the first N
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
}

pub struct Listing<'a> {
    plural: &'a str,
    headings: &'a [&'a str],
    limit: Limit,
    json: Option<BufWriter<StdoutLock<'static>>>,
    rows: Vec<Vec<String>>,
    count: u64,
    pub warnings: Vec<String>,
}

impl<'a> Listing<'a> {
    pub fn new(context: &Context, plural: &'a str, headings: &'a [&'a str], limit: Limit) -> Self {
        let json = context.json.then(output::buffered);
        Self { plural, headings, limit, json, rows: Vec::new(), count: 0, warnings: Vec::new() }
    }

    pub fn push(&mut self, item: &impl Serialize, row: impl FnOnce() -> Vec<String>) -> Result<()> {
        if self.limit.limit == Some(self.count) {
            return Ok(());
        }
        self.count += 1;
        let Some(out) = &mut self.json else {
            self.rows.push(row());
            return Ok(());
        };
        written(if self.count == 1 { write!(out, "{{\"{}\": [\n  ", self.plural) } else { write!(out, ",\n  ") })?;
        written(serde_json::to_writer(out, item).map_err(io::Error::from))
    }

    pub fn of<T: Serialize>(
        mut self,
        items: impl IntoIterator<Item = T>,
        row: impl Fn(&T) -> Vec<String>,
    ) -> Result<()> {
        items.into_iter().try_for_each(|item| self.push(&item, || row(&item)))?;
        self.end()
    }

    pub fn end(self) -> Result<()> {
        let Self { plural, headings, json, rows, count, warnings, .. } = self;
        let Some(mut out) = json else {
            let text = if count == 0 { format!("No {plural}.") } else { output::table(headings, rows) };
            return output::print(&text).map(|()| output::warn(&warnings));
        };
        let items = if count == 0 { format!("{{\"{plural}\": []") } else { "\n]".to_owned() };
        let warnings = if warnings.is_empty() { String::new() } else { format!(", \"warnings\": {}", json!(warnings)) };
        written(writeln!(out, "{items}, \"count\": {count}{warnings}}}").and_then(|()| out.flush()))
    }
}
