//! Keeps people's ids out of the log where they are part of a table's name, as in `chat_usr_42`.
//! The log is permanent, and every proof quotes it.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::open::{Database, Store};
use crate::base::id_forms::may_contain_id;
use crate::base::text::fold;
use crate::keys::Key;
use crate::ledger::Ledger;
use crate::proof::package::Source;
use crate::proof::receipt::StoreReport;
use crate::stores::map::id_text::possible_ids;

/// What the replacement of a name begins with.
const HIDDEN: &str = "hidden-";
const REFERENCE_DIGITS: usize = 16;

/// Which names to hide. The default hides the names that look as if they had an id in them.
#[derive(Default)]
pub struct PersonalNames {
    /// Maps each part of a name that could be an id, folded, to the names that contain that part.
    by_part: HashMap<String, Vec<String>>,
    /// The names that are known to contain an id.
    known: HashSet<String>,
}

impl PersonalNames {
    /// Finds the tables of a database whose names contain one of `ids`, or the id of any subject of these stores.
    /// The tables that a preset names are left out: a subject called `user` does not make `user_states` personal.
    pub fn among_tables_of(ledger: &Ledger, database: &Database, stores: &[String], ids: &[&str]) -> Result<Self> {
        let mut names = Self::default();
        for attachment in database.stores.iter().filter(|store| stores.contains(&store.name)) {
            let store = Store::open(ledger, attachment)?;
            for name in store.schema.display_names.values() {
                let is_mapped = store.map.tables.keys().any(|mapped| mapped.eq_ignore_ascii_case(name));
                if !is_mapped || attachment.preset.is_none() {
                    let parts =
                        possible_ids(name, None).into_iter().filter(|part| !is_mapped || part.len() < name.len());
                    parts.for_each(|part| names.by_part.entry(fold(part)).or_default().push(name.clone()));
                }
            }
            ids.iter().for_each(|id| names.note_id(id));
            if !names.by_part.is_empty() {
                store.each_id(&mut |id| names.note_id(id))?;
            }
        }
        Ok(names)
    }

    pub fn add(&mut self, name: &str) {
        self.known.insert(name.to_owned());
    }

    /// Marks the names that contain this id as personal, so that they are hidden.
    fn note_id(&mut self, id: &str) {
        if !self.by_part.is_empty() {
            self.known.extend(self.by_part.remove(&fold(id)).into_iter().flatten());
        }
    }

    /// Returns the name, or a keyed reference to it.
    pub fn logged(&self, key: &Key, name: &str) -> String {
        if is_hidden(name) || !(self.known.contains(name) || may_contain_id(name)) {
            return name.to_owned();
        }
        let reference = key.store_ref("names", name).to_string();
        format!("{HIDDEN}{}", &reference[reference.len() - REFERENCE_DIGITS..])
    }

    pub fn hide_keys<T>(&self, key: &Key, by_name: &mut BTreeMap<String, T>) {
        *by_name = std::mem::take(by_name).into_iter().map(|(name, value)| (self.logged(key, &name), value)).collect();
    }

    pub fn hide_all(&self, key: &Key, names: &mut [String]) {
        names.iter_mut().for_each(|name| *name = self.logged(key, name));
    }

    pub fn hide_in_report(&self, key: &Key, report: &mut StoreReport) {
        for counts in [
            &mut report.rows_deleted,
            &mut report.rows_shared,
            &mut report.rows_held,
            &mut report.rows_kept,
            &mut report.rows_newer,
            &mut report.rows_undated,
            &mut report.rows_without_subject,
            &mut report.rows_mentioning,
        ] {
            self.hide_keys(key, counts);
        }
        self.hide_keys(key, &mut report.kept_reasons);
        self.hide_keys(key, &mut report.columns_overwritten);
        for names in [&mut report.uncovered, &mut report.out_of_reach, &mut report.holds_unchecked] {
            self.hide_all(key, names);
        }
    }

    pub fn hide_in_source(&self, key: &Key, source: &mut Source) {
        for counts in
            [&mut source.rows, &mut source.rows_shared, &mut source.rows_without_subject, &mut source.rows_mentioning]
        {
            self.hide_keys(key, counts);
        }
        self.hide_keys(key, &mut source.columns_withheld);
        self.hide_all(key, &mut source.uncovered);
        self.hide_all(key, &mut source.out_of_reach);
    }
}

impl Store {
    /// Returns the table that the log calls by this name.
    pub fn table_logged_as<'s>(&'s self, key: &Key, logged: &'s str) -> &'s str {
        let mut tables = self.schema.requestable().into_iter();
        tables.find(|table| PersonalNames::default().logged(key, table) == logged).unwrap_or(logged)
    }
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with(HIDDEN)
}
