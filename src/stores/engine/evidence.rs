//! The evidence for `full` that does not come from a map: a search of the database for each person's ids, and a
//! comparison of those ids with the ones that the store has.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::attached::timeouts;
use super::id_forms::KnownForms;
use super::open::Database;
use super::personal_names::PersonalNames;
use super::search::{Findings, Mention, search};
use crate::base::error::Failure;
use crate::ledger::Ledger;
use crate::stores::api::{Rows, Session};

/// The evidence from one database. A person is identified by their position in the list that `gather` was given.
#[derive(Default)]
pub struct Evidence {
    findings: Findings,
    /// For each store that was searched, the people who have no id of a form that the store uses, and for whom it has
    /// selected no row yet. The database's hits are all reported under the first store in this map.
    unmatched: BTreeMap<String, HashSet<usize>>,
    pub names: PersonalNames,
}

/// Why a store may hold more of some people's data than its map selects.
pub struct Unconfirmed {
    pub mentions: BTreeSet<Mention>,
    pub not_searched: bool,
    /// Says, for each part that could not be searched, which it is and why.
    pub reasons: Vec<String>,
    pub ids_unmatched: bool,
}

impl Evidence {
    /// `stores` are the names of the database's stores to search. Each person is given as all their ids.
    /// It takes no write lock.
    pub fn gather(
        ledger: &Ledger,
        database: &Database<'_>,
        stores: &[String],
        people: &[Vec<&str>],
        searches: bool,
    ) -> Result<Self> {
        if people.is_empty() {
            return Ok(Self::default());
        }
        // If the database cannot be read, the caller finds that out when it opens it.
        let names = PersonalNames::among_tables_of(database, stores).unwrap_or_default();
        let mut evidence = Self { names, ..Self::default() };
        people.iter().flatten().for_each(|id| evidence.names.note_id(id));
        let mut searched = database.stores.clone();
        searched.retain(|store| searches && !store.settings.no_search && stores.contains(&store.name));
        if searched.is_empty() {
            return Ok(evidence);
        }
        searched.sort_by(|one, other| one.name.cmp(&other.name));
        evidence.findings = search(&searched, people, timeouts(ledger))?;
        for store in searched {
            let mut unmatched = HashSet::new();
            match KnownForms::of(ledger, &store, |id| evidence.names.note_id(id)) {
                Ok(forms) => unmatched.extend((0..people.len()).filter(|&person| !forms.would_match(&people[person]))),
                Err(error) => evidence.findings.unsearched.push(Failure::of(&error).message),
            }
            evidence.unmatched.insert(store.name, unmatched);
        }
        Ok(evidence)
    }

    /// Notes that a store's map has selected these rows for a person. The receipt already counts them, for example as
    /// deleted or shared, so they are not mentions.
    pub fn account_for(&mut self, store: &str, person: usize, selected: &[&Rows]) {
        if selected.iter().any(|rows| !rows.is_empty()) {
            self.findings.drop_rows(person, |row| selected.iter().any(|rows| rows.contains(row)));
            if let Some(unmatched) = self.unmatched.get_mut(store) {
                unmatched.remove(&person);
            }
        }
    }

    /// Notes that these rows are deleted, whoever they are deleted for.
    pub fn account_for_deleted(&mut self, session: &dyn Session, to_delete: &Rows) -> Result<()> {
        self.findings.drop_deleted(session, to_delete)
    }

    pub fn of(&self, store: &str, people: &[usize]) -> Unconfirmed {
        let unmatched = self.unmatched.get(store);
        let counts_hits = self.unmatched.keys().next().is_some_and(|first| first == store);
        Unconfirmed {
            mentions: if counts_hits { self.findings.mentions(people.iter().copied()) } else { BTreeSet::new() },
            reasons: if counts_hits { self.findings.unsearched.clone() } else { Vec::new() },
            not_searched: unmatched.is_none() || !self.findings.unsearched.is_empty(),
            ids_unmatched: unmatched.is_some_and(|unmatched| people.iter().any(|person| unmatched.contains(person))),
        }
    }
}
