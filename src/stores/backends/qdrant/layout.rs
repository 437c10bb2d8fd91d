//! The files of the folder, and the collections that they hold.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::base::input::{self, MIB};
use crate::stores::records::Collection;

pub const META: &str = "meta.json";
const COLLECTIONS: &str = "collection";
const STORAGE: &str = "storage.sqlite";

#[derive(Deserialize)]
pub struct Meta {
    collections: BTreeMap<String, Json>,
    aliases: BTreeMap<String, String>,
    #[serde(default)]
    text_indexes: BTreeMap<String, BTreeMap<String, Json>>,
}

pub struct Storage {
    pub collection: Collection,
    pub file: PathBuf,
}

impl Meta {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(META);
        ensure!(path.is_file(), "{} is missing", path.display());
        let text = input::read_text(&path, 64 * MIB)?;
        serde_json::from_str(&text)
            .with_context(|| format!("{} is not as qdrant-client 1.21 writes it", path.display()))
    }

    fn labels(&self, name: &str) -> Vec<String> {
        let aliases = self.aliases.iter().filter(|(_, target)| *target == name).map(|(alias, _)| alias.clone());
        let indexed_keys = self.text_indexes.get(name).into_iter().flat_map(|indexes| indexes.keys().cloned());
        let mut labels: Vec<_> = [name.to_owned()].into_iter().chain(aliases).chain(indexed_keys).collect();
        if let Some(settings) = self.collections.get(name) {
            add_texts(&settings["metadata"], &mut labels);
        }
        labels
    }
}

fn add_texts(json: &Json, texts: &mut Vec<String>) {
    match json {
        Json::Null | Json::Bool(_) => {}
        Json::Number(number) => texts.push(number.to_string()),
        Json::String(text) => texts.push(text.clone()),
        Json::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Json::Object(members) => {
            texts.extend(members.keys().cloned());
            members.values().for_each(|member| add_texts(member, texts));
        }
    }
}

/// Returns each collection's file. That includes collections that `meta.json` no longer lists,
/// because their points come back if the name is used again.
pub fn storages(folder: &Path) -> Result<Vec<Storage>> {
    let meta = Meta::read(folder)?;
    let root = folder.join(COLLECTIONS);
    let mut storages = Vec::new();
    for file in files(folder)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        ensure!(
            is_storage(&file) || name.starts_with(&format!("{STORAGE}-")) || name.starts_with('.'),
            "{} is not a file that qdrant-client 1.21 writes",
            file.display()
        );
        if is_storage(&file) {
            let name = file.parent().and_then(|parent| parent.strip_prefix(&root).ok()?.to_str());
            let name = name.with_context(|| format!("the path {} is not UTF-8", file.display()))?;
            storages.push(Storage { collection: Collection { name: name.into(), labels: meta.labels(name) }, file });
        }
    }
    for name in meta.collections.keys() {
        let is_found = storages.iter().any(|storage| Path::new(&*storage.collection.name) == Path::new(name));
        ensure!(is_found, "{} is missing", root.join(name).join(STORAGE).display());
    }
    Ok(storages)
}

pub fn is_storage(file: &Path) -> bool {
    file.ends_with(STORAGE)
}

/// Lists every file under the collections' folders. Older clients allowed a `/` in a collection's
/// name, so the folders may nest.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let root = folder.join(COLLECTIONS);
    if !root.try_exists()? {
        return Ok(Vec::new());
    }
    let mut waiting = vec![root];
    let mut files = Vec::new();
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            let path = entry.path();
            let kind = entry.file_type()?;
            ensure!(kind.is_dir() || kind.is_file(), "{} is a link, or not a plain file", path.display());
            if kind.is_dir() { waiting.push(path) } else { files.push(path) }
        }
    }
    files.sort();
    Ok(files)
}
