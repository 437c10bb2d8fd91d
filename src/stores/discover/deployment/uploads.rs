//! Finds the folders whose files are named in a column of the application's database.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::parents::{Fit, Parents};
use crate::stores::map::edges::canonical;

/// Returns each such folder with its map. `may_be_store` says whether a folder can be attached.
pub fn draft(files: &[PathBuf], parents: &Parents, may_be_store: impl Fn(&Path) -> bool) -> BTreeMap<PathBuf, Value> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for file in files {
        by_name.entry(canonical(&file.file_name().unwrap_or_default().to_string_lossy())).or_default().push(file);
    }
    // By folder, column and the prefix to strip, the number of files that are named.
    let mut counts = BTreeMap::<_, usize>::new();
    for column in &parents.columns {
        for value in &column.values {
            let name = canonical(value.rsplit('/').next().unwrap_or(value));
            for file in by_name.get(&name).into_iter().flatten() {
                if let Some((folder, strip)) = place(file, value, &may_be_store) {
                    *counts.entry((folder, &*column.from, strip)).or_default() += 1;
                }
            }
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, matched)| std::cmp::Reverse(matched));
    let mut maps = BTreeMap::<PathBuf, _>::new();
    for ((folder, from, strip), matched) in counts {
        let fit = Fit { from, matched, compared: files.iter().filter(|file| file.starts_with(folder)).count() };
        let overlaps = maps.keys().any(|other| other.starts_with(folder) || folder.starts_with(other));
        if fit.matched * 2 >= fit.compared && !overlaps {
            let mut edge = json!({"field": "file", "from": from});
            if !strip.is_empty() {
                edge["strip"] = json!(strip);
            }
            let table = json!({"key": "{file}", "owned_via": edge, "review": fit.review("names of files")});
            maps.insert(folder.to_owned(), json!({"tables": {"uploads": table}}));
        }
    }
    maps
}

/// Returns the outermost folder below which the stored path spells out the file's, and what the stored path has before
/// that part.
fn place<'f, 'v>(file: &'f Path, stored: &'v str, may_be_store: impl Fn(&Path) -> bool) -> Option<(&'f Path, &'v str)> {
    let folders = file.ancestors().skip(1).take_while(|folder| may_be_store(folder));
    let fitting = folders.filter_map(|folder| {
        let relative = file.strip_prefix(folder).ok()?.to_str()?;
        let strip = stored.strip_suffix(relative).or((canonical(relative) == stored).then_some(""))?;
        (strip.is_empty() || strip.ends_with('/')).then_some((folder, strip))
    });
    fitting.last()
}
