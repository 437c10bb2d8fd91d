//! Looks at stores that are not attached: where they are, which library wrote them, and what their tables are.

pub mod deployment;
pub mod draft_map;
pub mod names;
mod patterns;
pub mod walk;

use anyhow::Result;

use self::patterns::Suggestion;
use crate::base::id_forms::Form;

use super::api::{Access, Listing, Options, Session, TableOutline, Timeouts};
use super::engine::attached::map_of;
use super::engine::mem0_history::{self, WithHistory};
use super::engine::open::{bind, connect};
use super::map::PLACEHOLDER;
use super::map::preset::MEM0;
use super::registry::{self, kind_of};
use crate::ledger::attachments::Attachment;

/// The name under which a store is bound while it is looked at.
const NAME: &str = "unattached";

pub struct FittingPreset {
    pub preset: &'static str,
    /// If the preset needs a pattern: the patterns that the stored names suggest.
    pub patterns: Vec<String>,
    /// Whether one of those patterns could take other people's rows.
    pub is_risky: bool,
    /// The tables in which the preset finds people's rows, or which it names.
    pub tables: Vec<String>,
}

fn open(given: &str, preset: &str, options: &Options, timeouts: Timeouts) -> Result<(Attachment, Box<dyn Session>)> {
    let location = registry::locate(given, Some(preset), options, timeouts)?;
    let store = Attachment {
        name: NAME.to_owned(),
        path: location.address,
        options: location.options,
        preset: Some(preset.to_owned()),
        ..Attachment::default()
    };
    let session = connect(&store, Access::Read, timeouts)?;
    Ok((store, session))
}

/// Tries each preset of the store's kind. An error means that the store cannot be read at all.
pub fn fitting_presets(given: &str, options: &Options, timeouts: Timeouts) -> Result<Vec<FittingPreset>> {
    let kind = kind_of(given)?;
    let mut fitting = Vec::new();
    for preset in kind.presets.iter().map(|preset| preset.name) {
        if !kind.driver.may_fit(given, preset)? {
            continue;
        }
        let (mut store, mut session) = open(given, preset, options, timeouts)?;
        let needs_pattern = map_of(&store).is_err();
        store.pattern = needs_pattern.then(|| PLACEHOLDER.to_owned());
        if bind(&mut *session, &store).is_ok() && !session.schemas().of(NAME)?.requestable().is_empty() {
            let Suggestion { patterns, mut is_risky } =
                if needs_pattern { patterns::suggest(&*session, NAME)? } else { Suggestion::default() };
            // A preset's own pattern takes every name for a person's id, but a number may be a conversation's.
            if !needs_pattern && map_of(&store)?.pattern.is_some() {
                session.list(NAME, Listing::Names, &mut |names| {
                    is_risky |= names.iter().any(|name| Form::of(name) == Form::Number)
                })?;
            }
            let schema = session.schemas().of(NAME)?;
            let covered = schema.tables.iter().map(|table| schema.display_name(&table.name).to_owned());
            let tables = covered.chain(map_of(&store)?.tables.into_keys()).collect();
            fitting.push(FittingPreset { preset, patterns, is_risky, tables });
        }
    }
    Ok(fitting)
}

/// Whether the file has the history of any memory in a mem0 store. `None` if the store has no memory to ask about.
pub fn is_history_of(given: &str, options: &Options, file: &str, timeouts: Timeouts) -> Result<Option<bool>> {
    let (mut store, mut memories) = open(given, MEM0, options, timeouts)?;
    store.history = Some(file.to_owned());
    bind(&mut *memories, &store)?;
    let mut has_memories = false;
    memories.list(NAME, Listing::IdValues { like: &[""] }, &mut |_| has_memories = true)?;
    let files = mem0_history::open_files(&[&store], &[], Access::Read, timeouts)?;
    let is_its_history = WithHistory::new(memories, files)?.has_any_history(NAME)?;
    Ok((has_memories || is_its_history).then_some(is_its_history))
}

pub fn outline(given: &str, options: &Options, timeouts: Timeouts) -> Result<Vec<TableOutline>> {
    let location = registry::locate(given, None, options, timeouts)?;
    kind_of(given)?.driver.outline(&location, timeouts)
}

/// Drafts a map for those tables of a database that none of the `presets` covers, if one of them is named like a table
/// of people. Returns the column that it took for the subject's id, and the map as JSON.
pub fn draft_for_likely_people(
    given: &str,
    presets: &[FittingPreset],
    timeouts: Timeouts,
) -> Result<Option<(String, String)>> {
    let mut tables = outline(given, &Options::new(), timeouts)?;
    let covered = Vec::from_iter(presets.iter().flat_map(|preset| &preset.tables));
    tables.retain(|table| !covered.iter().any(|name| name.eq_ignore_ascii_case(&table.name)));
    let Some((subject, draft)) = draft_map::draft_for_likely_people(&tables) else { return Ok(None) };
    Ok(Some((subject, serde_json::to_string(&draft)?)))
}
