//! Removes what deleted rows left in a database. PostgreSQL fails at that in silence, so each step is checked.

mod horizon;
mod pending;
mod statistics;
mod vacuum;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use postgres::types::Type;

pub use self::pending::ScrubScope;
use self::pending::Share;
pub use self::vacuum::not_maintainable;
use super::catalog::Oid;
use super::connection::Connection;
use super::options::Options;
use super::session::Session;
use crate::base::text::quoted_list;
use crate::ledger::attachments::Attachment;
use crate::ledger::store_scrubs::PendingScrub;
use crate::proof::limits::StoreLimit;
use crate::proof::receipt::ScrubState;
use crate::sqlite_file::scrub::Method;
use crate::stores::api::session::{Reader, ScrubLevel, Timeouts};
use crate::stores::map::Map;

/// No SQL reaches these.
const OUT_OF_REACH: [&str; 3] = ["replicas", "server_logs", "wal"];

pub fn pay(
    pending: &PendingScrub,
    attached: Option<&Attachment>,
    method: Method,
    timeouts: Timeouts,
) -> Result<StoreLimit> {
    let url = pending.path.as_deref().unwrap_or_default();
    let attached = attached.filter(|store| store.path == url);
    let mut shares = Vec::new();
    for scrub_state in &pending.states {
        shares.extend(serde_json::from_str::<ScrubScope>(scrub_state)?.0.remove(&pending.store));
    }
    // Attaching the store again is how an operator asks for less, or names a database that took its place.
    let current = attached.map(Options::of).transpose()?;
    if let Some(store) = attached {
        shares.retain(|share| current.as_ref().is_some_and(|current| current.identity == share.options.identity));
        if shares.is_empty() {
            shares.extend(whole(store, timeouts)?);
        }
    }
    let options = current.or(shares.last().map(|share| share.options.clone()));
    let options = options.context("it is not known which tables to scrub; attach the store again")?;
    let level = if method == Method::Rewrite { ScrubLevel::Rewrite } else { options.scrub };
    let tables = BTreeSet::from_iter(shares.into_iter().flat_map(|share| share.tables));
    scrub(&options.connect(url, timeouts)?, &Vec::from_iter(tables), level)
}

/// All tables that earlier erasures may have changed, short of what triggers did.
fn whole(store: &Attachment, timeouts: Timeouts) -> Result<Option<Share>> {
    let mut session = Session::read(store, timeouts)?;
    session.fit(store, Map::of(store)?)?;
    let scrub_state = ScrubScope::of(&session, [&*store.name].into_iter(), BTreeSet::new())?;
    Ok(scrub_state.0.into_values().next())
}

fn scrub(db: &Connection, tables: &[Oid], level: ScrubLevel) -> Result<StoreLimit> {
    // A parent's statistics sample its heirs' rows, so it is analyzed too.
    let sql = "WITH RECURSIVE family (oid) AS (
                   SELECT unnest($1) UNION SELECT inhparent FROM pg_inherits JOIN family ON inhrelid = oid)
               SELECT oid FROM family";
    let cascades: Vec<Oid> = db.column(sql, &[(&tables, Type::OID_ARRAY)])?;
    let denied = not_maintainable(db, &cascades)?;
    ensure!(denied.is_empty(), "the role may not vacuum {}: it must own them, or the database", quoted_list(denied));

    let sql = "SELECT oid FROM pg_class WHERE oid = ANY ($1) AND relkind IN ('r', 'm')";
    let stored: Vec<Oid> = db.column(sql, &[(&tables, Type::OID_ARRAY)])?;
    vacuum::remove_old_rows(db, &stored)?;
    let mut are_statistics_clear = statistics::renew(db, &cascades)?;
    if level == ScrubLevel::Rewrite {
        vacuum::rewrite(db, &stored)?;
        are_statistics_clear &= statistics::rewrite(db)?;
    }
    let out_of_reach = OUT_OF_REACH.into_iter().chain((!are_statistics_clear).then_some("statistics"));
    let scrub = if level == ScrubLevel::Rewrite { ScrubState::Rewritten } else { ScrubState::Vacuumed };
    Ok(StoreLimit { scrub, out_of_reach: out_of_reach.map(str::to_owned).collect() })
}
