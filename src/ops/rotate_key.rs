//! Replaces the key that signs the log. The log goes on, and references stay as they are.

use anyhow::{Result, ensure};

use crate::audit::Writer;
use crate::base::error::Failure;
use crate::base::files::locate;
use crate::ledger::{self, Ledger, Location};
use crate::proof::entry::Event;
use crate::proof::note::VerifierKey;
use crate::proof::rejected;
use crate::proof::rotation::Rotation;

/// Also returns why the audit log lacks the rotation, if it does.
pub fn rotate_key(location: &Location, actor: &str) -> Result<(Rotation, Option<Failure>)> {
    let ledger = Ledger::open(location)?;
    let key = ledger.key(&location.key)?.rotated()?;
    let writer = Writer::new(ledger, key, location, actor);
    let rotation = writer.commit(|change| {
        let from = change.verifier_key.clone();
        let secret = change.key.signing_key(&from)?;
        let to = change.key.verifier(from.origin.clone());
        let rotation = Rotation::sign(from, secret, to);
        change.record(Event::RotateKey { rotation: Box::new(rotation.clone()) })?;
        // The file keeps the earlier key too, so a crash before the commit leaves a ledger that works.
        change.key.write(&locate(&location.key)?, &location.ledger)?;
        Ok(rotation)
    })?;
    Ok((rotation, writer.lag()))
}

/// The key file's newest key. A log that it does not sign may have been rewritten with a leaked one.
pub fn newest_key(ledger: &Ledger, location: &Location) -> Result<VerifierKey> {
    let signing = ledger::verifier_key(&ledger.db)?;
    let newest = ledger.key(&location.key)?.verifier(signing.origin.clone());
    ensure!(
        newest == signing,
        rejected("the log is signed by a key that the key file has replaced").hint(
            "if a backup was restored, run `forgetctl log replay`; if a rotation was cut short, run `forgetctl log rotate-key`"
        )
    );
    Ok(newest)
}
