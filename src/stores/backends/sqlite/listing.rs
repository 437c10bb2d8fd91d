//! What a map can say of a whole file: its tables' roles, its ids, and its rows' times.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::bind::{Fitted, Mapped};
use super::content::for_people;
use super::matching::NOBODY;
use super::session::Session;
use super::table::{self, Table, column_list};
use crate::base::time::Timestamp;
use crate::sqlite_file::readable;
use crate::stores::api::row::{Row, Rows, by_table};
use crate::stores::api::session::{Listing, OnDelete, Role};
use crate::stores::sql::syntax::bracketed;

impl Session {
    pub(super) fn roles_under(&self, map: &Fitted) -> Vec<Role> {
        let role = |(table, mapped): (&Table, &Mapped)| {
            let ties = self.foreign_keys.iter().filter(|key| *key.child == *table.name).chain(&mapped.belongs_to);
            let parents = |tie| ties.clone().filter(move |key| key.tie == tie).map(|key| &*key.parent);
            let is_owners = |column| mapped.conditions.owner_columns.contains(column);
            Role {
                table: table.name.clone(),
                rule: mapped.rule.clone(),
                is_person: matches!(&table.primary_key[..], [key] if is_owners(key))
                    && !mapped.conditions.is_indirect
                    && map.pattern.is_none(),
                parents: parents(OnDelete::Cascade).map(Into::into).collect(),
                whole: mapped.belongs_to.as_ref().map(|tie| tie.parent.as_str().into()),
                loose_parents: parents(OnDelete::Restrict)
                    .chain(map.lookups.sources(&mapped.reads))
                    .map(Into::into)
                    .collect(),
            }
        };
        self.mapped(map).filter(|(_, mapped)| !mapped.rule.is_impersonal()).map(role).collect()
    }

    pub(super) fn each_listed(&self, map: &Fitted, listing: Listing, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        let Listing::Records(name) = listing else {
            let select = |query: &String| format!("SELECT * FROM {}", bracketed(query));
            return map
                .listings
                .queries(listing)
                .iter()
                .try_for_each(|query| self.each_text(map, &select(query), visit));
        };
        let (table, rule) = (&self.tables[name], &map.tables.get(name).context("the table is not in the map")?.rule);
        let columns = column_list(&table.sql_name(), rule.record_columns());
        let time = bracketed(rule.time.as_deref().unwrap_or("NULL"));
        self.each_text(map, &format!("SELECT {columns}, {time} FROM {} ORDER BY {columns}", table.sql_name()), visit)
    }

    fn each_text(&self, map: &Fitted, sql: &str, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        let mut statement = self.prepare(map, sql, NOBODY)?;
        let mut values = vec![String::new(); statement.column_count()];
        self.timed(|| {
            let mut results = statement.raw_query();
            while let Some(result) = results.next()? {
                for (position, value) in values.iter_mut().enumerate() {
                    *value = readable(result.get_ref(position)?);
                }
                visit(&values);
            }
            Ok(())
        })
    }

    pub(super) fn times_of(&self, map: &Fitted, rows: &Rows) -> Result<HashMap<Row, Option<Timestamp>>> {
        let mut times = HashMap::with_capacity(rows.len());
        for (name, rows) in by_table(rows) {
            let Some(time) = map.tables.get(name).and_then(|mapped| mapped.rule.time.as_ref()) else { continue };
            let table = &self.tables[name];
            let sql = format!("SELECT {} FROM {} WHERE {}", bracketed(time), table.sql_name(), table.is_row());
            let mut statement = self.prepare(map, &sql, NOBODY)?;
            for row in rows {
                table::bind(&mut statement, &row.key)?;
                let read = |result: &rusqlite::Row<'_>| result.get_ref(0).map(readable);
                let text = self.timed(|| statement.raw_query().mapped(read).next().transpose())?;
                times.insert(row.clone(), text.as_deref().and_then(Timestamp::stored));
            }
        }
        Ok(times)
    }

    pub(super) fn keyed(&self, table: &str, keys: Option<&HashSet<&str>>) -> Result<Rows> {
        let Some(table) = self.tables.get(table) else { return Ok(Rows::new()) };
        let shown = if table.primary_key.is_empty() { &table.key } else { &table.primary_key };
        let columns = [&table.key[..], shown].concat();
        let mut rows = Rows::new();
        let mut statement = self.db.prepare(&table.select(&columns, "1"))?;
        let mut results = statement.raw_query();
        while let Some(result) = results.next()? {
            let values =
                (table.key.len()..columns.len()).map(|at| result.get_ref(at)).collect::<Result<Vec<_>, _>>()?;
            let spelt = |spell: fn(_) -> String| Vec::from_iter(values.iter().copied().map(spell)).join(", ");
            if keys.is_none_or(|keys| keys.contains(&*spelt(readable)) || keys.contains(&*spelt(for_people))) {
                rows.insert(table.row(result)?);
            }
        }
        Ok(rows)
    }
}
