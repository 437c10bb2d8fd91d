//! What every kind of store can do: say what it covers, select rows, erase them, scrub and be scanned.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::row::{Row, Rows};
use crate::base::error::Kind;
use crate::base::names::stored_as_text;
use crate::base::time::Timestamp;
use crate::ledger::Ledger;
use crate::ledger::attachments::Attachment;
use crate::ledger::store_scrubs::PendingScrub;
use crate::proof::limits::StoreLimit;
use crate::proof::receipt::{RowCounts, StoreNote};
use crate::scan::Scan;
use crate::sqlite_file::scrub::Method;
use crate::stores::discover::draft_map::TableOutline;
use crate::stores::map::keep::Keep;
use crate::stores::map::preset::Preset;
use crate::stores::map::{Map, Rule};

pub trait Backend {
    /// Checks what `store add` was given.
    fn locate(&self, given: &str, settings: &Settings, timeouts: Timeouts) -> Result<Address>;

    /// The preset's map for this kind of store.
    fn preset(&self, preset: Preset) -> Option<&'static str>;

    /// The presets that are worth trying on what `store add` was given.
    fn likely_presets(&self, _given: &str) -> Result<Vec<Preset>> {
        Ok(Preset::VARIANTS.iter().copied().filter(|&preset| self.preset(preset).is_some()).collect())
    }

    /// The same for any two stores that are one database under two names.
    fn identity(&self, store: &Attachment) -> String;

    /// For two stores of one identity: whether they are one database, and not a copy and its original.
    fn confirm_same(&self, _one: &Attachment, _other: &Attachment, _timeouts: Timeouts) -> Result<bool> {
        Ok(true)
    }

    /// Opens the database that a store is in, with one snapshot for all that is read.
    fn read(&self, store: &Attachment, timeouts: Timeouts) -> Result<Box<dyn Reader>>;

    fn begin(&self, store: &Attachment, timeouts: Timeouts, purpose: Purpose) -> Result<Box<dyn Eraser>>;

    /// An error leaves the scrub pending. `attached` is `None` for a store that has been removed.
    fn scrub(
        &self,
        pending: &PendingScrub,
        attached: Option<&Attachment>,
        method: Method,
        timeouts: Timeouts,
    ) -> Result<Scrubbed>;

    fn scan(&self, store: &Attachment, timeouts: Timeouts, scan: &mut Scan);
}

/// One database, which several stores' maps may describe. A `store` is the name of one that was fitted.
pub trait Reader {
    /// Checks a store's map against the tables as they are now, and against its pins.
    fn fit(&mut self, store: &Attachment, map: Map) -> Result<()>;

    /// What the map's names mean now, for `fit` to compare with later.
    fn fingerprint(&self, store: &str) -> Result<String>;

    /// Runs the map on the rows, and refuses one that is not safe to erase by.
    fn try_map(&self, store: &str) -> Result<Vec<TableStanding>>;

    /// The tables that a map could name.
    fn outline(&self, _store: &Attachment) -> Result<Vec<TableOutline>> {
        bail!(Kind::InvalidInput.because("this kind of store takes a preset, and no map").field("path"))
    }

    /// The tables that a request may name, as the database spells them.
    fn requestable(&self, store: &str) -> Vec<String>;

    /// What the map says of each table that may hold personal data.
    fn roles(&self, store: &str) -> Result<Vec<Role>>;

    /// Visits the rows of a listing, as text. A null is empty.
    fn list(&self, store: &str, listing: Listing<'_>, visit: &mut dyn FnMut(&[String])) -> Result<()>;

    /// What a store's receipts and exports call the table of a `Row`.
    fn table_name<'t>(&self, _store: &str, table: &'t str) -> &'t str {
        table
    }

    /// The columns of a row that any fitted map calls secret.
    fn secret_columns(&self, _row: &Row) -> Vec<&str> {
        Vec::new()
    }

    /// What may still hold a target's data once `to_delete` is gone.
    fn gaps(&self, store: &str, selector: Selector<'_>, to_delete: &Rows) -> Result<Gaps>;

    /// For each claim, the rows that name its target though the map does not give them to it.
    fn mentions(&self, claims: &[Claim<'_>]) -> Result<Vec<Rows>> {
        Ok(vec![Rows::new(); claims.len()])
    }

    /// The id of each of these rows that should have a history in a companion file, and whether it has.
    fn histories(&self, _store: &str, _rows: &Rows) -> Result<Vec<(String, bool)>> {
        Ok(Vec::new())
    }

    /// For each selector, the rows that the map itself gives.
    fn matching(&self, store: &str, selectors: &[Selector<'_>]) -> Result<Vec<Matched>>;

    /// The rows that point at these by a foreign key.
    fn dependents(&self, rows: &Rows) -> Result<Vec<Link>>;

    /// Those of `among` without which the map would no longer find `rows`, or that these belong to.
    fn found_through(&self, _store: &str, _rows: &Rows, _among: &Rows) -> Result<Rows> {
        Ok(Rows::new())
    }

    /// Those of the rows that some map gives to some subject.
    fn with_owner(&self, rows: &Rows) -> Result<Rows>;

    /// A subject that the map gives the row to.
    fn owner(&self, store: &str, row: &Row) -> Result<Option<String>>;

    /// The row that this one is only a trace of, and that takes it along.
    fn original(&self, _store: &str, _trace: &Row) -> Result<Option<Row>> {
        Ok(None)
    }

    /// For those of the rows whose table has a `time`: that time, if it can be read.
    fn times(&self, store: &str, rows: &Rows) -> Result<HashMap<Row, Option<Timestamp>>>;

    /// What any map of the database says to keep of a table.
    fn keep(&self, _table: &str) -> Option<&Keep> {
        None
    }

    /// Those of these kept rows that do not yet hold the constants of their `keep`.
    fn not_overwritten(&self, _kept: &Rows) -> Result<Rows> {
        Ok(Rows::new())
    }

    /// The rows of a table by their keys, as `Content` and a scan give those, or else all of them.
    fn rows_with_keys(&self, store: &str, table: &str, keys: Option<&HashSet<&str>>) -> Result<Rows>;

    /// Whether one subject has a part in all of these rows, each of which has an owner.
    fn have_common_owner(&self, store: &str, rows: &Rows) -> Result<bool>;

    /// Visits the values in which the map looks for ids. It may leave out those unlike any of `subjects`.
    fn each_id_holder(&self, store: &str, subjects: &[&str], visit: &mut dyn FnMut(&str)) -> Result<()>;

    fn each_row(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()>;
}

/// A transaction, which rolls back when dropped.
pub trait Eraser: Reader {
    /// Whether the earlier transaction that gave this ticket committed.
    fn has_committed(&self, ticket: &str) -> Result<bool>;

    /// The files beside the database that this transaction spans, by path. Each commits by itself.
    fn companions(&self) -> Vec<(&str, &dyn Eraser)> {
        Vec::new()
    }

    /// The companion that `commit` would commit in the database's place, and its share of the doomed rows.
    fn first_portion(&self, _to_delete: &Rows) -> Option<(&str, Rows)> {
        None
    }

    /// Deletes and overwrites exactly these rows and checks the outcome, or names what stands in the way.
    fn erase(&self, deletion: &Deletion<'_>) -> Result<Erased>;

    /// After an error it is not known whether it committed.
    fn commit(self: Box<Self>, deletion: &Deletion<'_>) -> Result<Commit>;
}

/// What `store add` was given beside the address and the map.
#[derive(Clone, Default)]
pub struct Settings {
    pub preset: Option<Preset>,
    pub schema: Option<String>,
    pub scrub: Option<ScrubLevel>,
    pub key: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ScrubLevel {
    #[default]
    Vacuum,
    Rewrite,
}

pub struct Address {
    pub path: String,
    /// As it was named, where that may come to lead elsewhere.
    pub given: Option<String>,
    /// For the store's `options`.
    pub options: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Timeouts {
    pub lock: Duration,
    map: Option<Duration>,
}

impl Timeouts {
    const MAP: Duration = Duration::from_secs(30);
    const BYTES_PER_FURTHER_SECOND: u64 = 10_000_000;

    pub fn of(ledger: &Ledger) -> Self {
        Self { lock: ledger.wait, map: ledger.map_timeout }
    }

    pub fn waiting(lock: Duration) -> Self {
        Self { lock, map: None }
    }

    /// For one query of a map, in a database of this size.
    pub fn map(self, bytes: u64) -> Duration {
        self.map.unwrap_or(Self::MAP + Duration::from_secs(bytes / Self::BYTES_PER_FURTHER_SECOND))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It must fail wherever the real run would, and never commits.
    DryRun,
    Real,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Selector<'a> {
    Subject(&'a str),
    /// The rows that a request's id names, with those that belong to them.
    Key {
        table: &'a str,
        id: &'a str,
    },
    Orphans,
}

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub store: &'a str,
    pub selector: Selector<'a>,
    /// The same for the claims of all of one person's ids.
    pub whose: Selector<'a>,
}

impl<'a> Claim<'a> {
    pub fn new(store: &'a str, selector: Selector<'a>) -> Self {
        Self { store, selector, whose: selector }
    }
}

/// A table under a map.
pub struct Role {
    /// As a `Row` has it.
    pub table: Rc<str>,
    pub rule: Rule,
    /// Whether its key is the subject's id, so that a row stands for a person.
    pub is_person: bool,
    /// The tables whose rows take its rows along.
    pub parents: Vec<Rc<str>>,
    /// The one of them that its `belongs_to` names.
    pub whole: Option<Rc<str>>,
    /// The other tables that it points at, or that its `where` reads.
    pub loose_parents: Vec<Rc<str>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Listing<'a> {
    Aliases,
    /// An id may come more than once.
    Subjects,
    /// The names that hold the pattern.
    Names,
    /// For each row of this table, its record's columns and then its time. A record's rows come together.
    Records(&'a str),
}

#[derive(Default)]
pub struct Matched {
    pub rows: Rows,
    /// Those of them that the map says are also someone else's.
    pub shared: Rows,
}

pub struct Link {
    pub parent: Row,
    pub child: Row,
    pub tie: OnDelete,
    /// Whether the child's `keep` overwrites the reference.
    pub is_cut_by_keep: bool,
}

/// What deleting a parent does to its child.
#[derive(Clone, Copy, PartialEq)]
pub enum OnDelete {
    Cascade,
    /// The child stays, and loses its reference.
    Clear,
    /// The parent cannot go without it.
    Restrict,
}

pub struct Content {
    /// The row's key, for people.
    pub key: String,
    /// Its columns, as a JSON object.
    pub json: String,
}

#[derive(Clone, Default)]
pub struct Gaps {
    pub uncovered: Vec<String>,
    pub rows_without_subject: RowCounts,
    pub out_of_reach: Vec<String>,
    pub notes: Vec<StoreNote>,
}

pub struct Deletion<'a> {
    pub claims: &'a [Claim<'a>],
    pub to_delete: &'a Rows,
    /// These stay, with the constants of their `keep`.
    pub overwritten: &'a Rows,
    /// These may not change in any way.
    pub held: &'a Rows,
}

/// Two notes that only the backend reads.
pub struct Erased {
    /// For `has_committed`, should this process die before it marks the commit.
    pub ticket: String,
    /// For `scrub`.
    pub scrub_state: String,
}

pub enum Commit {
    Done,
    /// It committed, and the claims may select more: rows that were written meanwhile, or had to wait.
    Overtaken,
    /// It committed, and a write that began before may yet add a row. The erasure must be run again.
    Unsettled(anyhow::Error),
    /// It is certain that nothing was committed.
    Refused(anyhow::Error),
}

#[derive(Default)]
pub struct Scrubbed {
    pub method: Option<Method>,
    /// `None` if the scrub is complete.
    pub limit: Option<StoreLimit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TableCoverage {
    Covered,
    /// A full-text index that follows its table.
    Derived,
    NotPersonal,
    RequestOnly,
    Uncovered,
}

stored_as_text!(TableCoverage);

/// How a table stands under a map.
#[derive(Serialize)]
pub struct TableStanding {
    pub table: String,
    pub coverage: TableCoverage,
    pub id_column: Option<String>,
    /// Rows that no subject's erasure will reach, orphans among them.
    pub rows_without_subject: u64,
    pub obstacle: Option<String>,
    /// Its condition reads another table, and nothing says which of its rows are orphans.
    #[serde(skip)]
    pub lacks_orphans: bool,
}
