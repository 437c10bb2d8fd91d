//! Supplies what an earlier format did not record and a migration cannot, because only the store knows it.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::Connection;

use crate::ledger::journal::InDoubtCommit;
use crate::ledger::receipts;
use crate::proof::ids::LoggedId;
use crate::proof::merkle::Hash;
use crate::sqlite_file::Query;

/// Decides a commit that has no ticket by its leaves. Format 1 kept no tickets, and format 4 dropped those of
/// Qdrant and Chroma.
///
/// `still_there` holds the leaves of the rows that a search for `targets` has just found in the store. Returns
/// `Some(true)` if the commit took effect and `Some(false)` if it was rolled back. Returns `None` if the search did
/// not cover the commit's own targets, since the absence of its rows then proves nothing.
pub fn resolve_ticketless(
    db: &Connection,
    commit: &InDoubtCommit,
    still_there: &HashSet<Hash>,
    targets: &HashSet<&LoggedId>,
) -> Result<Option<bool>> {
    if commit.leaves(db)?.iter().any(|leaf| still_there.contains(leaf)) {
        return Ok(Some(false));
    }
    let erasures = commit.erasures(db)?;
    let Some((forget_id, _)) = erasures.first() else {
        return Ok(None);
    };
    let own_targets = receipts::get(db, forget_id)?.receipt.detail.target_ids;
    let were_searched_for = own_targets.iter().all(|id| targets.contains(id));
    Ok(were_searched_for.then_some(true))
}

/// Saves the schema fingerprint of a store that has none, because format 1 attached it.
pub fn fill_missing_fingerprint(db: &Connection, name: &str, fingerprint: &str) -> Result<()> {
    db.run("UPDATE attached_stores SET pins = ?2 WHERE name = ?1 AND pins IS NULL", [name, fingerprint]).map(drop)
}
