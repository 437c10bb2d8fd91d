//! Tells whether finding none of a person's rows in a store means anything. It does not if the store knows people by
//! ids of another form, as when the person is known by an e-mail address and the store has `usr_42`.

use std::collections::HashSet;

use anyhow::Result;

use super::attached::map_of;
use super::open::Store;
use crate::base::id_forms::Form;
use crate::ledger::Ledger;
use crate::ledger::attachments::{self, Attachment};
use crate::stores::api::Listing;

/// How many of a store's ids are looked for in the `aliases` queries.
const SAMPLE: usize = 1_000;

/// The forms of id by which a person can be recognised in one store.
pub struct KnownForms {
    /// `None` if the store has no ids at all.
    forms: Option<HashSet<Form>>,
}

impl KnownForms {
    /// Reads the store's ids to learn their forms. Each id is also passed to `visit_id`, which saves a second read.
    pub fn of(ledger: &Ledger, attachment: &Attachment, mut visit_id: impl FnMut(&str)) -> Result<Self> {
        let mut forms = HashSet::new();
        let mut sample = HashSet::new();
        let mut note = |id: &str| {
            visit_id(id);
            forms.insert(Form::of(id));
            if sample.len() < SAMPLE {
                sample.insert(id.to_owned());
            }
        };
        let store = Store::open(ledger, attachment)?;
        if store.schema.lists_subjects {
            store.each_id(&mut note)?;
        } else {
            // These are all the values that the map's conditions read, so they include the ids.
            store.session.list(&store.name, Listing::IdValues { like: &[""] }, &mut |values| {
                values.iter().flat_map(|value| ids_in(value)).for_each(&mut note);
            })?;
        }
        if forms.is_empty() {
            return Ok(Self { forms: None });
        }
        // A pattern that nobody gave only assumes that names are people's ids. Conversations are numbered like people.
        if store.map.pattern.is_some() && attachment.pattern.is_none() {
            forms.retain(|form| !matches!(form, Form::Uuid | Form::Number));
        }
        drop(store);
        // Another store's `aliases` query may list this store's ids beside ids of other forms, such as addresses.
        // A person who is named by such an address would have been found here, so those forms count as known too.
        for other in attachments::list(&ledger.db, Some(&attachment.project_id))? {
            if other.name != attachment.name && map_of(&other).is_ok_and(|map| map.aliases.is_some()) {
                let mut add_forms = |ids: &[&str]| {
                    if ids.iter().any(|&id| sample.contains(id)) {
                        forms.extend(ids.iter().map(|id| Form::of(id)));
                    }
                };
                // A store that cannot be read adds no forms, which only makes the receipt more cautious.
                _ = Store::open(ledger, &other).and_then(|other| other.each_alias_row(&mut add_forms));
            }
        }
        Ok(Self { forms: Some(forms) })
    }

    /// Whether one of a person's ids has a known form, so that any rows of theirs would have been found.
    pub fn would_match(&self, ids: &[&str]) -> bool {
        self.forms.as_ref().is_none_or(|forms| ids.iter().any(|id| forms.contains(&Form::of(id))))
    }
}

/// The words of a value that may be a list or a JSON document.
fn ids_in(value: &str) -> impl Iterator<Item = &str> {
    value.split(['"', ',', '[', ']', '{', '}', ' ']).map(|word| word.trim_matches(':')).filter(|word| !word.is_empty())
}
