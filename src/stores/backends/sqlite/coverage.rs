//! Which tables of a file a map covers, what it leaves, and whether it is safe to erase by.

use anyhow::{Result, bail, ensure};

use super::bind::{Fitted, Mapped};
use super::compile::Write;
use super::matching::NOBODY;
use super::session::Session;
use super::table::{Table, column_list};
use super::triggers::writes;
use crate::base::error::Failure;
use crate::base::text::quoted;
use crate::sqlite_file::catalog::{Content, FullText, TableKind};
use crate::sqlite_file::is_kept_with_other_text;
use crate::stores::api::row::{Rows, by_table};
use crate::stores::api::session::{Gaps, OnDelete, TableCoverage, TableStanding};
use crate::stores::map::invalid;

impl Session {
    /// What each map of the file says of a table.
    pub(super) fn entries(&self, table: &str) -> impl Iterator<Item = &Mapped> {
        self.maps.values().filter_map(move |map| map.tables.get(table))
    }

    pub(super) fn is_covered(&self, table: &str) -> bool {
        self.entries(table).any(|mapped| mapped.conditions.subject.is_some())
    }

    pub(super) fn is_impersonal(&self, table: &str) -> bool {
        !self.is_covered(table) && self.entries(table).any(|mapped| mapped.rule.is_impersonal())
    }

    fn coverage(&self, map: &Fitted, table: &Table) -> TableCoverage {
        let is_external = matches!(table.info.kind, TableKind::FullText(FullText { content: Content::External, .. }));
        let own = map.tables.get(&*table.name);
        let siblings = self.maps.values().filter(|other| other.project == map.project);
        let entries: Vec<_> = siblings.filter_map(|map| map.tables.get(&*table.name)).collect();
        if entries.iter().any(|mapped| mapped.conditions.subject.is_some()) {
            TableCoverage::Covered
        } else if entries.iter().any(|mapped| mapped.rule.is_impersonal()) {
            TableCoverage::NotPersonal
        } else if is_external || self.is_part_of_vectors(table) || self.mirrored_rows(table).is_some() {
            TableCoverage::Derived
        } else if own.is_some() {
            TableCoverage::RequestOnly
        } else {
            TableCoverage::Uncovered
        }
    }

    pub(super) fn gaps_for_subject(&self, map: &Fitted, to_delete: &Rows) -> Gaps {
        let mut gaps = Gaps { out_of_reach: map.out_of_reach.clone(), ..Gaps::default() };
        for (name, table) in &self.tables {
            let is_uncovered = match self.coverage(map, table) {
                TableCoverage::NotPersonal => false,
                TableCoverage::RequestOnly | TableCoverage::Uncovered => self.keeps_rows(table, to_delete),
                TableCoverage::Derived if self.misses_overwrites(table) => true,
                TableCoverage::Covered if table.may_keep_deleted_bytes() => true,
                // Queries may have missed its rows, through an index that only its own program can read.
                TableCoverage::Covered if table.on_delete.is_err() => self.keeps_rows(table, to_delete),
                TableCoverage::Covered | TableCoverage::Derived => {
                    match self.count_without_subject(map, table, to_delete) {
                        Ok(count) => {
                            gaps.rows_without_subject.extend((count > 0).then(|| (name.clone(), count)));
                            map.tables.get(name).is_some_and(|mapped| mapped.conditions.misses_orphans)
                                && self.keeps_rows(table, to_delete)
                        }
                        Err(_) => true,
                    }
                }
            };
            if is_uncovered {
                gaps.uncovered.push(name.clone());
            }
        }
        gaps
    }

    /// Whether no trigger renews an index when a `keep` overwrites its rows, and the scrub cannot see that.
    fn misses_overwrites(&self, index: &Table) -> bool {
        let writes_it = |write: &Write| *write.table == *index.name;
        let is_checked_by_scrub = || {
            matches!(index.info.kind, TableKind::FullText(FullText { content: Content::External, .. }))
                && is_kept_with_other_text(&self.db, &index.name).is_ok_and(|has_other_text| !has_other_text)
        };
        self.tables.values().any(|source| {
            self.overwrite_of(&source.name).is_some_and(|overwrite| !overwrite.writes.iter().any(writes_it))
                && writes(source).any(writes_it)
        }) && !is_checked_by_scrub()
    }

    /// A table whose owner is found through a row that goes, and that nothing ties to that row, keeps
    /// rows that no subject reaches any more.
    pub(super) fn gaps_for_key(&self, map: &Fitted, to_delete: &Rows) -> Gaps {
        let losing: Vec<_> = by_table(to_delete).into_keys().collect();
        let is_stranded = |(table, mapped): &(&Table, &Mapped)| {
            let is_its_child =
                |source: &str| self.foreign_keys.iter().any(|key| key.child == source && *key.parent == *table.name);
            let mut lost = map.lookups.sources(&mapped.reads);
            lost.retain(|source| *source != &*table.name && losing.contains(source) && !is_its_child(source));
            let is_cut_loose = self
                .foreign_keys
                .iter()
                .any(|key| key.tie == OnDelete::Clear && *key.child == *table.name && lost.contains(&&*key.parent));
            !lost.is_empty()
                && (is_cut_loose || !mapped.conditions.follows_parent)
                && self.mirrored_rows(table).is_none()
                && self.keeps_rows(table, to_delete)
        };
        let keeps_bytes =
            |(table, _): &(&Table, &Mapped)| table.may_keep_deleted_bytes() && losing.contains(&&*table.name);
        let uncovered = self.mapped(map).filter(|entry| is_stranded(entry) || keeps_bytes(entry));
        let uncovered = uncovered.map(|(table, _)| table.info.name.clone()).collect();
        Gaps { uncovered, out_of_reach: map.out_of_reach.clone(), ..Gaps::default() }
    }

    /// One that cannot be read is taken to. Ordering by the key keeps an index from answering for the table.
    fn keeps_rows(&self, table: &Table, to_delete: &Rows) -> bool {
        let search = || -> rusqlite::Result<bool> {
            let key = column_list(&table.sql_name(), &table.key);
            let mut statement =
                self.db.prepare(&format!("SELECT {key} FROM {} NOT INDEXED ORDER BY {key}", table.sql_name()))?;
            for row in statement.query_map([], |result| table.row(result))? {
                if !to_delete.contains(&row?) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        search().unwrap_or(true)
    }

    /// A row is not counted if another map of the file gives it an owner.
    fn count_without_subject(&self, map: &Fitted, table: &Table, to_delete: &Rows) -> Result<u64> {
        let Some(condition) =
            map.tables.get(&*table.name).and_then(|mapped| mapped.conditions.without_subject.as_ref())
        else {
            return if self.coverage(map, table) == TableCoverage::Derived {
                self.count_unmirrored(table)
            } else {
                Ok(0)
            };
        };
        if self.entries(&table.name).count() > 1 {
            let rows = &self.rows_where(map, table, condition, NOBODY)? - to_delete;
            return Ok((rows.len() - self.owned_among(&rows)?.len()) as u64);
        }
        let mut statement = self.prepare(map, &table.select_keys(condition), NOBODY)?;
        let stays = |result: &rusqlite::Row<'_>| Ok(u64::from(!to_delete.contains(&table.row(result)?)));
        self.timed(|| statement.raw_query().mapped(stays).sum())
    }

    /// Runs the map against the table's rows.
    pub(super) fn standing(&self, map: &Fitted, table: &Table) -> Result<TableStanding> {
        let name = quoted(&table.name);
        let mapped = map.tables.get(&*table.name);
        let fails = |error| invalid(format!("the map fails on the rows of {name}: {}", Failure::of(&error).message));
        if let Some(condition) = mapped.and_then(|mapped| mapped.conditions.subject.as_ref()) {
            let selects_none =
                |subject: &str| self.rows_where(map, table, condition, subject).map(|rows| rows.is_empty());
            ensure!(
                selects_none(NOBODY).map_err(fails)?,
                invalid(format!("the \"where\" of {name} does not use the subject: it selects rows for any id"))
            );
            // A full-text query fails on these, which shows as well that it reads the id as syntax.
            ensure!(
                ["%", "*"].iter().all(|wildcard| selects_none(&wildcard.repeat(99)).unwrap_or(false)),
                invalid(format!("the \"where\" of {name} takes the id for a pattern"))
                    .hint("use = or instr() in place of LIKE, GLOB or MATCH")
            );
        }
        if let Some(obstacle) = self.obstacle_to_keeping(table) {
            bail!(invalid(obstacle));
        }
        let coverage = self.coverage(map, table);
        let id_columns = mapped.map(|mapped| mapped.rule.id_columns().join(", "));
        Ok(TableStanding {
            table: table.info.name.clone(),
            coverage,
            id_column: id_columns.filter(|columns| !columns.is_empty()),
            rows_without_subject: self.count_without_subject(map, table, &Rows::new()).map_err(fails)?,
            obstacle: match coverage {
                TableCoverage::Derived | TableCoverage::NotPersonal => None,
                _ => self.obstacle(table),
            },
            lacks_orphans: mapped
                .is_some_and(|mapped| mapped.conditions.is_indirect && mapped.conditions.orphans.is_none()),
        })
    }
}
