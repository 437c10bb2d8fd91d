//! Works out what erasures take from one database, and what they leave there. Changes nothing.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::{Context, Result, bail};

use super::holds::StoreHolds;
use super::report::{Reported, Reporter, TargetRows};
use crate::audit::Writer;
use crate::erasure::ledger::plan::RecordId;
use crate::erasure::order::Retention;
use crate::erasure::reappeared::classify;
use crate::erasure::receipt::open::OpenReceipt;
use crate::erasure::targets::refusals;
use crate::ledger::journal::Leaf;
use crate::proof::merkle::{self, Hash};
use crate::proof::receipt::StoreReport;
use crate::stores::engine::retention;
use crate::stores::{self, Access, Atomicity, Claim, Database, OpenDatabase, Row, Rows, Selection, Spared};

/// What a plan is made of.
pub struct Planner<'a> {
    pub writer: &'a Writer,
    pub database: &'a Database<'a>,
    /// Those of its stores that any of the erasures reaches.
    pub names: &'a [String],
    pub holds: &'a StoreHolds,
    pub receipts: &'a [OpenReceipt],
    /// Of a purge's candidates.
    pub portion: Range<usize>,
}

pub struct StorePlan<'a> {
    pub claims: Vec<Claim<'a>>,
    pub selection: Selection,
    pub held: Rows,
    pub parts: Vec<Part>,
    /// The file that this pass commits, if not the database.
    pub companion: Option<String>,
}

/// What one store gives to one erasure.
pub struct Part {
    /// The position of the erasure's draft.
    pub draft: usize,
    /// Without `rows_deleted`, which is counted from the journal.
    pub report: StoreReport,
    /// The ids of the memories whose history goes.
    pub histories: Vec<String>,
    /// By table.
    pub leaves: BTreeMap<String, TableLeaves>,
    pub records: Vec<RecordId>,
    /// Of the kept rows, as they are before they are overwritten.
    pub old_leaves: Vec<Hash>,
    /// How many rows a purge looked at.
    pub rows_read: usize,
}

#[derive(Default)]
pub struct TableLeaves {
    pub leaves: Vec<Leaf>,
    /// If the store deletes record by record: for each leaf, the position of its row in the deletion.
    pub positions: Vec<u32>,
}

/// For each row, the position of the part that takes it, and the target that it goes with.
type Takers<'r> = BTreeMap<&'r Row, (usize, u32)>;

impl<'a> Planner<'a> {
    /// All rows are chosen before any goes, since one table's condition may read another.
    ///
    /// A rehearsal commits nothing, so it keeps in `rehearsed` the rows of companions that have been counted.
    pub fn plan(&self, session: &OpenDatabase, access: Access, rehearsed: &mut Rows) -> Result<StorePlan<'a>> {
        let Self { writer, database, names, holds, receipts, .. } = *self;
        self.require_no_held_subject()?;
        let reached: Vec<_> = (0..receipts.len())
            .flat_map(|draft| names.iter().map(move |store| (draft, store.as_str())))
            .filter(|&(draft, store)| receipts[draft].reaches(store))
            .collect();
        let claims_of = |&(draft, store): &(usize, &'a str)| receipts[draft].order.claims(store);
        let mut claims: Vec<_> = reached.iter().flat_map(claims_of).map(|(_, claim)| claim).collect();
        let mut spared = Spared::held(holds.rows(&**session)?);
        let (selection, mentions, rows_read) = if let [draft] = receipts
            && let Some(Retention { cutoff, candidates, .. }) = draft.order.retention()
        {
            let due = candidates.claims(&names[0], self.portion.clone());
            let idle = retention::select_idle(&**session, &names[0], &due, *cutoff, &spared.held)?;
            claims = idle.claims;
            (idle.selection, vec![Rows::new()], idle.rows_read)
        } else {
            let orders = reached.iter().map(|&(draft, store)| (&receipts[draft].order, store));
            spared = classify::not_older(&writer.ledger.db, &writer.key, &**session, orders)?.beside(spared.held);
            (stores::select(&**session, &claims, &spared)?, stores::mentions(&**session, &database.stores, &claims)?, 0)
        };
        selection.require_deletable()?;
        let first = session.history().and_then(|history| history.next_to_commit(&selection.to_delete));
        let goes_now = |row: &&Row| match (access, &first) {
            (Access::Erase, Some((_, portion))) => portion.contains(row),
            _ => !rehearsed.contains(row),
        };

        let mut shares = selection.shares.iter().zip(mentions).map(|(share, mentions)| TargetRows { share, mentions });
        let mut reporter = Reporter::new(&writer.ledger.db, session, holds, &selection);
        let mut parts = Vec::new();
        let mut takers = BTreeMap::<_, Takers<'_>>::new();
        for &(draft, store) in &reached {
            let (targets, own): (Vec<_>, Vec<_>) = claims_of(&(draft, store)).zip(&mut shares).unzip();
            for ((target, _), TargetRows { share, .. }) in targets.into_iter().zip(&own) {
                let rows = share.taken.iter().filter(goes_now);
                takers.entry(store).or_default().extend(rows.map(|row| (row, (parts.len(), target))));
            }
            let Reported { report, memories_with_history: histories } =
                reporter.report(&receipts[draft].order, store, &own)?;
            let to_overwrite =
                own.iter().flat_map(|rows| &rows.share.kept).filter(|row| selection.is_to_overwrite(row));
            let mut old_leaves = Vec::new();
            stores::each_line(&**session, store, &to_overwrite.cloned().collect(), Some(&writer.key), |line| {
                old_leaves.push(merkle::leaf(line.text));
                Ok(())
            })?;
            parts.push(Part {
                old_leaves,
                draft,
                report,
                histories,
                leaves: BTreeMap::new(),
                records: Vec::new(),
                rows_read,
            });
        }
        let mut positions = HashMap::new();
        if first.is_none() && session.capabilities().atomicity != Atomicity::Transaction {
            positions.extend(selection.to_delete.iter().zip(0..));
        }
        takers.iter().try_for_each(|(store, takers)| self.hand_out(session, store, takers, &positions, &mut parts))?;

        let companion = match (access, first) {
            (Access::Erase, Some((path, _))) => Some(path.to_owned()),
            (_, first) => {
                rehearsed.extend(first.into_iter().flat_map(|(_, portion)| portion));
                None
            }
        };
        Ok(StorePlan { claims, selection, held: spared.held, parts, companion })
    }

    /// A hold may have been added since the ledger's part was checked.
    fn require_no_held_subject(&self) -> Result<()> {
        for order in self.receipts.iter().map(|draft| &draft.order).filter(|order| order.deletes_subjects()) {
            let is_held = |(_, id): &(_, &str)| self.holds.is_on(&self.writer.key.subject_ref(&order.project, id));
            if let Some((_, subject)) = order.ids().find(is_held) {
                bail!(refusals::legal_hold(&order.project, subject));
            }
        }
        Ok(())
    }

    /// A store's rows are read at once, however many erasures take them.
    fn hand_out(
        &self,
        session: &OpenDatabase,
        store: &str,
        takers: &Takers<'_>,
        positions: &HashMap<&Row, u32>,
        parts: &mut [Part],
    ) -> Result<()> {
        stores::each_line(
            &**session,
            store,
            &takers.keys().copied().cloned().collect(),
            Some(&self.writer.key),
            |line| {
                let &(part, target) = takers.get(line.row).context("the store gave a row that was not asked for")?;
                let Part { draft, leaves, records, .. } = &mut parts[part];
                let of_table = leaves.entry(line.table.to_owned()).or_default();
                of_table.leaves.push(Leaf { target, hash: merkle::leaf(&line.text) });
                of_table.positions.extend(positions.get(line.row));
                if self.receipts[*draft].records.is_some() {
                    let id = line.reference.map(|reference| reference.to_string()).unwrap_or_default();
                    let keyspace = format!("{store}.{}", line.table);
                    records.push(RecordId { keyspace: keyspace.into(), id: id.into(), key: Some(line.key.into()) });
                }
                Ok(())
            },
        )
    }
}
