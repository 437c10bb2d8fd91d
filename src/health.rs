//! Counts, and the problems that monitoring should hear of.

use anyhow::Result;
use serde::Serialize;

use crate::audit::mirror;
use crate::base::error::{Failure, Kind};
use crate::base::text::{counted, quoted};
use crate::base::time::{Period, Timestamp};
use crate::ledger::key::Key;
use crate::ledger::records::{self, Counts};
use crate::ledger::unfinished::{self, Intent};
use crate::ledger::{Ledger, Location, attachments, holds, receipts, requests};
use crate::proof::entry::RequestStatus;
use crate::stores::Store;

#[derive(Serialize)]
pub struct Stats {
    /// All requests.
    pub total: u64,
    pub pending: u64,
    pub approved: u64,
    pub rejected: u64,
    pub overdue: u64,
    pub scrub_pending: u64,
    pub unfinished: u64,
    #[serde(flatten)]
    pub records: Counts,
    pub receipts: u64,
    pub holds: u64,
    pub stores: u64,
}

pub fn stats(ledger: &Ledger, project: Option<&str>) -> Result<Stats> {
    let (_snapshot, db, now) = (ledger.snapshot()?, &ledger.db, Timestamp::now());
    let requests = requests::list(db, project)?;
    let with_status = |status| requests.iter().filter(|request| request.state.status == status).count() as u64;
    Ok(Stats {
        total: requests.len() as u64,
        pending: with_status(RequestStatus::Pending),
        approved: with_status(RequestStatus::Approved),
        rejected: with_status(RequestStatus::Rejected),
        overdue: requests.iter().filter(|request| request.state.is_overdue(now)).count() as u64,
        scrub_pending: receipts::count_awaiting_scrub(db, project)?,
        unfinished: unfinished_erasures(ledger, project)?.len() as u64,
        records: records::count(db, project)?,
        receipts: receipts::count(db, project)?,
        holds: holds::standing(db, project)?.len() as u64,
        stores: attachments::list(db, project)?.len() as u64,
    })
}

#[derive(Serialize)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    /// The request, receipt or store that it is about.
    pub id: Option<String>,
    pub message: String,
}

impl Problem {
    fn new(kind: impl ToString, id: Option<&str>, message: String) -> Self {
        Self { kind: kind.to_string(), id: id.map(str::to_owned), message }
    }
}

pub fn check(ledger: &Ledger, location: &Location, project: Option<&str>, due_within: Period) -> Result<Vec<Problem>> {
    let (db, now) = (&ledger.db, Timestamp::now());
    let key = Key::of(ledger, &location.key).map(drop);
    let audit_log = mirror::standing(&location.audit_log, db)
        .and_then(|standing| Ok(standing.require_current(&location.audit_log)?))
        .map(drop);
    let failures = [key, audit_log].into_iter().filter_map(Result::err).map(|error| Failure::of(&error));
    let mut problems: Vec<_> = failures.map(|failure| Problem::new(failure.kind, None, failure.message)).collect();

    for request in requests::list(db, project)?.into_iter().map(|request| request.state) {
        let (id, day) = (&request.id, request.due_at.day());
        if request.is_overdue(now) {
            problems.push(Problem::new("request_overdue", Some(id), format!("the request {id} was due on {day}")));
        } else if request.status == RequestStatus::Pending && request.due_at <= now.plus(due_within) {
            problems.push(Problem::new("request_due", Some(id), format!("the request {id} is due on {day}")));
        }
    }
    let waiting = receipts::count_awaiting_scrub(db, project)?;
    if waiting > 0 {
        problems.push(Problem::new(
            Kind::ScrubPending,
            None,
            format!("{} to finish with `forgetctl scrub`", counted(waiting, "deletion")),
        ));
    }
    problems.extend(unfinished_erasures(ledger, project)?);
    for store in attachments::list(db, project)? {
        if let Err(error) = Store::open_for_reading(ledger, &store) {
            let message = format!("the store {}: {}", store.name, Failure::of(&error).message);
            problems.push(Problem::new("store_unreachable", Some(&store.name), message));
        }
    }
    Ok(problems)
}

pub fn unfinished_erasures(ledger: &Ledger, project: Option<&str>) -> Result<Vec<Problem>> {
    let describe = |Intent { forget_id, project_id, subject_id, request_id }| {
        let rerun = match request_id {
            Some(request) => format!("approve the request {request} again"),
            None => format!(
                "delete the subject {} in {} again",
                quoted(&subject_id.unwrap_or_default()),
                quoted(&project_id)
            ),
        };
        Problem::new("erasure_unfinished", Some(&forget_id), format!("an erasure is unfinished: {rerun}"))
    };
    let intents = unfinished::list(&ledger.db)?.into_iter();
    Ok(intents.filter(|intent| project.is_none_or(|project| intent.project_id == project)).map(describe).collect())
}
