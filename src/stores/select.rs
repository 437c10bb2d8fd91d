//! Which rows of a store a target reaches, with all that their foreign keys take along.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, ensure};
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Statement};

use super::Store;
use super::table::{ForeignKey, RowKey, StoreTable};
use crate::base::json;
use crate::base::text::quoted;
use crate::keys::Key;
use crate::sqlite::identifier;

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Subject(&'a str),
    Rows { table: &'a str, id: &'a str },
}

#[derive(Default)]
pub struct Selection {
    pub(super) rows: BTreeMap<String, BTreeSet<RowKey>>,
    /// For each table, the subject's rows that stay because they are also someone else's.
    pub shared: BTreeMap<String, u64>,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn contains(&self, table: &str, key: &RowKey) -> bool {
        self.rows.get(table).is_some_and(|keys| keys.contains(key))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &RowKey)> {
        self.rows.iter().flat_map(|(table, keys)| keys.iter().map(move |key| (table.as_str(), key)))
    }

    pub(super) fn insert(&mut self, table: &str, key: RowKey) -> bool {
        self.rows.entry(table.to_owned()).or_default().insert(key)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.iter().any(|(table, key)| other.contains(table, key))
    }

    /// Adds the other's rows, and returns those of them that are new here.
    pub fn absorb(&mut self, other: Self) -> Self {
        let mut new = Self::default();
        for (table, key) in other.iter() {
            if self.insert(table, key.clone()) {
                new.insert(table, key.clone());
            }
        }
        Self { shared: other.shared, ..new }
    }
}

fn keys(statement: &mut Statement<'_>) -> Result<Vec<RowKey>> {
    Ok(statement.raw_query().mapped(RowKey::read).collect::<rusqlite::Result<_>>()?)
}

impl Store {
    pub fn select(&self, wanted: Wanted<'_>) -> Result<Selection> {
        let (mut named, mut selection) = (Selection::default(), Selection::default());
        let subject = match wanted {
            Wanted::Subject(subject) => {
                for (name, table) in &self.tables {
                    let Some(condition) = table.condition() else { continue };
                    let mut own = BTreeSet::from_iter(self.keys_where(table, &condition, subject)?);
                    self.require_no_other_type(table, &condition, subject, &own)?;
                    if let Some(shared) = table.shared().filter(|_| !own.is_empty()) {
                        let left = self.keys_where(table, &format!("{condition} AND {shared}"), subject)?;
                        selection.shared.extend(
                            Some((name.clone(), left.iter().filter(|key| own.remove(key)).count() as u64))
                                .filter(|(_, count)| *count > 0),
                        );
                    }
                    named.rows.insert(name.clone(), own);
                }
                Some(subject)
            }
            Wanted::Rows { table, id } => {
                let found = self.table(table).and_then(|table| Some((table, table.id_column()?)));
                let (table, column) =
                    found.ok_or_else(|| anyhow!("the map has no \"id_column\" for the table {}", quoted(table)))?;
                let mut statement =
                    self.db.prepare_cached(&table.select_keys(&format!("{} = ?1", identifier(column))))?;
                statement.raw_bind_parameter(1, id)?;
                named.rows.insert(table.info.name.clone(), keys(&mut statement)?.into_iter().collect());
                None
            }
        };
        for (table, key) in named.iter() {
            match self.with_cascade(table, key, subject, &named)? {
                Some(family) => drop(selection.absorb(family)),
                None => *selection.shared.entry(table.to_owned()).or_default() += 1,
            }
        }
        Ok(selection)
    }

    /// Shared ones too: a hold covers every row that the subject has a part in.
    pub fn all_rows_of(&self, subject: &str) -> Result<Selection> {
        let mut selection = self.select(Wanted::Subject(subject))?;
        for (name, table) in &self.tables {
            let Some(condition) = table.condition() else { continue };
            self.keys_where(table, &condition, subject)?.into_iter().for_each(|key| _ = selection.insert(name, key));
        }
        Ok(selection)
    }

    pub(super) fn keys_where(&self, table: &StoreTable, condition: &str, subject: &str) -> Result<Vec<RowKey>> {
        self.fill_lookups()?;
        let mut statement = self.db.prepare_cached(&table.select_keys(condition))?;
        self.bind_subject(&mut statement, subject)?;
        keys(&mut statement)
    }

    /// A number or a blob equals no text, so a map may miss the id where it is stored as one.
    fn require_no_other_type(
        &self,
        table: &StoreTable,
        condition: &str,
        subject: &str,
        own: &BTreeSet<RowKey>,
    ) -> Result<()> {
        let mut statement = self.db.prepare_cached(&table.select_keys(condition))?;
        let Some(index) = statement.parameter_index(":subject")? else { return Ok(()) };
        self.bind_subject(&mut statement, subject)?;
        let number = subject.parse().ok().filter(|number: &i64| number.to_string() == subject);
        for form in number.map(ValueRef::Integer).into_iter().chain([ValueRef::Blob(subject.as_bytes())]) {
            statement.raw_bind_parameter(index, form)?;
            // A condition that fails on this form does not compare with it.
            ensure!(
                keys(&mut statement).unwrap_or_default().iter().all(|key| own.contains(key)),
                "{} has the id as a number or a blob, which the map misses: compare CAST(... AS TEXT) with :subject",
                quoted(&table.info.name)
            );
        }
        Ok(())
    }

    /// A row and all that would cascade from it, or `None` if that includes another subject's row.
    fn with_cascade(
        &self,
        table: &str,
        key: &RowKey,
        subject: Option<&str>,
        named: &Selection,
    ) -> Result<Option<Selection>> {
        let (mut family, mut waiting) = (Selection::default(), vec![(&self.tables[table], key.clone())]);
        while let Some((parent, key)) = waiting.pop() {
            if !family.insert(&parent.info.name, key.clone()) {
                continue;
            }
            for link in parent.children.iter().filter(|link| link.cascades) {
                let child = &self.tables[&link.table];
                for key in self.children(parent, &key, link)? {
                    if let Some(subject) = subject
                        && !named.contains(&link.table, &key)
                        && self.names_an_owner(child, &key, subject)?
                    {
                        return Ok(None);
                    }
                    waiting.push((child, key));
                }
            }
        }
        Ok(Some(family))
    }

    pub(super) fn children(&self, parent: &StoreTable, key: &RowKey, link: &ForeignKey) -> Result<Vec<RowKey>> {
        let child = &self.tables[&link.table];
        let (selected, matched) = (child.key_list("child"), parent.key_is("parent"));
        let sql = format!(
            "SELECT {selected} FROM {} AS parent JOIN {} AS child ON {} WHERE {matched}",
            parent.sql_name(),
            child.sql_name(),
            link.join
        );
        keys(&mut *self.at_row(&sql, key)?)
    }

    fn names_an_owner(&self, table: &StoreTable, key: &RowKey, subject: &str) -> Result<bool> {
        let Some(unowned) = table.unowned() else { return Ok(false) };
        let mut statement =
            self.at_row(&table.select_keys(&format!("{} AND NOT ({unowned})", table.key_is(&table.sql_name()))), key)?;
        self.bind_subject(&mut statement, subject)?;
        Ok(!keys(&mut statement)?.is_empty())
    }

    pub(super) fn at_row(&self, sql: &str, key: &RowKey) -> Result<CachedStatement<'_>> {
        let mut statement = self.db.prepare_cached(sql)?;
        key.bind(&mut statement)?;
        Ok(statement)
    }

    /// Visits each row's table, line of an export, and `ref`. A store's rows have no salt, so the
    /// keyed `ref` is what keeps the line from being guessed from its hash.
    pub fn each_line(
        &self,
        selection: &Selection,
        key: Option<&Key>,
        mut visit: impl FnMut(&str, &str, &str) -> Result<()>,
    ) -> Result<()> {
        for (name, row_key) in selection.iter() {
            let table = &self.tables[name];
            let columns: Vec<_> = table.columns.iter().map(|column| identifier(column)).collect();
            let sql = format!(
                "SELECT {} FROM {} WHERE {}",
                columns.join(", "),
                table.sql_name(),
                table.key_is(&table.sql_name())
            );
            let mut statement = self.at_row(&sql, row_key)?;
            let mut rows = statement.raw_query();
            let Some(row) = rows.next()? else { continue };

            let mut line = String::from("{\"type\":\"store_row\",\"store\":");
            json::push_string(&mut line, &self.name);
            line.push_str(",\"table\":");
            json::push_string(&mut line, name);
            line.push_str(",\"row\":");
            for (position, column) in table.columns.iter().enumerate() {
                line.push(if position == 0 { '{' } else { ',' });
                json::push_string(&mut line, column);
                line.push(':');
                json::push_value(&mut line, row.get_ref(position)?);
            }
            line.push('}');
            let reference = key.map(|key| key.store_ref("", &line).to_string());
            line.extend(reference.iter().flat_map(|reference| [",\"ref\":\"", reference, "\""]));
            visit(name, &(line + "}"), &reference.unwrap_or_default())?;
        }
        Ok(())
    }
}
