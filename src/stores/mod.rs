//! Other programs' SQLite files, reached through maps.

mod coverage;
mod delete;
mod lookups;
pub mod map;
mod select;
mod spellings;
mod table;
mod watch;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, Statement};

pub use self::coverage::{Coverage, TableCoverage};
use self::map::{Map, PLACEHOLDER, Rule, invalid};
pub use self::select::{Selection, Wanted};
use self::table::StoreTable;
use crate::base::text::quoted;
use crate::ledger::Ledger;
use crate::ledger::attachments::{self, Attachment};
use crate::sqlite::catalog;
use crate::sqlite::{self, Query, identifier};

/// An open store, with its map fitted to the tables that it has now.
pub struct Store {
    pub name: String,
    db: Connection,
    pattern: Option<String>,
    tables: BTreeMap<String, StoreTable>,
    /// The query of each.
    lookups: BTreeMap<String, String>,
    lookups_are_filled: Cell<bool>,
    /// Tables of the same file that another store's map covers.
    covered_elsewhere: Vec<String>,
}

impl Store {
    pub fn open_for_reading(ledger: &Ledger, attachment: &Attachment) -> Result<Self> {
        attachment.require_bound(ledger)?;
        Self::fit(ledger, attachment, sqlite::open_untouched(Path::new(&attachment.path), ledger.wait)?)
    }

    pub fn open_for_erasing(ledger: &Ledger, attachment: &Attachment) -> Result<Self> {
        attachment.require_bound(ledger)?;
        let store = Self::fit(ledger, attachment, sqlite::open(Path::new(&attachment.path), ledger.wait)?)?;
        // Rows go in no particular order, so foreign keys are checked at the commit.
        store.db.execute_batch("BEGIN IMMEDIATE; PRAGMA defer_foreign_keys = ON")?;
        Ok(store)
    }

    fn fit(ledger: &Ledger, attachment: &Attachment, db: Connection) -> Result<Self> {
        let what =
            attachment.preset.as_ref().map_or_else(|| "the map".to_owned(), |preset| format!("the preset {preset}"));
        let mut store = Self::with_map(&attachment.name, db, Map::of(attachment)?)
            .with_context(|| format!("{what} does not fit {}", attachment.path))?;
        for other in attachments::list(&ledger.db, Some(&attachment.project_id))? {
            if other.path == attachment.path && other.name != attachment.name {
                let rules = Map::of(&other)?.tables.into_iter();
                store.covered_elsewhere.extend(
                    rules.filter(|(_, rule)| rule.condition.is_some() || rule.is_impersonal()).map(|(name, _)| name),
                );
            }
        }
        Ok(store)
    }

    fn with_map(name: &str, db: Connection, mut map: Map) -> Result<Self> {
        let mut tables = BTreeMap::new();
        for info in catalog::tables(&db)?.into_iter().filter(|info| !info.is_internal()) {
            tables.insert(info.name.clone(), StoreTable::new(&db, info));
        }
        let mut store = Self {
            name: name.to_owned(),
            db,
            pattern: map.pattern.clone(),
            tables,
            lookups: BTreeMap::new(),
            lookups_are_filled: Cell::new(false),
            covered_elsewhere: Vec::new(),
        };
        store.declare_lookups(std::mem::take(&mut map.lookups))?;
        store.assign_rules(map)?;
        store.inspect()?;
        Ok(store)
    }

    fn assign_rules(&mut self, map: Map) -> Result<()> {
        for (name, rule) in map.tables {
            match self.tables.values_mut().find(|table| table.info.name.eq_ignore_ascii_case(&name)) {
                Some(table) => table.rule = Some(rule),
                None if rule.optional => {}
                None => bail!(invalid(format!("it has no table {}", quoted(&name)))),
            }
        }
        let Some(each) = map.each_table else { return Ok(()) };
        let sql = format!("SELECT * FROM ({}\n)", each.named_by);
        self.inspect_query(&sql)?;
        for name in self.db.column::<String>(&sql, [])? {
            let Some(table) = self
                .tables
                .get_mut(&name)
                .filter(|table| table.rule.is_none() && table.has_column(&each.subject_column))
            else {
                continue;
            };
            let condition = Some(format!("{} = :subject", identifier(&each.subject_column)));
            let id_column = <[String; 1]>::try_from(table.info.primary_key(&self.db)?).ok().map(|[column]| column);
            table.rule = Some(Rule { condition, id_column, ..Rule::default() });
        }
        Ok(())
    }

    /// Tables are named without regard to ASCII case, as in SQL.
    fn table(&self, name: &str) -> Option<&StoreTable> {
        self.tables.get(name).or_else(|| self.tables.values().find(|table| table.info.name.eq_ignore_ascii_case(name)))
    }

    /// Binds whichever of a map's parameters the statement uses.
    fn bind_subject(&self, statement: &mut Statement<'_>, subject: &str) -> Result<()> {
        let filled = self.pattern.as_ref().map(|pattern| pattern.replace(PLACEHOLDER, subject));
        let glob = self.pattern.as_ref().map(|pattern| {
            pattern.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]").replace(PLACEHOLDER, "?*")
        });
        for (name, value) in [(":subject", Some(subject)), (":pattern", filled.as_deref()), (":glob", glob.as_deref())]
        {
            if let Some(index) = statement.parameter_index(name)? {
                statement.raw_bind_parameter(index, value)?;
            }
        }
        Ok(())
    }

    /// The name, as the file spells it, of a table that a request may name.
    pub fn requestable(&self, table: &str) -> Option<&str> {
        self.table(table).filter(|table| table.id_column().is_some()).map(|table| &*table.info.name)
    }

    pub fn keyspaces(&self) -> impl Iterator<Item = String> {
        self.tables.keys().filter_map(|table| Some(format!("{}.{}", self.name, self.requestable(table)?)))
    }
}

#[cfg(test)]
mod tests;
