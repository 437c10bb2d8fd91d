//! An alias such as `17` may be someone else in another store, and may have gone to a new user since the erasure. So a
//! replay uses it only in the stores that show it to be the erased person's.

use std::collections::HashSet;

use anyhow::Result;

use super::classify::Returned;
use crate::base::id_forms::is_universal;
use crate::erasure::order::Order;
use crate::keys::Key;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{Ledger, erased, receipts};
use crate::proof::merkle;
use crate::stores::{self, Rows, Selector, Store};
use crate::subjects::people::stores_with_same_ids;

/// Takes each plain alias that may be a stranger in `attachment` out of the claims on that store.
pub fn leave_doubtful(ledger: &Ledger, key: &Key, attachment: &Attachment, returned: &mut [Returned]) -> Result<()> {
    let plain_aliases = |order: &Order| {
        let aliases = order.targets.iter().flat_map(|target| &target.aliases).map(|(_, alias)| alias.id.clone());
        Vec::from_iter(aliases.filter(|id| !is_universal(id) && order.reaches(&attachment.name)))
    };
    let sought = HashSet::from_iter(returned.iter().flat_map(|returned| plain_aliases(&returned.order)));
    if sought.is_empty() {
        return Ok(());
    }
    let listed = alias_rows_with(ledger, attachment, &sought)?;
    let store = Store::open(ledger, attachment)?;
    for Returned { order, .. } in returned {
        for alias in plain_aliases(order) {
            let mut beside = listed.iter().filter(|row| row.contains(&alias)).flatten().peekable();
            let is_listed = beside.peek().is_some();
            if beside.any(|other| *other != alias && order.ids().any(|(_, id)| id == other)) {
                continue;
            }
            let rows = store.session.select(&store.name, &[Selector::Subject(&alias)])?.pop().unwrap_or_default().rows;
            if (is_listed || !rows.is_empty()) && !has_erased_row(ledger, key, &store, order, &rows)? {
                order.aliases_left += u64::from(!rows.is_empty());
                order.doubtful_aliases.insert((store.name.clone(), alias));
            }
        }
    }
    Ok(())
}

/// Returns the rows that have one of `ids`, from the `aliases` queries of the stores that share the store's ids.
fn alias_rows_with(ledger: &Ledger, store: &Attachment, ids: &HashSet<String>) -> Result<Vec<Vec<String>>> {
    let all = attachments::list(&ledger.db, Some(&store.project_id))?;
    let family = stores_with_same_ids(&all, &store.name);
    let mut rows = Vec::new();
    for member in all.iter().filter(|other| family.contains(&*other.name)) {
        let mut note = |row: &[&str]| {
            if row.iter().any(|&id| ids.contains(id)) {
                rows.push(Vec::from_iter(row.iter().map(|&id| id.to_owned())));
            }
        };
        // A store that cannot be read vouches for nobody, and the replay's receipt names it.
        _ = Store::open(ledger, member).and_then(|member| member.each_alias_row(&mut note));
    }
    Ok(rows)
}

/// Whether one of the rows is the very row that an erasure of the order's person deleted or overwrote.
fn has_erased_row(ledger: &Ledger, key: &Key, store: &Store, order: &Order, rows: &Rows) -> Result<bool> {
    let mut leaves = HashSet::new();
    for &root in order.returned().into_iter().flat_map(|returned| &returned.proofs) {
        leaves.extend(receipts::leaves(&ledger.db, root)?);
    }
    let mut is_found = false;
    stores::each_line(&*store.session, &store.name, rows, Some(key), |line| {
        let leaf = merkle::leaf(line.text);
        is_found = is_found || leaves.contains(&leaf) || erased::was_overwritten(&ledger.db, &leaf)?;
        Ok(())
    })?;
    Ok(is_found)
}
