//! Rejecting and extending a request.

use super::{deadline, pending, require_reason};
use crate::audit::{Change, Writer};
use crate::base::error::Kind;
use crate::ledger::requests::{self, Note, Request};
use crate::ledger::unfinished::{self, Rerun};
use crate::proof::entry::{Event, RequestState, RequestStatus};
use anyhow::{Result, bail, ensure};

pub fn reject(writer: &Writer, id: &str, reason: &str) -> Result<Request> {
    amend(writer, id, Note::Rejection, reason, |change, request| {
        if unfinished::find(change.db, &request.project_id, &Rerun::Request(request.id.clone()))?.is_some() {
            bail!(
                Kind::RequestNotPending
                    .because("the request was approved, and is partly erased")
                    .hint("approve it again to finish it")
            );
        }
        request.status = RequestStatus::Rejected;
        request.decided_by = Some(writer.actor.clone());
        request.decided_at = Some(change.now);
        Ok(())
    })
}

pub fn extend(writer: &Writer, id: &str, reason: &str) -> Result<Request> {
    amend(writer, id, Note::Extension, reason, |change, request| {
        ensure!(
            request.extended_at.is_none(),
            Kind::IllegalStatusTransition.because("the request has been extended once already")
        );
        // Both laws allow an extension only within the first period.
        if !request.is_overdue(change.now) {
            request.due_at = deadline::extended(request.due_at, request.regulation);
        }
        request.extended_at = Some(change.now);
        Ok(())
    })
}

fn amend(
    writer: &Writer,
    id: &str,
    note: Note,
    reason: &str,
    edit: impl FnOnce(&Change<'_>, &mut RequestState) -> Result<()>,
) -> Result<Request> {
    require_reason(reason)?;
    writer.commit(|change| {
        let mut request = pending(change.db, id)?.state;
        edit(change, &mut request)?;
        let id = request.id.clone();
        change.record(Event::Request { request: Box::new(request) })?;
        requests::set_note(change.db, &id, note, reason)?;
        requests::get(change.db, &id)
    })
}
