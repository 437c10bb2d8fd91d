//! Tells whether finding none of a person's rows in a store means anything. It does not if the store knows people by
//! ids of another form, as when the person is known by an e-mail address and the store has `usr_42`.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::attached::map_of;
use super::open::Store;
use crate::base::id_forms::Form;
use crate::base::text::unpadded;
use crate::ledger::Ledger;
use crate::ledger::attachments::{self, Attachment};
use crate::stores::api::Listing;

/// How many of a table's ids are looked for in the `aliases` queries.
const SAMPLE: usize = 1_000;
/// Stands in place of a table for the ids that a map lists for its whole store.
const WHOLE_STORE: &str = "";

/// The forms of id by which a person can be recognised in each table of one store.
#[derive(Default)]
pub struct KnownForms(BTreeMap<String, TableForms>);

#[derive(Default)]
struct TableForms {
    forms: HashSet<Form>,
    sample: HashSet<String>,
}

/// Where a person has no id of a form that the store uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Mismatch {
    /// Among the ids that are listed for the whole store. Any row of the person's shows that their id is used after all.
    InStore,
    /// In one table. The person's rows in other tables say nothing about that one.
    InTable,
}

impl KnownForms {
    /// Reads the store's ids to learn their forms. Each id is also passed to `visit_id`, which saves a second read.
    pub fn of(store: &Store, attachment: &Attachment, mut visit_id: impl FnMut(&str)) -> Result<Self> {
        let mut known = Self::default();
        let mut note = |table: &str, id: &str| {
            if !unpadded(id).is_empty() {
                visit_id(id);
                known.add(table, id);
            }
        };
        let list = |listing, visit: &mut dyn FnMut(&[String])| store.session.list(&store.name, listing, visit);
        if store.schema.lists_subjects {
            list(Listing::SubjectsByTable, &mut |row| row[1..].iter().for_each(|id| note(&row[0], id)))?;
            store.each_alias_row(&mut |ids| ids.iter().for_each(|id| note(WHOLE_STORE, id)))?;
            store.each_subject_in_names(&mut |id| note(WHOLE_STORE, id))?;
        } else {
            // These are all the values that the map's conditions read, so they include the ids.
            list(Listing::IdValues { like: &[""] }, &mut |values| {
                values.iter().flat_map(|value| ids_in(value)).for_each(|id| note(WHOLE_STORE, id));
            })?;
        }
        // A pattern that nobody gave only assumes that names are people's ids. Conversations are numbered like people.
        if store.map.pattern.is_some() && attachment.pattern.is_none() {
            for table in known.0.values_mut() {
                table.forms.retain(|form| !matches!(form, Form::Uuid | Form::Number | Form::Generated(_)));
            }
        }
        Ok(known)
    }

    fn add(&mut self, table: &str, id: &str) {
        let TableForms { forms, sample } = self.0.entry(table.to_owned()).or_default();
        forms.insert(Form::of(id));
        if sample.len() < SAMPLE {
            sample.insert(id.to_owned());
        }
    }

    /// An `aliases` query may list a table's ids beside ids of other forms, such as addresses. A person who is named
    /// by such an address would have been found in the table, so those forms count as known too.
    pub fn add_forms_of_aliases(&mut self, ledger: &Ledger, project: &str) -> Result<()> {
        let mut stores = attachments::list(&ledger.db, Some(project))?;
        stores.retain(|store| !self.0.is_empty() && map_of(store).is_ok_and(|map| map.aliases.is_some()));
        let mut add_forms = |ids: &[&str]| {
            for table in self.0.values_mut().filter(|table| ids.iter().any(|&id| table.sample.contains(id))) {
                table.forms.extend(ids.iter().map(|id| Form::of(id)));
            }
        };
        for store in &stores {
            // A store that cannot be read adds no forms, which only makes the receipt more cautious.
            _ = Store::open(ledger, store).and_then(|store| store.each_alias_row(&mut add_forms));
        }
        Ok(())
    }

    /// Returns `None` if any rows of the person with these ids would have been found.
    pub fn mismatch(&self, ids: &[&str]) -> Option<Mismatch> {
        let own = HashSet::from_iter(ids.iter().map(|id| Form::of(id)));
        let (last, _) = self.0.iter().rfind(|(_, table)| table.forms.is_disjoint(&own))?;
        Some(if last == WHOLE_STORE { Mismatch::InStore } else { Mismatch::InTable })
    }
}

/// The words of a value that may be a list or a JSON document.
fn ids_in(value: &str) -> impl Iterator<Item = &str> {
    value.split(['"', ',', '[', ']', '{', '}', ' ']).map(|word| word.trim_matches(':')).filter(|word| !word.is_empty())
}
