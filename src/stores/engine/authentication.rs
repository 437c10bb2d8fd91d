//! Keeps whoever can write to the ledger from choosing which program is run, or where a password is sent. The
//! application can write there, but it does not have the ledger's key.

use anyhow::{Context, Result, ensure};

use crate::base::error::Kind;
use crate::keys::Key;
use crate::ledger::Ledger;
use crate::ledger::attachments::Attachment;
use crate::stores::registry::kind_of;

/// A keyed hash of all that says where a store is.
pub fn tag(key: &Key, store: &Attachment) -> String {
    let Attachment { name, path, given_path, options, .. } = store;
    key.store_ref("attachment", &serde_json::json!([name, path, given_path, options]).to_string()).to_string()
}

/// Fails unless the store belongs to this ledger and, if its address needs that, was attached with the ledger's key.
pub fn require_trusted(ledger: &Ledger, store: &Attachment) -> Result<()> {
    store.require_rows()?;
    store.require_bound(ledger)?;
    require_authentic(ledger, &store.name, &store.path, Some(store))
}

/// Fails if `address` needs authentication, and is not that of an authentic store.
pub fn require_authentic(ledger: &Ledger, name: &str, address: &str, store: Option<&Attachment>) -> Result<()> {
    if !kind_of(address).is_ok_and(|kind| kind.driver.needs_authentication(address)) {
        return Ok(());
    }
    let key =
        ledger.key(&ledger.key_path).with_context(|| format!("the store {name} is used only with the ledger's key"))?;
    let is_authentic = store.is_some_and(|store| store.path == address && store.settings.tag == Some(tag(&key, store)));
    let problem = format!(
        "the store {name} was not attached with the ledger's key, so {address} is not run or given a password; \
         if that address is right, attach it again with `forgetctl store add` or `forgetctl config apply`"
    );
    ensure!(is_authentic, Kind::StoreFailed.because(problem));
    Ok(())
}
