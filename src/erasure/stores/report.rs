//! What an erasure leaves in a store.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rusqlite::Connection;

use super::holds::StoreHolds;
use crate::erasure::order::Order;
use crate::ledger::journal;
use crate::proof::receipt::StoreReport;
use crate::stores::{Gaps, Reader, Rows, Selector, Share, count_by_table};

pub struct Reporter<'a> {
    db: &'a Connection,
    reader: &'a dyn Reader,
    holds: &'a StoreHolds,
    to_delete: &'a Rows,
    /// By store. The erasures of one batch are all of a kind, so any of their selectors finds the same.
    gaps: BTreeMap<String, Gaps>,
}

impl<'a> Reporter<'a> {
    pub fn new(db: &'a Connection, reader: &'a dyn Reader, holds: &'a StoreHolds, to_delete: &'a Rows) -> Self {
        Self { db, reader, holds, to_delete, gaps: BTreeMap::new() }
    }

    /// `shares` has one for each target, with the rows that mention it. Also returns the ids of the
    /// memories whose history was found.
    pub fn report(
        &mut self,
        order: &Order,
        store: &str,
        shares: &[(&Share, Rows)],
    ) -> Result<(StoreReport, Vec<String>)> {
        let Gaps { uncovered, rows_without_subject, mut out_of_reach, notes } = self.gaps(store, order.selector(""))?;
        let mut shared = Rows::new();
        let mut held = Rows::new();
        let mut unchecked = Rows::new();
        let mut histories = Vec::new();
        let mut lacks_history = false;
        let all =
            |part: fn(&Share) -> &Rows| Rows::from_iter(shares.iter().flat_map(|(share, _)| part(share)).cloned());
        let kept = all(|share| &share.kept);
        let newer = all(|share| &share.newer);
        let undated = all(|share| &share.undated);
        for (share, mentions) in shares {
            let stays = |row: &&_| {
                [self.to_delete, &share.held, &kept, &newer, &undated].iter().all(|rows| !rows.contains(row))
            };
            shared.extend(share.shared.iter().chain(mentions.iter().filter(stays)).cloned());
            held.extend(share.held.iter().cloned());
            unchecked.extend(self.unchecked(order, share)?);
            for (memory, has_history) in self.reader.histories(store, &share.taken)? {
                // mem0 notes every memory that it adds, so a file that never had one is not the right file.
                lacks_history |= !has_history && !journal::had_history(self.db, &memory)?;
                histories.extend(has_history.then_some(memory));
            }
        }
        out_of_reach.extend(lacks_history.then(|| "history".to_owned()));
        let count = |rows| count_by_table(self.reader, store, rows);
        let mut report = StoreReport {
            name: store.to_owned(),
            rows_shared: count(&shared),
            rows_held: count(&held),
            rows_kept: count(&kept),
            rows_newer: count(&newer),
            rows_undated: count(&undated),
            holds_unchecked: count(&unchecked).into_keys().collect(),
            uncovered,
            rows_without_subject,
            out_of_reach,
            notes,
            ..StoreReport::default()
        };
        for table in BTreeSet::from_iter(kept.iter().map(|row| &*row.table)) {
            let (Some(keep), name) = (self.reader.keep(table), self.reader.table_name(store, table)) else { continue };
            report.kept_reasons.insert(name.to_owned(), keep.reason.clone());
            if !keep.set.is_empty() {
                report.columns_overwritten.insert(name.to_owned(), keep.set.keys().cloned().collect());
            }
        }
        Ok((report, histories))
    }

    fn gaps(&mut self, store: &str, selector: Selector<'_>) -> Result<Gaps> {
        if let Some(known) = self.gaps.get(store) {
            return Ok(known.clone());
        }
        let mut gaps = self.reader.gaps(store, selector, self.to_delete)?;
        // A prune leaves the rows without a subject that are not known to be orphans.
        if selector == Selector::Orphans {
            gaps.rows_without_subject =
                self.reader.gaps(store, Selector::Subject(""), self.to_delete)?.rows_without_subject;
        }
        self.gaps.insert(store.to_owned(), gaps.clone());
        Ok(gaps)
    }

    /// The rows taken that may be a held subject's, for all that the map can say.
    fn unchecked(&self, order: &Order, share: &Share) -> Result<Rows> {
        Ok(if self.holds.lack_an_id() {
            share.taken.clone()
        } else if self.holds.is_empty() {
            Rows::new()
        } else if order.deletes_subjects() {
            share.ownerless.clone()
        } else {
            &share.taken - &self.reader.with_owner(&share.taken)?
        })
    }
}
