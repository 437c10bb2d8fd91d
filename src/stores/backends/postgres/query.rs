//! Runs the SQL that a map holds: read-only, under a time limit, and with ids as bound values.

use anyhow::Result;
use postgres::types::{FromSqlOwned, Type};

use super::bind::Fitted;
use super::catalog::Table;
use super::connection::{identifier, milliseconds};
use super::ctids::{self, Ctids};
use super::id_types::NOBODY;
use super::session::Session;
use crate::stores::api::row::Rows;
use crate::stores::map;
use crate::stores::sql::syntax::with_parameters;

/// Those of every query of a map: two for `Ctids`, the ids, their patterns, `:glob` and `:project`.
pub const TYPES: [Type; 6] =
    [Type::OID_ARRAY, Type::TEXT_ARRAY, Type::TEXT_ARRAY, Type::TEXT_ARRAY, Type::TEXT, Type::TEXT];
/// A table of the ids, for conditions that went through `for_each_id`. Its names are unlike any map's.
pub const IDS: &str = r#"unnest($3, $4) WITH ORDINALITY AS "the ids" ("the id", "its pattern", "its position")"#;
pub const POSITION: &str = r#""its position""#;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub sql: &'a str,
    pub ids: &'a [&'a str],
    pub places: Option<&'a Ctids>,
}

impl<'a> Query<'a> {
    pub fn new(sql: &'a str) -> Self {
        Self { sql, ids: &[NOBODY], places: None }
    }

    pub fn at(self, places: &'a Ctids) -> Self {
        Self { places: Some(places), ..self }
    }
}

impl Fitted {
    /// Elsewhere, `:subject` is the first id.
    pub fn for_each_id(&self, condition: &str) -> String {
        with_parameters(condition, |name| match name {
            ":subject" => Some(r#""the id""#.to_owned()),
            ":pattern" if self.pattern.is_some() => Some(r#""its pattern""#.to_owned()),
            _ => None,
        })
    }

    /// The statement that the server gets.
    pub fn statement(&self, sql: &str) -> String {
        let value = |name: &str| match name {
            ":subject" => Some("($3[1])"),
            ":pattern" if self.pattern.is_none() => Some("(NULL::text)"),
            ":pattern" => Some("($4[1])"),
            ":glob" => Some("$5"),
            ":project" => Some("$6"),
            _ => None,
        };
        format!("{}{}", self.prefix, with_parameters(sql, |name| value(name).map(str::to_owned)))
    }
}

impl Session {
    /// The transaction outlives a failure in here, and cannot write meanwhile, not even through a function.
    pub(super) fn guarded<T>(&self, map: &Fitted, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.run(&format!("SAVEPOINT map; SET TRANSACTION READ ONLY; {}", self.settings(map)))?;
        let outcome = work();
        let ended = self.db.run(if outcome.is_ok() { "RELEASE map" } else { "ROLLBACK TO map; RELEASE map" });
        outcome.and_then(|result| ended.map(|()| result))
    }

    pub(super) fn settings(&self, map: &Fitted) -> String {
        let schemas = Vec::from_iter(map.schemas.iter().map(|schema| identifier(schema))).join(", ");
        let limit = milliseconds(self.time_limit.saturating_add(self.db.wait));
        format!(
            "SET LOCAL row_security = off; SET LOCAL search_path = {schemas}; SET LOCAL statement_timeout = {limit}"
        )
    }

    pub(super) fn each(
        &self,
        map: &Fitted,
        query: Query,
        visit: impl FnMut(postgres::Row) -> Result<()>,
    ) -> Result<()> {
        // PostgreSQL's text cannot hold a NUL, so no row has such an id.
        let ids = Vec::from_iter(query.ids.iter().map(|id| if id.contains('\0') { NOBODY } else { id }));
        let pattern = map.pattern.as_deref();
        let patterns = Vec::from_iter(ids.iter().map(|id| pattern.map(|pattern| map::filled(pattern, id))));
        let literal = |pattern: &str| pattern.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
        let glob = pattern.map(|pattern| map::filled(&literal(pattern), "_%"));
        let nowhere = Ctids::default();
        let mut parameters = query.places.unwrap_or(&nowhere).parameters().to_vec();
        parameters.extend([(&ids as _, Type::TEXT_ARRAY), (&patterns as _, Type::TEXT_ARRAY)]);
        parameters.extend([(&glob as _, Type::TEXT), (&map.project as _, Type::TEXT)]);
        self.guarded(map, || self.db.each(&map.statement(query.sql), &parameters, visit))
    }

    pub(super) fn column<T: FromSqlOwned>(&self, map: &Fitted, query: Query) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.each(map, query, |result| Ok(result.try_get(0).map(|value| values.push(value))?))?;
        Ok(values)
    }

    /// For a query that begins with `ctids::columns`.
    pub(super) fn rows(&self, map: &Fitted, query: Query) -> Result<Rows> {
        let mut rows = Rows::new();
        self.each(map, query, |result| ctids::read(&self.catalog, &result, 0).map(|row| _ = rows.insert(row)))?;
        Ok(rows)
    }
}

/// The places of the rows that meet any of the conditions. Each is planned alone: under an `OR`, the
/// server would run a subquery for each row.
pub fn select_any(table: &Table, conditions: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let select = |condition: &str| {
        format!("SELECT {} FROM {} WHERE {condition}", ctids::columns(&table.alias()), table.sql_name())
    };
    let selects = Vec::from_iter(conditions.into_iter().map(|condition| select(condition.as_ref())));
    if selects.is_empty() { select("false") } else { selects.join(" UNION ") }
}
