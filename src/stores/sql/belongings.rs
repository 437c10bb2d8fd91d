//! Follows the relations that a map states: down from a record to its parts, and up from a row to its owner's rows.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::bound_map::{BoundMap, MappedTable};
use super::database::Queries;
use crate::stores::api::{OnDelete, Row, Rows};

/// Adds to each set the rows that belong to its rows, or to what cascades from them. A row that also belongs to a
/// row outside the set is left.
pub fn add_belongings<D: Queries>(db: &D, map: &BoundMap<D::State>, sets: &mut [Rows]) -> Result<()> {
    let keys = Vec::from_iter(map.tables.values().filter_map(|mapped| mapped.belongs_to.as_ref()));
    if keys.is_empty() {
        return Ok(());
    }
    // For each set, all the rows that go with it, and those of them that were found in the last round.
    let mut going = sets.to_vec();
    let mut newest = sets.to_vec();
    loop {
        let parents = Rows::from_iter(newest.iter().flatten().cloned());
        if parents.is_empty() {
            return Ok(());
        }
        let mut cascades = HashMap::<Row, Vec<Row>>::new();
        for link in db.links(&parents)?.into_iter().filter(|link| link.on_delete == OnDelete::Cascade) {
            cascades.entry(link.parent).or_default().push(link.child);
        }
        let mut groups = Vec::new();
        for key in &keys {
            groups.extend(db.groups(key, &key.parent.rows_among(&parents))?);
        }
        let mut groups_of = HashMap::<&Row, Vec<usize>>::new();
        for (position, group) in groups.iter().enumerate() {
            group.parents.iter().for_each(|parent| groups_of.entry(parent).or_default().push(position));
        }

        for ((rows, going), newest) in sets.iter_mut().zip(&mut going).zip(&mut newest) {
            let mut next = Rows::from_iter(newest.iter().filter_map(|row| cascades.get(row)).flatten().cloned());
            for &position in BTreeSet::from_iter(newest.iter().filter_map(|row| groups_of.get(row)).flatten()) {
                let group = &groups[position];
                if group.parents.is_subset(going) {
                    rows.extend(group.children.iter().cloned());
                    next.extend(group.children.iter().cloned());
                }
            }
            next.retain(|row| going.insert(row.clone()));
            *newest = next;
        }
    }
}

/// As `Session::found_through`.
pub fn found_through<D: Queries>(db: &D, map: &BoundMap<D::State>, rows: &Rows, among: &Rows) -> Result<Rows> {
    let mut found = Rows::new();
    for MappedTable { table, reads, belongs_to, .. } in map.tables.values() {
        if table.rows_among(rows).is_empty() {
            continue;
        }
        let mut without_key = reads.sources.clone();
        let declared = db.catalog().keys_of(table).filter(|key| reads.sources.contains(&key.parent.name));
        for key in declared.chain(belongs_to) {
            for group in db.groups(key, &key.parent.rows_among(among))? {
                if !group.children.is_disjoint(rows) {
                    found.extend(&group.parents & among);
                }
            }
            // The next round finds the parent's own parents.
            let further = map.tables.get(&key.parent.name).map(|parent| &parent.reads.sources);
            without_key
                .retain(|source| *source != key.parent.name && !further.is_some_and(|read| read.contains(source)));
        }
        // No key says which rows of these tables the `where` needs, so any of them may be needed.
        for source in without_key {
            found.extend(among.iter().filter(|row| db.catalog().is_in(row, &source)).cloned());
        }
    }
    Ok(found)
}
