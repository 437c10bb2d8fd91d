//! The values that an erasure passes from a parent store to its children. A parent's row is the only way to the
//! children's rows, so it is deleted only after its value has been journalled and the children have been erased.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::slice::from_ref;

use anyhow::Result;

use super::holds::StoreHolds;
use crate::audit::Writer;
use crate::base::time::Timestamp;
use crate::erasure::order::Order;
use crate::erasure::receipt::open::OpenReceipt;
use crate::ledger::attachments;
use crate::stores::engine::edges::{Graph, ParentField};
use crate::stores::engine::retention::is_recent;
use crate::stores::{Claim, Database, Inherited, Rows, Selection, Selector, Session};

/// The position of a receipt, and of one of its targets.
pub type TargetPosition = (usize, u32);

/// By target, the values that an erasure removes from a parent and has not yet passed to the children.
pub type NewValues = BTreeMap<TargetPosition, BTreeSet<Inherited>>;

/// Finds the new values of a selection. `targets` has the target of each of the selection's shares, in order.
pub fn new_values(
    graph: &Graph,
    session: &dyn Session,
    selection: &Selection,
    targets: &[TargetPosition],
    receipts: &[OpenReceipt],
) -> Result<NewValues> {
    let mut new = NewValues::new();
    // Any store of the database may delete a row of the parent's table.
    let fields = Vec::from_iter(session.schemas().iter().flat_map(|(store, _)| graph.fields_of(store)));
    if fields.is_empty() {
        return Ok(new);
    }
    let mut target_of = HashMap::new();
    for (share, &target) in selection.shares.iter().zip(targets) {
        target_of.extend(share.taken.iter().chain(&share.kept).map(|row| (row, target)));
    }
    let rows = Rows::from_iter(target_of.keys().copied().cloned());
    for from in fields {
        let field = ParentField::find(session, from)?;
        let mut candidates = Vec::new();
        field.each(session, Some(&rows), &mut |row, value| {
            let (receipt, target) = target_of[row];
            let order = &receipts[receipt].order;
            let inherited = Inherited { from: from.to_owned(), value, goes_with_parent: !order.deletes_subjects() };
            if order.targets[target as usize].inherited.binary_search(&inherited).is_err() {
                candidates.push(((receipt, target), inherited));
            }
        })?;
        if candidates.is_empty() {
            continue;
        }
        let rows_by_value = field.rows_by_value(session)?;
        for (target, inherited) in candidates {
            let mut rows = rows_by_value.get(&inherited.value).into_iter().flatten();
            if rows.all(|row| field.is_given_up(row, selection)) {
                new.entry(target).or_default().insert(inherited);
            }
        }
    }
    Ok(new)
}

/// Returns the parent's rows that hold one of these values.
pub fn rows_with(session: &dyn Session, values: &BTreeSet<Inherited>) -> Result<Rows> {
    let mut rows = Rows::new();
    for from in BTreeSet::from_iter(values.iter().map(|inherited| &inherited.from)) {
        let mut rows_by_value = ParentField::find(session, from)?.rows_by_value(session)?;
        let of_field = values.iter().filter(|inherited| inherited.from == *from);
        rows.extend(of_field.filter_map(|inherited| rows_by_value.remove(&inherited.value)).flatten());
    }
    Ok(rows)
}

/// Returns the values that a purge must leave. A conversation includes its rows in the children, so it stays if one of
/// those is recent, undated or held.
pub fn not_idle(
    writer: &Writer,
    graph: &Graph,
    values: &[Inherited],
    cutoff: Timestamp,
) -> Result<BTreeSet<Inherited>> {
    let mut staying = BTreeSet::new();
    let fields = BTreeSet::from_iter(values.iter().map(|inherited| &*inherited.from));
    for child in BTreeSet::from_iter(fields.into_iter().flat_map(|from| graph.children_via(from))) {
        let database = Database::of(&writer.ledger, attachments::get(&writer.ledger.db, child)?)?;
        let holds = StoreHolds::of(&writer.ledger, &writer.key, &database)?;
        let session = database.read(|store| holds.apply_to(store))?;
        let held = holds.rows(&*session)?;
        let claim = |inherited| Claim { inherited: from_ref(inherited), ..Claim::new(child, Selector::Inherited) };
        let matched = session.select_claims(&Vec::from_iter(values.iter().map(claim)))?;
        let mut value_of = HashMap::new();
        for (inherited, matched) in values.iter().zip(&matched) {
            value_of.extend(matched.rows.iter().map(|row| (row, inherited)));
        }
        let rows = Rows::from_iter(value_of.keys().copied().cloned());
        let mut not_idle = &rows & &held;
        let times = session.times(child, &rows)?.into_iter();
        not_idle.extend(times.filter(|(_, time)| time.is_none_or(|time| is_recent(time, cutoff))).map(|(row, _)| row));

        let mut passed_on = Vec::new();
        for from in graph.fields_of(child) {
            ParentField::find(&*session, from)?.each(&*session, Some(&rows), &mut |row, value| {
                passed_on.push((row.clone(), Inherited { from: from.to_owned(), value, goes_with_parent: true }));
            })?;
        }
        let further = Vec::from_iter(passed_on.iter().map(|(_, inherited)| inherited.clone()));
        let further = self::not_idle(writer, graph, &further, cutoff)?;
        not_idle.extend(passed_on.into_iter().filter(|(_, inherited)| further.contains(inherited)).map(|(row, _)| row));
        staying.extend(not_idle.iter().filter_map(|row| value_of.get(row)).copied().cloned());
    }
    Ok(staying)
}

/// The child stores in which an order's inherited values may select rows.
pub fn heirs<'g>(graph: &'g Graph, order: &'g Order) -> BTreeSet<&'g str> {
    let fields = order.targets.iter().flat_map(|target| &target.inherited).map(|inherited| &*inherited.from);
    BTreeSet::from_iter(fields).into_iter().flat_map(|from| graph.children_via(from)).collect()
}
