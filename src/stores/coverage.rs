//! Which tables of a store its map covers, and whether the map is safe to erase by.

use anyhow::{Result, bail};
use serde::Serialize;
use strum::{Display, EnumString};

use super::Store;
use super::map::invalid;
use super::table::StoreTable;
use crate::base::error::Failure;
use crate::base::names::stored_as_text;
use crate::base::text::quoted;
use crate::sqlite::catalog::{Content, FullText, TableKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Coverage {
    Covered,
    /// A full-text index that follows its table.
    Derived,
    NotPersonal,
    RequestOnly,
    Uncovered,
}

stored_as_text!(Coverage);

#[derive(Serialize)]
pub struct TableCoverage {
    pub table: String,
    pub coverage: Coverage,
    pub id_column: Option<String>,
    /// Rows that no subject's erasure will reach.
    pub rows_without_subject: u64,
    pub obstacle: Option<String>,
}

impl Store {
    fn coverage_of(&self, table: &StoreTable) -> Coverage {
        let is_external = matches!(table.info.kind, TableKind::FullText(FullText { content: Content::External, .. }));
        match &table.rule {
            Some(rule) if rule.condition.is_some() => Coverage::Covered,
            Some(rule) if rule.is_impersonal() => Coverage::NotPersonal,
            _ if self.covered_elsewhere.iter().any(|name| name.eq_ignore_ascii_case(&table.info.name)) => {
                Coverage::Covered
            }
            _ if is_external || table.follows_triggers => Coverage::Derived,
            Some(_) => Coverage::RequestOnly,
            None => Coverage::Uncovered,
        }
    }

    /// The tables in which a subject's erasure may leave data.
    pub fn uncovered(&self) -> Vec<String> {
        let is_beyond = |table: &&StoreTable| match self.coverage_of(table) {
            Coverage::RequestOnly | Coverage::Uncovered => table.info.holds_data(&self.db),
            // An R-tree keeps deleted coordinates inside its live nodes, where no sweep reaches.
            Coverage::Covered => table.info.kind == TableKind::OtherVirtual,
            Coverage::Derived | Coverage::NotPersonal => false,
        };
        self.tables.values().filter(is_beyond).map(|table| table.info.name.clone()).collect()
    }

    /// Runs the map against the file's rows.
    pub fn try_map(&self) -> Result<Vec<TableCoverage>> {
        let nobody = uuid::Uuid::new_v4().to_string();
        let wildcards = ["%".repeat(99), "*".repeat(99)];
        let mut tried = Vec::new();
        for (name, table) in &self.tables {
            let count = |condition: Option<String>, subject: &str| match condition
                .map(|condition| self.keys_where(table, &condition, subject))
            {
                Some(Err(error)) => Err(invalid(format!(
                    "the map fails on the rows of {}: {}",
                    quoted(name),
                    Failure::of(&error).message
                ))),
                keys => Ok(keys.into_iter().flatten().flatten().count() as u64),
            };
            if count(table.condition(), &nobody)? > 0 {
                bail!(invalid(format!(
                    "the \"where\" of {} does not use the subject: it selects rows for any id",
                    quoted(name)
                )));
            }
            // A full-text query fails on these, which shows as well that it reads the id as syntax.
            if wildcards.iter().any(|subject| !matches!(count(table.condition(), subject), Ok(0))) {
                bail!(
                    invalid(format!("the \"where\" of {} takes the id for a pattern", quoted(name)))
                        .hint("use = or instr() in place of LIKE, GLOB or MATCH")
                );
            }
            let coverage = self.coverage_of(table);
            tried.push(TableCoverage {
                table: name.clone(),
                coverage,
                id_column: table.id_column().map(str::to_owned),
                rows_without_subject: count(table.unowned(), &nobody)?,
                obstacle: table
                    .obstacle
                    .clone()
                    .filter(|_| !matches!(coverage, Coverage::Derived | Coverage::NotPersonal)),
            });
        }
        Ok(tried)
    }
}
