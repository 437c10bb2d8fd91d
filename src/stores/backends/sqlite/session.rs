//! One transaction on an SQLite file, with the maps that have been fitted to it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rusqlite::{Connection, ErrorCode};

use super::bind::Fitted;
use super::compile::{Compiled, Compiler, Write};
use super::foreign_keys::{self, ForeignKey};
use super::table::Table;
use crate::base::time::Timestamp;
use crate::ledger::attachments::Attachment;
use crate::sqlite_file::{self, Deadline, Query, catalog};
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{
    Commit, Content, Deletion, Erased, Eraser, Gaps, Link, Listing, Matched, OnDelete, Purpose, Reader, Role, Selector,
    TableStanding, Timeouts,
};
use crate::stores::discover::draft_map::TableOutline;
use crate::stores::map::Map;
use crate::stores::map::keep::Keep;

const STATEMENTS_CACHED: usize = 2_048;
/// A row is read to be selected, to be hashed and to be deleted. This holds the pages of a purge's portion.
const CACHE_KIB: i64 = 32 * 1_024;

pub struct Session {
    pub(super) db: Connection,
    pub(super) tables: BTreeMap<String, Table>,
    pub(super) foreign_keys: Vec<ForeignKey>,
    pub(super) maps: BTreeMap<String, Fitted>,
    /// False in a rehearsal whose outcome the schema alone foretells.
    pub(super) deletes: bool,
    pub(super) purpose: Purpose,
    compiler: Compiler,
    time_limit: Duration,
    deadline: Deadline,
}

impl Session {
    pub fn read(path: &Path, timeouts: Timeouts) -> Result<Self> {
        let deadline = Deadline::default();
        Self::load(
            sqlite_file::open_untouched_until(path, timeouts.lock, deadline.clone())?,
            "BEGIN",
            timeouts,
            deadline,
        )
    }

    /// Only running a trigger, clearing a reference or overwriting a row shows what that does. So for those
    /// alone a rehearsal takes the write lock, deletes, and rolls back.
    pub fn begin(path: &Path, timeouts: Timeouts, purpose: Purpose, overwrites: bool) -> Result<Self> {
        if purpose == Purpose::DryRun && !overwrites {
            let reading = Self::read(path, timeouts)?;
            sqlite_file::require_safe_to_write(&reading.db, path)?;
            if !reading.has_side_effects()? {
                return Ok(reading);
            }
        }
        let deadline = Deadline::default();
        let db = sqlite_file::open_until(path, timeouts.lock, Some(deadline.clone()))?;
        sqlite_file::require_safe_to_write(&db, path)?;
        // Rows go in no particular order, so foreign keys are checked at the commit.
        let session = Self::load(db, "BEGIN IMMEDIATE; PRAGMA defer_foreign_keys = ON", timeouts, deadline)?;
        Ok(Self { deletes: true, purpose, ..session })
    }

    fn load(mut db: Connection, begin: &str, timeouts: Timeouts, deadline: Deadline) -> Result<Self> {
        // Temporary tables hold ids and text, which must reach no file.
        db.execute_batch(&format!("PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON; {begin}"))?;
        db.pragma_update(None, "cache_size", -CACHE_KIB)?;
        db.set_prepared_statement_cache_capacity(STATEMENTS_CACHED);
        let compiler = Compiler::watching(&mut db)?;
        let mut tables = BTreeMap::new();
        for info in catalog::tables(&db)?.into_iter().filter(|info| !info.is_internal()) {
            let mut table = Table::new(&db, info);
            table.on_delete = compiler.delete_from(&db, &table);
            tables.insert(table.info.name.clone(), table);
        }
        Ok(Self {
            foreign_keys: foreign_keys::declared(&db, &tables)?,
            time_limit: timeouts.map(db.logical_size()?),
            maps: BTreeMap::new(),
            deletes: false,
            purpose: Purpose::DryRun,
            db,
            tables,
            compiler,
            deadline,
        })
    }

    fn has_side_effects(&self) -> Result<bool> {
        let has_trigger =
            self.db.any("SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND sql LIKE '%delete%'", [])?;
        Ok(has_trigger || self.foreign_keys.iter().any(|key| key.tie == OnDelete::Clear))
    }

    /// Runs SQL that a map or the application wrote, and that therefore may never end.
    pub(super) fn timed<T>(&self, statement: impl FnOnce() -> rusqlite::Result<T>) -> Result<T> {
        let (outcome, is_late) = self.deadline.within(self.time_limit, statement);
        outcome.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) if is_late => anyhow!(
                "a query passed the time limit of {} s; mend the map, or raise --map-timeout",
                self.time_limit.as_secs_f64()
            ),
            _ => error.into(),
        })
    }

    pub(super) fn compile(&self, query: &str) -> Result<Compiled> {
        self.compiler.query(&self.db, query)
    }

    pub(super) fn writes_of(&self, statement: &str) -> Result<Vec<Write>, String> {
        self.compiler.writes_of(&self.db, statement)
    }

    /// Tables are named without regard to ASCII case, as in SQL.
    pub(super) fn table(&self, name: &str) -> Option<&Table> {
        super::table::find(&self.tables, name)
    }

    pub(super) fn map(&self, store: &str) -> Result<&Fitted> {
        self.maps.get(store).with_context(|| format!("the store {store} is not open"))
    }
}

impl Reader for Session {
    fn fit(&mut self, store: &Attachment, map: Map) -> Result<()> {
        self.add_stand_ins(&map)?;
        let fitted = Fitted::new(self, store, map)?;
        self.maps.insert(store.name.clone(), fitted);
        Ok(())
    }

    fn fingerprint(&self, store: &str) -> Result<String> {
        Ok(serde_json::to_string(&self.map(store)?.fingerprint)?)
    }

    fn try_map(&self, store: &str) -> Result<Vec<TableStanding>> {
        let map = self.map(store)?;
        self.tables.values().map(|table| self.standing(map, table)).collect()
    }

    fn outline(&self, _: &Attachment) -> Result<Vec<TableOutline>> {
        self.tables_outlined()
    }

    fn requestable(&self, store: &str) -> Vec<String> {
        let tables = self.maps.get(store).into_iter().flat_map(|map| &map.tables);
        tables.filter(|(_, mapped)| !mapped.rule.id_columns().is_empty()).map(|(name, _)| name.clone()).collect()
    }

    fn secret_columns(&self, row: &Row) -> Vec<&str> {
        let entries = self.maps.values().filter_map(|map| map.tables.get(&*row.table));
        entries.flat_map(|mapped| &mapped.rule.secret).map(String::as_str).collect()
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
        self.keeping(table).map(|(keep, _)| keep)
    }

    fn not_overwritten(&self, kept: &Rows) -> Result<Rows> {
        self.yet_to_overwrite(kept)
    }

    fn rows_with_keys(&self, _: &str, table: &str, keys: Option<&HashSet<&str>>) -> Result<Rows> {
        self.keyed(table, keys)
    }

    fn gaps(&self, store: &str, selector: Selector<'_>, to_delete: &Rows) -> Result<Gaps> {
        let map = self.map(store)?;
        Ok(match selector {
            Selector::Subject(_) => self.gaps_for_subject(map, to_delete),
            Selector::Key { .. } | Selector::Orphans => self.gaps_for_key(map, to_delete),
        })
    }

    fn matching(&self, store: &str, selectors: &[Selector<'_>]) -> Result<Vec<Matched>> {
        let map = self.map(store)?;
        selectors.iter().map(|&selector| self.match_one(map, selector)).collect()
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

    fn each_id_holder(&self, store: &str, _: &[&str], visit: &mut dyn FnMut(&str)) -> Result<()> {
        self.each_value_read(self.map(store)?, visit)
    }

    fn each_row(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        self.each_content(rows, visit)
    }
}

impl Eraser for Session {
    fn has_committed(&self, ticket: &str) -> Result<bool> {
        self.shows_committed(ticket)
    }

    fn erase(&self, deletion: &Deletion<'_>) -> Result<Erased> {
        let ticket = self.ticket(deletion.to_delete)?;
        let scrub_state = serde_json::to_string(&self.residue(deletion)?)?;
        self.delete(deletion)?;
        Ok(Erased { ticket, scrub_state })
    }

    fn commit(self: Box<Self>, _: &Deletion<'_>) -> Result<Commit> {
        commit(&self.db)
    }
}

pub fn commit(db: &Connection) -> Result<Commit> {
    match db.execute_batch("COMMIT").context("cannot commit") {
        Ok(()) => Ok(Commit::Done),
        // A lock or a foreign key leaves the transaction open, and it rolls back when the connection closes.
        Err(error) if !db.is_autocommit() => Ok(Commit::Refused(error)),
        Err(error) => Err(error),
    }
}
