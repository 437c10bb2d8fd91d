use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint::Other;
use serde::Serialize;

use super::shared::args::{not_blank, one_of};
use super::shared::confirm::Confirm;
use super::shared::globals::Context;
use super::shared::listing::{Limit, Listing};
use super::shared::output;
use super::shared::receipts;
use crate::base::input::{self, MIB};
use crate::base::text::{counted, quoted, quoted_list};
use crate::ledger::attachments::{self, Attachment};
use crate::ops::attach::{self, NewStore};
use crate::ops::prune;
use crate::stores::presets::Preset;
use crate::stores::{ScrubLevel, Settings, TableCoverage, TableStanding};

/// Attach other programs' SQLite files and PostgreSQL databases, so that erasures reach them
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl store add chat checkpoints.db --preset langgraph-checkpoints")]
pub enum Action {
    /// Attach a file or a database to a project, and show which of its tables are covered
    #[command(group = clap::ArgGroup::new("mapping").required(true))]
    #[command(after_help = "Examples:
  forgetctl store add chat checkpoints.db --preset langgraph-checkpoints
  forgetctl store add notes notes.db --map notes.map.json
  forgetctl store add agents postgresql://eraser@db.example.com/app --preset agno")]
    Add {
        /// A name of your choice, for receipts and requests
        #[arg(value_hint = Other)]
        name: String,
        /// The SQLite file, the Qdrant or Chroma folder, or a URL such as postgresql://user@host/db
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        path: String,
        /// The built-in map for a library's file
        #[arg(long, group = "mapping", value_parser = one_of::<Preset>())]
        preset: Option<Preset>,
        /// A JSON file that says which rows are a subject's
        #[arg(long, group = "mapping", value_name = "FILE")]
        map: Option<PathBuf>,
        /// How the file spells a subject, such as memories.{subject}
        #[arg(long, value_name = "TEMPLATE", value_hint = Other)]
        pattern: Option<String>,
        /// For mem0, its history.db, so that a memory's history and the messages go with it
        #[arg(long, value_name = "FILE")]
        history: Option<PathBuf>,
        /// In PostgreSQL, the schema of the tables [default: the role's own; ai for Agno]
        #[arg(long, value_hint = Other)]
        schema: Option<String>,
        /// In PostgreSQL, how to scrub; rewrite locks each table meanwhile [default: vacuum]
        #[arg(long, value_name = "LEVEL", value_parser = one_of::<ScrubLevel>())]
        scrub: Option<ScrubLevel>,
        /// With the preset chroma, the metadata key that holds the subject [default: user_id]
        #[arg(long, value_name = "NAME", value_parser = not_blank, value_hint = Other)]
        key: Option<String>,
    },
    /// List the attached stores
    #[command(after_help = "Example:\n  forgetctl store list")]
    List(Limit),
    /// Erase the orphans: rows whose parent is gone, so that no subject reaches them
    #[command(after_help = "Example:\n  forgetctl store prune chat --dry-run")]
    Prune {
        /// The store's name
        #[arg(value_hint = Other)]
        name: String,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Detach a store; its data is left as it is
    #[command(after_help = "Example:\n  forgetctl store remove chat")]
    Remove {
        /// The store's name
        #[arg(value_hint = Other)]
        name: String,
    },
}

#[derive(Serialize)]
struct Added<'a> {
    #[serde(flatten)]
    store: &'a Attachment,
    tables: &'a [TableStanding],
    covered: Vec<&'a str>,
    uncovered: Vec<&'a str>,
    rows_without_subject: u64,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Add { name, path, preset, map, pattern, history, schema, scrub, key } => {
                context.with_writer(|writer| {
                    let map = map.map(|path| input::read_text(&path, MIB)).transpose()?;
                    let added = attach::add(
                        writer,
                        context.project(),
                        NewStore {
                            name: &name,
                            path: &path,
                            settings: Settings { preset, schema, scrub, key },
                            pattern,
                            map,
                            history: history.as_deref(),
                        },
                    )?;
                    show_added(context, &added)
                })
            }
            Self::List(limit) => {
                let stores = attachments::list(&context.ledger()?.db, context.project())?;
                Listing::new(context, "stores", &["STORE", "PROJECT", "MAP", "PATH"], limit).of(stores, |store| {
                    vec![
                        store.name.clone(),
                        store.project_id.clone(),
                        store.preset.clone().unwrap_or("own".to_owned()),
                        store.path.clone(),
                    ]
                })
            }
            Self::Prune { name, confirm } => context.with_writer(|writer| {
                let prune = |run| prune::prune(writer, &name, run);
                let outcome = prune(confirm.ask(writer, prune)?)?;
                let shown = outcome.receipts.first().map_or(Ok(()), |receipt| {
                    context.show(receipt, &receipts::warnings(&outcome), || receipts::render(&outcome.receipts))
                });
                output::ending(shown, outcome.shortfall)
            }),
            Self::Remove { name } => context.with_writer(|writer| {
                let store = attach::remove(writer, &name)?;
                context.show(&store, &[], || format!("Removed the store {}; erasures no longer reach it", store.name))
            }),
        }
    }
}

fn show_added(context: &Context, attach::Added { store, tables, left_behind }: &attach::Added) -> Result<()> {
    let with = |kinds: &[TableCoverage]| {
        tables.iter().filter(|table| kinds.contains(&table.coverage)).map(|table| &*table.table).collect()
    };
    let (covered, uncovered) = (
        with(&[TableCoverage::Covered, TableCoverage::Derived]),
        with(&[TableCoverage::RequestOnly, TableCoverage::Uncovered]),
    );
    let added = Added {
        store,
        tables,
        covered,
        uncovered,
        rows_without_subject: tables.iter().map(|table| table.rows_without_subject).sum(),
    };

    let mut warnings: Vec<_> = tables.iter().filter_map(|table| table.obstacle.clone()).collect();
    warnings
        .extend(left_behind.iter().map(|path| format!("erasures no longer reach {path}, which this store was before")));
    warnings.extend(tables.iter().filter(|table| table.lacks_orphans).map(|table| {
        let name = quoted(&table.table);
        format!("the \"where\" of {name} reads another table, and nothing says which of its rows are orphans: give it \"belongs_to\" or \"orphans\"")
    }));
    if !added.uncovered.is_empty() {
        warnings.push(format!("a subject's erasure does not cover {}", quoted_list(&added.uncovered)));
    }
    if added.rows_without_subject > 0 {
        warnings.push(format!(
            "no subject's erasure reaches {} without a subject",
            counted(added.rows_without_subject, "row")
        ));
    }
    context.show(&added, &warnings, || {
        let row = |table: &TableStanding| {
            let id_column = table.id_column.clone().unwrap_or("-".to_owned());
            vec![table.table.clone(), table.coverage.to_string(), id_column, table.rows_without_subject.to_string()]
        };
        let table = output::table(&["TABLE", "COVERAGE", "REQUEST IDS", "WITHOUT SUBJECT"], tables.iter().map(row));
        format!("Attached {} to {}\n\n{table}", store.name, quoted(&store.project_id))
    })
}
