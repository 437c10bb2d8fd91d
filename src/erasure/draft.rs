//! A receipt in the making. It is sealed at once, unless stores have yet to be passed through.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::order::{Order, Origin};
use super::plan::{Found, Plan, RecordId};
use crate::audit::Change;
use crate::base::error::Kind;
use crate::base::time::Timestamp;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished::{self, Intent, Leaf};
use crate::ledger::{attachments, receipts, requests};
use crate::proof::document::not_found_leaf;
use crate::proof::entry::{Event, RequestStatus};
use crate::proof::merkle;
use crate::proof::receipt::{Counters, Detail, Mode, Receipt, Status, StoreReport};

pub struct Draft {
    pub order: Order,
    pub receipt: Receipt,
    /// Whether any target had data in the ledger.
    pub matched: bool,
    pub last_activity: Option<Timestamp>,
    pub records: Option<Vec<RecordId>>,
}

impl Draft {
    /// Stores and logs the receipt of an applied plan.
    pub fn record(change: &mut Change<'_>, mut plan: Plan) -> Result<Self> {
        let order = &plan.order;
        let (subject_id, request_id) = match order.request() {
            Some(request) => (None, Some(request.id.as_str())),
            None => (
                order.ids().next().map(|(_, id)| id).filter(|_| order.is_from_person() && order.deletes_subjects()),
                None,
            ),
        };
        let earlier = unfinished::find(change.db, &order.project, subject_id, request_id)?;
        let earlier = earlier.map(|id| receipts::get(change.db, &id)).transpose()?.map(|stored| stored.receipt);
        let receipt = receipt_of(change, &plan, earlier.as_ref())?;
        let waits = earlier.is_some() || !receipt.detail.stores.is_empty();
        if waits {
            let (subject_id, request_id) = (subject_id.map(str::to_owned), request_id.map(str::to_owned));
            unfinished::begin(
                change.db,
                &Intent {
                    forget_id: receipt.forget_id.clone(),
                    project_id: order.project.clone(),
                    subject_id,
                    request_id,
                },
            )?;
            unfinished::add_leaves(change.db, &receipt.forget_id, "", "", &plan.leaves)?;
        }
        let (leaves, matched) = (std::mem::take(&mut plan.leaves), plan.found.contains(&Found::Data));
        let Plan { order, last_activity, records, .. } = plan;
        let mut draft = Self { order, receipt, matched, last_activity, records };
        if waits {
            draft.log(change)?
        } else {
            draft.seal(change, leaves)?
        }
        Ok(draft)
    }

    pub fn is_unfinished(&self) -> bool {
        self.receipt.status == Status::Unfinished
    }

    /// Takes in what the stores gave. The receipt is sealed if none of them failed.
    pub fn close(&mut self, change: &mut Change<'_>) -> Result<()> {
        let (forget_id, reports) = (&self.receipt.forget_id, &mut self.receipt.detail.stores);
        // Another process has run the same erasure to its end meanwhile.
        if !unfinished::is_open(change.db, forget_id)? {
            ensure!(
                self.order.request().is_none(),
                Kind::RequestNotPending.because("another process has just approved the request")
            );
            return Ok(());
        }
        // Or it has added to the ledger's part.
        self.receipt.counters = receipts::get(change.db, forget_id)?.receipt.counters;
        let mut leaves = Vec::new();
        unfinished::each_leaf(change.db, forget_id, |store, table, leaf| {
            if let Some(report) = reports.iter_mut().find(|report| report.name == store && !report.failed) {
                *report.rows_deleted.entry(table.to_owned()).or_default() += 1;
            } else if !store.is_empty() {
                return;
            }
            leaves.push(leaf);
        })?;
        for report in reports.iter().filter(|report| !report.failed) {
            attachments::owe_scrub(change.db, forget_id, &report.name)?;
        }
        if reports.iter().any(|report| report.failed) {
            return self.log(change);
        }
        unfinished::end(change.db, forget_id)?;
        self.seal(change, leaves)
    }

    fn seal(&mut self, change: &mut Change<'_>, mut leaves: Vec<Leaf>) -> Result<()> {
        self.receipt.status = Status::Ok;
        if self.order.mode == Mode::Delete {
            let detail = &mut self.receipt.detail;
            let with_data: BTreeSet<u32> = leaves.iter().map(|leaf| leaf.target).collect();
            for (target, id) in (0..).zip(&detail.target_ids).filter(|(target, _)| !with_data.contains(target)) {
                leaves.push(Leaf { target, hash: not_found_leaf(id) });
            }
            // Stable, so that within a target they stay ordered by table and id.
            leaves.sort_by_key(|leaf| leaf.target);
            let hashes: Vec<_> = leaves.into_iter().map(|leaf| leaf.hash).collect();
            detail.deleted_count = with_data.len() as u64;
            detail.not_found_count = (detail.target_ids.len() - with_data.len()) as u64;
            detail.leaf_count = hashes.len() as u64;
            let root = merkle::root(&hashes);
            receipts::save_leaves(change.db, root, &hashes)?;
            self.receipt.proof_hash = Some(root);
        }
        self.log(change)?;
        self.approve_request(change)
    }

    fn log(&self, change: &mut Change<'_>) -> Result<()> {
        change.record(Event::Forget { receipt: Box::new(self.receipt.clone()) }).map(drop)
    }

    fn approve_request(&self, change: &mut Change<'_>) -> Result<()> {
        let Some(dates) = self.order.request() else { return Ok(()) };
        let mut request = requests::get(change.db, &dates.id)?.state;
        request.status = RequestStatus::Approved;
        (request.decided_by, request.decided_at) = (Some(change.writer.actor.clone()), Some(change.now));
        request.forget_id = Some(self.receipt.forget_id.clone());
        change.record(Event::Request { request: Box::new(request) }).map(drop)
    }
}

/// `earlier` is the receipt of the attempt that this plan resumes.
fn receipt_of(change: &Change<'_>, plan: &Plan, earlier: Option<&Receipt>) -> Result<Receipt> {
    let order = &plan.order;
    let mut counters = earlier.map_or(Counters::default(), |earlier| earlier.counters);
    plan.add_to(&mut counters);

    let (reached, others): (Vec<_>, Vec<_>) =
        attachments::names(change.db, Some(&order.project))?.into_iter().partition(|name| order.reaches(name));
    let mut uncovered = if order.mode == Mode::Delete { change.writer.ledger.foreign_tables()? } else { Vec::new() };
    if let Some(earlier) = earlier {
        let removed = earlier.detail.stores.iter().filter(|store| !reached.contains(&store.name));
        uncovered.extend(removed.map(|store| format!("{}.*", store.name)).chain(earlier.detail.uncovered.clone()));
    }
    let postdated = plan.postdated.iter().chain(earlier.iter().flat_map(|earlier| &earlier.detail.postdated));
    let subject_ref = match (&order.keyspace, &order.targets[..], plan.owners.first()) {
        (Keyspace::Subjects, [subject], _) => subject.logged.as_reference(),
        (_, _, Some(owner)) if plan.owners.len() == 1 => Some(change.key.subject_ref(&order.project, owner)),
        _ => None,
    };
    let detail = Detail {
        target_keyspace: order.keyspace.to_string(),
        target_ids: order.targets.iter().map(|target| target.logged.clone()).collect(),
        cascade: order.cascade,
        remaining: plan.remaining,
        uncovered: BTreeSet::from_iter(uncovered).into_iter().collect(),
        // Each counts as failed until it has been passed through.
        stores: reached.into_iter().map(|name| StoreReport { name, failed: true, ..StoreReport::default() }).collect(),
        stores_not_reached: if matches!(order.keyspace, Keyspace::Store { .. } | Keyspace::Requests) {
            Vec::new()
        } else {
            others
        },
        request: order.request().cloned(),
        policy: if let Origin::Policy(policy) = order.origin { Some(policy.to_string()) } else { None },
        replay_of: if let Origin::Replay { original, .. } = &order.origin { Some(original.clone()) } else { None },
        postdated: BTreeSet::from_iter(postdated.cloned()).into_iter().collect(),
        ..Detail::default()
    };
    Ok(Receipt {
        status: Status::Unfinished,
        mode: order.mode,
        scope: order.keyspace.scope(),
        forget_id: earlier.map_or_else(|| uuid::Uuid::new_v4().to_string(), |earlier| earlier.forget_id.clone()),
        counters,
        project_id: order.project.clone(),
        subject_ref,
        actor: change.writer.actor.clone(),
        created_at: change.now,
        proof_hash: None,
        detail,
    })
}
