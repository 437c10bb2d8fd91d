//! The evidence for `full` that does not come from a map: a search of the database for each person's ids, and a
//! comparison of those ids with the ones that the store has.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::attached::{map_of, timeouts};
use super::id_forms::KnownForms;
use super::open::Database;
use super::personal_names::PersonalNames;
use super::search::{Findings, Mention, search};
use crate::base::error::Failure;
use crate::ledger::Ledger;
use crate::ledger::attachments::{self, Attachment};
use crate::proof::receipt::unite;
use crate::scan::matcher::{Field, Matcher};
use crate::stores::api::{Rows, Session};

/// The evidence from one database. A person is identified by their position in the list that `gather` was given.
#[derive(Default)]
pub struct Evidence {
    findings: Findings,
    /// For each store that was searched, the people who have no id of a form that the store uses, and for whom it has
    /// selected no row yet. The database's hits are all reported under the first store in this map.
    unmatched: BTreeMap<String, HashSet<usize>>,
    /// The stores and the matcher of a search that has to be repeated after the deletion.
    to_repeat: Option<(Vec<Attachment>, Matcher)>,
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
        database: &Database,
        stores: &[String],
        people: &[Vec<&str>],
        searches: bool,
    ) -> Result<Self> {
        // If the database cannot be read, the caller finds that out when it opens it.
        let names = PersonalNames::among_tables_of(ledger, database, stores, &people.concat()).unwrap_or_default();
        let mut evidence = Self { names, ..Self::default() };
        let mut searched = database.stores.clone();
        searched.retain(|store| searches && !store.settings.no_search && stores.contains(&store.name));
        if searched.is_empty() || people.is_empty() {
            return Ok(evidence);
        }
        searched.sort_by(|one, other| one.name.cmp(&other.name));
        let mut matcher = Matcher::for_people(people)?;
        let mut failures = Vec::new();
        for store in &searched {
            let mut unmatched = HashSet::new();
            match KnownForms::of(ledger, store, |id| matcher.note_stored_id(id)) {
                Ok(forms) => unmatched.extend((0..people.len()).filter(|&person| !forms.would_match(&people[person]))),
                Err(error) => failures.push(Failure::of(&error).message),
            }
            evidence.unmatched.insert(store.name.clone(), unmatched);
        }
        evidence.findings = search(&searched, &matcher, timeouts(ledger));
        evidence.findings.unsearched.extend(failures);
        for table in evidence.findings.tables_with_hits_in_names() {
            if !matcher.in_bytes(Field::default(), table.as_bytes()).found.is_empty() {
                evidence.names.add(table);
            }
        }
        // A trigger may write anything to a table that a map calls impersonal. Every other table is guarded.
        let has_impersonal_table =
            |store| map_of(store).is_ok_and(|map| map.tables.values().any(|rule| rule.is_impersonal()));
        if evidence.findings.has_triggers && database.stores.iter().any(has_impersonal_table) {
            evidence.to_repeat = Some((searched, matcher));
        }
        Ok(evidence)
    }

    /// Searches once more after a deletion, if a trigger may have copied an id meanwhile. Returns whether it did.
    pub fn search_again(&mut self, ledger: &Ledger) -> bool {
        let Some((stores, matcher)) = self.to_repeat.take() else { return false };
        let unsearched = std::mem::take(&mut self.findings.unsearched);
        self.findings = search(&stores, &matcher, timeouts(ledger));
        unite(&mut self.findings.unsearched, unsearched);
        true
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

/// Returns those of the subjects whose id is found anywhere in a project's stores.
pub fn those_mentioned<'s>(ledger: &Ledger, project: &str, subjects: &[&'s str]) -> Result<Vec<&'s str>> {
    let matcher = Matcher::for_people(&Vec::from_iter(subjects.iter().map(|&subject| vec![subject])))?;
    let mut mentioned = BTreeSet::new();
    for store in attachments::list(&ledger.db, Some(project))? {
        if !store.settings.no_search && store.is_bound_to(ledger) {
            let findings = search(&[store], &matcher, timeouts(ledger));
            mentioned.extend((0..subjects.len()).filter(|&person| !findings.mentions([person]).is_empty()));
        }
    }
    Ok(mentioned.into_iter().map(|person| subjects[person]).collect())
}
