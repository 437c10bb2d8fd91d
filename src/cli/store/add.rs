use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint::Other;
use clap::builder::PossibleValuesParser;
use serde::Serialize;

use super::kind_options::KindOptions;
use crate::base::input::{self, MIB};
use crate::base::text::{quoted, quoted_list};
use crate::cli::shared::args::not_blank;
use crate::cli::shared::globals::Context;
use crate::cli::shared::output;
use crate::ledger::attachments::{Attachment, MANUAL_SCHEME, Settings};
use crate::ops::attach::{self, NewStore};

use crate::stores::{PROGRAM_SCHEME, TableCoverage, TableStatus, registry};

/// Attach a file, a folder or a database to a project, and show which of its tables are covered
#[derive(clap::Args)]
#[command(after_help = "Examples:
  forgetctl store add chat checkpoints.db
  forgetctl store add threads checkpoints.db --owned-via app.threads.id
  forgetctl store add memory ./qdrant --preset mem0 --history ~/.mem0/history.db
  forgetctl store add notes notes.db --map notes.map.json
  forgetctl store add agents postgresql://eraser@db.example.com/app --preset agno
  forgetctl store add crm --program ./crm-connector
  forgetctl store add printer --manual 'Mail the print shop'")]
pub struct Args {
    /// A name of your choice, for receipts and requests
    #[arg(value_hint = Other)]
    name: String,
    /// The SQLite file, the folder, or a URL such as postgresql://user@host/db
    #[arg(value_hint = clap::ValueHint::AnyPath, required_unless_present_any = ["program", "manual"])]
    path: Option<String>,
    /// A connector: a program of yours that finds and erases records in another service
    #[arg(long, group = "mapping", value_name = "PATH", value_hint = clap::ValueHint::FilePath, conflicts_with = "path")]
    program: Option<String>,
    /// What a person must do to reach a recipient, such as "Mail the print shop"
    #[arg(long, group = "mapping", value_name = "TEXT", value_hint = Other, conflicts_with = "path")]
    manual: Option<String>,
    /// The built-in map for a library's store [default: the one that fits]
    #[arg(long, group = "mapping", value_parser = PossibleValuesParser::new(registry::preset_names()))]
    preset: Option<String>,
    /// A JSON file that says which rows are a subject's
    #[arg(long, group = "mapping", value_name = "FILE")]
    map: Option<PathBuf>,
    /// Search the store for each erased person, and never change it; it may be any file or folder
    #[arg(long, group = "mapping", conflicts_with_all = ["pattern", "owned_via", "history", "no_search"])]
    unmapped: bool,
    /// Never search the store for what its map missed; its receipts are then partial
    #[arg(long)]
    no_search: bool,
    /// How the file spells a subject, such as memories.{subject}
    #[arg(long, value_name = "TEMPLATE", value_hint = Other)]
    pattern: Option<String>,
    /// The column of another store that says whose each session or thread is, such as app.threads.id
    #[arg(long, value_name = "STORE.TABLE.FIELD", value_hint = Other)]
    owned_via: Option<String>,
    /// What the store holds, in plain words, such as "your account and orders"
    #[arg(long, value_name = "TEXT", value_hint = Other, value_parser = not_blank)]
    label: Option<String>,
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
            program,
            manual,
            preset,
            map,
            pattern,
            history,
            unmapped,
            no_search,
            same_ids_as,
            owned_via,
            label,
            kind_options: KindOptions(options),
        } = self;
        let program = program.map(|program| format!("{PROGRAM_SCHEME}{program}"));
        let path = path.or(program).or(manual.map(|text| format!("{MANUAL_SCHEME}{text}"))).unwrap_or_default();
        let settings = Settings { unmapped, no_search, same_ids_as, owned_via, label, ..Settings::default() };
        context.with_writer(|writer| {
            let map = map.map(|path| input::read_text(&path, MIB)).transpose()?;

            let new = NewStore { name: &name, path: &path, preset, options, pattern, map, history, settings };
            show_added(context, &attach::add(writer, context.project(), new)?)
        })
    }
}

fn show_added(context: &Context, added: &attach::Added) -> Result<()> {
    let attach::Added { store, tables, expiring, lists_subjects, .. } = added;
    let document = Added {
        store,
        tables,
        covered: added.tables_with(&[TableCoverage::Covered, TableCoverage::Derived]),
        uncovered: added.uncovered(),
        rows_without_subject: added.rows_without_subject(),
        expiring,
        lists_subjects: *lists_subjects,
    };
    context.show(&document, &added.warnings(), || {
        let row = |table: &TableStatus| {
            let id_column = table.id_column.clone().unwrap_or("-".to_owned());
            vec![table.table.clone(), table.coverage.to_string(), id_column, table.rows_without_subject.to_string()]
        };
        let table = output::table(&["TABLE", "COVERAGE", "REQUEST IDS", "WITHOUT SUBJECT"], tables.iter().map(row));
        let preset = store.preset.as_ref().map(|preset| format!(" ({preset})")).unwrap_or_default();
        let mut text = format!("Attached {}{preset} to {}", store.name, quoted(&store.project_id));
        if tables.is_empty() {
            return text;
        }
        text += &format!("\n\n{table}");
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
