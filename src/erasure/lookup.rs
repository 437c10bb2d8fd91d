//! Where a subject has data, and under which spellings, in the ledger and in its stores.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

use super::Checks;
use crate::audit::Change;
use crate::base::error::{Failure, Kind};
use crate::base::text::{fold, quoted, quoted_list};
use crate::keys::Key;
use crate::ledger::{Ledger, attachments, projects, receipts, records, unfinished};
use crate::stores::{Store, Wanted};

/// One project's data.
pub struct Holdings<'l> {
    ledger: &'l Ledger,
    project: String,
    stores: Vec<Store>,
    /// A store that cannot be read may hold anyone. The erasure will name it.
    has_unreadable_store: bool,
}

impl<'l> Holdings<'l> {
    pub fn open(ledger: &'l Ledger, project: &str) -> Result<Self> {
        let attached = attachments::list(&ledger.db, Some(project))?;
        let stores: Vec<_> = attached.iter().filter_map(|store| Store::open_for_reading(ledger, store).ok()).collect();
        Ok(Self { ledger, project: project.to_owned(), has_unreadable_store: stores.len() < attached.len(), stores })
    }

    pub fn has(&self, subject: &str) -> Result<bool> {
        let in_store = |store: &Store| {
            store.select(Wanted::Subject(subject)).map_or(true, |rows| !rows.is_empty() || !rows.shared.is_empty())
        };
        Ok(records::has_subject(&self.ledger.db, &self.project, subject)? || self.stores.iter().any(in_store))
    }

    pub fn may_have(&self, subject: &str) -> Result<bool> {
        Ok(self.has_unreadable_store || self.has(subject)?)
    }

    /// For each id that has any, the stored ids that differ only in letter case, padding or form.
    pub fn near_spellings<'a>(&self, subjects: &[&'a str]) -> Result<HashMap<&'a str, Vec<String>>> {
        if subjects.is_empty() {
            return Ok(HashMap::new());
        }
        let mut stored = records::near_spellings(&self.ledger.db, &self.project, subjects)?;
        stored.extend(self.stores.iter().flat_map(|store| store.near_spellings(subjects)).flatten());
        let mut by_fold: HashMap<_, Vec<_>> = HashMap::new();
        for id in stored {
            by_fold.entry(fold(&id)).or_default().push(id);
        }
        let near = |subject: &str| {
            Vec::from_iter(by_fold.get(&fold(subject)).into_iter().flatten().filter(|id| *id != subject).cloned())
        };
        Ok(subjects.iter().map(|&subject| (subject, near(subject))).filter(|(_, ids)| !ids.is_empty()).collect())
    }

    /// The refusal for each id without data that was never erased, and looks like a misspelling.
    pub fn ambiguous<'a>(&self, key: &Key, absent: &[&'a str]) -> Result<HashMap<&'a str, Failure>> {
        let mut unknown = Vec::new();
        for &subject in absent {
            if !receipts::name_subject(&self.ledger.db, &key.subject_ref(&self.project, subject))? {
                unknown.push(subject);
            }
        }
        let refusal = |subject, near| {
            Kind::AmbiguousSubject
                .because(format!(
                    "{} has no data in {}, but {} does",
                    quoted(subject),
                    quoted(&self.project),
                    quoted_list(near)
                ))
                .hint("give the stored spelling, or pass --exact")
        };
        Ok(self
            .near_spellings(&unknown)?
            .into_iter()
            .map(|(subject, near)| (subject, refusal(subject, near)))
            .collect())
    }
}

/// Which projects a command acts on.
#[derive(Clone, Copy)]
pub enum Within<'a> {
    /// The named one, or else the only one.
    One(Option<&'a str>),
    /// Each one that holds the subject.
    All,
}

/// The projects to act on, each with its share of the subjects.
pub fn place_subjects<'a>(
    change: &Change<'_>,
    within: Within<'_>,
    subjects: &[&'a str],
    checks: Checks,
) -> Result<Vec<(String, Vec<&'a str>)>> {
    let ledger = &change.writer.ledger;
    if let Within::One(project) = within {
        return Ok(vec![(projects::known(change.db, project)?, subjects.to_vec())]);
    }
    let placed = across_projects(ledger, subjects)?;
    let found: HashSet<_> = placed.iter().flat_map(|(_, held)| held).collect();
    let absent: Vec<_> = subjects.iter().filter(|subject| !found.contains(subject)).copied().collect();
    if !checks.exact {
        refuse_misspelt(ledger, change.key, &projects::all(change.db)?, &absent)?;
    }
    if let Some(subject) = absent.first().filter(|_| checks.require_match) {
        bail!(not_found(subject));
    }
    Ok(placed)
}

/// For each project, those of the subjects that it holds, or has not finished erasing.
pub fn across_projects<'a>(ledger: &Ledger, subjects: &[&'a str]) -> Result<Vec<(String, Vec<&'a str>)>> {
    let intents = unfinished::list(&ledger.db)?;
    let mut found = Vec::new();
    for project in projects::all(&ledger.db)? {
        let (holdings, mut held) = (Holdings::open(ledger, &project)?, Vec::new());
        for &subject in subjects {
            let is_unfinished = intents
                .iter()
                .any(|intent| intent.project_id == project && intent.subject_id.as_deref() == Some(subject));
            if is_unfinished || holdings.may_have(subject)? {
                held.push(subject);
            }
        }
        found.extend(Some((project, held)).filter(|(_, held)| !held.is_empty()));
    }
    Ok(found)
}

/// Refuses ids that no project holds, if one holds a near spelling of them.
pub fn refuse_misspelt(ledger: &Ledger, key: &Key, projects: &BTreeSet<String>, absent: &[&str]) -> Result<()> {
    for project in projects.iter().filter(|_| !absent.is_empty()) {
        let mut refusals = Holdings::open(ledger, project)?.ambiguous(key, absent)?;
        if let Some(refusal) = absent.iter().find_map(|subject| refusals.remove(subject)) {
            bail!(refusal);
        }
    }
    Ok(())
}

pub fn not_found(subject: &str) -> Failure {
    Kind::SubjectNotFound
        .because(format!("the subject {} has no data", quoted(subject)))
        .hint("see `forgetctl subject list`")
}
