//! Runs a map's queries on an SQLite file. A statement is prepared once, and then run for each id or row.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use anyhow::{Result, ensure};
use rusqlite::CachedStatement;
use rusqlite::types::ValueRef;
use uuid::Uuid;

use super::compile::{Action, PARAMETERS};
use super::content::displayed;
use super::database::{Map, SqliteDatabase};
use super::table::{self, FileTable, columns_are};
use super::triggers::writes;
use crate::base::sql::{column_list, identifier};
use crate::base::text::quoted;
use crate::sqlite_file::{Query, readable};
use crate::stores::api::{Content, KeyPart, Link, Matched, OnDelete, Row, Rows, of_table};
use crate::stores::map;
use crate::stores::sql::syntax::bracketed;
use crate::stores::sql::{ColumnRef, ForeignKey, Group, MappedTable, NOBODY, Queries, Table};

impl Queries for SqliteDatabase {
    /// Each id takes a run of the statement anyway, and the first is usually the right one.
    const IDS_PER_QUERY: usize = 1;

    fn rows_where(&self, map: &Map, table: &Table, any_of: &[String], subject: &str) -> Result<Rows> {
        let table = self.file_table(table);
        self.rows_of(table, &mut self.prepare_for(map, &table.select_keys(&any(any_of)), subject)?)
    }

    fn filter(&self, map: &Map, table: &Table, rows: &[&Row], any_of: &[String], subject: &str) -> Result<Rows> {
        let table = self.file_table(table);
        let sql = table.select_keys(&format!("{} AND {}", table.is_row(), any(any_of)));
        let mut statement = self.prepare_for(map, &sql, subject)?;
        let mut found = Rows::new();
        for row in rows {
            table::bind(&mut statement, &row.key)?;
            found.extend(self.rows_of(table, &mut statement)?);
        }
        Ok(found)
    }

    fn count_where(&self, map: &Map, table: &Table, any_of: &[String], except: &Rows) -> Result<u64> {
        let table = self.file_table(table);
        let mut statement = self.prepare_for(map, &table.select_keys(&any(any_of)), NOBODY)?;
        let counts = |result: &rusqlite::Row<'_>| Ok(u64::from(!except.contains(&table.row(result)?)));
        self.timed(|| statement.raw_query().mapped(counts).sum())
    }

    /// An index that only the application can read may miss rows, so this reads the table itself.
    fn has_other_rows(&self, _: &Map, table: &Table, except: &Rows) -> Result<bool> {
        let table = self.file_table(table);
        let key = column_list(&table.sql_name(), &table.key);
        let mut statement =
            self.db.prepare(&format!("SELECT {key} FROM {} NOT INDEXED ORDER BY {key}", table.sql_name()))?;
        for row in statement.query_map([], |result| table.row(result))? {
            if !except.contains(&row?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn select_subjects(&self, map: &Map, mapped: &MappedTable, ids: &[&str]) -> Result<Vec<Matched>> {
        let table = self.file_table(&mapped.table);
        let condition = bracketed(mapped.rule.condition.as_deref().unwrap_or("false"));
        let own_rows = table.select_keys(&condition);
        let shared_rows = mapped
            .rule
            .shared
            .as_deref()
            .map(|shared| table.select_keys(&format!("{condition} AND {}", bracketed(shared))));
        let select = |id: &&str| {
            let mut statement = self.prepare_for(map, &own_rows, id)?;
            let mut matched = Matched { rows: self.rows_of(table, &mut statement)?, ..Matched::default() };
            self.require_no_other_type(table, &mut statement, id, &matched.rows)?;
            if let Some(sql) = &shared_rows
                && !matched.rows.is_empty()
            {
                matched.shared = self.rows_of(table, &mut self.prepare_for(map, sql, id)?)?;
            }
            Ok(matched)
        };
        ids.iter().map(select).collect()
    }

    fn select_values(&self, _: &Map, table: &Table, columns: &[String], values: &[Vec<String>]) -> Result<Vec<Rows>> {
        let table = self.file_table(table);
        let select = |values: &Vec<String>| {
            let mut equalities = Vec::new();
            let mut parameters = Vec::new();
            for (column, value) in columns.iter().zip(values) {
                let forms = Vec::from_iter(other_forms(value).chain([value.as_str().into()]).map(KeyPart::from));
                equalities.push(format!("{} IN ({})", identifier(column), vec!["?"; forms.len()].join(", ")));
                parameters.extend(forms);
            }
            self.rows_at(table, &table.select_keys(&equalities.join(" AND ")), &parameters)
        };
        values.iter().map(select).collect()
    }

    fn ids_matching(&self, map: &Map, table: &Table, row: &Row, condition: &str, ids: &[&str]) -> Result<Vec<usize>> {
        let table = self.file_table(table);
        let sql = table.select_keys(&format!("{} AND {}", table.is_row(), bracketed(condition)));
        let mut positions = Vec::new();
        for (position, id) in ids.iter().enumerate() {
            let mut statement = self.prepare_for(map, &sql, id)?;
            table::bind(&mut statement, &row.key)?;
            if !self.rows_of(table, &mut statement)?.is_empty() {
                positions.push(position);
            }
        }
        Ok(positions)
    }

    fn evaluate(
        &self,
        map: &Map,
        table: &Table,
        rows: &[&Row],
        expressions: &[String],
        visit: &mut dyn FnMut(Row, Vec<KeyPart>),
    ) -> Result<()> {
        let table = self.file_table(table);
        let sql = format!("SELECT {} FROM {} WHERE {}", expressions.join(", "), table.sql_name(), table.is_row());
        let mut statement = self.prepare_for(map, &sql, NOBODY)?;
        let values = |result: &rusqlite::Row<'_>| table::values(result, expressions.len());
        for &row in rows {
            table::bind(&mut statement, &row.key)?;
            if let Some(values) = self.timed(|| statement.raw_query().mapped(values).next().transpose())? {
                visit(row.clone(), values);
            }
        }
        Ok(())
    }

    fn values_beside(
        &self,
        map: &Map,
        known: &ColumnRef,
        values: &[KeyPart],
        wanted: &str,
        limit: usize,
    ) -> Result<Vec<KeyPart>> {
        map.state.lookups.fill(self)?;
        let sql = format!(
            "SELECT DISTINCT {} FROM {} WHERE {} IN ({}) LIMIT {limit}",
            identifier(wanted),
            known.table,
            identifier(&known.column),
            vec!["?"; values.len()].join(", ")
        );
        self.db.rows(&sql, rusqlite::params_from_iter(values), |result| result.get_ref(0).map(KeyPart::from))
    }

    fn column_values(
        &self,
        map: &Map,
        table: &Table,
        column: &str,
        rows: Option<&[&Row]>,
        visit: &mut dyn FnMut(Row, String),
    ) -> Result<()> {
        if let Some(rows) = rows {
            let mut visit_value = |row, values: Vec<KeyPart>| visit(row, listed((&values[0]).into()));
            return self.evaluate(map, table, rows, &[table.qualified(column)], &mut visit_value);
        }
        let table = self.file_table(table);
        let columns = [&table.key[..], &[column.to_owned()]].concat();
        self.db.each(&table.select(&columns, "1"), [], |result| {
            visit(table.row(result)?, listed(result.get_ref(table.key.len())?));
            Ok(())
        })
    }

    fn each_text(&self, map: &Map, query: &str, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        let mut statement = self.prepare_for(map, &format!("SELECT * FROM {}", bracketed(query)), NOBODY)?;
        let mut values = vec![String::new(); statement.column_count()];
        self.timed(|| {
            let mut results = statement.raw_query();
            while let Some(result) = results.next()? {
                for (position, value) in values.iter_mut().enumerate() {
                    *value = listed(result.get_ref(position)?);
                }
                visit(&values);
            }
            Ok(())
        })
    }

    fn each_value(&self, map: &Map, column: &ColumnRef, _: &[&str], visit: &mut dyn FnMut(String)) -> Result<()> {
        map.state.lookups.fill(self)?;
        // DISTINCT would keep every value in memory, and under a collation it would hide other spellings.
        let sql = format!("SELECT {} FROM {}", identifier(&column.column), column.table);
        let mut last = KeyPart::Null;
        self.db.each(&sql, [], |result| {
            let value = result.get_ref(0)?;
            if value != (&last).into() {
                visit(readable(value));
                last = value.into();
            }
            Ok(())
        })
    }

    fn groups(&self, key: &ForeignKey, parents: &[&Row]) -> Result<Vec<Group>> {
        let parent = self.file_table(&key.parent);
        let child = self.file_table(&key.child);
        let select_parents = parent.select_keys(&columns_are(&parent.sql_name(), &key.parent_columns));
        let select_children = child.select_keys(&columns_are(&child.sql_name(), &key.child_columns));
        let group = |values: Vec<KeyPart>| {
            Ok(Group {
                parents: self.rows_at(parent, &select_parents, &values)?,
                children: self.rows_at(child, &select_children, &values)?,
            })
        };
        BTreeSet::from_iter(self.values_of(parent, parents.iter().copied(), &key.parent_columns)?)
            .into_iter()
            .map(group)
            .collect()
    }

    fn links(&self, rows: &Rows) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for key in &self.catalog.foreign_keys {
            let parent = self.file_table(&key.parent);
            let child = self.file_table(&key.child);
            let sql = format!(
                "SELECT {} FROM {} AS parent JOIN {} AS child ON {} WHERE {}",
                column_list("child", &child.key),
                parent.sql_name(),
                child.sql_name(),
                key.join("parent", "child"),
                parent.has_key("parent")
            );
            let columns = Rc::<[String]>::from(&key.child_columns[..]);
            let may_be_repointed = key.on_delete == OnDelete::Restrict
                && writes(parent).any(|write| {
                    write.trigger.is_some() && write.action == Action::Update && *write.table == *child.name
                });
            for row in of_table(rows, &parent.name) {
                links.extend(self.rows_at(child, &sql, &row.key)?.into_iter().map(|child| Link {
                    parent: row.clone(),
                    child,
                    columns: columns.clone(),
                    on_delete: key.on_delete,
                    may_be_repointed,
                }));
            }
        }
        Ok(links)
    }

    fn rows_with_keys(&self, _: &Map, table: &Table, keys: Option<&HashSet<&str>>) -> Result<Rows> {
        let table = self.file_table(table);
        let columns = [&table.key[..], table.record_key()].concat();
        let mut statement = self.db.prepare(&table.select(&columns, "1"))?;
        let mut results = statement.raw_query();
        let mut rows = Rows::new();
        while let Some(result) = results.next()? {
            let values =
                (table.key.len()..columns.len()).map(|at| result.get_ref(at)).collect::<Result<Vec<_>, _>>()?;
            // A scan and an export spell a key that is a blob in different ways.
            let spelt = |spell: fn(_) -> String| Vec::from_iter(values.iter().copied().map(spell)).join(", ");
            if keys.is_none_or(|keys| keys.contains(&*spelt(readable)) || keys.contains(&*spelt(displayed))) {
                rows.insert(table.row(result)?);
            }
        }
        Ok(rows)
    }

    fn read(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        self.each_content(rows, visit)
    }
}

impl SqliteDatabase {
    /// Runs a query of row keys that has only numbered parameters.
    pub fn rows_at(&self, table: &FileTable, sql: &str, values: &[KeyPart]) -> Result<Rows> {
        let mut statement = self.db.prepare_cached(sql)?;
        table::bind(&mut statement, values)?;
        self.rows_of(table, &mut statement)
    }

    fn rows_of(&self, table: &FileTable, statement: &mut CachedStatement<'_>) -> Result<Rows> {
        self.timed(|| statement.raw_query().mapped(|result| table.row(result)).collect())
    }

    /// Prepares a query of the map, and binds whichever of `:subject`, `:pattern` and `:glob` it uses.
    fn prepare_for(&self, map: &Map, sql: &str, subject: &str) -> Result<CachedStatement<'_>> {
        let lookups = &map.state.lookups;
        if lookups.may_be_read_by(sql) {
            lookups.fill(self)?;
        }
        let mut statement = self.db.prepare_cached(&format!("{}{sql}", lookups.prefix))?;
        let pattern = map.pattern.as_deref();
        let glob = pattern
            .map(|pattern| map::filled(&pattern.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]"), "?*"));
        let values = [Some(subject.to_owned()), pattern.map(|pattern| map::filled(pattern, subject)), glob];
        for (name, value) in PARAMETERS.into_iter().zip(values) {
            if let Some(index) = statement.parameter_index(name)? {
                statement.raw_bind_parameter(index, value)?;
            }
        }
        Ok(statement)
    }

    /// In SQLite a number or a blob equals no text. So the statement that gave `found` is run again with the id in
    /// those forms, to see whether the map misses rows that store it so.
    fn require_no_other_type(
        &self,
        table: &FileTable,
        statement: &mut CachedStatement<'_>,
        subject: &str,
        found: &Rows,
    ) -> Result<()> {
        let Some(index) = statement.parameter_index(":subject")? else { return Ok(()) };
        for form in other_forms(subject) {
            statement.raw_bind_parameter(index, form)?;
            // If the condition fails on this form, it does not compare a column with it.
            ensure!(
                self.rows_of(table, statement).unwrap_or_default().is_subset(found),
                "{} has the id as a number or a blob, which the map misses: compare CAST(... AS TEXT) with :subject",
                quoted(&table.name)
            );
        }
        Ok(())
    }
}

fn any(conditions: &[String]) -> String {
    if conditions.is_empty() { "0".to_owned() } else { format!("({})", conditions.join(" OR ")) }
}

/// The values other than text that an id may be stored as.
fn other_forms(id: &str) -> impl Iterator<Item = ValueRef<'_>> {
    let integer = id.parse().ok().filter(|number: &i64| number.to_string() == id).map(ValueRef::Integer);
    let is_fraction = |number: &f64| number.is_finite() && id.contains('.') && number.to_string() == id;
    let real = id.parse().ok().filter(is_fraction).map(ValueRef::Real);
    integer.into_iter().chain(real).chain([ValueRef::Blob(id.as_bytes())])
}

/// A value as an id. A binary id becomes a UUID or hex digits, by which the search finds its bytes.
fn listed(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Blob(bytes) if str::from_utf8(bytes).is_err() => {
            Uuid::from_slice(bytes).map_or_else(|_| hex::encode(bytes), |uuid| uuid.to_string())
        }
        other => readable(other),
    }
}
