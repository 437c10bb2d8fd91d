//! A backup may know an erased person by an id that they no longer had when they were erased, such as an earlier e-mail
//! address. No receipt names that id, so it is taken from the restored store's aliases.

use anyhow::Result;

use super::classify::Returned;
use crate::keys::Key;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::{Ledger, erased};
use crate::subjects::people::{Alias, People, Person};
use crate::subjects::presence::Presence;

/// Adds such ids to the subjects who are to be erased again. An id that may be someone else's is left out, and is
/// counted in `aliases_left` if it has data.
pub fn add_to(ledger: &Ledger, key: &Key, project: &str, returned: &mut [Returned]) -> Result<()> {
    let mut subjects = Vec::from_iter(returned.iter_mut());
    subjects.retain(|returned| returned.order.keyspace == Keyspace::Subjects && returned.is_to_replay());
    let ids = Vec::from_iter(subjects.iter().flat_map(|returned| returned.order.ids()).map(|(_, id)| id));
    // A store that cannot be read is named on the replay's receipts already, which makes them partial.
    let Ok(people) = People::find(ledger, project, &ids, false) else { return Ok(()) };
    for returned in subjects {
        let mut known = Vec::from_iter(returned.order.ids().map(|(_, id)| id.to_owned()));
        let is_certain = |id: &&String| returned.order.doubtful_aliases.iter().all(|(_, doubtful)| doubtful != *id);
        let persons = Vec::from_iter(known.iter().filter(is_certain).map(|id| people.of(id)));
        let is_ambiguous = persons.iter().any(|person| person.ambiguity.is_some());
        let mut doubtful = Vec::new();
        for alias in persons.into_iter().flat_map(|Person { aliases, .. }| aliases) {
            let reference = key.subject_ref(project, &alias.id);
            let is_handled = known.contains(&alias.id) || doubtful.contains(&alias.id);
            if is_handled || erased::readmitted_at(&ledger.db, &reference)?.is_some() {
                continue;
            }
            if is_ambiguous || !is_from_before(returned, &alias) {
                doubtful.push(alias.id);
            } else {
                known.push(alias.id.clone());
                returned.order.targets[0].aliases.push((reference.into(), alias));
            }
        }
        if !doubtful.is_empty() {
            let doubtful = Vec::from_iter(doubtful.iter().map(String::as_str));
            let known = Vec::from_iter(known.iter().map(String::as_str));
            let with_data = Presence::open(ledger, project)?.apart_from(&doubtful, &known)?;
            returned.order.aliases_left += doubtful.iter().filter(|id| with_data.may_include(id)).count() as u64;
        }
    }
    Ok(())
}

/// Whether the alias dates from before the erasure. If the store that gave it has newer rows under the erased id, that
/// id may have gone to a new user, whose other ids must be left alone.
fn is_from_before(returned: &Returned, alias: &Alias) -> bool {
    match alias.source.strip_prefix("store:") {
        Some(store) => returned.rows.get(&Some(store.to_owned())).is_some_and(|ages| ages.older == ages.total()),
        None => alias.source == "unfinished",
    }
}
