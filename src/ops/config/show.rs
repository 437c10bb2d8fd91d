//! Describes a ledger as a configuration file.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::file::{Config, MapSource, PolicyEntry, StoreEntry};
use super::read::{literal, option_key};
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{Ledger, controller};
use crate::ops::policies;
use crate::proof::entry::PolicyState;
use crate::stores::{PROGRAM_SCHEME, registry};

pub fn show(ledger: &Ledger, project: Option<&str>) -> Result<Config> {
    let mut config = Config { controller: controller::get(&ledger.db)?, ..Config::default() };
    for store in attachments::with_manual_steps(&ledger.db, project)? {
        config.stores.insert(store.name.clone(), StoreEntry::of(&store)?);
    }
    for policy in policies::list(&ledger.db)? {
        let PolicyState { id, enabled, after } = policy.state;
        config.policies.insert(id, PolicyEntry { enabled: Some(enabled), after });
    }
    Ok(config)
}

impl StoreEntry {
    pub fn of(store: &Attachment) -> Result<Self> {
        let settings = &store.settings;
        // A driver keeps its options as one JSON object, under their own names.
        let kept: BTreeMap<String, Value> =
            store.options.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        let keys = registry::options().into_iter().map(|spec| option_key(spec.name));
        let options = keys.filter_map(|key| Some((literal(kept.get(&key)?.as_str()?), key)));
        let address = Some(literal(store.given_path.as_ref().unwrap_or(&store.path)));
        let (path, program, preset) = match store.manual_text() {
            Some(_) => (None, None, None),
            None if store.path.starts_with(PROGRAM_SCHEME) => (None, address, None),
            None => (address, None, store.preset.clone()),
        };
        Ok(Self {
            review: None,
            path,
            program,
            manual: store.manual_text().map(str::to_owned),
            project: Some(store.project_id.clone()).filter(|project| !project.is_empty()),
            label: settings.label.clone(),
            preset,
            pattern: store.pattern.clone(),
            owned_via: settings.owned_via.clone(),
            history: store.history.as_deref().map(literal),
            same_ids_as: settings.same_ids_as.clone(),
            unmapped: settings.unmapped,
            search: settings.no_search.then_some(false),
            options: options.map(|(value, key)| (key, value)).collect(),
            map: store.map.as_deref().map(MapSource::inline).transpose()?,
        })
    }
}
