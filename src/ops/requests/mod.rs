//! Erasure requests, from their receipt to their decision.

mod amend;
mod approve;
mod create;
mod deadline;

pub use amend::{extend, reject};
pub use approve::approve;
pub use create::{NewRequest, create};

use crate::audit::Change;
use crate::base::error::{Failure, Kind};
use crate::base::text::unpadded;
use crate::ledger::requests::{self, Request};
use crate::proof::entry::{RequestState, RequestStatus};
use anyhow::{Result, ensure};

fn invalid(field: &str, problem: impl Into<String>) -> Failure {
    Kind::InvalidRequest.because(problem).field(field)
}

fn require_reason(reason: &str) -> Result<()> {
    ensure!(!unpadded(reason).is_empty(), invalid("reason", "the reason is blank"));
    Ok(())
}

fn pending(change: &Change<'_>, id: &str) -> Result<Request> {
    let request = requests::get(change.db, id)?;
    let RequestState { id, status, .. } = &request.state;
    ensure!(
        *status == RequestStatus::Pending,
        Kind::RequestNotPending.because(format!("the request {id} is already {status}"))
    );
    Ok(request)
}
