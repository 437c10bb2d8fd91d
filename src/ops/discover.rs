//! Finds the stores under some folders, and works out how to attach each.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::attach::{self, LONGEST_NAME, NewStore};
use crate::audit::Writer;
use crate::base::error::{Failure, Kind};

use crate::base::text::{quoted, quoted_list};
use crate::ledger::attachments::{self, Attachment, Settings};
use crate::ledger::{Ledger, Location};
use crate::sqlite_file::is_database;
use crate::stores::discover::walk::{self, Found};
use crate::stores::discover::{self, FittingPreset};
use crate::stores::map::PLACEHOLDER;
use crate::stores::map::preset::{MEM0, MEM0_HISTORY};
use crate::stores::{self, Options, Timeouts, registry};

/// Folders that are not searched, because they hold other people's code and its test data.
const SKIPPED: [&str; 4] = [".git", "node_modules", "site-packages", "__pycache__"];

/// How the names of the stores of FAISS, LanceDB, Kuzu and LangGraph's development server end.
const UNREACHABLE: [&str; 4] = [".faiss", ".lance", ".kuzu", ".langgraph_api"];

const DATABASE_EXTENSIONS: [&str; 5] = ["db", "db3", "duckdb", "sqlite", "sqlite3"];

pub struct Discovered {
    /// The proposed attachment, which is not saved in the ledger. Its path is spelt as it was
    /// found.
    pub store: Attachment,
    pub is_attached: bool,
}

#[derive(Default)]
pub struct Discovery {
    pub stores: Vec<Discovered>,
    /// The paths of the stores that no preset fits. `stores` has them as unmapped.
    pub unrecognised: Vec<String>,
    pub warnings: Vec<String>,
    /// The stores that the ledger has, if there is one.
    pub attached: Vec<Attachment>,
}

pub fn discover(location: &Location, folders: &[PathBuf]) -> Result<Discovery> {
    for folder in folders {
        ensure!(
            folder.is_dir(),
            Kind::InvalidInput.because(format!("{} is not a folder", folder.display())).field("dir")
        );
    }
    let timeouts = Timeouts::waiting(location.wait);
    let mut discovery = Discovery::default();
    let mut stores = Vec::new();
    for path in candidates(folders, &location.ledger, &mut discovery.warnings) {
        stores.extend(propose(path, timeouts, &mut discovery));
    }
    pair_histories(&mut stores, timeouts);

    let ledger = location.ledger.exists().then(|| Ledger::open_untouched(location)).transpose()?;
    let attached =
        ledger.map(|ledger| attachments::with_manual_steps(&ledger.db, None)).transpose()?.unwrap_or_default();
    let mut taken = BTreeSet::from_iter(attached.iter().map(|store| store.name.clone()));
    for mut store in stores {
        let is_same = |known: &&Attachment| {
            // A store that has any map by now needs no proposal to attach it without one.
            is_at(known, &store.path)
                && (store.settings.unmapped || (known.preset == store.preset && known.pattern == store.pattern))
        };
        let known = attached.iter().find(is_same);
        store.name = known.map_or_else(|| free_name(&store.name, &mut taken), |known| known.name.clone());
        let is_attached = known.is_some_and(|known| known.history.is_some() || store.history.is_none());
        if let Some(pattern) = &store.pattern
            && !is_attached
        {
            let (pattern, path) = (quoted(pattern), &store.path);
            discovery
                .warnings
                .push(format!("the pattern {pattern} for {path} is a guess, and may miss some of a person's rows"));
        }
        discovery.stores.push(Discovered { store, is_attached });
    }
    Ok(Discovery { attached, ..discovery })
}

/// Returns the files under the folders that are no databases.
pub fn plain_files(folders: &[PathBuf]) -> Vec<PathBuf> {
    let roots = if folders.is_empty() { &[PathBuf::from(".")] } else { folders };
    let found =
        roots.iter().flat_map(|root| walk::walk(root, |folder| !SKIPPED.iter().any(|name| folder.ends_with(name))));
    found.filter_map(|found| if let Found::File(file) = found { Some(file) } else { None }).collect()
}

pub fn is_at(store: &Attachment, path: &str) -> bool {
    let identity_of = |path: String| stores::identity(&Attachment { path, ..Attachment::default() });
    [path.to_owned(), registry::unmapped_address(path)].map(identity_of).contains(&stores::identity(store))
}

/// Returns the attachments for one path. Each has a name that another may have too.
fn propose(path: String, timeouts: Timeouts, discovery: &mut Discovery) -> Vec<Attachment> {
    let is_known_kind =
        [registry::is_store_folder, registry::is_library_folder, is_database].iter().any(|is| is(Path::new(&path)));
    let fits = if is_known_kind { discover::fitting_presets(&path, &Options::new(), timeouts) } else { Ok(Vec::new()) };
    let is_unreadable = fits.is_err();
    let fits = fits.unwrap_or_else(|error| {
        discovery.warnings.push(format!("{path} cannot be mapped: {}", Failure::of(&error).message));
        Vec::new()
    });
    let stem = Path::new(&path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let generic = fits.first().map_or("store", |fit| fit.preset);
    let name = if discover::names::is_impersonal(&stem) { stem } else { generic.to_owned() };
    let store = Attachment { name, path, ..Attachment::default() };

    let mut stores = Vec::new();
    for FittingPreset { preset, patterns, is_risky, .. } in fits {
        let with_preset = Attachment { preset: Some(preset.to_owned()), ..store.clone() };
        if is_risky {
            let patterns = if patterns.is_empty() { vec![PLACEHOLDER.to_owned()] } else { patterns };
            discovery.warnings.push(format!(
                "{} is a {preset}, but the pattern {} could take other people's rows: add it with --pattern",
                store.path,
                quoted_list(&patterns)
            ));
        } else if patterns.is_empty() {
            stores.push(with_preset);
        } else {
            stores.extend(
                patterns.into_iter().map(|pattern| Attachment { pattern: Some(pattern), ..with_preset.clone() }),
            );
        }
    }
    if stores.is_empty() {
        discovery.unrecognised.push(store.path.clone());
        // SQLite cannot open a damaged file, but its bytes can still be searched.
        let path = if is_unreadable { registry::as_plain_files(&store.path) } else { store.path.clone() };
        stores.push(Attachment { path, settings: Settings { unmapped: true, ..Settings::default() }, ..store });
    }
    stores
}

/// Attaches the stores that are not attached yet. One that fails does not stop the others, and gets a warning.
pub fn attach_all(writer: &Writer, project: Option<&str>, discovery: &mut Discovery) -> Option<Failure> {
    let mut first_failure = None;
    for Discovered { store, is_attached } in discovery.stores.iter_mut().filter(|found| !found.is_attached) {
        let new = NewStore {
            name: &store.name,
            path: &store.path,
            preset: store.preset.clone(),
            options: Options::new(),
            pattern: store.pattern.clone(),
            map: None,
            history: store.history.as_ref().map(PathBuf::from),
            settings: store.settings.clone(),
        };
        match attach::add(writer, project, new).map_err(|error| Failure::of(&error)) {
            Ok(_) => *is_attached = true,
            Err(failure) => {
                discovery.warnings.push(format!("{} was not attached: {}", store.path, failure.message));
                first_failure.get_or_insert(failure);
            }
        }
    }
    first_failure
}

/// If the file belongs to a store of a kind that no backend reaches, returns that store's path.
fn unreachable_store(root: &Path, file: &Path) -> Option<PathBuf> {
    let is_store = |path: &&Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        UNREACHABLE.iter().any(|ending| name.ends_with(ending))
    };
    let store = file.ancestors().take_while(|path| path.starts_with(root)).filter(is_store).last();
    // FAISS has only vectors. The texts are in a file of the same name beside it.
    let has_texts_of_faiss = || file.with_extension("faiss").is_file();
    store.or_else(|| (has_texts_of_faiss() || is_other_database(file)).then_some(file)).map(Path::to_owned)
}

/// Whether a file that SQLite does not recognise is DuckDB's or Kuzu's, or is named like a database, as an encrypted
/// one may be.
fn is_other_database(file: &Path) -> bool {
    let mut start = [0; 12];
    let has_database_name =
        file.extension().is_some_and(|ending| DATABASE_EXTENSIONS.iter().any(|known| ending == *known));
    match File::open(file) {
        Ok(mut opened) => {
            opened.read_exact(&mut start).is_ok()
                && (has_database_name || start.starts_with(b"KUZU") || start.ends_with(b"DUCK"))
        }
        Err(_) => has_database_name,
    }
}

/// Returns the folders to search, and mem0's default history file. mem0's default folders in `/tmp`
/// are searched only if no folder was named, because anyone may write to them.
fn search_roots(folders: &[PathBuf]) -> Vec<PathBuf> {
    let mem0 = std::env::var_os("MEM0_DIR").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".mem0")));
    let first = if folders.is_empty() { &[".", "/tmp/qdrant", "/tmp/chroma"].map(PathBuf::from) } else { folders };
    first.iter().cloned().chain(mem0.map(|folder| folder.join("history.db"))).filter(|place| place.exists()).collect()
}

fn candidates(folders: &[PathBuf], ledger: &Path, warnings: &mut Vec<String>) -> Vec<String> {
    let enters = |folder: &Path| !SKIPPED.iter().any(|name| folder.ends_with(name));
    let mut seen = HashSet::from([ledger.canonicalize().ok()]);
    let mut paths = Vec::new();
    let roots = search_roots(folders);
    let is_below_a_root = |link: &Path| {
        let mut roots = roots.iter().filter_map(|root| root.canonicalize().ok());
        link.canonicalize().is_ok_and(|target| roots.any(|root| target.starts_with(root)))
    };
    for root in roots.clone() {
        for found in walk::walk(&root, enters) {
            let (found, is_link) = match found {
                Found::Link(link) => (walk::classify(link), true),
                other => (Some(other), false),
            };
            let found = match found {
                Some(Found::File(file)) => unreachable_store(&root, &file).map(Found::StoreFolder),
                Some(Found::Folder(folder)) if registry::is_library_folder(&folder) => Some(Found::StoreFolder(folder)),
                other => other,
            };
            match found {
                Some(Found::Database(path)) if registry::is_part_of_store(&path) => {}
                Some(Found::StoreFolder(path) | Found::Database(path)) if seen.insert(path.canonicalize().ok()) => {
                    match path.to_str() {
                        Some(path) => paths.push(path.to_owned()),
                        None => warnings.push(format!("the path {} is not UTF-8", path.display())),
                    }
                }
                Some(Found::Folder(link)) if is_link && enters(&link) && !is_below_a_root(&link) => {
                    warnings.push(format!("{} is a link to a folder elsewhere: name it to look there", link.display()));
                }
                Some(Found::Unreadable(_, error)) => warnings.push(error.to_string()),
                _ => {}
            }
        }
    }
    paths
}

/// A history file that knows a mem0 store's memories is attached with that store, and not by itself.
fn pair_histories(stores: &mut Vec<Attachment>, timeouts: Timeouts) {
    let has_preset = |store: &Attachment, preset: &str| store.preset.as_deref() == Some(preset);
    let files =
        Vec::from_iter(stores.iter().filter(|store| has_preset(store, MEM0_HISTORY)).map(|store| store.path.clone()));
    for store in stores.iter_mut().filter(|store| has_preset(store, MEM0)) {
        let fitting = files.iter().filter(|file| {
            matches!(discover::is_history_of(&store.path, &Options::new(), file, timeouts), Ok(Some(true)))
        });
        // Copies of a history file match too, so choose the one whose path is nearest to the
        // store's.
        let nearness =
            |file: &&String| Path::new(file).iter().zip(Path::new(&store.path)).take_while(|(a, b)| a == b).count();
        store.history = fitting.rev().max_by_key(nearness).cloned();
    }
    let paired = Vec::from_iter(stores.iter().filter_map(|store| store.history.clone()));
    stores.retain(|store| !(has_preset(store, MEM0_HISTORY) && paired.contains(&store.path)));
}

pub fn free_name(stem: &str, taken: &mut BTreeSet<String>) -> String {
    let words = Vec::from_iter(
        stem.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty()),
    );
    let mut stem = if words.is_empty() { "store".to_owned() } else { words.join("-") };
    stem.truncate(LONGEST_NAME / 2);
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    [stem.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}
