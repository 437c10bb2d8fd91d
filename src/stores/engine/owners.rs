//! Counts the people who lose rows to a request by key.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use crate::base::phone_numbers::own_key;
use crate::stores::api::{Listing, Rows, Selector, Session};

/// Returns how many people own or share the rows. `by_key` has the rows that each key of the request takes.
pub fn count(session: &dyn Session, store: &str, by_key: &[&Rows]) -> Result<u64> {
    let schema = session.schemas().of(store)?;
    let all = Rows::from_iter(by_key.iter().copied().flatten().cloned());
    let owned = session.with_owner(&all)?;
    // A key is refused unless one person has all of its rows, so any one row shows the key's owner.
    let mut owners = BTreeSet::new();
    for row in by_key.iter().filter_map(|rows| rows.iter().find(|row| owned.contains(row))) {
        owners.extend(session.owner(store, row)?);
    }
    let select =
        |ids: &BTreeSet<String>| session.select(store, &Vec::from_iter(ids.iter().map(|id| Selector::Subject(id))));
    let may_be_shared = all.iter().any(|row| schema.table(&row.table).is_some_and(|table| table.may_be_shared));
    let is_shared = may_be_shared && select(&owners)?.iter().any(|matched| !matched.shared.is_disjoint(&all));
    if is_shared {
        let mut listed = BTreeSet::new();
        session.list(store, Listing::Subjects, &mut |ids| {
            listed.extend(ids.iter().filter(|id| !id.is_empty()).cloned())
        })?;
        let matched = select(&listed)?;
        owners.extend(
            listed.into_iter().zip(matched).filter(|(_, matched)| !matched.rows.is_disjoint(&all)).map(|(id, _)| id),
        );
    }
    if owners.len() < 2 {
        // A shared row has a second owner, even if the map cannot list its subjects.
        return Ok(if is_shared { 2 } else { owners.len() as u64 });
    }
    count_people(session, store, &owners)
}

/// Counts the people behind the ids. Ids that the store's aliases join count as one person.
fn count_people(session: &dyn Session, store: &str, ids: &BTreeSet<String>) -> Result<u64> {
    let mut person_of = HashMap::new();
    session.list(store, Listing::Aliases, &mut |row| {
        let row = Vec::from_iter(row.iter().map(String::as_str).filter(|id| !id.is_empty()));
        for &id in row.iter().filter(|id| ids.contains(**id)) {
            person_of.insert(id.to_owned(), own_key(&row).to_owned());
        }
    })?;
    Ok(BTreeSet::from_iter(ids.iter().map(|id| person_of.get(id).unwrap_or(id))).len() as u64)
}
