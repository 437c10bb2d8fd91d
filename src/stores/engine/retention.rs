//! Retention in a store. A conversation is a record with all the rows that belong to it. Its latest activity
//! decides, and it is deleted whole or not at all.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use anyhow::{Result, bail};

use super::cascade::CascadeGraph;
use super::keeps::Keeps;
use super::select::{Selection, Share};
use crate::base::id_forms::Form;
use crate::base::text::quoted;
use crate::base::time::Timestamp;
use crate::proof::receipt::RowCounts;
use crate::stores::api::{Claim, Listing, Row, Rows, Schema, Selector, Session, TableSchema};
use crate::stores::map::{self, Map, PLACEHOLDER, invalid};

/// Returns the tables whose records expire. Fails if the map would let a conversation be deleted in part.
pub fn expiring(schema: &Schema) -> Result<Vec<&TableSchema>> {
    let is_allowed = |table: &TableSchema| table.expires != Some(false);
    let dated = schema.tables.iter().filter(|table| table.has_time && is_allowed(table));
    let above_dated = BTreeSet::from_iter(dated.flat_map(|table| ancestors(schema, table, Parents::All)));
    let may_expire = |table: &TableSchema| {
        let has_times = table.has_time || above_dated.contains(&*table.name);
        has_times && table.expires.unwrap_or(!table.is_person)
    };
    let expiring_ancestor = |table, parents| {
        ancestors(schema, table, parents).into_iter().find(|name| schema.table(name).is_some_and(may_expire))
    };

    let is_root = |table| may_expire(table) && expiring_ancestor(table, Parents::Cascading).is_none();
    let roots = Vec::from_iter(schema.tables.iter().filter(|table| is_root(table)));
    for &table in &roots {
        let name = quoted(&table.name);
        if table.expires.is_none()
            && let Some(parent) = expiring_ancestor(table, Parents::All)
        {
            let parent = quoted(parent);
            bail!(
                invalid(format!("it is not clear whether rows of {name} expire alone, or with those of {parent}"))
                    .hint(format!("give {name} a \"belongs_to\", or give {parent} \"expires\": false"))
            );
        }
        if table.record_columns.is_empty() {
            bail!(invalid(format!("{name} has a \"time\" and no primary key, so it needs an \"id_column\"")));
        }
    }
    Ok(roots)
}

#[derive(Clone, Copy, PartialEq)]
enum Parents {
    /// Only the parents whose deletion takes the child's rows along.
    Cascading,
    All,
}

fn ancestors<'s>(schema: &'s Schema, table: &'s TableSchema, follow: Parents) -> BTreeSet<&'s str> {
    let mut found = BTreeSet::new();
    let mut waiting = vec![table];
    while let Some(child) = waiting.pop() {
        let loose = if follow == Parents::All { &child.loose_parents[..] } else { &[] };
        for parent in child.parents.iter().chain(loose) {
            if *parent != table.name && found.insert(&**parent) {
                waiting.extend(schema.table(parent));
            }
        }
    }
    found
}

/// The records that may be idle: none of their rows in the expiring table is recent. The rows that belong to them
/// are looked at later, under the store's lock.
#[derive(Default)]
pub struct Candidates {
    /// The store's map, if it has a pattern.
    patterned: Option<Map>,
    tables: Vec<String>,
    /// All ids, one after another in one string, since there may be millions.
    ids: String,
    /// Oldest first. Rows of one age share pages, so a purge in this order writes each page only once.
    records: Vec<Candidate>,
    /// Counts the rows of the records that are left because one of their times cannot be read.
    pub undated: RowCounts,
    /// The table and id of the first few of those records.
    pub undated_examples: Vec<(String, String)>,
}

struct Candidate {
    id: Range<u32>,
    table: u32,
    latest: Option<Timestamp>,
}

const MOST_EXAMPLES: usize = 100;

/// The rows of one record that have been listed so far.
#[derive(Default)]
struct ListedRecord {
    parts: Vec<String>,
    rows: u64,
    latest: Option<Timestamp>,
    is_active: bool,
    is_undated: bool,
}

impl Candidates {
    pub fn find(session: &dyn Session, store: &str, map: Map, cutoff: Timestamp) -> Result<Self> {
        let foreign_names = names_outside_pattern(session, store, &map)?;
        let mut found = Self { patterned: map.pattern.is_some().then_some(map), ..Self::default() };
        let schema = session.schemas().of(store)?;
        for table in expiring(schema)? {
            found.tables.push(schema.display_name(&table.name).to_owned());
            let mut record = ListedRecord::default();
            session.list(store, Listing::Records(&table.name), &mut |values| {
                let Some((time, parts)) = values.split_last() else { return };
                if parts.first().is_some_and(|name| foreign_names.contains(name)) {
                    return;
                }
                if record.parts != parts {
                    found.add(std::mem::replace(
                        &mut record,
                        ListedRecord { parts: parts.to_vec(), ..ListedRecord::default() },
                    ));
                }
                record.rows += 1;
                if table.has_time && !record.is_active {
                    match Timestamp::stored(time) {
                        Some(time) => {
                            record.latest = record.latest.max(Some(time));
                            record.is_active = is_recent(time, cutoff);
                        }
                        None => record.is_undated = true,
                    }
                }
            })?;
            found.add(record);
        }
        found.records.sort_unstable_by_key(|record| (record.table, record.latest, record.id.start));
        Ok(found)
    }

    fn add(&mut self, record: ListedRecord) {
        if record.rows == 0 || record.is_active {
            return;
        }
        let Some(table) = self.tables.last() else { return };
        let id = map::record_id(&record.parts);
        if record.is_undated || record.parts.iter().all(String::is_empty) {
            *self.undated.entry(table.clone()).or_default() += record.rows;
            if self.undated_examples.len() < MOST_EXAMPLES {
                self.undated_examples.push((table.clone(), id));
            }
        // Records beyond 4 GiB of ids wait for the next policy run.
        } else if let Ok(end) = u32::try_from(self.ids.len() + id.len()) {
            let table = self.tables.len() as u32 - 1;
            self.records.push(Candidate { id: self.ids.len() as u32..end, table, latest: record.latest });
            self.ids.push_str(&id);
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    fn claims<'a>(&'a self, store: &'a str, positions: Range<usize>) -> Vec<Claim<'a>> {
        let claim = |Candidate { id, table, .. }: &Candidate| {
            let id = &self.ids[id.start as usize..id.end as usize];
            Claim::new(store, Selector::Key { table: &self.tables[*table as usize], id })
        };
        self.records[positions].iter().map(claim).collect()
    }
}

/// Returns the names in the store that do not fit its pattern. They are the application's own, or another store's.
fn names_outside_pattern(session: &dyn Session, store: &str, map: &Map) -> Result<HashSet<String>> {
    let mut outside = HashSet::new();
    if map.pattern.as_deref().is_some_and(|pattern| pattern != PLACEHOLDER) {
        session.list(store, Listing::Names, &mut |names| {
            outside.extend(names.iter().filter(|name| map.subject_in(name).is_none()).cloned());
        })?;
    }
    Ok(outside)
}

/// Returns those of the rows whose names do not fit the pattern of their table's edge, and that have no other owner.
fn rows_outside_edge_patterns(session: &dyn Session, store: &str, rows: &Rows) -> Result<Rows> {
    let mut outside = Rows::new();
    for table in &session.schemas().of(store)?.tables {
        let Some(edge) = table.owned_via.as_ref().filter(|edge| edge.pattern.is_some()) else { continue };
        session.field_values(store, &table.name, &edge.field, Some(rows), &mut |row, names| {
            if names.iter().all(|name| edge.parent_value(name).is_none()) {
                outside.insert(row.clone());
            }
        })?;
    }
    Ok(&outside - &session.with_owner(&outside)?)
}

/// What a purge must leave in a store, however old it is.
pub struct Protected<'a> {
    /// The rows under a legal hold.
    pub rows: &'a Rows,
    /// The rows whose children in other stores are not idle.
    pub with_active_children: &'a Rows,
    /// The held people's ids, or `None` if no hold applies to the store.
    pub ids: Option<Vec<&'a str>>,
    /// Set if a hold has lost its subject's id, so that any row may be theirs.
    pub covers_all: bool,
}

/// Answers what a purge must know about who owns a conversation.
struct Owners<'a> {
    session: &'a dyn Session,
    store: &'a str,
    patterned: Option<&'a Map>,
    /// The forms of the held people's ids, or `None` if no hold applies.
    held_forms: Option<HashSet<Form>>,
    /// The candidates' rows that have an owner. This is only filled under a hold.
    owned: Rows,
}

impl Owners<'_> {
    /// Whether the store was attached for a pattern, and the record with this id and these rows does not fit it.
    fn is_outside_pattern(&self, id: &str, own_rows: &[&Row]) -> Result<bool> {
        let (Some(map), Some(row)) = (self.patterned, own_rows.first()) else { return Ok(false) };
        if map.pattern.as_deref() == Some(PLACEHOLDER) || map.subject_in(id).is_some() {
            return Ok(false);
        }
        Ok(self.session.owner(self.store, row)?.is_none())
    }

    /// Whether a hold applies, and the store cannot say that none of the record's `rows` is the held person's.
    fn may_be_held(&self, rows: &Rows, own_rows: &[&Row]) -> Result<bool> {
        let (Some(held_forms), Some(row)) = (&self.held_forms, own_rows.first()) else { return Ok(false) };
        if !rows.is_subset(&self.owned) {
            return Ok(true);
        }
        if self.patterned.and_then(|map| map.pattern.as_deref()) != Some(PLACEHOLDER) {
            return Ok(false);
        }
        // Under the pattern `{subject}` every name passes for an owner, even `conversation_1`.
        Ok(self.session.owner(self.store, row)?.is_none_or(|owner| !held_forms.contains(&Form::of(&owner))))
    }
}

pub fn is_recent(time: Timestamp, cutoff: Timestamp) -> bool {
    time.at_the_latest() > cutoff
}

/// The idle conversations among some candidates.
pub struct IdleRecords<'a> {
    /// The rows of all the conversations, as a single share.
    pub selection: Selection,
    /// The claims of the conversations that are deleted.
    pub claims: Vec<Claim<'a>>,
    /// How many rows were looked at.
    pub rows_read: usize,
}

pub fn select_idle<'a>(
    session: &dyn Session,
    store: &'a str,
    candidates: &'a Candidates,
    portion: Range<usize>,
    cutoff: Timestamp,
    protected: &Protected<'_>,
) -> Result<IdleRecords<'a>> {
    let claims = &candidates.claims(store, portion);
    let held = protected.rows;
    let matched = session.select_claims(claims)?;
    let keeps = Keeps::decide(session, claims, &matched)?;
    let roots = matched.iter().flat_map(|matched| &matched.rows).cloned().collect();
    let cascades = CascadeGraph::from(session, &roots, &keeps)?;
    let reached = cascades.with_descendants(roots);
    let owners = Owners {
        session,
        store,
        patterned: candidates.patterned.as_ref(),
        held_forms: protected.ids.as_ref().map(|ids| ids.iter().map(|id| Form::of(id)).collect()),
        owned: if protected.ids.is_some() { session.with_owner(&reached)? } else { Rows::new() },
    };
    let schema = session.schemas().of(store)?;
    let times = session.times(store, &reached)?;
    let foreign = rows_outside_edge_patterns(session, store, &reached)?;
    let mut share = Share::default();
    let mut due = Vec::new();
    let mut going = Vec::new();
    let mut rows_read = 0;
    for (claim, matched) in claims.iter().zip(matched) {
        let Selector::Key { table, id } = claim.selector else { continue };
        let rows = cascades.with_descendants(matched.rows);
        rows_read += rows.len();
        let own_rows = Vec::from_iter(rows.iter().filter(|row| schema.display_name(&row.table) == table));
        let own_times = Vec::from_iter(rows.iter().filter_map(|row| times.get(row).copied()));
        if own_times.iter().flatten().any(|&time| is_recent(time, cutoff))
            || !rows.is_disjoint(protected.with_active_children)
            || owners.is_outside_pattern(id, &own_rows)?
            || own_rows.iter().any(|row| foreign.contains(row))
        {
            continue;
        }
        let is_held = |row: &Row| held.contains(row) || cascades.links_to(row).any(|link| held.contains(&link.child));
        if own_times.is_empty() || own_times.contains(&None) {
            share.undated.extend(rows);
        } else if protected.covers_all || rows.iter().any(is_held) || owners.may_be_held(&rows, &own_rows)? {
            share.held.extend(rows);
        } else if !matched.shared.is_empty() || cascades.restrictions(&rows).next().is_some() {
            share.shared.extend(rows);
        } else {
            due.push(*claim);
            going.extend(rows);
        }
    }
    (share.kept, share.taken) = Rows::from_iter(going).into_iter().partition(|row| keeps.is_kept(row));
    let to_delete = share.taken.clone();
    let overwrites = keeps.overwrites(session, &share.kept)?;
    Ok(IdleRecords {
        selection: Selection { shares: vec![share], to_delete, overwrites, keeps, cascades },
        claims: due,
        rows_read,
    })
}

/// Cuts the candidates into portions that each take a short transaction and little memory.
pub struct Portions {
    left: Option<Range<usize>>,
    size: usize,
}

impl Portions {
    const FIRST_RECORDS: usize = 64;
    const ROWS: usize = 40_000;

    /// There is a first portion even with no candidates, because it may have to finish a purge that was stopped.
    pub fn of(candidates: usize) -> Self {
        Self { left: Some(0..candidates), size: Self::FIRST_RECORDS }
    }

    pub fn current(&self) -> Option<Range<usize>> {
        self.left.as_ref().map(|left| left.start..left.end.min(left.start + self.size))
    }

    /// Goes on to the next portion, and sizes it by how many rows the current one had.
    pub fn advance(&mut self, rows_read: usize) {
        self.left = self.left.take().map(|left| left.start + self.size..left.end).filter(|left| !left.is_empty());
        self.size = (self.size * Self::ROWS / rows_read.max(self.size)).clamp(1, self.size * 8);
    }
}
