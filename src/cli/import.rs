use std::path::PathBuf;

use anyhow::Result;

use super::shared::globals::Context;
use super::shared::output;
use crate::base::text::counted;
use crate::import::Imported;
use crate::ops::import;

/// Add records from an export, a JSON array, Haki or mem0
///
/// All files go in, or none. A record that is there already, or was erased, is skipped.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl import memories.jsonl --project support")]
pub struct Args {
    /// The files to read, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        context.with_writer(|writer| {
            let counts = import::import(writer, &self.files, context.project())?;
            let skipped = [
                ("Skipped, already there", counts.skipped_existing),
                ("Skipped, there with other content", counts.skipped_differing),
                ("Skipped, erased", counts.skipped_erased),
                ("Skipped, rows of stores", counts.skipped_store_rows),
                ("Skipped, memories of no user", counts.skipped_without_subject),
                ("Skipped, relations", counts.skipped_relations),
            ];
            let skipped =
                skipped.into_iter().filter(|(_, count)| *count > 0).map(|(label, count)| (label, count.to_string()));
            context.show(&counts, &warnings(&counts), || {
                output::fields(&format!("Imported {}", counted(counts.imported, "record")), skipped)
            })
        })
    }
}

fn warnings(counts: &Imported) -> Vec<String> {
    let mut warnings = counts.gaps.clone();
    if counts.skipped_without_subject > 0 {
        warnings.push("memories without a user_id belong to no subject, and were left out".to_owned());
    }
    if counts.skipped_relations > 0 {
        warnings.push("the relations of mem0's graph name no subject, and were left out".to_owned());
    }
    // A failed export leaves an empty file.
    if *counts == Imported::default() {
        warnings.push("the input holds no record".to_owned());
    }
    warnings
}
