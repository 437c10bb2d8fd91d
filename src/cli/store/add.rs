use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint::Other;
use clap::builder::PossibleValuesParser;
use serde::Serialize;

use super::kind_options::KindOptions;
use crate::base::input::{self, MIB};
use crate::base::text::{counted, quoted, quoted_list};
use crate::cli::shared::globals::Context;
use crate::cli::shared::output;
use crate::ledger::attachments::{Attachment, Settings};
use crate::ops::attach::{self, NewStore};
use crate::stores::map::preset::MEM0;
use crate::stores::{TableCoverage, TableStatus, registry};

/// Attach a file, a folder or a database to a project, and show which of its tables are covered
#[derive(clap::Args)]
#[command(after_help = "Examples:
  forgetctl store add chat checkpoints.db
  forgetctl store add memory ./qdrant --preset mem0 --history ~/.mem0/history.db
  forgetctl store add notes notes.db --map notes.map.json
  forgetctl store add agents postgresql://eraser@db.example.com/app --preset agno")]
pub struct Args {
    /// A name of your choice, for receipts and requests
    #[arg(value_hint = Other)]
    name: String,
    /// The SQLite file, the Qdrant or Chroma folder, or a URL such as postgresql://user@host/db
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    path: String,
    /// The built-in map for a library's store [default: the one that fits]
    #[arg(long, group = "mapping", value_parser = PossibleValuesParser::new(registry::preset_names()))]
    preset: Option<String>,
    /// A JSON file that says which rows are a subject's
    #[arg(long, group = "mapping", value_name = "FILE")]
    map: Option<PathBuf>,
    /// Search the store for each erased person, and never change it; it may be any file or folder
    #[arg(long, group = "mapping", conflicts_with_all = ["pattern", "history", "no_search"])]
    unmapped: bool,
    /// Never search the store for what its map missed; its receipts are then partial
    #[arg(long)]
    no_search: bool,
    /// How the file spells a subject, such as memories.{subject}
    #[arg(long, value_name = "TEMPLATE", value_hint = Other)]
    pattern: Option<String>,
    /// For mem0, its history.db, so that a memory's history and the messages go with it
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Another store in which an id such as 17 means the same person as here; may be repeated
    #[arg(long, value_name = "STORE", value_hint = Other)]
    same_ids_as: Vec<String>,
    #[command(flatten)]
    kind_options: KindOptions,
}

#[derive(Serialize)]
struct Added<'a> {
    #[serde(flatten)]
    store: &'a Attachment,
    tables: &'a [TableStatus],
    covered: Vec<&'a str>,
    uncovered: Vec<&'a str>,
    rows_without_subject: u64,
    expiring: &'a [String],
    lists_subjects: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self {
            name,
            path,
            preset,
            map,
            pattern,
            history,
            unmapped,
            no_search,
            same_ids_as,
            kind_options: KindOptions(options),
        } = self;
        let settings = Settings { unmapped, no_search, same_ids_as, ..Settings::default() };
        context.with_writer(|writer| {
            let map = map.map(|path| input::read_text(&path, MIB)).transpose()?;

            let new = NewStore { name: &name, path: &path, preset, options, pattern, map, history, settings };
            show_added(context, &attach::add(writer, context.project(), new)?)
        })
    }
}

fn show_added(
    context: &Context,
    attach::Added { store, tables, expiring, lists_subjects, unreviewed, left_behind }: &attach::Added,
) -> Result<()> {
    let with = |kinds: &[TableCoverage]| {
        tables.iter().filter(|table| kinds.contains(&table.coverage)).map(|table| &*table.table).collect()
    };
    let covered = with(&[TableCoverage::Covered, TableCoverage::Derived]);
    let uncovered = with(&[TableCoverage::RequestOnly, TableCoverage::Uncovered]);
    let added = Added {
        store,
        tables,
        covered,
        uncovered,
        rows_without_subject: tables.iter().map(|table| table.rows_without_subject).sum(),
        expiring,
        lists_subjects: *lists_subjects,
    };

    let mut warnings: Vec<_> = tables.iter().filter_map(|table| table.obstacle.clone()).collect();
    if let Some(path) = left_behind {
        warnings.push(format!("erasures no longer reach {path}, which this store was before"));
    }
    warnings.extend(tables.iter().filter(|table| table.lacks_orphan_rule).map(|table| {
        let name = quoted(&table.table);
        format!("the \"where\" of {name} reads another table, and nothing says which of its rows are orphans: give it \"belongs_to\" or \"orphans\"")
    }));
    if !unreviewed.is_empty() {
        warnings.push(format!("the map still has a \"review\" for {}", quoted_list(unreviewed)));
    }
    if store.preset.as_deref() == Some(MEM0) && store.history.is_none() {
        warnings.push("mem0's history keeps every memory's text: add the store again with --history FILE".to_owned());
    }
    if store.settings.unmapped {
        warnings
            .push("the store is only searched, so receipts are partial while it holds data and has no map".to_owned());
    } else if !added.uncovered.is_empty() {
        warnings.push(format!("a subject's erasure does not cover {}", quoted_list(&added.uncovered)));
    }
    if added.rows_without_subject > 0 {
        warnings.push(format!(
            "no subject's erasure reaches {} without a subject",
            counted(added.rows_without_subject, "row")
        ));
    }
    context.show(&added, &warnings, || {
        let row = |table: &TableStatus| {
            let id_column = table.id_column.clone().unwrap_or("-".to_owned());
            vec![table.table.clone(), table.coverage.to_string(), id_column, table.rows_without_subject.to_string()]
        };
        let table = output::table(&["TABLE", "COVERAGE", "REQUEST IDS", "WITHOUT SUBJECT"], tables.iter().map(row));
        let preset = store.preset.as_ref().map(|preset| format!(" ({preset})")).unwrap_or_default();
        let mut text = format!("Attached {}{preset} to {}\n\n{table}", store.name, quoted(&store.project_id));
        if !expiring.is_empty() {
            text += &format!(
                "\n\nWhen on, the policy purge-store:{} deletes idle records of {}.",
                store.name,
                quoted_list(expiring)
            );
        }
        if !lists_subjects && !store.settings.unmapped {
            text += "\n\nWithout a \"subjects\" query in its map, an erased subject's return goes unnoticed here.";
        }
        text
    })
}
