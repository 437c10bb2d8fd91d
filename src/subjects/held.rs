//! Whom the legal holds of a project cover: each held subject, under all of that person's ids.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::people::People;
use crate::keys::Key;
use crate::ledger::holds::{self, Hold};
use crate::ledger::{Ledger, attachments};
use crate::proof::ids::Reference;
use crate::stores::Store;

/// Maps the reference of each held id to what is known of that id.
pub type Held = HashMap<Reference, HeldId>;

/// A hold that a replay restored has only references, unless the ledger or a store still has the plain ids.
#[derive(Clone, PartialEq)]
pub enum HeldId {
    Known(String),
    /// The id is unknown, so any row may be the held person's.
    Lost,
    /// The id is unknown, and no store has it.
    Unused,
}

impl HeldId {
    pub fn known(&self) -> Option<&str> {
        if let Self::Known(id) = self { Some(id) } else { None }
    }
}

pub fn in_project(ledger: &Ledger, key: &Key, project: &str) -> Result<Held> {
    let mut held = Held::new();
    let mut references = BTreeSet::new();
    for (hold, ids) in with_ids(ledger, project)? {
        references.insert(hold.state.subject_ref);
        held.extend(ids.into_iter().map(|id| (key.subject_ref(project, &id), HeldId::Known(id))));
        references.extend(hold.state.alias_refs);
    }
    references.retain(|reference| !held.contains_key(reference));
    if !references.is_empty() {
        held.extend(find_in_stores(ledger, key, project, &references)?);
    }
    Ok(held)
}

/// Looks for the ids that have these references. A store that has one may have been attached again after the replay.
fn find_in_stores(ledger: &Ledger, key: &Key, project: &str, references: &BTreeSet<Reference>) -> Result<Held> {
    let mut found = Held::new();
    let mut is_complete = true;
    for store in attachments::list(&ledger.db, Some(project))?.iter().filter(|store| !store.settings.unmapped) {
        let mut note = |id: &str| {
            let reference = key.subject_ref(project, id);
            if references.contains(&reference) {
                found.insert(reference, HeldId::Known(id.to_owned()));
            }
        };
        let listed = Store::open(ledger, store).and_then(|store| store.each_id(&mut note).map(|()| store));
        is_complete &= listed.is_ok_and(|store| store.schema.lists_subjects);
    }
    for reference in references {
        found.entry(reference.clone()).or_insert(if is_complete { HeldId::Unused } else { HeldId::Lost });
    }
    Ok(found)
}

/// Returns each active hold, with the ids that its person has now or had when the hold was placed.
pub fn with_ids(ledger: &Ledger, project: &str) -> Result<Vec<(Hold, BTreeSet<String>)>> {
    let standing = holds::standing(&ledger.db, Some(project))?;
    let subjects = Vec::from_iter(standing.iter().filter_map(|hold| hold.subject_id.as_deref()));
    let people = People::find_aliases(ledger, project, &subjects)?;
    let with_ids = |hold: Hold| {
        let mut ids = BTreeSet::from_iter(holds::noted_aliases(&ledger.db, &hold.state.id)?);
        if let Some(subject) = &hold.subject_id {
            ids.extend(people.of(subject).aliases.into_iter().map(|alias| alias.id).chain([subject.clone()]));
        }
        Ok((hold, ids))
    };
    standing.into_iter().map(with_ids).collect()
}
