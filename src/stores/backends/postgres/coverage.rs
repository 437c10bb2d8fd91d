//! What is particular to PostgreSQL in a store's coverage: schemas, materialized views, large objects and rights.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::catalog::{Kind, Oid};
use super::ctids::stored_in;
use super::database::{Map, PostgresDatabase};
use crate::stores::api::{Rows, TableCoverage};
use crate::stores::sql::{Base, BlindSpot, Inspector, Queries, Table};

impl Inspector for PostgresDatabase {
    /// These are the tables of the store's schema, those that its map names, and those that copy or point at their rows.
    fn tables_in_scope(&self, map: &Map) -> Vec<&Rc<Table>> {
        let relations = &self.relations;
        let mut named = self.changed_under(map);
        named.extend(map.tables.values().flat_map(|mapped| &self.relation(&mapped.table).members));
        let is_personal = |table: Oid| named.contains(&table) && !self.is_impersonal(table);
        let keys = relations.foreign_keys.iter().filter(|key| is_personal(key.parent));
        let children = BTreeSet::from_iter(keys.filter_map(|key| Some(relations.root(key.child).ok()?.oid)));
        let mut tables = Vec::from_iter(self.catalog.tables.values().filter(|table| {
            let relation = self.relation(table);
            let is_ours = relation.schema == map.state.options.schema
                || children.contains(&relation.oid)
                || !relations.sources(relation.oid).is_disjoint(&named);
            is_ours && relation.kind != Kind::View && !relation.is_partition
        }));
        tables.sort_by_key(|table| self.display_name(map, table));
        tables
    }

    /// PostgreSQL's indexes are not tables.
    fn is_derived(&self, _: &Table) -> bool {
        false
    }

    /// What a trigger's function does cannot be read from the catalog.
    fn follows_by_trigger(&self, _: &Table) -> bool {
        false
    }

    fn count_underived_rows(&self, _: &Table) -> Result<u64> {
        Ok(0)
    }

    /// What stays in the server's files is reported by the scrub.
    fn blind_spot(&self, _: &Table, _: TableCoverage) -> BlindSpot {
        BlindSpot::None
    }

    /// A materialized view keeps its rows until it is refreshed.
    fn keeps_copies(&self, map: &Map, table: &Table, to_delete: &Rows) -> bool {
        let view = self.relation(table);
        if view.kind != Kind::MaterializedView || map.tables.contains_key(&table.name) {
            return false;
        }
        let losing = BTreeSet::from_iter(to_delete.iter().map(stored_in));
        let loses_rows = |source| self.relations.get(source).is_ok_and(|source| !source.members.is_disjoint(&losing));
        self.relations.sources(view.oid).into_iter().any(loses_rows)
            && self.has_other_rows(map, table, to_delete).unwrap_or(true)
    }

    /// A large object outlives the row that points at it.
    fn out_of_reach(&self, to_delete: &Rows) -> Vec<String> {
        let losing = BTreeSet::from_iter(to_delete.iter().map(stored_in));
        let mut columns =
            losing.iter().filter_map(|&oid| self.relations.get(oid).ok()).flat_map(|table| &table.columns);
        if columns.any(|column| column.type_name == "oid") { vec!["large_objects".to_owned()] } else { Vec::new() }
    }

    fn obstacle(&self, map: &Map, table: &Table, _: TableCoverage) -> Result<Option<String>> {
        if map.tables.get(&table.name).is_none_or(|mapped| mapped.rule.is_impersonal()) {
            return Ok(None);
        }
        let relation = self.relation(table);
        Ok(self.obstacle_to_deleting(relation).or(self.missing_right(relation)?))
    }
}

impl PostgresDatabase {
    /// The tables that an erasure by this map may change, not counting what triggers do.
    pub fn changed_under(&self, map: &Map) -> BTreeSet<Oid> {
        self.relations.changed_by_deletes_from(self.personal_tables(map))
    }
}
