//! Gives a ledger a new key, and with it a new log.

use super::init::{Setup, new_origin, open_log};
use crate::audit::mirror::{self, Alignment};
use crate::audit::{Change, Writer, log};
use crate::erasure::order::Target;
use crate::keys::Key;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::policies::Policy;
use crate::ledger::{Ledger, Location, erased, holds, policies, receipts, requests};
use crate::proof::entry::{Event, HoldState, RequestStatus};
use crate::proof::receipt::Status;
use anyhow::{Result, bail};
use strum::VariantArray;

pub fn rekey(location: &Location, actor: &str) -> Result<Setup> {
    let ledger = Ledger::open(location)?;
    let alignment = mirror::alignment(&location.audit_log, &ledger.db)?;
    match alignment {
        // A restored backup can still be replayed while its key exists. A new log would make that
        // impossible, so refuse.
        Alignment::Ahead if ledger.key(&location.key).is_ok() => _ = alignment.require_current(&location.audit_log)?,
        Alignment::Follows(size) if size < log::size(&ledger.db)? => mirror::catch_up(&location.audit_log, &ledger)?,
        _ => {}
    }
    let writer = Writer::new(ledger, Key::generate()?, location, actor);
    let verifier_key = writer.key.verifier(new_origin());
    let mut change = writer.restart_log(&verifier_key)?;
    let ended_holds = carry_over(&mut change)?;

    // A crash from here on leaves a ledger without its key. Running the rekey again repairs that.
    let set_aside =
        [mirror::set_aside(&location.audit_log)?, mirror::set_aside(&location.key)?].into_iter().flatten().collect();
    writer.key.write(&location.key, &location.ledger)?;
    change.commit()?;
    if let Some(lag) = writer.lag() {
        bail!(lag);
    }
    let replay_required = alignment == Alignment::Ahead;
    Ok(Setup { created: false, rekeyed: true, verifier_key, set_aside, replay_required, ended_holds })
}

/// Writes the state that must outlive the old log into the new one: unfinished erasures, requests
/// that are pending or still name their targets, holds and policies. References are recomputed with
/// the new key. Returns the holds that had to be released because their subject's id is unknown.
fn carry_over(change: &mut Change<'_>) -> Result<Vec<HoldState>> {
    let db = change.db;
    let key = change.key;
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
                *logged = Target::new(key, &state.project_id, &keyspace, id).logged;
            }
        }
        change.record(Event::Request { request: Box::new(state) })?;
    }
    let mut ended_holds = Vec::new();
    for holds::Hold { mut state, subject_id, .. } in holds::all(db, None)? {
        let aliases = holds::noted_aliases(db, &state.id)?;
        state.alias_refs = aliases.iter().map(|alias| key.subject_ref(&state.project_id, alias)).collect();
        match subject_id {
            Some(subject) => state.subject_ref = key.subject_ref(&state.project_id, &subject),
            // The hold has only a reference under the old key, which can never match a subject
            // again.
            None if state.released_at.is_none() => {
                state.released_at = Some(change.now);
                ended_holds.push(state.clone());
            }
            None => {}
        }
        change.record(Event::Hold(state))?;
    }
    for &policy in Policy::VARIANTS {
        if policy.state(db)? != policy.default_state() {
            change.record(Event::Policy(policy.state(db)?))?;
        }
    }
    for state in policies::purges(db)? {
        change.record(Event::Policy(state))?;
    }
    Ok(ended_holds)
}
