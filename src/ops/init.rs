//! Creates a ledger.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::audit::mirror::{self, Alignment};
use crate::audit::{Change, Writer, comparison};
use crate::base::files::length_of;
use crate::keys::Key;
use crate::ledger::{self, Ledger, Location};
use crate::proof::entry::{Event, HoldState};
use crate::proof::note::VerifierKey;
use crate::proof::rejected;

#[derive(Serialize)]
pub struct Setup {
    pub created: bool,
    pub rekeyed: bool,
    pub verifier_key: VerifierKey,
    /// The earlier key and audit log, under their new names.
    pub set_aside: Vec<PathBuf>,
    /// The audit log has entries that this ledger lacks, as when the ledger replaces a lost one.
    pub replay_required: bool,
    /// The holds that a rekey released, because their subject was known only by a reference under
    /// the old key.
    pub ended_holds: Vec<HoldState>,
}

pub(super) fn new_origin() -> String {
    format!("forgetctl/{}", &uuid::Uuid::new_v4().simple().to_string()[16..])
}

pub fn init(location: &Location, actor: &str) -> Result<Setup> {
    let created = length_of(&location.ledger) == 0;
    let writer = if created { create(location, actor)? } else { Writer::open(location, actor)? };
    let verifier_key = ledger::verifier_key(&writer.ledger.db)?;
    let replay_required = mirror::alignment(&location.audit_log, &writer.ledger.db)? == Alignment::Ahead;
    if !replay_required {
        writer.commit(|change| if change.log_size() == 0 { open_log(change, 0, 0) } else { Ok(()) })?;
    }
    Ok(Setup { created, rekeyed: false, verifier_key, set_aside: Vec::new(), replay_required, ended_holds: Vec::new() })
}

/// Creates the ledger. An existing key and audit log are kept, so that `log replay` can tell the
/// new ledger what a lost one had erased.
fn create(location: &Location, actor: &str) -> Result<Writer> {
    let has_key = location.key.exists();
    let key = if has_key { Key::read(&location.key)? } else { Key::generate()? };
    let verifier_key = match mirror::last_checkpoint(&location.audit_log)? {
        None => key.verifier(new_origin()),
        Some(last) => {
            let Some(last_signer) = key.signer_of(&last) else {
                let path = location.audit_log.display();
                let message = format!("{path} is there already, and is not an audit log of this key");
                bail!(rejected(message).hint("move it away, or name another file with --audit-log"));
            };
            // The replay begins under the log's first key, and follows its rotations.
            let first = comparison::first_checkpoint(&location.audit_log)?;
            first.and_then(|note| key.signer_of(&note)).unwrap_or(last_signer)
        }
    };
    mirror::open_for_appending(&location.audit_log, &location.ledger)?;
    if !has_key {
        key.write(&location.key, &location.ledger)?;
    }
    Ok(Writer::new(Ledger::create(location, &verifier_key)?, key, location, actor))
}

pub(super) fn open_log(change: &mut Change<'_>, earlier_receipts: u64, earlier_requests: u64) -> Result<()> {
    change
        .record(Event::Init { verifier_key: Box::new(change.verifier_key.clone()), earlier_receipts, earlier_requests })
        .map(drop)
}
