//! Whose a row is, as far as a map's conditions can tell.

use std::collections::BTreeSet;

use anyhow::Result;

use super::catalog::Oid;
use super::connection::identifier;
use super::fitting::Fitted;
use super::places::{Places, among};
use super::query::{Query, select_any};
use super::reads::Read;
use super::session::Session;
use crate::base::text::fold;
use crate::stores::boundary::Selector;
use crate::stores::rows::Rows;
use crate::stores::spellings::possible_ids;

/// How many tables may lie between a row and its owner's id.
const MOST_HOPS: usize = 4;
const MOST_VALUES_FOLLOWED: usize = 1_000;
/// For a longer list, sending every value costs less than searching each for every id.
const MOST_IDS_SOUGHT: usize = 8;

impl Session {
    pub(super) fn owned_among(&self, rows: &Rows) -> Result<Rows> {
        let mut owned = Rows::new();
        for map in self.maps.values() {
            for (table, mapped) in self.mapped(map).filter(|(_, mapped)| mapped.rule.condition.is_some()) {
                let (places, here) = (Places::within(table, rows), among(&table.alias()));
                if places.is_empty() {
                    continue;
                }
                let nobodys =
                    mapped.conditions.without_subject.iter().map(|condition| format!("{here} AND {condition}"));
                let sql = format!("{} EXCEPT ({})", select_any(table, [&here]), select_any(table, nobodys));
                owned.extend(self.rows(map, Query::new(&sql).at(&places))?);
            }
        }
        Ok(owned)
    }

    /// A map has no list of subjects. So ids are cut out of the first row's values, and out of the
    /// values that those lead to, and each is tried.
    pub(super) fn share_an_owner(&self, map: &Fitted, rows: &Rows) -> Result<bool> {
        let telling = self.telling_values(rows)?;
        if telling.len() < 2 {
            return Ok(true);
        }
        let reads = reads_of(map);
        let mut values = BTreeSet::from_iter(telling.into_iter().take(1).flat_map(|(_, values)| values).flatten());
        for _ in 0..=MOST_HOPS {
            let ids = BTreeSet::from_iter(values.iter().flat_map(|value| possible_ids(value, map.pattern.as_deref())));
            if self.one_owns_all(&Vec::from_iter(ids.into_iter().map(Selector::Subject)), rows)? {
                return Ok(true);
            }
            values = self.values_beside(map, &reads, &values)?;
        }
        Ok(false)
    }

    /// What the conditions read of the rows. One entry stands for all the rows that they cannot tell apart.
    fn telling_values(&self, rows: &Rows) -> Result<BTreeSet<(Oid, Vec<Option<String>>)>> {
        let mut telling = BTreeSet::new();
        for (table, mapped) in self.maps.values().flat_map(|map| self.mapped(map)) {
            let places = Places::within(table, rows);
            if places.is_empty() || mapped.rule.condition.is_none() {
                continue;
            }
            let columns = Vec::from_iter(mapped.reads.own.iter().map(|column| format!("{}::text", identifier(column))));
            let columns = if columns.is_empty() { "ctid::text".to_owned() } else { columns.join(", ") };
            let sql =
                format!("SELECT DISTINCT ARRAY[{columns}] FROM {} AS own WHERE {}", table.sql_name(), among("own"));
            telling.extend(self.db.column(&sql, &places.parameters())?.into_iter().map(|values| (table.oid, values)));
        }
        Ok(telling)
    }

    fn one_owns_all(&self, subjects: &[Selector<'_>], rows: &Rows) -> Result<bool> {
        let mut theirs = vec![Rows::new(); subjects.len()];
        for map in self.maps.values() {
            for (theirs, matched) in theirs.iter_mut().zip(self.match_all(map, subjects)?) {
                theirs.extend(matched.rows.intersection(rows).cloned());
            }
        }
        Ok(theirs.contains(rows))
    }

    /// The values of the columns that the map reads, in the rows where another of them holds one of `values`.
    fn values_beside(
        &self,
        map: &Fitted,
        reads: &BTreeSet<&Read>,
        values: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let (ids, mut found) =
            (Vec::from_iter(values.iter().take(MOST_VALUES_FOLLOWED).map(String::as_str)), BTreeSet::new());
        for Read { table, column, .. } in reads {
            for other in reads.iter().filter(|other| other.table == *table && other.column != *column) {
                let (known, wanted) = (identifier(column), identifier(&other.column));
                let sql = format!(
                    "SELECT DISTINCT {wanted}::text FROM {table} WHERE {known}::text = ANY ($3) AND {wanted} IS NOT NULL
                     LIMIT {MOST_VALUES_FOLLOWED}"
                );
                found.extend(self.column::<String>(map, Query { ids: &ids, ..Query::new(&sql) })?);
            }
        }
        Ok(found)
    }

    pub(super) fn each_value_read(&self, map: &Fitted, subjects: &[&str], visit: &mut dyn FnMut(&str)) -> Result<()> {
        let folded = Vec::from_iter(subjects.iter().map(|subject| fold(subject)));
        let ids = Vec::from_iter(folded.iter().map(String::as_str));
        // The server folds only ASCII as we do, so any other text is sent in any case.
        let holds_id = (1..=ids.len()).map(|at| format!(" OR strpos(lower(value), $3[{at}]) > 0"));
        let may_hold_id = match ids.len() {
            ..=MOST_IDS_SOUGHT => format!("octet_length(value) <> length(value){}", String::from_iter(holds_id)),
            _ => "value IS NOT NULL".to_owned(),
        };
        for Read { table, column, .. } in reads_of(map) {
            let values = format!("SELECT {}::text COLLATE \"C\" AS value FROM {table}", identifier(column));
            let sql = format!("SELECT DISTINCT value FROM ({values}) AS held WHERE {may_hold_id}");
            self.each(map, Query { ids: &ids, ..Query::new(&sql) }, |result| {
                Ok(result.try_get(0).map(&mut *visit)?)
            })?;
        }
        Ok(())
    }
}

fn reads_of(map: &Fitted) -> BTreeSet<&Read> {
    map.tables.values().flat_map(|mapped| &mapped.reads.columns).collect()
}
