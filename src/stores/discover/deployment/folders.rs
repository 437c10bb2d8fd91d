//! Decides which folders of plain files become stores.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::parents::Parents;
use super::{logs, uploads};

/// Returns each folder of people's files or of logs, with its map if one can be drafted. A log that is not in one of the
/// `free` folders, which are those that can be attached, is returned by itself.
pub fn draft(files: &[PathBuf], free: &BTreeSet<&Path>, parents: &Parents) -> BTreeMap<PathBuf, Option<Value>> {
    // A store for each day or each person would miss tomorrow's folder, so the folder above them is attached.
    let lasting = |folder: &Path| {
        let one_of_many = folder.ancestors().filter(|folder| parents.is_one_of_many(folder));
        one_of_many.filter_map(Path::parent).filter(|above| free.contains(above)).last().unwrap_or(folder).to_owned()
    };
    let by_column = uploads::draft_by_column(files, parents, |folder| free.contains(folder));
    let mut drafted = BTreeMap::<PathBuf, _>::new();
    let mut unmapped = Vec::new();
    for (folder, map) in by_column.into_iter().chain(uploads::draft_by_subfolder(free, parents)) {
        if map.is_none() || lasting(&folder) != folder {
            unmapped.push(lasting(&folder));
        } else if !drafted.keys().any(|other| other.starts_with(&folder) || folder.starts_with(other)) {
            drafted.insert(folder, map);
        }
    }

    let mut logs_in = BTreeMap::<_, Vec<_>>::new();
    for file in files.iter().filter(|file| logs::is_log(file, parents)) {
        logs_in.entry(lasting(file.parent().unwrap_or(file))).or_default().push(file.clone());
    }
    // A folder below another store is a part of that store, which counts it as uncovered.
    let is_in_store = |drafted: &BTreeMap<_, _>, path: &Path| path.ancestors().any(|path| drafted.contains_key(path));
    for (folder, mut files) in logs_in {
        files.retain(|file| !is_in_store(&drafted, file));
        if files.is_empty() || !free.contains(&*folder) {
            drafted.extend(files.into_iter().map(|file| (file, None)));
        } else {
            let tables = logs::draft(&folder, &files, parents);
            drafted.insert(folder, (!tables.is_empty()).then(|| json!({"tables": tables})));
        }
    }
    unmapped.sort();
    for folder in unmapped {
        if !is_in_store(&drafted, &folder) {
            drafted.insert(folder, None);
        }
    }
    drafted
}
