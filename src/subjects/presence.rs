//! Where a subject has data, and under which spellings, in one project's ledger and stores.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::people::People;
use crate::base::error::{Failure, Kind};
use crate::base::text::{fold, quoted, quoted_list};
use crate::ledger::{Ledger, attachments, records};
use crate::stores::Store;

pub struct Presence<'l> {
    ledger: &'l Ledger,
    project: String,
    stores: Vec<Store>,
    has_unreadable_store: bool,
}

/// The subjects for which data was found.
#[derive(Default)]
pub struct WithData {
    pub certain: HashSet<String>,
    /// Set if a store could not be read, so that any subject may have data there. The erasure will report that store.
    pub is_incomplete: bool,
}

impl WithData {
    pub fn may_include(&self, subject: &str) -> bool {
        self.is_incomplete || self.certain.contains(subject)
    }
}

impl<'l> Presence<'l> {
    pub fn open(ledger: &'l Ledger, project: &str) -> Result<Self> {
        let attached = attachments::list(&ledger.db, Some(project))?;
        let stores: Vec<_> = attached.iter().filter_map(|store| Store::open(ledger, store).ok()).collect();
        Ok(Self { ledger, project: project.to_owned(), has_unreadable_store: stores.len() < attached.len(), stores })
    }

    /// Returns the subjects that have data in the ledger or a store, under any of their ids.
    pub fn anywhere(&self, subjects: &[&str]) -> Result<WithData> {
        let mut with_data = self.without_aliases(subjects)?;
        let others = Vec::from_iter(subjects.iter().copied().filter(|&id| !with_data.certain.contains(id)));
        let Ok(people) = People::find_aliases(self.ledger, &self.project, &others) else {
            return Ok(WithData { is_incomplete: true, ..with_data });
        };
        let aliases = Vec::from_iter(others.iter().map(|id| people.of(id).aliases));
        let of_aliases = self.without_aliases(&Vec::from_iter(aliases.iter().flatten().map(|alias| &*alias.id)))?;
        with_data.is_incomplete |= of_aliases.is_incomplete;
        for (id, aliases) in others.into_iter().zip(&aliases) {
            if aliases.iter().any(|alias| of_aliases.certain.contains(&alias.id)) {
                with_data.certain.insert(id.to_owned());
            }
        }
        Ok(with_data)
    }

    /// Like `anywhere`, but ignores aliases.
    fn without_aliases(&self, subjects: &[&str]) -> Result<WithData> {
        let mut in_ledger = Vec::new();
        let mut others = Vec::new();
        for &subject in subjects {
            if records::has_subject(&self.ledger.db, &self.project, subject)? {
                in_ledger.push(subject.to_owned());
            } else {
                others.push(subject);
            }
        }
        let mut with_data = self.in_stores(&others);
        with_data.certain.extend(in_ledger);
        Ok(with_data)
    }

    /// Returns the `aliases` that have data which the ids in `erased` do not reach.
    pub fn apart_from(&self, aliases: &[&str], erased: &[&str]) -> Result<WithData> {
        let mut with_data = WithData { is_incomplete: self.has_unreadable_store, ..WithData::default() };
        for &alias in aliases {
            if records::has_subject(&self.ledger.db, &self.project, alias)? {
                with_data.certain.insert(alias.to_owned());
            }
        }
        for store in &self.stores {
            match store.those_with_other_rows(aliases, erased) {
                Ok(found) => with_data.certain.extend(found.into_iter().map(str::to_owned)),
                Err(_) => with_data.is_incomplete = true,
            }
        }
        Ok(with_data)
    }

    pub fn in_stores(&self, subjects: &[&str]) -> WithData {
        let mut with_data = WithData { is_incomplete: self.has_unreadable_store, ..WithData::default() };
        let mut not_yet_found = subjects.to_vec();
        for store in &self.stores {
            if not_yet_found.is_empty() {
                break;
            }
            match store.those_with_rows(&not_yet_found) {
                Ok(found) => with_data.certain.extend(found.into_iter().map(str::to_owned)),
                Err(_) => with_data.is_incomplete = true,
            }
            not_yet_found.retain(|subject| !with_data.certain.contains(*subject));
        }
        with_data
    }

    /// For each id that has any, the other stored ids that differ only in letter case, padding or form.
    pub fn near_spellings(&self, subjects: &[&str]) -> Result<HashMap<String, Vec<String>>> {
        if subjects.is_empty() {
            return Ok(HashMap::new());
        }
        let mut stored = records::near_spellings(&self.ledger.db, &self.project, subjects)?;
        for store in &self.stores {
            match store.near_spellings(subjects) {
                Ok(near) => stored.extend(near),
                // The map fails altogether, which an erasure reports when it reaches the store.
                Err(_) if store.those_with_rows(subjects).is_err() => {}
                Err(error) => bail!(spellings_unreadable(&store.name, &error)),
            }
        }
        for subject in subjects {
            stored.remove(*subject);
        }
        let mut by_fold: HashMap<_, Vec<_>> = HashMap::new();
        for id in stored {
            by_fold.entry(fold(&id)).or_default().push(id);
        }
        let near = |subject: &&str| Some(((*subject).to_owned(), by_fold.get(&fold(subject))?.clone()));
        Ok(subjects.iter().filter_map(near).collect())
    }
}

fn spellings_unreadable(store: &str, error: &anyhow::Error) -> Failure {
    let cause = Failure::of(error).message;
    Kind::StoreFailed
        .because(format!("the store {store} cannot be searched for other spellings of an id: {cause}"))
        .hint("nothing was changed; mend that, then run the same command again")
}

pub fn misspelt(project: &str, subject: &str, stored: &[String]) -> Failure {
    Kind::AmbiguousSubject
        .because(format!("{} has no data in {}, but {} does", quoted(subject), quoted(project), quoted_list(stored)))
        .hint("give the stored spelling, or pass --exact")
}

pub fn not_found(subject: &str) -> Failure {
    Kind::SubjectNotFound
        .because(format!("the subject {} has no data", quoted(subject)))
        .hint("see `forgetctl subject list`")
}
