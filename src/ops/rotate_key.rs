//! Replaces the key that signs the log. The same log continues, and subject references do not
//! change.

use anyhow::{Result, ensure};

use crate::audit::Writer;
use crate::base::error::Failure;
use crate::base::files::locate;
use crate::ledger::{self, Ledger, Location};
use crate::proof::entry::Event;
use crate::proof::note::VerifierKey;
use crate::proof::rejected;
use crate::proof::rotation::Rotation;

/// Returns the rotation, and the failure if it was committed but could not be appended to the audit
/// log.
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

/// Returns the key file's newest verifier key. Fails if an older key signs the log, because the log
/// may then have been rewritten with a leaked key.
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
