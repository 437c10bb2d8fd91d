//! Decides which `keep` applies to a row. Several maps of one database may each say something else about a table.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;

use crate::stores::api::{Claim, Matched, Overwrite, Row, Rows, Selector, Session};
use crate::stores::map::keep::Keep;

/// The default keeps nothing.
#[derive(Default)]
pub struct Keeps {
    /// Applies to the rows that `by_row` does not list, such as those that only a cascade reaches.
    by_table: HashMap<Rc<str>, Rc<Keep>>,
    /// `None` for a row that is deleted although some map keeps other rows of its table.
    by_row: HashMap<Row, Option<Rc<Keep>>>,
}

impl Keeps {
    /// A subject's row is kept if a map with a `keep` gives that row to the same person. A row that is named by its
    /// key belongs to no particular person, so any map's `keep` protects it.
    pub fn decide(session: &dyn Session, claims: &[Claim<'_>], matched: &[Matched]) -> Result<Self> {
        let mut keeps = Self::of_maps(session, claims, matched)?;
        for (row, keep) in matched.iter().flat_map(|matched| &matched.kept_with_parent) {
            if !keeps.is_kept(row) {
                keeps.by_row.insert(row.clone(), Some(keep.clone()));
            }
        }
        Ok(keeps)
    }

    fn of_maps(session: &dyn Session, claims: &[Claim<'_>], matched: &[Matched]) -> Result<Self> {
        let schemas = session.schemas();
        let mut keeps = Self::default();
        for (table, keep) in schemas.iter().flat_map(|(_, schema)| &schema.keeps) {
            keeps.by_table.entry(table.clone()).or_insert_with(|| Rc::new(keep.clone()));
        }
        if keeps.by_table.is_empty() || schemas.iter().count() == 1 {
            return Ok(keeps);
        }

        // For each row in question, the stores whose `keep` applies to it.
        let mut keepers: HashMap<Row, BTreeSet<&str>> = HashMap::new();
        let mut subjects = BTreeSet::new();
        for (claim, matched) in claims.iter().zip(matched) {
            let own_keeps = &schemas.of(claim.store)?.keeps;
            for row in matched.rows.iter().filter(|row| keeps.by_table.contains_key(&row.table)) {
                if own_keeps.contains_key(&row.table) {
                    keepers.entry(row.clone()).or_default().insert(claim.store);
                } else if let Selector::Subject(_) = claim.selector {
                    keepers.entry(row.clone()).or_default();
                }
            }
            if let Selector::Subject(subject) = claim.selector {
                subjects.insert(subject);
            }
        }
        // A store of another project has no claim here, and its `keep` applies all the same.
        let selectors = Vec::from_iter(subjects.into_iter().map(Selector::Subject));
        let is_claimed = |store: &str| claims.iter().any(|claim| claim.store == store);
        for (store, schema) in schemas.iter().filter(|(store, schema)| !schema.keeps.is_empty() && !is_claimed(store)) {
            for row in session.select(store, &selectors)?.iter().flat_map(|matched| &matched.rows) {
                if let Some(stores) = keepers.get_mut(row)
                    && schema.keeps.contains_key(&row.table)
                {
                    stores.insert(store);
                }
            }
        }

        let mut merged = HashMap::new();
        for (row, stores) in keepers {
            let keep = merged.entry((row.table.clone(), stores)).or_insert_with_key(|(table, stores)| {
                let of_stores = stores.iter().filter_map(|store| schemas.of(store).ok()?.keeps.get(table).cloned());
                of_stores.reduce(|one, other| one.merged_with(&other)).map(Rc::new)
            });
            keeps.by_row.insert(row, keep.clone());
        }
        Ok(keeps)
    }

    /// The `keep` that applies to a row, or `None` if the row may be deleted.
    pub fn of(&self, row: &Row) -> Option<&Rc<Keep>> {
        self.by_row.get(row).map_or_else(|| self.by_table.get(&row.table), Option::as_ref)
    }

    pub fn is_kept(&self, row: &Row) -> bool {
        self.of(row).is_some()
    }

    /// Groups kept rows by their table and `keep`, and leaves out those that hold its constants already.
    pub fn overwrites(&self, session: &dyn Session, kept: &Rows) -> Result<Vec<Overwrite>> {
        let mut by_table: BTreeMap<&str, Vec<Overwrite>> = BTreeMap::new();
        for row in kept {
            let Some(keep) = self.of(row).filter(|keep| !keep.set.is_empty()) else { continue };
            let groups = by_table.entry(&row.table).or_default();
            match groups.iter_mut().find(|group| Rc::ptr_eq(&group.keep, keep)) {
                Some(group) => _ = group.rows.insert(row.clone()),
                None => {
                    groups.push(Overwrite { table: row.table.clone(), keep: keep.clone(), rows: [row.clone()].into() })
                }
            }
        }
        let mut overwrites = Vec::from_iter(by_table.into_values().flatten());
        for overwrite in &mut overwrites {
            overwrite.rows = session.not_overwritten(overwrite)?;
        }
        overwrites.retain(|overwrite| !overwrite.rows.is_empty());
        Ok(overwrites)
    }
}
