//! Removes what deleted rows left in a database. PostgreSQL can skip that work without an error, so
//! each step is checked.

mod horizon;
mod pending;
mod statistics;
mod vacuum;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use postgres::types::Type;

use self::pending::StoreScope;
use super::catalog::Oid;
use super::connection::Connection;
use super::database::PostgresDatabase;
use super::options::{ScrubLevel, StoreOptions};
use crate::base::scrub_method::Method;
use crate::base::text::quoted_list;
use crate::proof::limits::StoreLimit;
use crate::proof::receipt::ScrubState;
use crate::stores::api::{ScrubJob, StoreConfig, Timeouts};

pub use self::pending::ScrubScope;
pub use self::vacuum::not_maintainable;
/// The places that may keep deleted data, and that no SQL can clean.
const OUT_OF_REACH: [&str; 3] = ["replicas", "server_logs", "wal"];

pub fn run(job: &ScrubJob<'_>, timeouts: Timeouts) -> Result<StoreLimit> {
    let mut scopes = Vec::new();
    for state in job.states {
        scopes.extend(serde_json::from_str::<ScrubScope>(state)?.0.remove(job.store));
    }
    let mut options = scopes.last().map(|scope| scope.options.clone());
    // The store's present options win. By attaching it again, an operator lowers the scrub level or names the
    // database that took its place.
    if let Some(store) = job.attached.filter(|store| store.location.address == job.address) {
        let current = StoreOptions::of(&store.location)?;
        scopes.retain(|scope| scope.options.identity == current.identity);
        if scopes.is_empty() {
            scopes.extend(whole_store(store, timeouts)?);
        }
        options = Some(current);
    }
    let options = options.context("it is not known which tables to scrub; attach the store again")?;
    let level = if job.method == Method::Rewrite { ScrubLevel::Rewrite } else { options.scrub };
    let tables = BTreeSet::from_iter(scopes.into_iter().flat_map(|scope| scope.tables));
    scrub(&options.connect(job.address, timeouts)?, &Vec::from_iter(tables), level)
}

/// All tables that earlier erasures may have changed, not counting what triggers did.
fn whole_store(store: &StoreConfig, timeouts: Timeouts) -> Result<Option<StoreScope>> {
    let scope = ScrubScope::of(&PostgresDatabase::read(store, timeouts)?, [&*store.name].into_iter(), BTreeSet::new())?;
    Ok(scope.0.into_values().next())
}

fn scrub(db: &Connection, tables: &[Oid], level: ScrubLevel) -> Result<StoreLimit> {
    // A parent's statistics sample its children's rows, so it is analyzed too.
    let sql = "WITH RECURSIVE family (oid) AS (
                   SELECT unnest($1) UNION SELECT inhparent FROM pg_inherits JOIN family ON inhrelid = oid)
               SELECT oid FROM family";
    let with_parents: Vec<Oid> = db.column(sql, &[(&tables, Type::OID_ARRAY)])?;
    let denied = not_maintainable(db, &with_parents)?;
    ensure!(denied.is_empty(), "the role may not vacuum {}: it must own them, or the database", quoted_list(denied));

    let sql = "SELECT oid FROM pg_class WHERE oid = ANY ($1) AND relkind IN ('r', 'm')";
    let stored: Vec<Oid> = db.column(sql, &[(&tables, Type::OID_ARRAY)])?;
    vacuum::remove_old_rows(db, &stored)?;
    let mut are_statistics_clear = statistics::renew(db, &with_parents)?;
    if level == ScrubLevel::Rewrite {
        vacuum::rewrite(db, &stored)?;
        are_statistics_clear &= statistics::rewrite(db)?;
    }
    let mut limit = limit_at(level);
    if !are_statistics_clear {
        limit.out_of_reach.insert("statistics".to_owned());
    }
    Ok(limit)
}

/// The limit that every scrub at this level has.
pub fn limit_at(level: ScrubLevel) -> StoreLimit {
    let scrub = if level == ScrubLevel::Rewrite { ScrubState::Rewritten } else { ScrubState::Vacuumed };
    StoreLimit { scrub, out_of_reach: OUT_OF_REACH.map(str::to_owned).into() }
}
