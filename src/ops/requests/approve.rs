//! Approving an erasure request, which erases what it names.

use super::{approvable, invalid};
use crate::audit::Writer;
use crate::base::error::{Failure, Kind};
use crate::erasure::order::{Order, Origin, Target};
use crate::erasure::{Batch, Outcome, Run};
use crate::ledger::attachments;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::requests::Request;
use crate::ledger::unfinished::{self, Rerun};
use crate::proof::entry::RequestKind;
use crate::proof::ids::LoggedId;
use crate::proof::receipt::{Mode, RequestDates};
use crate::subjects::placement::Checks;
use anyhow::{Result, ensure};

pub fn approve(writer: &Writer, id: &str, checks: Checks, run: Run) -> Result<Outcome> {
    let mut batch = Batch::begin(writer, run)?;
    let Request { state, plain_ids, .. } = approvable(&batch.change, id)?;
    ensure!(state.kind == RequestKind::Erasure, invalid("id", "an access request erases nothing"));
    let keyspace =
        Keyspace::named(&state.target_keyspace).ok_or_else(|| Failure::corrupt("the request's keyspace is unknown"))?;
    // An erasure that was begun can be finished though its store has been removed.
    if unfinished::find(batch.change.db, &state.project_id, &Rerun::Request(state.id.clone()))?.is_none() {
        let stores = match &keyspace {
            Keyspace::Store { store, .. } => vec![store.as_str()],
            Keyspace::Orphans => state.target_ids.iter().map(LoggedId::as_str).collect(),
            _ => Vec::new(),
        };
        for store in stores {
            let is_here = attachments::get(batch.change.db, store)?.project_id == state.project_id;
            ensure!(is_here, Kind::StoreNotFound.because(format!("the store {store} now belongs to another project")));
        }
    }
    let targets = state.target_ids.into_iter().zip(plain_ids).map(|(logged, id)| match keyspace {
        Keyspace::Records(_) | Keyspace::Orphans => Target::impersonal(logged),
        _ => Target::known_as(logged, id),
    });
    let origin = Origin::Request(RequestDates { id: state.id, received_at: state.received_at, due_at: state.due_at });
    batch.erase(
        vec![Order::new(&state.project_id, Mode::Delete, keyspace.clone(), targets.collect(), origin)],
        checks,
    )?;
    batch.finish()
}
