//! Which of a claimant's rows were there before an earlier erasure, and so have come back with a backup.

use std::collections::HashMap;

use anyhow::Result;

use super::cascade::CascadeGraph;
use super::export_line::each_line;
use super::select::Spared;
use crate::base::time::Timestamp;
use crate::keys::Key;
use crate::proof::merkle::{self, Hash};
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Claim, Reader, Role};

/// The rows that their times do not show to be older than their erasure.
#[derive(Default)]
pub struct NotOlder {
    by_leaf: HashMap<Hash, Vec<Row>>,
    newer: Rows,
    undated: Rows,
    /// For each claimant none of whose rows is older: those with a time, and the parts of those that have none.
    fresh_starts: Vec<(Rows, Rows)>,
}

impl NotOlder {
    /// Each claim comes with the time of its erasure.
    pub fn find(reader: &dyn Reader, key: &Key, claims: &[(Claim<'_>, Timestamp)]) -> Result<Self> {
        let mut found = Self::default();
        let matched = super::select::match_all(reader, &Vec::from_iter(claims.iter().map(|(claim, _)| *claim)))?;
        for ((Claim { store, .. }, erased_at), matched) in claims.iter().zip(matched) {
            let cascades = CascadeGraph::deletable(reader, &matched.rows)?;
            let mut rows = cascades.descend(matched.rows, |_| true);
            let times = reader.times(store, &rows)?;
            let time = |row: &Row| times.get(row).copied().flatten();
            let dated = |test: &dyn Fn(Timestamp) -> bool| -> Rows {
                rows.iter().filter(|row| time(row).is_some_and(test)).cloned().collect()
            };
            let is_older = |time: Timestamp| time.at_the_latest() <= *erased_at;
            // A row of a table without times is as old as the rows that it belongs to.
            let with_parts = |rows| cascades.descend(rows, |part| !times.contains_key(part));
            let older = &with_parts(dated(&is_older)) - &with_parts(dated(&|time| !is_older(time)));
            // A kept row that is as the erasure left it has not come back.
            let kept: Rows = rows.iter().filter(|row| reader.keep(&row.table).is_some()).cloned().collect();
            let as_left = &kept - &reader.not_overwritten(&kept)?;
            rows.retain(|row| !older.contains(row) && (!as_left.contains(row) || time(row) > Some(*erased_at)));
            if older.is_empty() {
                let roles = reader.roles(store)?;
                let (dated, mut parts): (Rows, Rows) = rows.iter().cloned().partition(|row| time(row).is_some());
                parts.retain(|row| belongs_to_dated(&roles, &row.table));
                found.fresh_starts.push((dated, parts));
            }
            each_line(reader, store, &rows, Some(key), |line| {
                if time(line.row).is_some() { &mut found.newer } else { &mut found.undated }.insert(line.row.clone());
                found.by_leaf.entry(merkle::leaf(line.text)).or_default().push(line.row.clone());
                Ok(())
            })?;
        }
        Ok(found)
    }

    pub fn leaves(&self) -> Vec<Hash> {
        self.by_leaf.keys().copied().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.by_leaf.is_empty()
    }

    /// A row with a leaf of the erasure's proof is the very row that was erased, whatever its time.
    pub fn strike_off(&mut self, leaf: &Hash) {
        for row in self.by_leaf.remove(leaf).into_iter().flatten() {
            self.newer.remove(&row);
            self.undated.remove(&row);
        }
    }

    pub fn beside(mut self, held: Rows) -> Spared {
        // An application may write a part, such as a session's counter, just as it did before.
        for (dated, parts) in self.fresh_starts {
            if !dated.is_empty() && dated.is_subset(&self.newer) {
                self.undated.extend(parts);
            }
        }
        Spared { held, newer: self.newer, undated: self.undated }
    }
}

fn belongs_to_dated(roles: &[Role], table: &str) -> bool {
    let mut parents = roles.iter().filter(|role| *role.table == *table).flat_map(|role| &role.parents);
    parents.any(|parent| roles.iter().any(|role| role.table == *parent && role.rule.time.is_some()))
}
