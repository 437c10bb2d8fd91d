//! The problems that monitoring should hear of.

use anyhow::Result;
use serde::Serialize;

use crate::audit::mirror;
use crate::base::error::{Failure, Kind};
use crate::base::text::{counted, quoted};
use crate::base::time::{Period, Timestamp};
use crate::ledger::unfinished::{self, Intent};
use crate::ledger::{Ledger, Location, attachments, receipts, requests};
use crate::proof::entry::RequestStatus;
use crate::stores::Store;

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
    let key = ledger.key(&location.key).map(drop);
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
