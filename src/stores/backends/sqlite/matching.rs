//! Which rows a map gives to a selector.

use anyhow::{Context, Result, ensure};
use rusqlite::CachedStatement;
use rusqlite::types::ValueRef;

use super::bind::{Fitted, Mapped};
use super::session::Session;
use super::table::{self, Table};
use crate::base::text::quoted;
use crate::sqlite_file::identifier;
use crate::stores::api::row::{KeyPart, Rows};
use crate::stores::api::session::{Matched, Selector};
use crate::stores::map::{self, Rule};

/// An id that no row has, for the conditions that are about no subject.
pub const NOBODY: &str = "6f1c2b7e-nobody-4d0a-9b35";

impl Session {
    pub(super) fn match_one(&self, map: &Fitted, selector: Selector<'_>) -> Result<Matched> {
        let mut matched = Matched::default();
        match selector {
            Selector::Subject(subject) => {
                for (table, mapped) in self.mapped(map) {
                    self.match_subject(map, table, mapped, subject, &mut matched)?;
                }
            }
            Selector::Key { table, id } => {
                let found = self.table(table).and_then(|table| Some((table, &map.tables.get(&*table.name)?.rule)));
                let (table, rule) = found
                    .filter(|(_, rule)| !rule.record_columns().is_empty())
                    .with_context(|| format!("the map has no \"id_column\" for the table {}", quoted(table)))?;
                matched.rows = self.with_belongings(map, self.match_id(table, rule, id)?)?;
            }
            Selector::Orphans => {
                for (table, mapped) in self.mapped(map) {
                    if let Some(orphans) = &mapped.conditions.orphans {
                        matched.rows.extend(self.rows_where(map, table, orphans, NOBODY)?);
                    }
                }
            }
        }
        Ok(matched)
    }

    pub(super) fn mapped<'a>(&'a self, map: &'a Fitted) -> impl Iterator<Item = (&'a Table, &'a Mapped)> {
        map.tables.iter().map(|(name, mapped)| (&self.tables[name], mapped))
    }

    fn match_subject(
        &self,
        map: &Fitted,
        table: &Table,
        mapped: &Mapped,
        subject: &str,
        matched: &mut Matched,
    ) -> Result<()> {
        let Some(condition) = &mapped.conditions.subject else { return Ok(()) };
        let rows = self.rows_where(map, table, condition, subject)?;
        self.require_no_other_type(map, table, condition, subject, &rows)?;
        if let Some(shared) = &mapped.conditions.shared
            && !rows.is_empty()
        {
            matched.shared.extend(self.rows_where(map, table, &format!("{condition} AND {shared}"), subject)?);
        }
        matched.rows.extend(rows);
        Ok(())
    }

    /// A number or a blob equals no text, so a map may miss the id where it is stored as one.
    fn require_no_other_type(
        &self,
        map: &Fitted,
        table: &Table,
        condition: &str,
        subject: &str,
        found: &Rows,
    ) -> Result<()> {
        let mut statement = self.prepare(map, &table.select_keys(condition), subject)?;
        let Some(index) = statement.parameter_index(":subject")? else { return Ok(()) };
        for form in other_forms(subject) {
            statement.raw_bind_parameter(index, form)?;
            // A condition that fails on this form does not compare with it.
            ensure!(
                self.rows_of(table, &mut statement).unwrap_or_default().is_subset(found),
                "{} has the id as a number or a blob, which the map misses: compare CAST(... AS TEXT) with :subject",
                quoted(&table.name)
            );
        }
        Ok(())
    }

    /// A request's id is text, and the column may hold it as any type.
    fn match_id(&self, table: &Table, rule: &Rule, id: &str) -> Result<Rows> {
        let mut equalities = Vec::new();
        let mut values = Vec::new();
        let (columns, parts) = rule.id_parts(id)?;
        for (column, part) in columns.iter().zip(parts) {
            let forms: Vec<_> = other_forms(&part).chain([part.as_str().into()]).map(KeyPart::from).collect();
            equalities.push(format!("{} IN ({})", identifier(column), vec!["?"; forms.len()].join(", ")));
            values.extend(forms);
        }
        self.rows_at(table, &table.select_keys(&equalities.join(" AND ")), &values)
    }

    pub(super) fn rows_where(&self, map: &Fitted, table: &Table, condition: &str, subject: &str) -> Result<Rows> {
        self.rows_of(table, &mut self.prepare(map, &table.select_keys(condition), subject)?)
    }

    /// For a query of keys that has only numbered parameters.
    pub(super) fn rows_at(&self, table: &Table, sql: &str, values: &[KeyPart]) -> Result<Rows> {
        let mut statement = self.db.prepare_cached(sql)?;
        table::bind(&mut statement, values)?;
        self.rows_of(table, &mut statement)
    }

    pub(super) fn rows_of(&self, table: &Table, statement: &mut CachedStatement<'_>) -> Result<Rows> {
        self.timed(|| statement.raw_query().mapped(|result| table.row(result)).collect())
    }

    /// Binds whichever of a map's parameters the query uses.
    pub(super) fn prepare(&self, map: &Fitted, sql: &str, subject: &str) -> Result<CachedStatement<'_>> {
        if map.lookups.may_be_read_by(sql) {
            map.lookups.fill(self)?;
        }
        let mut statement = self.db.prepare_cached(&format!("{}{sql}", map.lookups.prefix))?;
        let pattern = map.pattern.as_deref();
        let glob = pattern
            .map(|pattern| map::filled(&pattern.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]"), "?*"));
        let values = [Some(subject.to_owned()), pattern.map(|pattern| map::filled(pattern, subject)), glob];
        for (name, value) in map::PARAMETERS.into_iter().zip(values) {
            if let Some(index) = statement.parameter_index(name)? {
                statement.raw_bind_parameter(index, value)?;
            }
        }
        Ok(statement)
    }
}

/// The values other than text that an id may be stored as.
fn other_forms(id: &str) -> impl Iterator<Item = ValueRef<'_>> {
    let integer = id.parse().ok().filter(|number: &i64| number.to_string() == id).map(ValueRef::Integer);
    let is_fraction = |number: &f64| number.is_finite() && id.contains('.') && number.to_string() == id;
    let real = id.parse().ok().filter(is_fraction).map(ValueRef::Real);
    integer.into_iter().chain(real).chain([ValueRef::Blob(id.as_bytes())])
}
