//! Which tables of a database a map covers, what it leaves, and whether it is safe to erase by.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::bind::{Fitted, Mapped};
use super::catalog::{Kind, Oid, Table};
use super::ctids::{Ctids, among, stored_in};
use super::id_types::NOBODY;
use super::query::{Query, select_any};
use super::session::Session;
use crate::base::error::Failure;
use crate::base::text::quoted;
use crate::stores::api::row::Rows;
use crate::stores::api::session::{Gaps, Link, OnDelete, TableCoverage, TableStanding};
use crate::stores::map::invalid;
use crate::stores::sql::syntax::bracketed;

impl Session {
    /// The tables of the store's schema, those that its map names, and those that copy or point at their rows.
    pub(super) fn in_scope<'a>(&'a self, map: &'a Fitted) -> Vec<&'a Table> {
        let mut named = self.changed_under(map);
        named.extend(self.mapped(map).flat_map(|(table, _)| &table.members));
        let is_personal = |table: Oid| named.contains(&table) && !self.is_impersonal(table);
        let keys = self.catalog.foreign_keys.iter().filter(|key| is_personal(key.parent));
        let children = BTreeSet::from_iter(keys.filter_map(|key| Some(self.catalog.home(key.child).ok()?.oid)));
        let mut tables = Vec::from_iter(self.catalog.tables.values().filter(|table| {
            let is_ours = table.schema == map.options.schema
                || children.contains(&table.oid)
                || !self.catalog.sources(table.oid).is_disjoint(&named);
            is_ours && table.kind != Kind::View && !table.is_partition
        }));
        tables.sort_by_key(|table| map.shown(&table.full_name));
        tables
    }

    /// The tables that an erasure by this map may change, short of what triggers do.
    pub(super) fn changed_under(&self, map: &Fitted) -> BTreeSet<Oid> {
        let personal = self.mapped(map).filter(|(_, mapped)| !mapped.rule.is_impersonal());
        self.catalog.changed_by_deletes_from(personal.map(|(table, _)| table))
    }

    /// What the maps say of a table, or of one that it inherits from.
    fn entries<'a>(&'a self, maps: impl Iterator<Item = &'a Fitted>, table: Oid) -> Vec<&'a Mapped> {
        let all = maps.flat_map(|map| self.mapped(map));
        all.filter(|(named, _)| named.members.contains(&table)).map(|(_, mapped)| mapped).collect()
    }

    pub(super) fn is_impersonal(&self, table: Oid) -> bool {
        let entries = self.entries(self.maps.values(), table);
        !entries.is_empty() && entries.iter().all(|mapped| mapped.rule.is_impersonal())
    }

    fn coverage(&self, map: &Fitted, table: &Table) -> TableCoverage {
        let entries = self.entries(self.maps.values().filter(|other| other.project == map.project), table.oid);
        if entries.iter().any(|mapped| mapped.rule.condition.is_some()) {
            TableCoverage::Covered
        } else if entries.iter().any(|mapped| mapped.rule.is_impersonal()) {
            TableCoverage::NotPersonal
        } else if map.tables.contains_key(&table.oid) {
            TableCoverage::RequestOnly
        } else {
            TableCoverage::Uncovered
        }
    }

    pub(super) fn gaps_for_subject(&self, map: &Fitted, to_delete: &Rows) -> Gaps {
        let mut gaps = Gaps { out_of_reach: self.out_of_reach(map, to_delete), ..Gaps::default() };
        for table in self.in_scope(map) {
            let name = map.shown(&table.full_name).to_owned();
            let hides_orphans = map.tables.get(&table.oid).is_some_and(|mapped| mapped.conditions.hides_orphans);
            match self.coverage(map, table) {
                TableCoverage::Covered if !hides_orphans => match self.count_without_subject(map, table, to_delete) {
                    Ok(0) => {}
                    Ok(count) => _ = gaps.rows_without_subject.insert(name, count),
                    Err(_) => gaps.uncovered.push(name),
                },
                TableCoverage::Derived | TableCoverage::NotPersonal => {}
                _ if self.keeps_rows(map, table, to_delete) => gaps.uncovered.push(name),
                _ => {}
            }
        }
        gaps
    }

    /// A materialized view keeps its copies of the rows that go. And a table whose owner is found through
    /// such a row, with no tie to it, keeps rows that no subject reaches any more.
    pub(super) fn gaps_for_key(&self, map: &Fitted, to_delete: &Rows) -> Result<Gaps> {
        let losing = BTreeSet::from_iter(to_delete.iter().map(stored_in));
        let loses = |source: &Oid| self.catalog.get(*source).is_ok_and(|source| !source.members.is_disjoint(&losing));
        let is_left = |table: &Table| match map.tables.get(&table.oid) {
            Some(mapped) => {
                let keys = &self.catalog.foreign_keys;
                let is_its_child = |source: Oid| keys.iter().any(|key| key.child == source && key.parent == table.oid);
                let strands = |source: &Oid| *source != table.oid && loses(source) && !is_its_child(*source);
                !mapped.conditions.follows_parent && mapped.reads.sources.iter().any(strands)
            }
            None => table.kind == Kind::MaterializedView && self.catalog.sources(table.oid).iter().any(loses),
        };
        let left =
            self.in_scope(map).into_iter().filter(|table| is_left(table) && self.keeps_rows(map, table, to_delete));
        let mut uncovered = BTreeSet::from_iter(left.map(|table| map.shown(&table.full_name).to_owned()));
        uncovered.extend(self.cut_loose(to_delete)?.iter().map(|row| map.shown(&row.table).to_owned()));
        Ok(Gaps {
            uncovered: uncovered.into_iter().collect(),
            out_of_reach: self.out_of_reach(map, to_delete),
            ..Gaps::default()
        })
    }

    /// The rows that stay and lose their reference to a doomed one, unless their owner is known without it.
    fn cut_loose(&self, to_delete: &Rows) -> Result<Rows> {
        let needs_parent = |link: &Link| {
            let reads_parent = |mapped: &Mapped| {
                let mut sources = mapped.reads.sources.iter().filter_map(|source| self.catalog.tables.get(source));
                sources.any(|source| source.members.contains(&stored_in(&link.parent)))
            };
            let entries = self.entries(self.maps.values(), stored_in(&link.child));
            let knows_owner = |mapped: &&Mapped| mapped.rule.condition.is_some() && !reads_parent(mapped);
            !self.is_impersonal(stored_in(&link.child)) && !entries.iter().any(knows_owner)
        };
        let mut links = self.links_from(to_delete)?;
        links.retain(|link| link.tie == OnDelete::Clear && !to_delete.contains(&link.child) && needs_parent(link));
        Ok(links.into_iter().map(|link| link.child).collect())
    }

    /// A large object outlives the row that points at it.
    fn out_of_reach(&self, map: &Fitted, to_delete: &Rows) -> Vec<String> {
        let losing = BTreeSet::from_iter(to_delete.iter().map(stored_in));
        let mut columns =
            losing.iter().filter_map(|table| self.catalog.tables.get(table)).flat_map(|table| &table.columns);
        let large_objects = columns.any(|column| column.type_name == "oid").then(|| "large_objects".to_owned());
        map.out_of_reach.iter().cloned().chain(large_objects).collect()
    }

    /// One that cannot be read is taken to. Another server is not asked.
    fn keeps_rows(&self, map: &Fitted, table: &Table, to_delete: &Rows) -> bool {
        let sql = format!("SELECT true FROM {} AS own WHERE NOT {} LIMIT 1", table.only(), among("own"));
        let first = || self.column::<bool>(map, Query::new(&sql).at(&Ctids::within(table, to_delete)));
        table.kind == Kind::Foreign || !first().is_ok_and(|first| first.is_empty())
    }

    /// A row is not counted if another map of the database gives it an owner.
    fn count_without_subject(&self, map: &Fitted, table: &Table, to_delete: &Rows) -> Result<u64> {
        let conditions = map.tables.get(&table.oid).map(|mapped| &mapped.conditions.without_subject);
        let Some(conditions) = conditions.filter(|conditions| !conditions.is_empty()) else { return Ok(0) };
        let nobodys = select_any(table, conditions);
        if self.entries(self.maps.values(), table.oid).len() > 1 {
            let rows = &self.rows(map, Query::new(&nobodys))? - to_delete;
            return Ok((rows.len() - self.reached_among(&rows)?.len()) as u64);
        }
        let sql = format!("SELECT count(*) FROM (({nobodys}) EXCEPT SELECT * FROM unnest($1, $2)) AS staying");
        let counts: Vec<i64> = self.column(map, Query::new(&sql).at(&Ctids::within(table, to_delete)))?;
        Ok(counts.into_iter().sum::<i64>().try_into()?)
    }

    /// Runs the map against the table's rows.
    pub(super) fn standing(&self, map: &Fitted, table: &Table) -> Result<TableStanding> {
        let shown = map.shown(&table.full_name);
        let mapped = map.tables.get(&table.oid);
        let name = quoted(shown);
        let fails = |error| invalid(format!("the map fails on the rows of {name}: {}", Failure::of(&error).message));
        if let Some(condition) = mapped.and_then(|mapped| mapped.rule.condition.as_deref()) {
            let sql = format!("{} LIMIT 1", select_any(table, [bracketed(condition)]));
            let selects_none =
                |id: &str| self.rows(map, Query { ids: &[id], ..Query::new(&sql) }).map(|rows| rows.is_empty());
            ensure!(
                selects_none(NOBODY).map_err(fails)?,
                invalid(format!("the \"where\" of {name} does not use the subject: it selects rows for any id"))
            );
            ensure!(
                ["%", ".*"].iter().all(|wildcard| selects_none(&wildcard.repeat(9)).unwrap_or(false)),
                invalid(format!("the \"where\" of {name} takes the id for a pattern, or fails on some ids"))
                    .hint("use = or strpos() in place of LIKE or ~, and do not cast :subject")
            );
            // A list takes another statement than one id does.
            self.rows_by_id(map, table, condition, &[]).map_err(fails)?;
        }
        let id_columns = mapped.map(|mapped| mapped.rule.id_columns().join(", "));
        Ok(TableStanding {
            table: shown.to_owned(),
            coverage: self.coverage(map, table),
            id_column: id_columns.filter(|columns| !columns.is_empty()),
            rows_without_subject: self.count_without_subject(map, table, &Rows::new()).map_err(fails)?,
            obstacle: match mapped {
                Some(mapped) if !mapped.rule.is_impersonal() => self.obstacle(table).or(self.missing_right(table)?),
                _ => None,
            },
            lacks_orphans: mapped
                .is_some_and(|mapped| mapped.conditions.is_indirect && mapped.conditions.orphans.is_empty()),
        })
    }
}
