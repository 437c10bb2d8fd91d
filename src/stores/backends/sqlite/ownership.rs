//! Whose a row is, as far as a map's conditions can tell.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::bind::Fitted;
use super::compile::Read;
use super::matching::NOBODY;
use super::session::Session;
use super::table;
use crate::sqlite_file::{Query, identifier, readable};
use crate::stores::api::row::{KeyPart, Row, Rows};
use crate::stores::engine::similar_ids::possible_ids;

/// How many tables may lie between a row and its owner's id.
const MOST_HOPS: usize = 4;
const MOST_VALUES_FOLLOWED: usize = 1_000;

impl Session {
    pub(super) fn owned_among(&self, rows: &Rows) -> Result<Rows> {
        let mut owned = Rows::new();
        for (map, row) in self.maps.values().flat_map(|map| rows.iter().map(move |row| (map, row))) {
            let without_subject =
                map.tables.get(&*row.table).and_then(|mapped| mapped.conditions.without_subject.as_ref());
            if let Some(without_subject) = without_subject
                && !self.is_true_of(map, row, without_subject, NOBODY)?
            {
                owned.insert(row.clone());
            }
        }
        Ok(owned)
    }

    fn is_true_of(&self, map: &Fitted, row: &Row, condition: &str, subject: &str) -> Result<bool> {
        let table = &self.tables[&*row.table];
        let mut statement =
            self.prepare(map, &table.select_keys(&format!("{} AND {condition}", table.is_row())), subject)?;
        table::bind(&mut statement, &row.key)?;
        Ok(!self.rows_of(table, &mut statement)?.is_empty())
    }

    pub(super) fn share_an_owner(&self, map: &Fitted, rows: &Rows) -> Result<bool> {
        // One row stands for all that its table's condition cannot tell from it.
        let mut seen = HashSet::new();
        let mut distinct = Vec::new();
        for row in rows {
            let values = self.telling_values(row)?;
            if seen.insert((&row.table, values.clone())) {
                distinct.push((row, values));
            }
        }
        Ok(distinct.len() < 2 || self.common_owner(map, &distinct)?.is_some())
    }

    pub(super) fn owner_of(&self, map: &Fitted, row: &Row) -> Result<Option<String>> {
        self.common_owner(map, &[(row, self.telling_values(row)?)])
    }

    /// What the conditions read of a row.
    fn telling_values(&self, row: &Row) -> Result<Vec<KeyPart>> {
        let columns: Vec<_> =
            self.entries(&row.table).flat_map(|mapped| mapped.conditions.owner_columns.clone()).collect();
        Ok(if columns.is_empty() { row.key.to_vec() } else { self.values(row, &columns)?.unwrap_or_default() })
    }

    /// Each row comes with its telling values.
    fn common_owner(&self, map: &Fitted, distinct: &[(&Row, Vec<KeyPart>)]) -> Result<Option<String>> {
        let [(first, values), ..] = distinct else { return Ok(None) };
        map.lookups.fill(self)?;
        let reads = map.tables.get(&*first.table).map(|mapped| mapped.reads.clone()).unwrap_or_default();
        let elsewhere: Vec<_> = self.stored(map, &reads).filter(|(table, _)| **table != *first.table).collect();

        let mut tried = HashSet::new();
        let mut values = BTreeSet::from_iter(values.iter().cloned());
        for _ in 0..=MOST_HOPS {
            for text in values.iter().map(|value| readable(value.into())) {
                for id in possible_ids(&text, map.pattern.as_deref()) {
                    if tried.insert(id.to_owned()) && self.owns_all(id, distinct.iter().map(|&(row, _)| row))? {
                        return Ok(Some(id.to_owned()));
                    }
                }
            }
            values = self.values_beside(&elsewhere, &values)?;
        }
        Ok(None)
    }

    fn owns_all<'r>(&self, subject: &str, rows: impl Iterator<Item = &'r Row>) -> Result<bool> {
        for row in rows {
            let mut is_theirs = false;
            for map in self.maps.values() {
                if let Some(condition) =
                    map.tables.get(&*row.table).and_then(|mapped| mapped.conditions.subject.as_ref())
                {
                    is_theirs |= self.is_true_of(map, row, condition, subject)?;
                }
            }
            if !is_theirs {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The values of these columns, in the rows where one of them holds one of `values`.
    fn values_beside(&self, columns: &[&Read], values: &BTreeSet<KeyPart>) -> Result<BTreeSet<KeyPart>> {
        let values: Vec<_> = values.iter().take(MOST_VALUES_FOLLOWED).cloned().collect();
        let mut found = BTreeSet::new();
        for (table, known) in columns {
            for (_, wanted) in columns.iter().filter(|(other, column)| other == table && column != known) {
                let table = identifier(table);
                let known = identifier(known);
                let wanted = identifier(wanted);
                let list = vec!["?"; values.len()].join(", ");
                let sql = format!(
                    "SELECT DISTINCT {wanted} FROM {table} WHERE {known} IN ({list}) LIMIT {MOST_VALUES_FOLLOWED}"
                );
                let read = |result: &rusqlite::Row<'_>| result.get_ref(0).map(KeyPart::from);
                found.extend(self.db.rows(&sql, rusqlite::params_from_iter(&values), read)?);
            }
        }
        Ok(found)
    }

    pub(super) fn each_value_read(&self, map: &Fitted, visit: &mut dyn FnMut(&str)) -> Result<()> {
        map.lookups.fill(self)?;
        let reads = map.tables.values().flat_map(|mapped| mapped.reads.iter().cloned()).collect();
        for (table, column) in self.stored(map, &reads) {
            // Without DISTINCT, which would keep every value in memory. Under a collation it would also hide spellings.
            let sql = format!("SELECT {} FROM {}", identifier(column), identifier(table));
            let mut last = KeyPart::Null;
            self.db.each(&sql, [], |result| {
                let value = result.get_ref(0)?;
                if value != (&last).into() {
                    visit(&readable(value));
                    last = value.into();
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Those of the reads that are of a table's or a lookup's column, rather than a view's.
    fn stored<'r>(&self, map: &Fitted, reads: &'r BTreeSet<Read>) -> impl Iterator<Item = &'r Read> {
        reads.iter().filter(move |(table, column)| {
            map.lookups.has_table(table) || self.tables.get(table).is_some_and(|table| table.column(column).is_some())
        })
    }
}
