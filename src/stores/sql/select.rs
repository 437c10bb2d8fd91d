//! Which rows a map gives to each selector. A table is asked once for a whole list of ids.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::belongings::add_belongings;
use super::bound_map::{BoundMap, MappedTable};
use super::database::{NOBODY, Queries};
use crate::base::text::quoted;
use crate::stores::api::{Claim, Matched, Rows, Selector, select_by_store};

pub fn select_claims<D: Queries>(db: &D, claims: &[Claim<'_>]) -> Result<Vec<Matched>> {
    select_by_store(claims, |store, selectors| select(db, db.maps().get(store)?, selectors))
}

pub fn select<D: Queries>(db: &D, map: &BoundMap<D::State>, selectors: &[Selector<'_>]) -> Result<Vec<Matched>> {
    let mut matched = vec![Matched::default(); selectors.len()];
    let mut subjects = Vec::new();
    let mut keys = BTreeMap::<_, Vec<_>>::new();
    for (position, selector) in selectors.iter().enumerate() {
        match *selector {
            Selector::Subject(subject) => subjects.push((position, subject)),
            Selector::Key { table, id } => keys.entry(table).or_default().push((position, id)),
            Selector::Orphans => matched[position].rows = orphans(db, map)?,
            Selector::Inherited => {}
        }
    }
    let (positions, ids): (Vec<_>, Vec<_>) = subjects.into_iter().unzip();
    if !ids.is_empty() {
        for mapped in map.tables.values().filter(|mapped| mapped.rule.condition.is_some()) {
            for (&position, mut found) in positions.iter().zip(db.select_subjects(map, mapped, &ids)?) {
                matched[position].rows.append(&mut found.rows);
                matched[position].shared.append(&mut found.shared);
            }
        }
        for (case, mapped) in map.tables.values().flat_map(|mapped| mapped.keep_cases.iter().enumerate()) {
            for (&position, found) in positions.iter().zip(db.select_subjects(map, mapped, &ids)?) {
                matched[position].keep_cases.extend(found.rows.into_iter().map(|row| (row, case)));
            }
        }
    }
    // In a column of numbers `007` equals `7`, and nothing says that they are one person.
    for (&position, id) in positions.iter().zip(&ids) {
        if let Some(number) = without_leading_zeros(id)
            && let Some(of_number) = select(db, map, &[Selector::Subject(number)])?.pop()
        {
            let Matched { rows, shared, .. } = &mut matched[position];
            shared.extend(&*rows & &of_number.rows);
        }
    }
    for (table, keys) in keys {
        let (positions, ids): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
        for (position, rows) in positions.into_iter().zip(records(db, map, table, &ids)?) {
            matched[position].rows = rows;
        }
    }
    Ok(matched)
}

/// `None` unless the id is a number that has such zeros.
fn without_leading_zeros(id: &str) -> Option<&str> {
    let number = id.trim_start_matches('0');
    (!number.is_empty() && number != id && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(number)
}

fn orphans<D: Queries>(db: &D, map: &BoundMap<D::State>) -> Result<Rows> {
    let mut rows = Rows::new();
    for mapped in map.tables.values().filter(|mapped| !mapped.conditions.orphans.is_empty()) {
        rows.append(&mut db.rows_where(map, &mapped.table, &mapped.conditions.orphans, NOBODY)?);
    }
    Ok(rows)
}

/// Returns, for each id of a request, the rows that it names and the rows that belong to them.
fn records<D: Queries>(db: &D, map: &BoundMap<D::State>, name: &str, ids: &[&str]) -> Result<Vec<Rows>> {
    let MappedTable { table, rule, .. } = (db.find_table(map, name).and_then(|table| map.tables.get(&table.name)))
        .filter(|mapped| !mapped.rule.record_columns().is_empty())
        .with_context(|| format!("the map has no \"id_column\" for the table {}", quoted(name)))?;
    // An id names either one record or a group of them, and the two have different columns.
    let mut by_columns = BTreeMap::<_, Vec<_>>::new();
    for (position, id) in ids.iter().enumerate() {
        let (columns, values) = rule.id_parts(id)?;
        by_columns.entry(columns).or_default().push((position, values));
    }
    let mut rows = vec![Rows::new(); ids.len()];
    for (columns, ids) in by_columns {
        let (positions, values): (Vec<_>, Vec<_>) = ids.into_iter().unzip();
        for (position, found) in
            positions.into_iter().zip(db.select_values(map, table, &table.spelled(columns)?, &values)?)
        {
            rows[position] = found;
        }
    }
    add_belongings(db, map, &mut rows)?;
    Ok(rows)
}
