//! Whose a row is, as far as a map's conditions can tell.

use std::collections::BTreeSet;

use anyhow::Result;

use super::bind::Fitted;
use super::catalog::Oid;
use super::conditions::Conditions;
use super::connection::identifier;
use super::ctids::{Ctids, among};
use super::query::{Query, select_any};
use super::reads::Read;
use super::session::Session;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::Selector;
use crate::stores::engine::similar_ids::possible_ids;

/// How many tables may lie between a row and its owner's id.
const MOST_HOPS: usize = 4;
const MOST_VALUES_FOLLOWED: usize = 1_000;

impl Session {
    /// It errs towards giving a row an owner.
    pub(super) fn owned_among(&self, rows: &Rows) -> Result<Rows> {
        self.owned_unless(rows, |conditions| conditions.without_subject.iter().collect())
    }

    /// Less the rows that are merely outside a map, such as another tenant's.
    pub(super) fn reached_among(&self, rows: &Rows) -> Result<Rows> {
        self.owned_unless(rows, |conditions| {
            conditions.without_subject.iter().chain(&conditions.nobody_reaches).collect()
        })
    }

    fn owned_unless(&self, rows: &Rows, ownerless: impl Fn(&Conditions) -> Vec<&String>) -> Result<Rows> {
        let mut owned = Rows::new();
        for map in self.maps.values() {
            for (table, mapped) in self.mapped(map).filter(|(_, mapped)| mapped.rule.condition.is_some()) {
                let places = Ctids::within(table, rows);
                let here = among(&table.alias());
                if places.is_empty() {
                    continue;
                }
                let nobodys =
                    ownerless(&mapped.conditions).into_iter().map(|condition| format!("{here} AND {condition}"));
                let sql = format!("{} EXCEPT ({})", select_any(table, [&here]), select_any(table, nobodys));
                owned.extend(self.rows(map, Query::new(&sql).at(&places))?);
            }
        }
        Ok(owned)
    }

    pub(super) fn share_an_owner(&self, map: &Fitted, rows: &Rows) -> Result<bool> {
        Ok(self.telling_values(rows)?.len() < 2 || self.common_owner(map, rows)?.is_some())
    }

    pub(super) fn owner_of(&self, map: &Fitted, row: &Row) -> Result<Option<String>> {
        self.common_owner(map, &[row.clone()].into())
    }

    /// A condition does not say whom it holds for. So ids are cut out of the first row's values, and out of the
    /// values that those lead to, and each is tried.
    fn common_owner(&self, map: &Fitted, rows: &Rows) -> Result<Option<String>> {
        let telling = self.telling_values(rows)?;
        let reads = map.reads();
        let mut values = BTreeSet::from_iter(telling.into_iter().take(1).flat_map(|(_, values)| values).flatten());
        for _ in 0..=MOST_HOPS {
            let ids = BTreeSet::from_iter(values.iter().flat_map(|value| possible_ids(value, map.pattern.as_deref())));
            if let Some(owner) = self.one_who_owns_all(&Vec::from_iter(ids), rows)? {
                return Ok(Some(owner.to_owned()));
            }
            values = self.values_beside(map, &reads, &values)?;
        }
        Ok(None)
    }

    /// What the conditions read of the rows. One entry stands for all the rows that they cannot tell apart.
    fn telling_values(&self, rows: &Rows) -> Result<BTreeSet<(Oid, Vec<Option<String>>)>> {
        let mut telling = BTreeSet::new();
        for (table, mapped) in self.maps.values().flat_map(|map| self.mapped(map)) {
            let places = Ctids::within(table, rows);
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

    fn one_who_owns_all<'i>(&self, ids: &[&'i str], rows: &Rows) -> Result<Option<&'i str>> {
        let subjects = &Vec::from_iter(ids.iter().copied().map(Selector::Subject));
        let mut theirs = vec![Rows::new(); subjects.len()];
        for map in self.maps.values() {
            for (theirs, matched) in theirs.iter_mut().zip(self.match_all(map, subjects)?) {
                theirs.extend(matched.rows.intersection(rows).cloned());
            }
        }
        Ok(theirs.iter().position(|theirs| theirs == rows).map(|at| ids[at]))
    }

    /// The values of the columns that the map reads, in the rows where another of them holds one of `values`.
    fn values_beside(
        &self,
        map: &Fitted,
        reads: &BTreeSet<&Read>,
        values: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let ids = Vec::from_iter(values.iter().take(MOST_VALUES_FOLLOWED).map(String::as_str));
        let mut found = BTreeSet::new();
        for Read { table, column, .. } in reads {
            for other in reads.iter().filter(|other| other.table == *table && other.column != *column) {
                let known = identifier(column);
                let wanted = identifier(&other.column);
                let sql = format!(
                    "SELECT DISTINCT {wanted}::text FROM {table} WHERE {known}::text = ANY ($3) AND {wanted} IS NOT NULL
                     LIMIT {MOST_VALUES_FOLLOWED}"
                );
                found.extend(self.column::<String>(map, Query { ids: &ids, ..Query::new(&sql) })?);
            }
        }
        Ok(found)
    }
}
