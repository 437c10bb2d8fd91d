//! Counts of what a ledger holds.

use super::check::unfinished_erasures;
use crate::base::time::Timestamp;
use crate::ledger::records::{self, Counts};
use crate::ledger::{Ledger, attachments, holds, receipts, requests};
use crate::proof::entry::{RequestKind, RequestStatus};
use anyhow::Result;
use serde::Serialize;

#[derive(Serialize)]
pub struct Stats {
    /// All requests.
    pub total: u64,
    pub pending: u64,
    pub approved: u64,
    pub rejected: u64,
    pub overdue: u64,
    pub erasure: u64,
    pub access: u64,
    pub scrub_pending: u64,
    pub unfinished: u64,
    #[serde(flatten)]
    pub records: Counts,
    pub receipts: u64,
    pub holds: u64,
    pub stores: u64,
}

pub fn stats(ledger: &Ledger, project: Option<&str>) -> Result<Stats> {
    let _snapshot = ledger.snapshot()?;
    let db = &ledger.db;
    let now = Timestamp::now();
    let requests = requests::list(db, project)?;
    let with_status = |status| requests.iter().filter(|request| request.state.status == status).count() as u64;
    let of_kind = |kind| requests.iter().filter(|request| request.state.kind == kind).count() as u64;
    Ok(Stats {
        total: requests.len() as u64,
        pending: with_status(RequestStatus::Pending),
        approved: with_status(RequestStatus::Approved),
        rejected: with_status(RequestStatus::Rejected),
        overdue: requests.iter().filter(|request| request.state.is_overdue(now)).count() as u64,
        erasure: of_kind(RequestKind::Erasure),
        access: of_kind(RequestKind::Access),
        scrub_pending: receipts::count_awaiting_scrub(db, project)?,
        unfinished: unfinished_erasures(ledger, project)?.len() as u64,
        records: records::count(db, project)?,
        receipts: receipts::count(db, project)?,
        holds: holds::standing(db, project)?.len() as u64,
        stores: attachments::list(db, project)?.len() as u64,
    })
}
