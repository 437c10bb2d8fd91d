//! Works out what erasures take from one database, and what they leave there. Changes nothing.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail};
use rusqlite::Connection;

use super::draft::Draft;
use super::guard;
use super::plan::RecordId;
use super::store_holds::StoreHolds;
use crate::keys::Key;
use crate::ledger::journal::{self, Leaf};
use crate::proof::merkle;
use crate::proof::receipt::StoreReport;
use crate::stores::{
    self, Claim, Database, Eraser, Gaps, Purpose, Reader, Row, Rows, Selection, Selector, count_by_table,
};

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
    /// By table.
    pub leaves: BTreeMap<String, Vec<Leaf>>,
    pub records: Vec<RecordId>,
}

impl<'a> StorePlan<'a> {
    /// All rows are chosen before any goes, since one table's condition may read another.
    pub fn make(
        reader: &dyn Eraser,
        database: &Database<'_>,
        purpose: Purpose,
        key: &Key,
        names: &'a [String],
        holds: &StoreHolds,
        drafts: &'a [Draft],
    ) -> Result<Self> {
        let reached: Vec<_> = (0..drafts.len())
            .flat_map(|draft| names.iter().map(move |store| (draft, store.as_str())))
            .filter(|&(draft, store)| drafts[draft].reaches(store))
            .collect();
        for order in drafts.iter().map(|draft| &draft.order).filter(|order| order.deletes_subjects()) {
            if let Some((_, subject)) = order.ids().find(|(_, id)| holds.is_on(&key.subject_ref(&order.project, id))) {
                bail!(guard::legal_hold(&order.project, subject));
            }
        }
        let claims_of = |&(draft, store): &(usize, &'a str)| drafts[draft].order.claims(store);
        let claims: Vec<_> = reached.iter().flat_map(claims_of).map(|(_, claim)| claim).collect();
        let held = holds.rows(reader)?;
        let selection = stores::select(reader, &claims, &held)?;
        selection.require_deletable()?;
        let (companion, portion) = reader.first_portion(&selection.doomed).filter(|_| purpose == Purpose::Real).unzip();
        let mut mentions = stores::mentions(reader, &database.stores, &claims)?.into_iter();

        let (mut shares, mut gaps, mut parts) = (selection.shares.iter(), BTreeMap::<_, Gaps>::new(), Vec::new());
        let mut takers = BTreeMap::<_, Takers<'_>>::new();
        for &(draft, store) in &reached {
            let (mut shared, mut spared, mut doubtful) = (Rows::new(), Rows::new(), Rows::new());
            for ((target, _), share) in claims_of(&(draft, store)).zip(&mut shares) {
                let now = share.taken.iter().filter(|row| portion.as_ref().is_none_or(|portion| portion.contains(row)));
                takers.entry(store).or_default().extend(now.map(|row| (row, (parts.len(), target))));
                shared.extend(share.shared.iter().cloned());
                let stays = |row: &_| !selection.doomed.contains(row) && !share.held.contains(row);
                shared.extend(mentions.next().into_iter().flatten().filter(stays));
                spared.extend(share.held.iter().cloned());
                // A subject's own rows have an owner.
                let is_doubtful = holds.lack_an_id() || !drafts[draft].order.deletes_subjects();
                doubtful.extend(if is_doubtful { &share.taken } else { &share.ownerless }.iter().cloned());
            }
            // The erasures of one batch are all of a kind, so any of their selectors finds the same gaps.
            let selector = drafts[draft].order.selector("");
            if !gaps.contains_key(store) {
                gaps.insert(store, gaps_of(reader, store, selector, &selection.doomed)?);
            }
            let Gaps { uncovered, rows_without_subject, out_of_reach, notes } = gaps[store].clone();
            let report = StoreReport {
                name: store.to_owned(),
                rows_shared: count_by_table(reader, store, &shared),
                rows_held: count_by_table(reader, store, &spared),
                holds_unchecked: count_by_table(reader, store, &unchecked(reader, holds, doubtful)?)
                    .into_keys()
                    .collect(),
                uncovered,
                rows_without_subject,
                out_of_reach,
                notes,
                ..StoreReport::default()
            };
            parts.push(Part { draft, report, leaves: BTreeMap::new(), records: Vec::new() });
        }
        for (store, takers) in takers {
            hand_out(reader, key, store, &takers, &mut parts, drafts)?;
        }
        Ok(Self { claims, selection, held, parts, companion: companion.map(str::to_owned) })
    }

    /// What a store misses is judged before any of its rows have gone.
    pub fn recall(&mut self, db: &Connection, drafts: &[Draft]) -> Result<()> {
        for Part { draft, report, .. } in &mut self.parts {
            let earlier = journal::reports(db, drafts[*draft].forget_id())?;
            if let Some(first) = earlier.into_iter().find(|earlier| earlier.name == report.name) {
                report.out_of_reach = first.out_of_reach;
                report
                    .notes
                    .extend(Vec::from_iter(first.notes.into_iter().filter(|note| !report.notes.contains(note))));
            }
        }
        Ok(())
    }
}

/// Those of the rows that may be a held subject's, for all that the map can say.
fn unchecked(reader: &dyn Reader, holds: &StoreHolds, rows: Rows) -> Result<Rows> {
    Ok(if holds.lack_an_id() {
        rows
    } else if holds.is_empty() {
        Rows::new()
    } else {
        &rows - &reader.with_owner(&rows)?
    })
}

/// A prune leaves the rows without a subject that are not known to be orphans.
fn gaps_of(reader: &dyn Reader, store: &str, selector: Selector<'_>, doomed: &Rows) -> Result<Gaps> {
    let mut gaps = reader.gaps(store, selector, doomed)?;
    if selector == Selector::Orphans {
        gaps.rows_without_subject = reader.gaps(store, Selector::Subject(""), doomed)?.rows_without_subject;
    }
    Ok(gaps)
}

/// For each row, the position of the part that takes it, and the target that it goes with.
type Takers<'r> = HashMap<&'r Row, (usize, u32)>;

/// A store's rows are read at once, however many erasures take them.
fn hand_out(
    reader: &dyn Reader,
    key: &Key,
    store: &str,
    takers: &Takers<'_>,
    parts: &mut [Part],
    drafts: &[Draft],
) -> Result<()> {
    stores::each_line(reader, store, &takers.keys().copied().cloned().collect(), Some(key), |line| {
        let &(part, target) = takers.get(line.row).context("the store gave a row that was not asked for")?;
        let Part { draft, leaves, records, .. } = &mut parts[part];
        leaves.entry(line.table.to_owned()).or_default().push(Leaf { target, hash: merkle::leaf(&line.text) });
        if drafts[*draft].records.is_some() {
            let id = line.reference.map(|reference| reference.to_string()).unwrap_or_default();
            let keyspace = format!("{store}.{}", line.table);
            records.push(RecordId { keyspace: keyspace.into(), id: id.into(), key: Some(line.key.into()) });
        }
        Ok(())
    })
}
