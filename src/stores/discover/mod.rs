//! Looks at a store that is not attached: which library wrote it, and what its tables are.

pub mod draft_map;
mod patterns;
pub mod walk;

use anyhow::Result;

use self::draft_map::TableOutline;
use super::api::session::{Reader, Settings, Timeouts};
use super::backend;
use super::engine::mem0_history::{self, WithHistory};
use super::map::{Map, PLACEHOLDER};
use crate::ledger::attachments::Attachment;
use crate::stores::map::preset::Preset;

const NAME: &str = "unattached";

/// A preset that fits.
pub struct Fit {
    pub preset: Preset,
    /// If it needs one: those that the stored names suggest.
    pub patterns: Vec<String>,
}

fn open(given: &str, settings: &Settings, timeouts: Timeouts) -> Result<(Attachment, Box<dyn Reader>)> {
    let address = backend(given).locate(given, settings, timeouts)?;
    let preset = settings.preset.map(|preset| preset.to_string());
    let store = Attachment {
        name: NAME.to_owned(),
        path: address.path,
        options: address.options,
        preset,
        ..Attachment::default()
    };
    Ok((store.clone(), backend(&store.path).read(&store, timeouts)?))
}

/// An error means that the store cannot be read at all.
pub fn fits(given: &str, settings: &Settings, timeouts: Timeouts) -> Result<Vec<Fit>> {
    let mut fits = Vec::new();
    for preset in backend(given).likely_presets(given)? {
        let (mut store, mut reader) = open(given, &Settings { preset: Some(preset), ..settings.clone() }, timeouts)?;
        let needs_pattern = Map::of(&store).is_err();
        store.pattern = needs_pattern.then(|| PLACEHOLDER.to_owned());
        if reader.fit(&store, Map::of(&store)?).is_ok() && !reader.requestable(NAME).is_empty() {
            fits.push(Fit {
                preset,
                patterns: if needs_pattern { patterns::suggest(&*reader, NAME)? } else { Vec::new() },
            });
        }
    }
    Ok(fits)
}

/// Whether the file has the history of any memory in a mem0 store. `None` if the store has no memory to ask about.
pub fn is_history_of(given: &str, settings: &Settings, file: &str, timeouts: Timeouts) -> Result<Option<bool>> {
    let (store, mut memories) = open(given, &Settings { preset: Some(Preset::Mem0), ..settings.clone() }, timeouts)?;
    let store = Attachment { history: Some(file.to_owned()), ..store };
    let mut has_memories = false;
    memories.fit(&store, Map::of(&store)?)?;
    memories.each_id_holder(NAME, &[""], &mut |_| has_memories = true)?;
    let files = mem0_history::open(&[&store], &[], timeouts, |file| backend(&file.path).read(file, timeouts))?;
    let is_its_history = WithHistory { memories, files }.has_any_history(NAME)?;
    Ok((has_memories || is_its_history).then_some(is_its_history))
}

pub fn outline(given: &str, settings: &Settings, timeouts: Timeouts) -> Result<Vec<TableOutline>> {
    let (store, reader) = open(given, settings, timeouts)?;
    reader.outline(&store)
}
