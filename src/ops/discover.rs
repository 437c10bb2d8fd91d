//! Finds the stores under some folders, and works out how to attach each.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::attach::LONGEST_NAME;
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{Ledger, Location};
use crate::stores::discover::walk::{self, Found};
use crate::stores::discover::{self, FittingPreset};
use crate::stores::map::preset::{MEM0, MEM0_HISTORY};
use crate::stores::{self, Options, Timeouts, registry};

/// Folders that are not searched, because they hold other people's code and its test data.
const SKIPPED: [&str; 4] = [".git", "node_modules", "site-packages", "__pycache__"];

pub struct Discovered {
    /// The proposed attachment, which is not saved in the ledger. Its path is spelt as it was
    /// found.
    pub store: Attachment,
    pub is_attached: bool,
}

#[derive(Default)]
pub struct Discovery {
    pub stores: Vec<Discovered>,
    /// SQLite files and folders of vectors that no preset fits.
    pub unrecognised: Vec<String>,
    pub warnings: Vec<String>,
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
        match discover::fitting_presets(&path, &Options::new(), timeouts) {
            Ok(fits) if fits.is_empty() => discovery.unrecognised.push(path),
            Ok(fits) => stores.extend(fits.into_iter().flat_map(|fit| unnamed(&path, fit))),
            Err(error) => discovery.warnings.push(format!("{path} is left out: {}", Failure::of(&error).message)),
        }
    }
    pair_histories(&mut stores, timeouts);

    let ledger = location.ledger.exists().then(|| Ledger::open_untouched(location)).transpose()?;
    let attached = ledger.map(|ledger| attachments::list(&ledger.db, None)).transpose()?.unwrap_or_default();
    let mut taken = BTreeSet::from_iter(attached.iter().map(|store| store.name.clone()));
    for mut store in stores {
        let identity = |store: &Attachment| (stores::identity(store), store.preset.clone(), store.pattern.clone());
        let known = attached.iter().find(|known| identity(known) == identity(&store));
        store.name = known.map_or_else(|| free_name(&store.path, &mut taken), |known| known.name.clone());
        let is_attached = known.is_some_and(|known| known.history.is_some() || store.history.is_none());
        if let Some(pattern) = &store.pattern
            && !is_attached
        {
            discovery.warnings.push(format!("the pattern {} for {} is a guess: check it", quoted(pattern), store.path));
        }
        discovery.stores.push(Discovered { store, is_attached });
    }
    Ok(discovery)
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
    for root in search_roots(folders) {
        for found in walk::walk(&root, enters) {
            let found = if let Found::Link(link) = found { walk::classify(link) } else { Some(found) };
            match found {
                Some(Found::Database(path)) if registry::is_part_of_store(&path) => {}
                Some(Found::StoreFolder(path) | Found::Database(path)) if seen.insert(path.canonicalize().ok()) => {
                    match path.to_str() {
                        Some(path) => paths.push(path.to_owned()),
                        None => warnings.push(format!("the path {} is not UTF-8", path.display())),
                    }
                }
                Some(Found::Unreadable(_, error)) => warnings.push(error.to_string()),
                _ => {}
            }
        }
    }
    paths
}

/// Returns an attachment for each suggested pattern, or a single one if the preset needs no pattern. They have no names yet.
fn unnamed(path: &str, FittingPreset { preset, patterns }: FittingPreset) -> Vec<Attachment> {
    let store = |pattern| Attachment {
        path: path.to_owned(),
        preset: Some(preset.to_string()),
        pattern,
        ..Attachment::default()
    };
    if patterns.is_empty() { vec![store(None)] } else { patterns.into_iter().map(Some).map(store).collect() }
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

fn free_name(path: &str, taken: &mut BTreeSet<String>) -> String {
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    let words = Vec::from_iter(
        stem.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty()),
    );
    let mut stem = if words.is_empty() { "store".to_owned() } else { words.join("-") };
    stem.truncate(LONGEST_NAME / 2);
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    [stem.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}
