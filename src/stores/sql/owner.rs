//! Whose a row is, as far as a map's conditions can tell.
//!
//! A condition does not say for whom it is true. So possible ids are cut out of the row's values, and out of the
//! values in other tables that those lead to, and each is tried as the subject.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::bound_map::{BoundMap, MappedTable};
use super::conditions::Conditions;
use super::database::{NOBODY, Queries};
use crate::stores::api::{KeyPart, Row, Rows, by_table};
use crate::stores::map::id_text::possible_ids;

/// How many tables may lie between a row and its owner's id.
const MOST_HOPS: usize = 4;
const MOST_VALUES_FOLLOWED: usize = 1_000;

/// A row, with the values by which the maps decide whose it is.
struct Sample {
    row: Row,
    values: Vec<KeyPart>,
}

/// Returns the rows that have an owner. If that is uncertain, a row counts as owned, which protects it from other
/// subjects' cascades.
pub fn with_owner<D: Queries>(db: &D, rows: &Rows) -> Result<Rows> {
    owned_unless(db, rows, |conditions| conditions.without_subject.clone())
}

/// Like `with_owner`, but without the rows that merely lie outside a map, such as another tenant's.
pub fn reached_by_someone<D: Queries>(db: &D, rows: &Rows) -> Result<Rows> {
    owned_unless(db, rows, |conditions| {
        conditions.without_subject.iter().chain(&conditions.reached_by_nobody).cloned().collect()
    })
}

fn owned_unless<D: Queries>(db: &D, rows: &Rows, is_ownerless: impl Fn(&Conditions) -> Vec<String>) -> Result<Rows> {
    let mut owned = Rows::new();
    for map in db.maps().iter() {
        for mapped in map.tables.values().filter(|mapped| mapped.rule.condition.is_some()) {
            let rows = mapped.table.rows_among(rows);
            if !rows.is_empty() {
                let ownerless = db.filter(map, &mapped.table, &rows, &is_ownerless(&mapped.conditions), NOBODY)?;
                owned.extend(rows.into_iter().filter(|row| !ownerless.contains(row)).cloned());
            }
        }
    }
    Ok(owned)
}

pub fn owner<D: Queries>(db: &D, map: &BoundMap<D::State>, row: &Row) -> Result<Option<String>> {
    common_owner(db, map, &samples(db, map, &[row.clone()].into())?)
}

pub fn have_common_owner<D: Queries>(db: &D, map: &BoundMap<D::State>, rows: &Rows) -> Result<bool> {
    let samples = samples(db, map, rows)?;
    Ok(samples.len() < 2 || common_owner(db, map, &samples)?.is_some())
}

/// Returns one row for each set of rows that no map's `where` can tell apart.
fn samples<D: Queries>(db: &D, map: &BoundMap<D::State>, rows: &Rows) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for (name, rows) in by_table(rows) {
        let table = db.catalog().get(name)?;
        let columns = db.maps().entries(name).flat_map(|(_, mapped)| &mapped.reads.own);
        let columns = Vec::from_iter(columns.map(|column| table.qualified(column)));
        if columns.is_empty() {
            // The `where` may read the rowid.
            samples.extend(rows.into_iter().map(|row| Sample { row: row.clone(), values: row.key.to_vec() }));
            continue;
        }
        let mut seen = HashSet::new();
        db.evaluate(map, table, &rows, &columns, &mut |row, values| {
            if seen.insert(values.clone()) {
                samples.push(Sample { row, values });
            }
        })?;
    }
    Ok(samples)
}

fn common_owner<D: Queries>(db: &D, map: &BoundMap<D::State>, samples: &[Sample]) -> Result<Option<String>> {
    let Some(first) = samples.first() else { return Ok(None) };
    let mapped = map.tables.values().find(|mapped| mapped.table.members.contains(&first.row.table));
    let mut tried = HashSet::new();
    let mut values = BTreeSet::from_iter(first.values.iter().cloned());
    for _ in 0..=MOST_HOPS {
        let texts = Vec::from_iter(values.iter().map(KeyPart::text));
        let mut ids = Vec::from_iter(texts.iter().flat_map(|text| possible_ids(text, map.pattern.as_deref())));
        ids.retain(|id| !id.is_empty() && tried.insert((*id).to_owned()));
        for ids in ids.chunks(D::IDS_PER_QUERY) {
            if let Some(owner) = owners_of_all(db, ids.to_vec(), samples)?.first() {
                return Ok(Some((*owner).to_owned()));
            }
        }
        let Some(mapped) = mapped else { break };
        values = values_one_table_on(db, map, mapped, values)?;
    }
    Ok(None)
}

/// Returns those of the ids to which some map gives each of the rows.
fn owners_of_all<'i, D: Queries>(db: &D, mut ids: Vec<&'i str>, samples: &[Sample]) -> Result<Vec<&'i str>> {
    for Sample { row, .. } in samples {
        if ids.is_empty() {
            break;
        }
        let mut owning = BTreeSet::new();
        for (map, MappedTable { table, rule, .. }) in db.maps().entries(&row.table) {
            if let Some(condition) = &rule.condition {
                owning.extend(db.ids_matching(map, table, row, condition, &ids)?);
            }
        }
        ids = owning.into_iter().map(|position| ids[position]).collect();
    }
    Ok(ids)
}

/// Looks for `values` in each column that the `where` reads, and returns what its other columns hold in those rows.
fn values_one_table_on<D: Queries>(
    db: &D,
    map: &BoundMap<D::State>,
    MappedTable { table, reads, .. }: &MappedTable,
    values: BTreeSet<KeyPart>,
) -> Result<BTreeSet<KeyPart>> {
    let values = Vec::from_iter(values.into_iter().take(MOST_VALUES_FOLLOWED));
    // The table's own columns lead further only if a subquery reads other rows of it.
    let reads_itself = reads.columns.iter().filter(|read| read.table == table.sql_name).count() > reads.own.len();
    let mut found = BTreeSet::new();
    for known in reads.columns.iter().filter(|read| reads_itself || read.table != table.sql_name) {
        for wanted in reads.columns.iter().filter(|other| other.table == known.table && other.column != known.column) {
            found.extend(db.values_beside(map, known, &values, &wanted.column, MOST_VALUES_FOLLOWED)?);
        }
    }
    Ok(found)
}
