//! Whom the legal holds of a project cover: each held subject, under all of that person's ids.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::people::People;
use crate::keys::Key;
use crate::ledger::Ledger;
use crate::ledger::holds::{self, Hold};
use crate::proof::ids::Reference;

/// Maps each held subject's reference to its plain id. A hold that a replay restored may lack the id.
pub type Held = HashMap<Reference, Option<String>>;

pub fn in_project(ledger: &Ledger, key: &Key, project: &str) -> Result<Held> {
    let mut held = Held::new();
    for (hold, ids) in with_ids(ledger, project)? {
        held.entry(hold.state.subject_ref).or_default();
        held.extend(ids.into_iter().map(|id| (key.subject_ref(project, &id), Some(id))));
    }
    Ok(held)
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
