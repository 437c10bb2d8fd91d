use anyhow::Result;
use clap::ValueHint::{AnyPath, Other};

use crate::base::text::quoted_list;
use crate::cli::shared::globals::Context;
use crate::cli::shared::output;
use crate::stores::discover::{self, draft_map};
use crate::stores::{Options, Timeouts};

/// Print a map drawn from foreign keys and column names, for you to review
///
/// Changes nothing, and needs no ledger. Each guess, and each table that it could not decide, has a "review".
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl store draft shop.db --subject customers.id > shop.map.json")]
pub struct Args {
    /// The SQLite file, or a URL such as postgresql://user@host/db
    #[arg(value_hint = AnyPath)]
    path: String,
    /// The column that holds a subject's id
    #[arg(long, value_name = "TABLE.COLUMN", value_hint = Other)]
    subject: String,
    /// In PostgreSQL, the schema of the tables [default: the role's own]
    #[arg(long, value_hint = Other)]
    schema: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let options = Options::from_iter(self.schema.map(|schema| ("schema", schema)));
        let tables = discover::outline(&self.path, &options, Timeouts::waiting(context.location.wait))?;
        let draft = draft_map::draft(&tables, &self.subject)?;
        // The output must be a valid map, so warnings are not added to it even with --json.
        output::print(&serde_json::to_string_pretty(&draft)?)?;
        let marked =
            Vec::from_iter(draft.tables.iter().filter(|(_, entry)| entry.review.is_some()).map(|(table, _)| table));
        if !marked.is_empty() && !context.json {
            output::warn(&[format!("read the \"review\" of {}", quoted_list(marked))]);
        }
        Ok(())
    }
}
