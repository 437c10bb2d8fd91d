//! Finds the folders of people's files: those that have a subfolder for each person, and those whose files are named in
//! a column of the application's database.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::parents::{Fit, Parents};
use crate::base::id_forms::{Form, is_distinctive};
use crate::stores::map::edges::canonical;

/// Returns, with its map, each of the folders whose subfolders are mostly named after people.
pub fn draft_by_subfolder(folders: &BTreeSet<&Path>, parents: &Parents) -> Vec<(PathBuf, Option<Value>)> {
    let mut subfolders = BTreeMap::<_, BTreeSet<_>>::new();
    for (above, name) in folders.iter().filter_map(|folder| folder.parent().zip(folder.file_name()?.to_str())) {
        // A number may as well be that of a thread or a year.
        if folders.contains(above) && Form::of(name) != Form::Number {
            subfolders.entry(above).or_default().insert(name.to_owned());
        }
    }
    subfolders.retain(|_, names| parents.are_people(names) == Some(true));
    let draft = |(folder, names): (&Path, BTreeSet<String>)| {
        let table = json!({"key": "{subject}/**", "review": "a subfolder is taken to be named after its owner"});
        // A user may be called `admin`, and so may a folder that is not theirs.
        let is_clear = names.iter().all(|name| is_distinctive(name));
        (folder.to_owned(), is_clear.then(|| json!({"tables": {"files": table}})))
    };
    subfolders.into_iter().map(draft).collect()
}

/// Returns each folder that has files which a column names, with its map unless the names may agree by chance. The best
/// fit comes first. `may_be_store` says whether a folder can be attached.
pub fn draft_by_column(
    files: &[PathBuf],
    parents: &Parents,
    may_be_store: impl Fn(&Path) -> bool,
) -> Vec<(PathBuf, Option<Value>)> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for file in files {
        by_name.entry(name_of(file)).or_default().push(file);
    }
    // By folder, column and the prefix to strip, the files that are named.
    let mut named = BTreeMap::<_, Vec<&Path>>::new();
    for column in &parents.columns {
        for value in &column.values {
            let name = canonical(value.rsplit('/').next().unwrap_or(value));
            for file in by_name.get(&name).into_iter().flatten() {
                if let Some((folder, strip)) = place(file, value, &may_be_store) {
                    named.entry((folder, &*column.from, strip)).or_default().push(file);
                }
            }
        }
    }
    let mut named = Vec::from_iter(named);
    named.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
    let mut maps = Vec::new();
    for ((folder, from, strip), named) in named {
        let compared = files.iter().filter(|file| file.starts_with(folder)).count();
        let fit = Fit { from, matched: named.len(), compared };
        let names_folder_too = folder.file_name().is_some_and(|name| Path::new(strip).ends_with(name));
        if fit.matched * 2 >= fit.compared || names_folder_too {
            let mut edge = json!({"field": "file", "from": from});
            if !strip.is_empty() {
                edge["strip"] = json!(strip);
            }
            let table = json!({"key": "{file}", "owned_via": edge, "review": fit.review("names of files")});
            maps.push((folder.to_owned(), Some(json!({"tables": {"uploads": table}}))));
        } else if named.iter().any(|file| file.extension().is_some() || is_distinctive(&name_of(file))) {
            maps.push((folder.to_owned(), None));
        }
    }
    maps
}

fn name_of(file: &Path) -> String {
    canonical(&file.file_name().unwrap_or_default().to_string_lossy())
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
