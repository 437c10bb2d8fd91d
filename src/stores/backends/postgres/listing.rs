//! What a map can say of a whole schema: its tables' roles, its ids, and its rows' times.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::bind::{Fitted, Mapped};
use super::catalog::{Oid, Table, column_list};
use super::ctids::{self, Ctids, among};
use super::query::Query;
use super::session::Session;
use crate::base::time::Timestamp;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Listing, OnDelete, Role};
use crate::stores::sql::syntax::bracketed;

impl Session {
    pub(super) fn roles_under(&self, map: &Fitted) -> Vec<Role> {
        let name = |oid: Oid| Some(self.catalog.tables.get(&oid)?.full_name.clone());
        let role = |(table, mapped): (&Table, &Mapped)| {
            let ties = self.catalog.foreign_keys.iter().filter(|key| key.child == table.oid).chain(&mapped.belongs_to);
            let parents = |tie| ties.clone().filter(move |key| key.tie == tie).map(|key| key.parent);
            Role {
                table: table.full_name.clone(),
                rule: mapped.rule.clone(),
                is_person: matches!(&table.primary_key()[..], [key] if mapped.reads.own.contains(key))
                    && !mapped.conditions.is_indirect
                    && map.pattern.is_none(),
                parents: parents(OnDelete::Cascade).filter_map(name).collect(),
                whole: mapped.belongs_to.as_ref().and_then(|tie| name(tie.parent)),
                loose_parents: parents(OnDelete::Restrict)
                    .chain(mapped.reads.sources.clone())
                    .filter_map(name)
                    .collect(),
            }
        };
        self.mapped(map).filter(|(_, mapped)| !mapped.rule.is_impersonal()).map(role).collect()
    }

    pub(super) fn each_listed(&self, map: &Fitted, listing: Listing, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        let Listing::Records(name) = listing else {
            let mut queries = map.listings.queries(listing).iter();
            return queries.try_for_each(|query| self.each_text(map, &map.as_text(self, query)?, visit));
        };
        let (table, Mapped { rule, .. }) =
            self.mapped(map).find(|(table, _)| *table.full_name == *name).context("the table is not in the map")?;
        let spelled = rule.record_columns().iter().filter_map(|name| Some(table.column(name)?.name.clone()));
        let columns = Vec::from_iter(spelled.map(|column| column_list(&table.alias(), &[column])));
        let texts = columns.join("::text, ");
        let time = bracketed(rule.time.as_deref().unwrap_or("NULL"));
        let sql =
            format!("SELECT {texts}::text, {time}::text FROM {} ORDER BY {}", table.sql_name(), columns.join(", "));
        self.each_text(map, &sql, visit)
    }

    fn each_text(&self, map: &Fitted, sql: &str, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        self.each(map, Query::new(sql), |result| {
            let text = |at| result.try_get::<usize, Option<String>>(at).map(Option::unwrap_or_default);
            visit(&(0..result.len()).map(text).collect::<Result<Vec<_>, _>>()?);
            Ok(())
        })
    }

    pub(super) fn times_of(&self, map: &Fitted, rows: &Rows) -> Result<HashMap<Row, Option<Timestamp>>> {
        let mut times = HashMap::new();
        for (table, mapped) in self.mapped(map) {
            let places = Ctids::within(table, rows);
            let alias = table.alias();
            let Some(time) = mapped.rule.time.as_deref().filter(|_| !places.is_empty()).map(bracketed) else {
                continue;
            };
            let place = ctids::columns(&alias);
            let name = table.sql_name();
            let sql = format!("SELECT {place}, {time}::text FROM {name} WHERE {}", among(&alias));
            self.each(map, Query::new(&sql).at(&places), |result| {
                let time = result.try_get::<_, Option<&str>>(2)?.and_then(Timestamp::stored);
                times.insert(ctids::read(&self.catalog, &result, 0)?, time);
                Ok(())
            })?;
        }
        Ok(times)
    }

    pub(super) fn keyed(&self, map: &Fitted, table: &str, keys: Option<&HashSet<&str>>) -> Result<Rows> {
        let Some(table) = map.table(self, table) else { return Ok(Rows::new()) };
        let place = ctids::columns("own");
        let key = table.key_text("own");
        let condition = keys.map_or("true".to_owned(), |_| format!("{key} = ANY ($3)"));
        let sql = format!("SELECT {place} FROM {} AS own WHERE {condition}", table.only());
        self.rows(map, Query { ids: &Vec::from_iter(keys.into_iter().flatten().copied()), ..Query::new(&sql) })
    }
}
