//! Which rows a map gives to each selector. A table is asked once for a whole list of ids.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::bind::{Fitted, Mapped};
use super::catalog::Table;
use super::connection::identifier;
use super::ctids::{self, Ctids};
use super::query::{IDS, POSITION, Query, select_any};
use super::session::Session;
use super::{id_types, syntax};
use crate::base::text::quoted;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Matched, Selector};
use crate::stores::sql::syntax::bracketed;

impl Session {
    pub(super) fn match_all(&self, map: &Fitted, selectors: &[Selector<'_>]) -> Result<Vec<Matched>> {
        let mut matched = Vec::from_iter(selectors.iter().map(|_| Matched::default()));
        let mut subjects = Vec::new();
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        for (selector, matched) in selectors.iter().zip(&mut matched) {
            match *selector {
                Selector::Subject(subject) => subjects.push((subject, matched)),
                Selector::Key { table, id } => keys.entry(table).or_default().push((id, matched)),
                Selector::Orphans => matched.rows = self.orphans(map)?,
            }
        }
        if !subjects.is_empty() {
            let (ids, mut matched): (Vec<_>, Vec<_>) = subjects.into_iter().unzip();
            for (table, mapped) in self.mapped(map) {
                self.match_subjects(map, table, mapped, &ids, &mut matched)?;
            }
        }
        for (table, keys) in keys {
            let (ids, matched): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
            matched.into_iter().zip(self.match_keys(map, table, &ids)?).for_each(|(matched, rows)| matched.rows = rows);
        }
        Ok(matched)
    }

    pub(super) fn mapped<'a>(&'a self, map: &'a Fitted) -> impl Iterator<Item = (&'a Table, &'a Mapped)> {
        map.tables.iter().map(|(oid, mapped)| (&self.catalog.tables[oid], mapped))
    }

    fn orphans(&self, map: &Fitted) -> Result<Rows> {
        let mut rows = Rows::new();
        for (table, mapped) in self.mapped(map).filter(|(_, mapped)| !mapped.conditions.orphans.is_empty()) {
            rows.extend(self.rows(map, Query::new(&select_any(table, &mapped.conditions.orphans)))?);
        }
        Ok(rows)
    }

    fn match_subjects(
        &self,
        map: &Fitted,
        table: &Table,
        mapped: &Mapped,
        ids: &[&str],
        matched: &mut [&mut Matched],
    ) -> Result<()> {
        let Some(condition) = &mapped.rule.condition else { return Ok(()) };
        let found = self.rows_by_id(map, table, condition, ids)?;
        if let Some(shared) = mapped.rule.shared.as_deref().filter(|_| !found.is_empty()) {
            // Here the lists run side by side: each row has the id that it was found for.
            let ids = Vec::from_iter(found.iter().map(|(at, _)| ids[*at]));
            let places = found.iter().map(|(_, row)| row);
            let sql = format!(
                r#"SELECT {POSITION} - 1 FROM unnest($1, $2::tid[], $3, $4) WITH ORDINALITY
                       AS "the ids" ("its table", "its ctid", "the id", "its pattern", {POSITION})
                   JOIN {} ON ({alias}.tableoid, {alias}.ctid) = ("its table", "its ctid") WHERE {}"#,
                table.sql_name(),
                bracketed(&map.for_each_id(shared)),
                alias = table.alias()
            );
            let positions: Vec<i64> =
                self.column(map, Query { sql: &sql, ids: &ids, places: Some(&Ctids::from_iter(places)) })?;
            for (at, row) in positions.into_iter().filter_map(|position| found.get(position as usize)) {
                matched[*at].shared.insert(row.clone());
            }
        }
        found.into_iter().for_each(|(at, row)| _ = matched[at].rows.insert(row));
        Ok(())
    }

    fn match_keys(&self, map: &Fitted, name: &str, ids: &[&str]) -> Result<Vec<Rows>> {
        let found = map.table(self, name).and_then(|table| Some((table, &map.tables.get(&table.oid)?.rule)));
        let (table, rule) = found
            .filter(|(_, rule)| !rule.record_columns().is_empty())
            .with_context(|| format!("the map has no \"id_column\" for the table {}", quoted(name)))?;
        let mut by_columns = BTreeMap::<_, Vec<_>>::new();
        let mut rows = vec![Rows::new(); ids.len()];
        for (position, id) in ids.iter().enumerate() {
            let (columns, parts) = rule.id_parts(id)?;
            // Each id travels as a JSON array, with a part for each column.
            by_columns.entry(columns).or_default().push((position, serde_json::to_string(&parts)?));
        }
        for (columns, ids) in by_columns {
            let arrays = Vec::from_iter(ids.iter().map(|(_, array)| array.as_str()));
            for (at, row) in self.rows_by_id(map, table, &has_parts(table, columns), &arrays)? {
                rows[ids[at].0].insert(row);
            }
        }
        self.add_belongings(&mut rows)?;
        Ok(rows)
    }

    /// The rows that meet the condition, each with the position of the id for which it does.
    pub(super) fn rows_by_id(
        &self,
        map: &Fitted,
        table: &Table,
        condition: &str,
        ids: &[&str],
    ) -> Result<Vec<(usize, Row)>> {
        let alternatives = syntax::alternatives(condition).into_iter();
        let sql = if ids.len() == 1 {
            format!("SELECT *, 1::int8 FROM ({}) AS found", select_any(table, alternatives.map(bracketed)))
        } else {
            Vec::from_iter(alternatives.map(|condition| join_with_ids(table, &map.for_each_id(condition))))
                .join(" UNION ")
        };
        let mut found = Vec::new();
        self.each(map, Query { ids, ..Query::new(&sql) }, |result| {
            found.push((usize::try_from(result.try_get::<_, i64>(2)? - 1)?, ctids::read(&self.catalog, &result, 0)?));
            Ok(())
        })?;
        Ok(found)
    }
}

fn has_parts(table: &Table, columns: &[String]) -> String {
    let equalities = columns.iter().filter_map(|name| table.column(name)).zip(0..).map(|(column, at)| {
        let name = identifier(&column.name);
        let part = format!("(:subject::json ->> {at})");
        match id_types::converted(&part, &column.type_name) {
            Some(part) => format!("{name} = {part}"),
            None => format!("{name}::text = {part}"),
        }
    });
    Vec::from_iter(equalities).join(" AND ")
}

/// Given a join, the server chooses between an index and one pass over the table. It makes none of a
/// subquery that names the id, so the commonest form of that is written as a join here.
fn join_with_ids(table: &Table, condition: &str) -> String {
    let name = table.sql_name();
    let place = ctids::columns(&table.alias());
    match (syntax::count(condition, "SELECT"), syntax::membership(condition)) {
        (0, _) => format!("SELECT {place}, {POSITION} FROM {IDS}, {name} WHERE {}", bracketed(condition)),
        (1, Some(syntax::Membership { columns, width, query })) => {
            let keys = Vec::from_iter((0..width).map(|at| format!("\"its key {at}\""))).join(", ");
            format!(
                "SELECT DISTINCT {place}, {POSITION} FROM {IDS}, {name}, LATERAL {} AS \"the keys\" ({keys})
                 WHERE {columns} = ({keys})",
                bracketed(query)
            )
        }
        // OFFSET keeps it one query for each id. Merged, it would run the subquery for each id and row.
        _ => {
            let for_one = select_any(table, [bracketed(condition)]);
            format!("SELECT found.*, {POSITION} FROM {IDS}, LATERAL ({for_one} OFFSET 0) AS found")
        }
    }
}
