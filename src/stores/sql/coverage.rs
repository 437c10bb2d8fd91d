//! Which tables a map covers, what an erasure by it leaves, and whether it is safe to erase by.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::bound_map::{BoundMap, MappedTable};
use super::catalog::Table;
use super::database::{BlindSpot, Inspector, NOBODY, Queries};
use super::owner::reached_by_someone;
use super::syntax::bracketed;
use crate::base::error::Failure;
use crate::base::text::quoted;
use crate::stores::api::{Gaps, Link, OnDelete, Rows, TableCoverage, TableStatus};
use crate::stores::map::copies::CopiedTo;
use crate::stores::map::invalid;

/// One store's view of its database.
pub struct Coverage<'a, D: Queries> {
    pub db: &'a D,
    pub map: &'a BoundMap<D::State>,
}

impl<D: Queries + Inspector> Coverage<'_, D> {
    /// Returns a table's coverage. The other stores of the same project count too, since a
    /// subject's erasure runs in all of them.
    fn of(&self, table: &Table) -> TableCoverage {
        let in_project = self.db.maps().entries(&table.name).filter(|(other, _)| other.project == self.map.project);
        let rules = Vec::from_iter(in_project.map(|(_, mapped)| &mapped.rule));
        if rules.iter().any(|rule| rule.condition.is_some() || rule.owned_via.is_some()) {
            TableCoverage::Covered
        } else if rules.iter().any(|rule| rule.is_impersonal()) {
            TableCoverage::NotPersonal
        } else if self.db.is_derived(table) {
            TableCoverage::Derived
        } else if self.map.tables.contains_key(&table.name) {
            TableCoverage::RequestOnly
        } else {
            TableCoverage::Uncovered
        }
    }

    /// What may still hold a subject's data once `to_delete` is gone.
    pub fn gaps_for_subject(&self, to_delete: &Rows) -> Gaps {
        let mut gaps =
            Gaps { out_of_reach: self.out_of_reach(to_delete, |place| !place.goes_with_subject), ..Gaps::default() };
        for table in self.db.tables_in_scope(self.map) {
            let name = self.db.display_name(self.map, table).to_owned();
            let coverage = self.of(table);
            let is_uncovered = match (coverage, self.db.blind_spot(table, coverage)) {
                (TableCoverage::NotPersonal, _) => false,
                (TableCoverage::RequestOnly | TableCoverage::Uncovered, _) | (_, BlindSpot::WhileItHasRows) => {
                    self.has_rows_left(table, to_delete)
                }
                (_, BlindSpot::Always) => true,
                (_, BlindSpot::None) => match self.count_without_subject(table, to_delete) {
                    Ok(count) => {
                        if count > 0 {
                            gaps.rows_without_subject.insert(name.clone(), count);
                        }
                        self.map.tables.get(&table.name).is_some_and(|mapped| mapped.conditions.may_miss_rows)
                            && self.has_rows_left(table, to_delete)
                    }
                    Err(_) => true,
                },
            };
            if is_uncovered {
                gaps.uncovered.push(name);
            }
        }
        gaps
    }

    /// What may still hold the data of some records once `to_delete` is gone: copies, and rows that no subject's
    /// erasure can find any more.
    pub fn gaps_for_records(&self, to_delete: &Rows) -> Result<Gaps> {
        let mut tables = self.db.tables_in_scope(self.map);
        tables.retain(|table| {
            self.db.keeps_copies(self.map, table, to_delete)
                || (self.may_lose_owner(table, to_delete) && self.has_rows_left(table, to_delete))
        });
        for link in self.references_cleared(to_delete)? {
            tables.push(self.db.catalog().get(&link.child.table)?);
        }
        let uncovered = BTreeSet::from_iter(tables.into_iter().map(|table| self.db.display_name(self.map, table)));
        Ok(Gaps {
            uncovered: uncovered.into_iter().map(str::to_owned).collect(),
            out_of_reach: self.out_of_reach(to_delete, |_| true),
            ..Gaps::default()
        })
    }

    /// Whether the table finds its owners through rows that are deleted, while nothing takes its own rows along.
    fn may_lose_owner(&self, table: &Table, to_delete: &Rows) -> bool {
        let Some(mapped) = self.map.tables.get(&table.name) else { return false };
        let catalog = self.db.catalog();
        let mut sources = mapped.reads.sources.iter().filter_map(|source| catalog.tables.get(source));
        let is_child = |source: &Table| catalog.keys_of(source).any(|key| key.parent.name == table.name);
        !mapped.conditions.follows_parent
            && sources.any(|source| !source.rows_among(to_delete).is_empty() && !is_child(source))
            && !self.db.follows_by_trigger(table)
    }

    /// The references to deleted rows that are set to null in rows whose owner cannot be told without them.
    fn references_cleared(&self, to_delete: &Rows) -> Result<Vec<Link>> {
        let catalog = self.db.catalog();
        if catalog.foreign_keys.iter().all(|key| key.on_delete != OnDelete::Clear) {
            return Ok(Vec::new());
        }
        let needs_parent = |Link { parent, child, .. }: &Link| {
            let knows_owner = |mapped: &MappedTable| {
                mapped.rule.condition.is_some()
                    && !mapped.reads.sources.iter().any(|source| catalog.is_in(parent, source))
            };
            let maps = self.db.maps();
            !maps.is_impersonal(&child.table) && !maps.entries(&child.table).any(|(_, mapped)| knows_owner(mapped))
        };
        let mut links = self.db.links(to_delete)?;
        links
            .retain(|link| link.on_delete == OnDelete::Clear && !to_delete.contains(&link.child) && needs_parent(link));
        Ok(links)
    }

    /// Names the places that the map never reaches, and those that `stays` accepts and that hold a copy of a
    /// deleted row. A condition that fails is taken to be true.
    fn out_of_reach(&self, to_delete: &Rows, stays: impl Fn(&CopiedTo) -> bool) -> Vec<String> {
        let mut names = [self.map.out_of_reach.clone(), self.db.out_of_reach(to_delete)].concat();
        for MappedTable { table, rule, .. } in self.map.tables.values() {
            for place in rule.copied_to.iter().filter(|place| stays(place)) {
                let rows = table.rows_among(to_delete);
                if rows.is_empty() || names.contains(&place.name) {
                    continue;
                }
                let is_true_of_any = |condition: &String| {
                    let copied = self.db.filter(self.map, table, &rows, &[bracketed(condition)], NOBODY);
                    !copied.is_ok_and(|copied| copied.is_empty())
                };
                if place.condition.as_ref().is_none_or(is_true_of_any) {
                    names.push(place.name.clone());
                }
            }
        }
        names
    }

    /// A table that cannot be read is taken to have rows.
    fn has_rows_left(&self, table: &Table, to_delete: &Rows) -> bool {
        self.db.has_other_rows(self.map, table, to_delete).unwrap_or(true)
    }

    fn count_without_subject(&self, table: &Table, to_delete: &Rows) -> Result<u64> {
        if self.of(table) == TableCoverage::Derived {
            return self.db.count_underived_rows(table);
        }
        let Some(MappedTable { conditions, .. }) = self.map.tables.get(&table.name) else { return Ok(0) };
        if conditions.without_subject.is_empty() {
            return Ok(0);
        }
        if self.db.maps().entries(&table.name).count() == 1 {
            return self.db.count_where(self.map, table, &conditions.without_subject, to_delete);
        }
        // Another map of the database may give these rows an owner.
        let rows = &self.db.rows_where(self.map, table, &conditions.without_subject, NOBODY)? - to_delete;
        Ok((rows.len() - reached_by_someone(self.db, &rows)?.len()) as u64)
    }

    /// Runs the map on a table's rows.
    pub fn check(&self, table: &Table) -> Result<TableStatus> {
        let Self { db, map } = *self;
        let shown = db.display_name(map, table);
        let name = quoted(shown);
        let mapped = map.tables.get(&table.name);
        let fails = |error| invalid(format!("the map fails on the rows of {name}: {}", Failure::of(&error).message));
        for mapped in mapped.into_iter().flat_map(|mapped| [mapped].into_iter().chain(&mapped.keep_cases)) {
            let Some(condition) = &mapped.rule.condition else { continue };
            let selects_none =
                |id: &str| db.rows_where(map, table, &[bracketed(condition)], id).map(|rows| rows.is_empty());
            ensure!(
                selects_none(NOBODY).map_err(fails)?,
                invalid(format!("the \"where\" of {name} does not use the subject: it selects rows for any id"))
            );
            // A query that fails on these ids, as a full-text query does, reads the id as syntax too.
            ensure!(
                D::DIALECT.wildcards.iter().all(|wildcard| selects_none(&wildcard.repeat(99)).unwrap_or(false)),
                invalid(format!("the \"where\" of {name} takes the id for a pattern, or fails on some ids"))
                    .hint(D::DIALECT.exact_match_hint)
            );
            // An engine may run a list of ids with another statement than one id.
            db.select_subjects(map, mapped, &[]).map_err(fails)?;
        }
        let coverage = self.of(table);
        let id_columns = mapped.map(|mapped| mapped.rule.id_columns().join(", "));
        Ok(TableStatus {
            table: shown.to_owned(),
            coverage,
            obstacle: db.obstacle(map, table, coverage)?,
            id_column: id_columns.filter(|columns| !columns.is_empty()),
            rows_without_subject: self.count_without_subject(table, &Rows::new()).map_err(fails)?,
            lacks_orphan_rule: mapped
                .is_some_and(|mapped| mapped.conditions.is_indirect && mapped.conditions.orphans.is_empty()),
        })
    }
}
