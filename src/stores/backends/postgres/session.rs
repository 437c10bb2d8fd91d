//! One transaction in a PostgreSQL database, with the maps that have been fitted to it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::{Context, Result};

use super::bind::Fitted;
use super::catalog::Catalog;
use super::connection::Connection;
use super::options::Options;
use super::scrub::ScrubScope;
use super::ticket;
use crate::base::time::Timestamp;
use crate::ledger::attachments::Attachment;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{
    Claim, Commit, Content, Deletion, Erased, Eraser, Gaps, Link, Listing, Matched, Purpose, Reader, Role, Selector,
    TableStanding, Timeouts,
};
use crate::stores::discover::draft_map::TableOutline;
use crate::stores::engine::select::match_all;
use crate::stores::map::Map;
use crate::stores::map::keep::Keep;

pub const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ";
/// "forgetct" in ASCII.
const ERASURE_LOCK: i64 = 0x666f_7267_6574_6374;

pub struct Session {
    pub(super) db: Connection,
    pub(super) catalog: Catalog,
    /// The role's search path.
    pub(super) schemas: Vec<String>,
    pub(super) maps: BTreeMap<String, Fitted>,
    pub(super) time_limit: Duration,
    purpose: Purpose,
}

impl Session {
    pub fn read(store: &Attachment, timeouts: Timeouts) -> Result<Self> {
        let db = Options::of(store)?.connect(&store.path, timeouts)?;
        db.run(&format!("{BEGIN} READ ONLY"))?;
        Self::load(db, timeouts, Purpose::DryRun)
    }

    pub fn begin(store: &Attachment, timeouts: Timeouts, purpose: Purpose) -> Result<Self> {
        let db = Options::of(store)?.connect(&store.path, timeouts)?;
        if purpose == Purpose::Real {
            // The session of a killed run may still be committing. Our snapshot must come after it.
            db.run(&format!("SELECT pg_advisory_lock({ERASURE_LOCK})")).context("another erasure is under way")?;
        }
        db.run(BEGIN)?;
        Self::load(db, timeouts, purpose)
    }

    fn load(db: Connection, timeouts: Timeouts, purpose: Purpose) -> Result<Self> {
        let catalog = Catalog::read(&db)?;
        let schemas = db.value("SELECT current_schemas(false)::text[]", &[])?;
        Ok(Self { time_limit: timeouts.map(catalog.bytes()), maps: BTreeMap::new(), db, catalog, schemas, purpose })
    }

    pub(super) fn map(&self, store: &str) -> Result<&Fitted> {
        self.maps.get(store).with_context(|| format!("the store {store} is not open"))
    }

    pub(super) fn claimed(&self, claims: &[Claim<'_>]) -> Result<Vec<Matched>> {
        match_all(self, claims)
    }
}

impl Drop for Session {
    /// Its snapshot would hold up the scrub. If this fails, the connection is closed.
    fn drop(&mut self) {
        _ = self.db.run("ROLLBACK");
    }
}

impl Reader for Session {
    fn fit(&mut self, store: &Attachment, map: Map) -> Result<()> {
        let fitted = Fitted::new(self, store, map)?;
        self.maps.insert(store.name.clone(), fitted);
        Ok(())
    }

    fn fingerprint(&self, store: &str) -> Result<String> {
        Ok(serde_json::to_string(&self.map(store)?.fingerprint)?)
    }

    fn try_map(&self, store: &str) -> Result<Vec<TableStanding>> {
        let map = self.map(store)?;
        self.in_scope(map).into_iter().map(|table| self.standing(map, table)).collect()
    }

    fn outline(&self, store: &Attachment) -> Result<Vec<TableOutline>> {
        Ok(super::outline::of(&self.catalog, &Options::of(store)?.schema))
    }

    fn requestable(&self, store: &str) -> Vec<String> {
        let tables = self.maps.get(store).into_iter().flat_map(|map| self.mapped(map));
        let with_ids = tables.filter(|(_, mapped)| !mapped.rule.id_columns().is_empty());
        with_ids.map(|(table, _)| self.table_name(store, &table.full_name).to_owned()).collect()
    }

    fn table_name<'t>(&self, store: &str, table: &'t str) -> &'t str {
        self.maps.get(store).map_or(table, |map| map.shown(table))
    }

    fn secret_columns(&self, row: &Row) -> Vec<&str> {
        let entries = self.maps.values().flat_map(|map| self.mapped(map));
        let covering = entries.filter(|(table, _)| table.members.contains(&super::ctids::stored_in(row)));
        covering.flat_map(|(_, mapped)| &mapped.rule.secret).map(String::as_str).collect()
    }

    fn roles(&self, store: &str) -> Result<Vec<Role>> {
        Ok(self.roles_under(self.map(store)?))
    }

    fn list(&self, store: &str, listing: Listing<'_>, visit: &mut dyn FnMut(&[String])) -> Result<()> {
        self.each_listed(self.map(store)?, listing, visit)
    }

    fn owner(&self, store: &str, row: &Row) -> Result<Option<String>> {
        self.owner_of(self.map(store)?, row)
    }

    fn times(&self, store: &str, rows: &Rows) -> Result<HashMap<Row, Option<Timestamp>>> {
        self.times_of(self.map(store)?, rows)
    }

    fn keep(&self, table: &str) -> Option<&Keep> {
        self.keeping(table)
    }

    fn not_overwritten(&self, kept: &Rows) -> Result<Rows> {
        self.yet_to_overwrite(kept)
    }

    fn rows_with_keys(&self, store: &str, table: &str, keys: Option<&HashSet<&str>>) -> Result<Rows> {
        self.keyed(self.map(store)?, table, keys)
    }

    fn gaps(&self, store: &str, selector: Selector<'_>, to_delete: &Rows) -> Result<Gaps> {
        let map = self.map(store)?;
        Ok(match selector {
            Selector::Subject(_) => self.gaps_for_subject(map, to_delete),
            Selector::Key { .. } | Selector::Orphans => self.gaps_for_key(map, to_delete)?,
        })
    }

    fn matching(&self, store: &str, selectors: &[Selector<'_>]) -> Result<Vec<Matched>> {
        self.match_all(self.map(store)?, selectors)
    }

    fn dependents(&self, rows: &Rows) -> Result<Vec<Link>> {
        self.links_from(rows)
    }

    fn found_through(&self, store: &str, rows: &Rows, among: &Rows) -> Result<Rows> {
        self.parents_among(self.map(store)?, rows, among)
    }

    fn with_owner(&self, rows: &Rows) -> Result<Rows> {
        self.owned_among(rows)
    }

    fn have_common_owner(&self, store: &str, rows: &Rows) -> Result<bool> {
        self.share_an_owner(self.map(store)?, rows)
    }

    fn each_id_holder(&self, store: &str, subjects: &[&str], visit: &mut dyn FnMut(&str)) -> Result<()> {
        self.each_value_read(self.map(store)?, subjects, visit)
    }

    fn each_row(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        self.each_content(rows, visit)
    }
}

impl Eraser for Session {
    fn has_committed(&self, ticket: &str) -> Result<bool> {
        ticket::has_committed(&self.db, ticket)
    }

    fn erase(&self, deletion: &Deletion<'_>) -> Result<Erased> {
        let touched = self.delete(deletion, self.purpose)?;
        let scrub_state = ScrubScope::of(self, deletion.claims.iter().map(|claim| claim.store), touched)?;
        let has_work = self.purpose == Purpose::Real && !deletion.to_delete.is_empty();
        let ticket = if has_work { ticket::issue(&self.db)? } else { String::new() };
        Ok(Erased { ticket, scrub_state: serde_json::to_string(&scrub_state)? })
    }

    fn commit(self: Box<Self>, deletion: &Deletion<'_>) -> Result<Commit> {
        if let Some(refusal) = self.db.commit().context("cannot commit")? {
            return Ok(Commit::Refused(refusal.context("cannot commit")));
        }
        // If the count fails, erasing again either finds the rows or fails for the same cause.
        Ok(self.settle(deletion).unwrap_or(Commit::Overtaken))
    }
}
