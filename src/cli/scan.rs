use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::shared::args::not_blank;
use super::shared::globals::Context;
use super::shared::output::{self, clipped};
use crate::base::error::Kind;
use crate::base::text::{counted, escape, shell_word};
use crate::ops::attribution::{self, Attribution, Attributions};
use crate::ops::{self};
use crate::scan::{Finding, Scan, Unread};
use crate::stores::is_server_address;

const LONGEST_KEY: usize = 60;

/// Say where a text still stands: in a row, an index, free space or a side file
///
/// Never changes a database. It ignores letter case, and sees through escapes, base64 and compression. The exit
/// status is 0 only if everything was read and nothing was found.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl scan person@example.com checkpoints.db")]
pub struct Args {
    /// The text to look for, taken literally
    #[arg(value_parser = not_blank, value_hint = clap::ValueHint::Other)]
    text: String,
    /// Files or folders to look in [default: the ledger, its audit log and its stores]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Another text to look for; may be repeated
    #[arg(long, value_name = "TEXT", value_parser = not_blank, value_hint = clap::ValueHint::Other)]
    also: Vec<String>,
    /// Let letter case count, except in full-text indexes
    #[arg(long)]
    match_case: bool,
    /// Show only this person's rows
    #[arg(long, value_name = "ID", conflicts_with = "paths", value_parser = not_blank, value_hint = clap::ValueHint::Other)]
    subject: Option<String>,
}

#[derive(Serialize)]
struct Attributed<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    #[serde(flatten)]
    attribution: Attribution,
}

#[derive(Serialize)]
struct Document<'a> {
    findings: &'a [Attributed<'a>],
    count: usize,
    scanned: &'a [String],
    unread: &'a [Unread],
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let location = &context.location;
        let project = context.project();
        let subject = self.subject.as_deref();
        // No message may repeat a server's address, which could hold a password.
        ensure!(
            !self.paths.iter().any(|path| is_server_address(&path.to_string_lossy())),
            Kind::InvalidInput
                .because("a PATH is a file or a folder, and not a server's address")
                .field("path")
                .hint("attach the server with `forgetctl store add`, and scan without a PATH")
        );
        let texts = [&[self.text][..], &self.also].concat();
        let mut scan = Scan::new(texts, !self.match_case, location.wait)?;
        let mut attributions = Attributions::default();
        if self.paths.is_empty() {
            let scanned = ops::scan::everything(location, project, &mut scan)?;
            if !scan.findings.is_empty() {
                attributions = attribution::attribute(location, project, subject, &scanned, &scan.findings)?;
            }
        }
        self.paths.iter().for_each(|path| ops::scan::named(path, location, &mut scan));

        let Scan { unread, paths, .. } = &scan;
        let Attributions { mut known, mut warnings } = attributions;
        let attributed =
            |(position, finding)| Attributed { finding, attribution: known.remove(&position).unwrap_or_default() };
        let mut findings = Vec::from_iter(scan.findings.iter().enumerate().map(attributed));
        findings.retain(|found| subject.is_none() || found.attribution.is_wanted);
        let elsewhere = (scan.findings.len() - findings.len()) as u64;
        if elsewhere > 0 {
            warnings.push(format!("a scan without --subject shows {}", counted(elsewhere, "more place")));
        }
        warnings.extend(unread.iter().map(|unread| format!("{} was not read in full: {}", unread.path, unread.reason)));
        warnings
            .extend(scan.unscannable.iter().map(|store| format!("the store {store} cannot be searched for a text")));
        let document = Document { findings: &findings, count: findings.len(), scanned: paths, unread };
        let shown = context.show(&document, &warnings, || match findings.len() {
            0 if !unread.is_empty() => String::new(),
            0 if subject.is_some() => "Not found in the subject's rows.".to_owned(),
            0 => format!("Not found in {}.", counted(paths.len() as u64, "file")),
            _ => {
                output::table(&["FILE", "PLACE", "WHERE", "CONTEXT"], findings.iter().map(|found| row(found.finding)))
                    + &records(&findings)
            }
        });
        let failure = if !findings.is_empty() {
            Some(Kind::TextFound.because(format!("the text stands in {}", counted(findings.len() as u64, "place"))))
        } else if !unread.is_empty() {
            Some(Kind::Io.because("the text may be in what could not be read"))
        } else {
            None
        };
        output::ending(shown, failure)
    }
}

fn row(finding: &Finding) -> Vec<String> {
    let path = Path::new(&finding.path);
    let file = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    let mut place = [&finding.table, &finding.column].into_iter().flatten().cloned().collect::<Vec<_>>().join(".");
    if let Some(key) = &finding.key {
        place += &format!(" at {}", clipped(key, LONGEST_KEY));
    }
    if let Some(page) = finding.page {
        place += &format!("page {page}");
    }
    vec![file.display().to_string(), finding.place.to_string(), place, finding.context.clone().unwrap_or_default()]
}

/// Lists the memories and conversations that the found rows belong to, each with its owner and the
/// arguments that erase it.
fn records(findings: &[Attributed<'_>]) -> String {
    let record = |Attributed { attribution: Attribution { keyspace, id, owner, .. }, .. }: &Attributed<'_>| {
        let arguments = format!("--keyspace {} --id {}", shell_word(keyspace.as_ref()?), shell_word(id.as_ref()?));
        Some((owner.clone().unwrap_or("-".to_owned()), arguments))
    };
    let records = BTreeSet::from_iter(findings.iter().filter_map(record));
    let fields = records.iter().map(|(owner, arguments)| (escape(owner), arguments));
    let lines = String::from_iter(fields.map(|(owner, arguments)| format!("\n  {owner}  {}", escape(arguments))));
    if lines.is_empty() {
        lines
    } else {
        format!("\n\nThe owners, and what `forgetctl request create` takes to erase each record:{lines}")
    }
}
