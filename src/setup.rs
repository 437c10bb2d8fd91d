//! Creates a ledger, or gives one a new key.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::audit::mirror::{self, Standing};
use crate::audit::{Change, Writer, log};
use crate::base::names::Named;
use crate::base::sqlite::length_of;
use crate::erasure::order::Keyspace;
use crate::ledger::key::Key;
use crate::ledger::policies::Policy;
use crate::ledger::{self, Ledger, Location, erased, holds, receipts, requests};
use crate::proof::entry::{Event, RequestStatus};
use crate::proof::note::{Checkpoint, VerifierKey};
use crate::proof::receipt::Status;
use crate::proof::rejected;

#[derive(Serialize)]
pub struct Setup {
    pub created: bool,
    pub rekeyed: bool,
    pub verifier_key: VerifierKey,
    /// The earlier key and audit log, under their new names.
    pub set_aside: Vec<PathBuf>,
    /// The audit log is that of a lost ledger.
    pub replay_required: bool,
}

fn new_origin() -> String {
    format!("forgetctl/{}", &uuid::Uuid::new_v4().simple().to_string()[16..])
}

pub fn init(location: &Location, actor: &str) -> Result<Setup> {
    let created = length_of(&location.ledger) == 0;
    let writer = if created { create(location, actor)? } else { Writer::open(location, actor)? };
    let verifier_key = ledger::verifier_key(&writer.ledger.db)?;
    let replay_required = mirror::standing(&location.audit_log, &writer.ledger.db)? == Standing::Ahead;
    if !replay_required {
        writer.commit(|change| if change.log_size() == 0 { open_log(change, 0, 0) } else { Ok(()) })?;
    }
    Ok(Setup { created, rekeyed: false, verifier_key, set_aside: Vec::new(), replay_required })
}

/// A key that is already there is kept, with its audit log: together they can tell a new ledger
/// what a lost one had erased.
fn create(location: &Location, actor: &str) -> Result<Writer> {
    let has_key = location.key.exists();
    let key = if has_key { Key::read(&location.key)? } else { Key::generate()? };
    let earlier = mirror::last_checkpoint(&location.audit_log)?;
    let origin =
        earlier.as_deref().and_then(Checkpoint::claimed_by).map_or_else(new_origin, |checkpoint| checkpoint.origin);
    let verifier_key = key.verifier(origin);
    if earlier.is_some_and(|note| verifier_key.open(&note).is_err()) {
        let message = format!("{} is there already, and is not an audit log of this key", location.audit_log.display());
        bail!(rejected(message).hint("move it away, or name another file with --audit-log"));
    }
    mirror::open_for_appending(&location.audit_log)?;
    if !has_key {
        key.write(&location.key)?;
    }
    Ok(Writer::new(Ledger::create(location, &verifier_key)?, key, location, actor))
}

fn open_log(change: &mut Change<'_>, earlier_receipts: u64, earlier_requests: u64) -> Result<()> {
    change
        .record(Event::Init { verifier_key: Box::new(change.verifier_key.clone()), earlier_receipts, earlier_requests })
        .map(drop)
}

pub fn rekey(location: &Location, actor: &str) -> Result<Setup> {
    let ledger = Ledger::open(location)?;
    let standing = mirror::standing(&location.audit_log, &ledger.db)?;
    match standing {
        // While the key exists a replay is possible, and a new log would end that.
        Standing::Ahead if Key::of(&ledger, &location.key).is_ok() => {
            _ = standing.require_current(&location.audit_log)?
        }
        Standing::Follows(size) if size < log::size(&ledger.db)? => mirror::catch_up(&location.audit_log, &ledger)?,
        _ => {}
    }
    let writer = Writer::new(ledger, Key::generate()?, location, actor);
    let verifier_key = writer.key.verifier(new_origin());
    let mut change = writer.restart_log(&verifier_key)?;
    carry_over(&mut change)?;

    // A crash from here on leaves a ledger without its key, which another rekey mends.
    let set_aside =
        [mirror::set_aside(&location.audit_log)?, mirror::set_aside(&location.key)?].into_iter().flatten().collect();
    writer.key.write(&location.key)?;
    change.commit()?;
    if let Some(lag) = writer.lag() {
        bail!(lag);
    }
    Ok(Setup { created: false, rekeyed: true, verifier_key, set_aside, replay_required: standing == Standing::Ahead })
}

/// Logs again, under new references, whatever is still open or still names a subject.
fn carry_over(change: &mut Change<'_>) -> Result<()> {
    let (db, key) = (change.db, change.key);
    erased::clear(db)?;
    let (unfinished, closed): (Vec<_>, Vec<_>) =
        receipts::list(db, None)?.into_iter().partition(|stored| stored.receipt.status == Status::Unfinished);
    let (open, anonymous): (Vec<_>, Vec<_>) = requests::list(db, None)?.into_iter().partition(|request| {
        request.state.status == RequestStatus::Pending || request.plain_ids.iter().any(Option::is_some)
    });
    open_log(change, closed.len() as u64, anonymous.len() as u64)?;

    for stored in unfinished {
        change.record(Event::Forget { receipt: Box::new(stored.receipt) })?;
    }
    for requests::Request { mut state, plain_ids, .. } in open {
        for (logged, id) in state.target_ids.iter_mut().zip(plain_ids) {
            if let Some((keyspace, id)) = Keyspace::named(&state.target_keyspace).zip(id) {
                *logged = keyspace.target(key, &state.project_id, id).logged_id().to_owned();
            }
        }
        change.record(Event::Request { request: Box::new(state) })?;
    }
    for holds::Hold { mut state, subject_id, .. } in holds::all(db, None)? {
        match subject_id {
            Some(subject) => state.subject_ref = key.subject_ref(&state.project_id, &subject),
            // Its reference can never match again.
            None => state.released_at = state.released_at.or(Some(change.now)),
        }
        change.record(Event::Hold(state))?;
    }
    for &policy in Policy::ALL {
        if policy.state(db)? != policy.default_state() {
            change.record(Event::Policy(policy.state(db)?))?;
        }
    }
    Ok(())
}
