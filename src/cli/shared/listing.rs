//! Listings. Their JSON is written item by item, so that a long one takes no memory.

use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Result;
use serde::Serialize;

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
}

impl<'a> Listing<'a> {
    pub fn new(context: &Context, plural: &'a str, headings: &'a [&'a str], limit: Limit) -> Self {
        Self { plural, headings, limit, json: context.json.then(output::buffered), rows: Vec::new(), count: 0 }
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
        match (self.json, self.count) {
            (Some(mut out), 0) => {
                written(writeln!(out, "{{\"{}\": [], \"count\": 0}}", self.plural).and_then(|()| out.flush()))
            }
            (Some(mut out), count) => written(writeln!(out, "\n], \"count\": {count}}}").and_then(|()| out.flush())),
            (None, 0) => output::print(&format!("No {}.", self.plural)),
            (None, _) => output::print(&output::table(self.headings, self.rows)),
        }
    }
}
