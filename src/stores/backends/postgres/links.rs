//! The rows that foreign keys and `belongs_to` tie to others.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};

use super::bind::Fitted;
use super::catalog::{ForeignKey, column_list};
use super::ctids::{self, Ctids, among};
use super::session::Session;
use crate::base::text::quoted;
use crate::stores::api::row::Rows;
use crate::stores::api::session::{Link, OnDelete};

/// The rows on both sides of a tie that have one value in its columns.
#[derive(Default)]
struct Group {
    parents: Rows,
    children: Rows,
}

impl Session {
    pub(super) fn links_from(&self, rows: &Rows) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for key in &self.catalog.foreign_keys {
            let parent = self.catalog.get(key.parent)?;
            let child = self.catalog.get(key.child)?;
            let parents = Ctids::within(parent, rows);
            if parents.is_empty() {
                continue;
            }
            let sql = format!(
                "SELECT {}, {} FROM {} AS parent JOIN {} AS child ON {} WHERE {}",
                ctids::columns("parent"),
                ctids::columns("child"),
                parent.only(),
                child.only(),
                key.join("parent", "child"),
                among("parent")
            );
            let is_cut_by_keep = self.keeping(&child.full_name).is_some_and(|keep| keep.detaches(&key.child_columns));
            let found = self.db.each(&sql, &parents.parameters(), |result| {
                let row = |first_column| ctids::read(&self.catalog, &result, first_column);
                links.push(Link { parent: row(0)?, child: row(2)?, tie: key.tie, is_cut_by_keep });
                Ok(())
            });
            found.with_context(|| format!("cannot follow a foreign key of {}", quoted(&child.full_name)))?;
        }
        Ok(links)
    }

    /// Adds to each set the rows that belong to its rows, and to no other. They may hang below a cascade.
    pub(super) fn add_belongings(&self, sets: &mut [Rows]) -> Result<()> {
        let size = |sets: &[Rows]| sets.iter().map(Rows::len).sum::<usize>();
        let tables = self.maps.values().flat_map(|map| map.tables.values());
        let keys = Vec::from_iter(tables.filter_map(|mapped| mapped.belongs_to.as_ref()));
        if keys.is_empty() {
            return Ok(());
        }
        loop {
            let before = size(sets);
            self.add_cascades(sets)?;
            for key in &keys {
                let groups = self.groups(key, &Ctids::within(self.catalog.get(key.parent)?, sets.iter().flatten()))?;
                let group_of: HashMap<_, _> =
                    groups.iter().flat_map(|(at, group)| group.parents.iter().map(move |row| (row, at))).collect();
                for rows in &mut *sets {
                    for at in BTreeSet::from_iter(rows.iter().filter_map(|row| group_of.get(row))) {
                        if groups[at].parents.is_subset(rows) {
                            rows.extend(groups[at].children.iter().cloned());
                        }
                    }
                }
            }
            if size(sets) == before {
                return Ok(());
            }
        }
    }

    /// Where no tie says which rows of a table the map reads to find these, any of them may be.
    pub(super) fn parents_among(&self, map: &Fitted, rows: &Rows, among: &Rows) -> Result<Rows> {
        let mut found = Rows::new();
        for (table, mapped) in self.mapped(map).filter(|(table, _)| !Ctids::within(table, rows).is_empty()) {
            let sources = &mapped.reads.sources;
            let keys = &self.catalog.foreign_keys;
            let declared = keys.iter().filter(|key| key.child == table.oid && sources.contains(&key.parent));
            let mut untied = sources - &table.members;
            for key in declared.chain(&mapped.belongs_to) {
                let groups = self.groups(key, &Ctids::within(self.catalog.get(key.parent)?, among))?;
                for group in groups.values().filter(|group| !group.children.is_disjoint(rows)) {
                    found.extend(&group.parents & among);
                }
                let further = map.tables.get(&key.parent).map(|parent| &parent.reads.sources);
                untied.retain(|source| *source != key.parent && !further.is_some_and(|read| read.contains(source)));
            }
            for source in untied {
                let members = &self.catalog.get(source)?.members;
                found.extend(among.iter().filter(|row| members.contains(&ctids::stored_in(row))).cloned());
            }
        }
        Ok(found)
    }

    fn add_cascades(&self, sets: &mut [Rows]) -> Result<()> {
        let mut children = HashMap::<_, Vec<_>>::new();
        for link in self.links_from(&sets.iter().flatten().cloned().collect())? {
            if link.tie == OnDelete::Cascade {
                children.entry(link.parent).or_default().push(link.child);
            }
        }
        for rows in sets {
            rows.extend(Vec::from_iter(rows.iter().filter_map(|row| children.get(row)).flatten().cloned()));
        }
        Ok(())
    }

    fn groups(&self, key: &ForeignKey, parents: &Ctids) -> Result<BTreeMap<i64, Group>> {
        let parent = self.catalog.get(key.parent)?.sql_name();
        let child = self.catalog.get(key.child)?.sql_name();
        let own = column_list("own", &key.parent_columns);
        let tied = column_list("tied", &key.parent_columns);
        let sql = format!(
            r#"WITH tied AS (SELECT {own}, row_number() OVER () AS "its group" FROM {parent} AS own WHERE {} GROUP BY {own})
               SELECT {place}, "its group", true FROM tied JOIN {parent} AS own ON ({tied}) = ({own}) UNION ALL
               SELECT {place}, "its group", false FROM tied JOIN {child} AS own ON {}"#,
            among("own"),
            key.join("tied", "own"),
            place = ctids::columns("own")
        );
        let mut groups = BTreeMap::<_, Group>::new();
        self.db.each(&sql, &parents.parameters(), |result| {
            let group = groups.entry(result.try_get(2)?).or_default();
            let side = if result.try_get(3)? { &mut group.parents } else { &mut group.children };
            side.insert(ctids::read(&self.catalog, &result, 0)?);
            Ok(())
        })?;
        Ok(groups)
    }
}
