//! The retention rules of stores, and what is due under them.

use std::rc::Rc;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::policies::{Skipped, Unreadable};
use crate::audit::Writer;
use crate::base::error::{Failure, Kind};
use crate::base::time::Timestamp;
use crate::erasure::order::{Order, Origin, Retention, Target};
use crate::erasure::stores::holds::StoreHolds;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::policies;
use crate::ledger::unfinished::{self, Rerun};
use crate::proof::entry::PolicyState;
use crate::proof::ids::LoggedId;
use crate::proof::receipt::Mode;
use crate::stores::engine::retention::{Candidates, Portions, select_idle};
use crate::stores::{Database, Rows, map_of};

/// Returns each store whose map gives a table a time, with its retention rule.
pub fn rules(db: &Connection, project: Option<&str>) -> Result<Vec<(Attachment, PolicyState)>> {
    let dated =
        attachments::list(db, project)?.into_iter().filter(|store| map_of(store).is_ok_and(|map| map.has_times()));
    dated.map(|store| policies::current(db, policies::purge_of(&store.name)).map(|state| (store, state))).collect()
}

/// Returns an order for each store that has rows due or an unfinished purge, and a failure that names the stores that
/// could not be read.
pub fn due(writer: &Writer, project: Option<&str>, skipped: &mut Skipped) -> Result<(Vec<Order>, Option<Failure>)> {
    let db = &writer.ledger.db;
    let now = Timestamp::now();
    let mut orders = Vec::new();
    let mut causes = Vec::new();
    skipped.stores_not_reached = attachments::names(db, project)?;
    for (store, PolicyState { id: policy, enabled, after }) in rules(db, project)? {
        let was_stopped = unfinished::find(db, &store.project_id, &Rerun::Purge(store.name.clone()))?.is_some();
        let mut retention = Retention { policy, cutoff: now, candidates: Rc::default() };
        let mut is_due = false;
        if enabled && let Some(after) = after {
            retention.cutoff = now.minus(after);
            match find_candidates(writer, &store, &mut retention, skipped) {
                Ok(found) => is_due = found,
                Err(error) => {
                    causes.push(format!("the store {} failed: {}", store.name, Failure::of(&error).message));
                    continue;
                }
            }
            skipped.stores_not_reached.retain(|name| *name != store.name);
        }
        if is_due || was_stopped {
            let targets = vec![Target::impersonal(LoggedId::impersonal(&store.name))];
            orders.push(Order::new(
                &store.project_id,
                Mode::Delete,
                Keyspace::Expired,
                targets,
                Origin::Retention(retention),
            ));
        }
    }
    let failure = Kind::StoreFailed.because(causes.join("\n")).hint("mend that, then run the same command again");
    Ok((orders, (!causes.is_empty()).then_some(failure)))
}

/// Stores the candidates in `retention`, and returns whether any is due. If none is, there will be no receipt to count
/// the held and undated rows, so they are added to `skipped` here.
fn find_candidates(
    writer: &Writer,
    store: &Attachment,
    retention: &mut Retention,
    skipped: &mut Skipped,
) -> Result<bool> {
    let name = &store.name;
    let database = Database::of(&writer.ledger, store.clone())?;
    let holds = StoreHolds::of(&writer.ledger, &writer.key, &database)?;
    ensure!(
        !holds.any_lacks_subject_id(),
        "a replayed hold has lost its subject's id; name it again with `forgetctl hold add`"
    );
    let session = database.read(|store| holds.apply_to(store))?;
    let held = holds.rows(&*session)?;
    let no_rows = Rows::new();
    let protected = holds.protected(name, &held, &no_rows);
    let candidates = Candidates::find(&*session, name, map_of(store)?, retention.cutoff)?;
    skipped.unreadable.extend(candidates.undated_examples.iter().map(|(table, id)| Unreadable {
        policy: retention.policy.clone(),
        keyspace: format!("{name}.{table}"),
        id: id.clone(),
    }));
    let mut portions = Portions::of(candidates.len());
    let mut rows_held = 0;
    let mut is_due = false;
    let mut rows_undated = candidates.undated.values().sum();
    while !is_due && let Some(portion) = portions.current() {
        let idle = select_idle(&*session, name, &candidates, portion, retention.cutoff, &protected)?;
        is_due = !idle.selection.to_delete.is_empty();
        rows_held += idle.selection.shares[0].held.len() as u64;
        rows_undated += idle.selection.shares[0].undated.len() as u64;
        portions.advance(idle.rows_read);
    }
    if !is_due {
        skipped.add(rows_held, rows_undated);
    }
    retention.candidates = Rc::new(candidates);
    Ok(is_due)
}
