//! The rows that a map, rather than a foreign key, joins to others.

use std::collections::BTreeSet;

use anyhow::Result;

use super::bind::Fitted;
use super::foreign_keys::ForeignKey;
use super::session::Session;
use super::table::{Table, columns_are};
use crate::stores::api::row::{KeyPart, Rows, by_table};
use crate::stores::api::session::OnDelete;

impl Session {
    /// Adds the rows that belong to these or to what cascades from them, and to no row that stays.
    pub(super) fn with_belongings(&self, map: &Fitted, mut rows: Rows) -> Result<Rows> {
        let ties: Vec<_> = map.tables.values().filter_map(|mapped| mapped.belongs_to.as_ref()).collect();
        let mut going = Rows::new();
        let mut newest = if ties.is_empty() { Rows::new() } else { rows.clone() };
        while !newest.is_empty() {
            going.extend(newest.iter().cloned());
            let cascading = self.links_from(&newest)?.into_iter().filter(|link| link.tie == OnDelete::Cascade);
            let mut next: Rows = cascading.map(|link| link.child).collect();
            for tie in &ties {
                let belongings = self.belongings(tie, &newest, &going)?;
                rows.extend(belongings.iter().cloned());
                next.extend(belongings);
            }
            newest = &next - &going;
        }
        Ok(rows)
    }

    fn belongings(&self, tie: &ForeignKey, parents: &Rows, going: &Rows) -> Result<Rows> {
        let parent = &self.tables[&tie.parent];
        let child = &self.tables[&tie.child];
        let mut found = Rows::new();
        for tuple in self.tuples(parents, parent, &tie.parent_columns)? {
            if self.rows_with(parent, &tie.parent_columns, &tuple)?.is_subset(going) {
                found.extend(self.rows_with(child, &tie.child_columns, &tuple)?);
            }
        }
        Ok(found)
    }

    /// Where no tie says which rows of a table the map reads to find these, any of them may be.
    pub(super) fn parents_among(&self, map: &Fitted, rows: &Rows, among: &Rows) -> Result<Rows> {
        let mut found = Rows::new();
        for (name, mapped) in by_table(rows).into_keys().filter_map(|name| map.tables.get_key_value(name)) {
            let mut untied = map.lookups.sources(&mapped.reads);
            let declared = self.foreign_keys.iter().filter(|key| key.child == *name && untied.contains(&&*key.parent));
            for tie in Vec::from_iter(declared.chain(&mapped.belongs_to)) {
                for tuple in self.tuples(rows, &self.tables[name], &tie.child_columns)? {
                    found.extend(&self.rows_with(&self.tables[&tie.parent], &tie.parent_columns, &tuple)? & among);
                }
                let further = map.tables.get(&tie.parent).map(|parent| map.lookups.sources(&parent.reads));
                untied.retain(|source| *source != tie.parent && !further.iter().flatten().any(|other| other == source));
            }
            found.extend(among.iter().filter(|row| *row.table != **name && untied.contains(&&*row.table)).cloned());
        }
        Ok(found)
    }

    /// The values of some columns, in those of the rows that are in this table.
    fn tuples(&self, rows: &Rows, table: &Table, columns: &[String]) -> Result<BTreeSet<Vec<KeyPart>>> {
        Ok(BTreeSet::from_iter(self.values_of(table, rows.iter().filter(|row| row.table == table.name), columns)?))
    }

    fn rows_with(&self, table: &Table, columns: &[String], tuple: &[KeyPart]) -> Result<Rows> {
        self.rows_at(table, &table.select_keys(&columns_are(&table.sql_name(), columns)), tuple)
    }
}
