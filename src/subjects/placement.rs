//! Which projects a command that names subjects acts on.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

use super::presence::{self, Presence};
use crate::audit::Writer;
use crate::keys::Key;
use crate::ledger::unfinished::{self, Rerun};
use crate::ledger::{Ledger, projects, receipts};
use crate::stores::engine::evidence::those_mentioned;

#[derive(Clone, Copy)]
pub enum Within<'a> {
    /// The named project, or else the only project.
    One(Option<&'a str>),
    /// Every project that has data of the subject.
    All,
}

/// The command's options for matching subjects' ids.
#[derive(Clone, Copy, Default)]
pub struct Checks {
    pub exact: bool,
    pub require_match: bool,
    /// Skip the subjects who are under a legal hold, and erase the rest.
    pub skip_held: bool,
}

/// Returns the projects to act on, each with the subjects to act on there. A project whose stores are not searched in
/// full may hold any subject. Without `searches`, that goes for every project that has a store.
pub fn place_subjects<'a>(
    writer: &Writer,
    within: Within<'_>,
    subjects: &[&'a str],
    checks: Checks,
    searches: bool,
) -> Result<Vec<(String, Vec<&'a str>)>> {
    let ledger = &writer.ledger;
    if let Within::One(project) = within {
        return Ok(vec![(projects::known(&ledger.db, project)?, subjects.to_vec())]);
    }
    let mut with_data = HashMap::<_, _>::from_iter(across_projects(ledger, subjects)?);
    let mut placed = Vec::new();
    let mut found = HashSet::new();
    for project in projects::all(&ledger.db)? {
        // A project in which no map selects a row may still hold a subject's id.
        let mut here = HashSet::<_>::from_iter(with_data.remove(&project).unwrap_or_default());
        let others = Vec::from_iter(subjects.iter().copied().filter(|subject| !here.contains(subject)));
        found.extend(here.iter().copied());
        if !others.is_empty() {
            let mentioned = those_mentioned(ledger, &project, &others, searches)?;
            here.extend(others.into_iter().filter(|id| mentioned.is_incomplete || mentioned.found.contains(id)));
            found.extend(mentioned.found);
        }
        if !here.is_empty() {
            placed.push((project, Vec::from_iter(subjects.iter().copied().filter(|subject| here.contains(subject)))));
        }
    }
    let absent: Vec<_> = subjects.iter().copied().filter(|subject| !found.contains(subject)).collect();
    if !checks.exact && !absent.is_empty() {
        refuse_misspelt(ledger, &writer.key, &projects::all(&ledger.db)?, &absent)?;
    }
    if checks.require_match
        && let Some(subject) = absent.first()
    {
        bail!(presence::not_found(subject));
    }
    Ok(placed)
}

/// Returns each project with the subjects that may have data or an unfinished erasure in it.
pub fn across_projects<'a>(ledger: &Ledger, subjects: &[&'a str]) -> Result<Vec<(String, Vec<&'a str>)>> {
    let mut placed = Vec::new();
    for project in projects::all(&ledger.db)? {
        let with_data = Presence::open(ledger, &project)?.anywhere(subjects)?;
        let mut here = Vec::new();
        for &subject in subjects {
            let rerun = Rerun::Subject(subject.to_owned());
            if with_data.may_include(subject) || unfinished::find(&ledger.db, &project, &rerun)?.is_some() {
                here.push(subject);
            }
        }
        if !here.is_empty() {
            placed.push((project, here));
        }
    }
    Ok(placed)
}

/// Refuses an id that has no data and was never erased, if a project holds a near spelling of it.
pub fn refuse_misspelt(ledger: &Ledger, key: &Key, projects: &BTreeSet<String>, absent: &[&str]) -> Result<()> {
    for project in projects {
        let near = Presence::open(ledger, project)?.near_spellings(absent)?;
        for (subject, stored) in absent.iter().filter_map(|subject| near.get_key_value(*subject)) {
            if !receipts::any_for_subject(&ledger.db, &key.subject_ref(project, subject))? {
                bail!(presence::misspelt(project, subject, stored));
            }
        }
    }
    Ok(())
}
