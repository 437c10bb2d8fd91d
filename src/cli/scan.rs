use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::shared::args::not_blank;
use super::shared::globals::Context;
use super::shared::output::{self, clipped};
use crate::base::error::Kind;
use crate::base::text::counted;
use crate::ops;
use crate::sqlite::scan::{Finding, Scan, Unread};

const LONGEST_KEY: usize = 60;

/// Say where a text still stands: in a row, an index, free space or a side file
///
/// Never changes a database. Letter case counts, except in full-text indexes. The exit status is 0
/// only if everything was read and nothing was found.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl scan person@example.com checkpoints.db")]
pub struct Args {
    /// The text to look for, taken literally
    #[arg(value_parser = not_blank, value_hint = clap::ValueHint::Other)]
    text: String,
    /// SQLite files or folders to look in [default: the ledger, its audit log and its stores]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Document<'a> {
    findings: &'a BTreeSet<Finding>,
    count: usize,
    scanned: &'a [String],
    unread: &'a [Unread],
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut scan = Scan::new(&self.text, context.location.wait);
        if self.paths.is_empty() {
            ops::scan::everything(&context.location, context.project(), &mut scan)?;
        }
        self.paths.iter().for_each(|path| ops::scan::named(path, &context.location, &mut scan));

        let Scan { findings, unread, paths, .. } = &scan;
        let warnings: Vec<_> =
            unread.iter().map(|unread| format!("{} was not read in full: {}", unread.path, unread.reason)).collect();
        let shown =
            context.show(&Document { findings, count: findings.len(), scanned: paths, unread }, &warnings, || {
                match findings.len() {
                    0 if unread.is_empty() => format!("Not found in {}.", counted(paths.len() as u64, "file")),
                    0 => String::new(),
                    _ => output::table(&["FILE", "PLACE", "WHERE"], findings.iter().map(row)),
                }
            });
        let found = (!findings.is_empty()).then(|| {
            Kind::TextFound.because(format!("the text stands in {}", counted(findings.len() as u64, "place")))
        });
        output::ending(
            shown,
            found.or_else(|| {
                (!unread.is_empty()).then(|| Kind::Io.because("the text may be in what could not be read"))
            }),
        )
    }
}

fn row(finding: &Finding) -> Vec<String> {
    let path = Path::new(&finding.path);
    let file = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    let mut place = [&finding.table, &finding.column].into_iter().flatten().cloned().collect::<Vec<_>>().join(".");
    place.extend(finding.key.iter().map(|key| format!(" at {}", clipped(key, LONGEST_KEY))));
    place.extend(finding.page.map(|page| format!("page {page}")));
    vec![file.display().to_string(), finding.place.to_string(), place]
}
