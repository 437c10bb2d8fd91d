//! Reads the ids of the sessions or threads in a library's store.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::MOST_VALUES;
use crate::stores::api::{Options, Timeouts};
use crate::stores::discover::{NAME, open};
use crate::stores::engine::attached::map_of;
use crate::stores::engine::open::bind;
use crate::stores::map::PLACEHOLDER;

/// Returns a pattern such as `thread-{subject}`, if most of the ids begin with one word.
pub fn common_pattern(ids: &BTreeSet<String>) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for prefix in ids.iter().filter_map(|id| Some(&id[..=id.find(['-', '_', ':'])?])) {
        *counts.entry(prefix).or_default() += 1;
    }
    counts.into_iter().find(|(_, count)| count * 2 > ids.len()).map(|(prefix, _)| format!("{prefix}{PLACEHOLDER}"))
}

/// Returns some of the ids to which `--owned-via` would apply. There are none if the preset does not take it.
pub fn session_ids(path: &str, preset: &str, pattern: Option<&str>, timeouts: Timeouts) -> Result<BTreeSet<String>> {
    let mut ids = BTreeSet::new();
    let (mut store, mut session) = open(path, preset, &Options::new(), timeouts)?;
    store.pattern = pattern.map(str::to_owned);
    // The session never follows an edge by itself, so any parent will do.
    store.settings.owned_via = Some("any.table.column".to_owned());
    if map_of(&store).is_err() {
        return Ok(ids);
    }
    bind(&mut *session, &store)?;
    for table in &session.schemas().of(NAME)?.tables {
        let Some(edge) = &table.owned_via else { continue };
        session.field_values(NAME, &table.name, &edge.field, None, &mut |_, values| {
            if ids.len() < MOST_VALUES {
                ids.extend(values.iter().filter_map(|value| edge.parent_value(value)));
            }
        })?;
    }
    Ok(ids)
}
