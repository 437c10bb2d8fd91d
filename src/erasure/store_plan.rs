//! Works out what erasures take from one database, and what they leave there. Changes nothing.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::draft::Draft;
use super::guard;
use super::plan::RecordId;
use super::store_holds::StoreHolds;
use crate::keys::Key;
use crate::ledger::journal::Leaf;
use crate::proof::merkle;
use crate::proof::receipt::StoreReport;
use crate::stores::{self, Claim, Eraser, Gaps, Purpose, Reader, Rows, Selection, Selector, count_by_table};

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
        let mut mentions = reader.mentions(&claims)?.into_iter();

        let (mut shares, mut gaps, mut parts) = (selection.shares.iter(), BTreeMap::<_, Gaps>::new(), Vec::new());
        for &(draft, store) in &reached {
            let mut part = Part::empty(draft, store);
            let (mut shared, mut spared, mut doubtful) = (Rows::new(), Rows::new(), Rows::new());
            for ((target, _), share) in claims_of(&(draft, store)).zip(&mut shares) {
                let now = portion.as_ref().map(|portion| portion & &share.taken);
                part.add_rows(
                    reader,
                    key,
                    target,
                    now.as_ref().unwrap_or(&share.taken),
                    drafts[draft].records.is_some(),
                )?;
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
            part.report = StoreReport {
                rows_shared: count_by_table(reader, store, &shared),
                rows_held: count_by_table(reader, store, &spared),
                holds_unchecked: count_by_table(reader, store, &unchecked(reader, holds, doubtful)?)
                    .into_keys()
                    .collect(),
                uncovered,
                rows_without_subject,
                out_of_reach,
                notes,
                ..part.report
            };
            parts.push(part);
        }
        Ok(Self { claims, selection, held, parts, companion: companion.map(str::to_owned) })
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
    if selector != Selector::Orphans {
        return reader.gaps(store, selector, doomed);
    }
    let Gaps { rows_without_subject, .. } = reader.gaps(store, Selector::Subject(""), doomed)?;
    Ok(Gaps { rows_without_subject, notes: reader.gaps(store, selector, doomed)?.notes, ..Gaps::default() })
}

impl Part {
    fn empty(draft: usize, store: &str) -> Self {
        let report = StoreReport { name: store.to_owned(), ..StoreReport::default() };
        Self { draft, report, leaves: BTreeMap::new(), records: Vec::new() }
    }

    fn add_rows(&mut self, reader: &dyn Reader, key: &Key, target: u32, rows: &Rows, lists: bool) -> Result<()> {
        let store = &self.report.name;
        stores::each_line(reader, store, rows, Some(key), |line| {
            self.leaves.entry(line.table.to_owned()).or_default().push(Leaf { target, hash: merkle::leaf(&line.text) });
            if lists {
                let id = line.reference.map(|reference| reference.to_string()).unwrap_or_default();
                let keyspace = format!("{store}.{}", line.table);
                self.records.push(RecordId { keyspace: keyspace.into(), id: id.into(), key: Some(line.key.into()) });
            }
            Ok(())
        })
    }
}
