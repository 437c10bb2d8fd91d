//! Retention in a store. A conversation is a record with all that belongs to it, and goes whole, by its
//! latest activity, or not at all.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, bail};

use super::cascade::CascadeGraph;
use super::select::{Selection, Share, match_all};
use crate::base::text::quoted;
use crate::base::time::Timestamp;
use crate::proof::receipt::RowCounts;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Claim, Listing, Reader, Role, Selector};
use crate::stores::map::{self, invalid};

/// The tables whose records expire. Fails where a conversation could go in part.
pub fn expiring(roles: &[Role]) -> Result<Vec<&Role>> {
    let named = |table: &str| roles.iter().find(|role| *role.table == *table);
    let ancestors = |role: &'_ Role, with_loose: bool| {
        let mut found = BTreeSet::new();
        let mut waiting = vec![role.table.clone()];
        while let Some(table) = waiting.pop() {
            let Some(child) = named(&table) else { continue };
            let parents = child.parents.iter().chain(child.loose_parents.iter().filter(|_| with_loose));
            waiting.extend(parents.filter(|&parent| *parent != role.table && found.insert(parent.clone())).cloned());
        }
        found
    };
    let is_unbarred = |role: &Role| !role.rule.never_expires();
    let dated = Vec::from_iter(roles.iter().filter(|role| role.rule.time.is_some() && is_unbarred(role)));
    let above_dated = BTreeSet::from_iter(dated.iter().flat_map(|role| ancestors(role, true)));
    let may_expire = |role: &Role| {
        let has_times = role.rule.time.is_some() || above_dated.contains(&role.table);
        has_times && is_unbarred(role) && role.rule.expires.unwrap_or(!role.is_person)
    };
    let expiring_above =
        |role, with_loose| ancestors(role, with_loose).into_iter().find(|table| named(table).is_some_and(may_expire));

    let roots = Vec::from_iter(roles.iter().filter(|role| may_expire(role) && expiring_above(role, false).is_none()));
    for &role in &roots {
        let name = quoted(&role.table);
        if let Some(parent) = expiring_above(role, true).filter(|_| role.rule.expires.is_none()) {
            let parent = quoted(&parent);
            bail!(
                invalid(format!("it is not clear whether rows of {name} expire alone, or with those of {parent}"))
                    .hint(format!("give {name} a \"belongs_to\", or give {parent} \"expires\": false"))
            );
        }
        if role.rule.record_columns().is_empty() {
            bail!(invalid(format!("{name} has a \"time\" and no primary key, so it needs an \"id_column\"")));
        }
    }
    Ok(roots)
}

/// The records in which no row of the expiring table itself is recent. What belongs to them may be.
#[derive(Default)]
pub struct Candidates {
    tables: Vec<String>,
    /// One text holds all ids, since there may be millions.
    ids: String,
    /// The oldest first. Rows of one age share pages, which a purge in that order writes only once.
    records: Vec<Candidate>,
    /// Rows of records that are no candidates because a time cannot be read.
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
struct Run {
    parts: Vec<String>,
    rows: u64,
    latest: Option<Timestamp>,
    is_active: bool,
    is_undated: bool,
}

impl Candidates {
    pub fn find(reader: &dyn Reader, store: &str, cutoff: Timestamp) -> Result<Self> {
        let mut found = Self::default();
        for role in expiring(&reader.roles(store)?)? {
            found.tables.push(reader.table_name(store, &role.table).to_owned());
            let mut run = Run::default();
            reader.list(store, Listing::Records(&role.table), &mut |values| {
                let Some((time, parts)) = values.split_last() else { return };
                if run.parts != parts {
                    found.add(std::mem::replace(&mut run, Run { parts: parts.to_vec(), ..Run::default() }));
                }
                run.rows += 1;
                if role.rule.time.is_some() && !run.is_active {
                    match Timestamp::stored(time) {
                        Some(time) => {
                            (run.latest, run.is_active) = (run.latest.max(Some(time)), is_recent(time, cutoff))
                        }
                        None => run.is_undated = true,
                    }
                }
            })?;
            found.add(run);
        }
        found.records.sort_unstable_by_key(|record| (record.table, record.latest, record.id.start));
        Ok(found)
    }

    fn add(&mut self, run: Run) {
        let Some(table) = self.tables.last().filter(|_| run.rows > 0 && !run.is_active) else { return };
        let id = map::record_id(&run.parts);
        if run.is_undated || run.parts.iter().all(String::is_empty) {
            *self.undated.entry(table.clone()).or_default() += run.rows;
            if self.undated_examples.len() < MOST_EXAMPLES {
                self.undated_examples.push((table.clone(), id));
            }
        // What does not fit waits for the next run.
        } else if let Ok(end) = u32::try_from(self.ids.len() + id.len()) {
            let table = self.tables.len() as u32 - 1;
            self.records.push(Candidate { id: self.ids.len() as u32..end, table, latest: run.latest });
            self.ids.push_str(&id);
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn claims<'a>(&'a self, store: &'a str, positions: Range<usize>) -> Vec<Claim<'a>> {
        let claim = |Candidate { id, table, .. }: &Candidate| {
            let id = &self.ids[id.start as usize..id.end as usize];
            Claim::new(store, Selector::Key { table: &self.tables[*table as usize], id })
        };
        self.records[positions].iter().map(claim).collect()
    }
}

fn is_recent(time: Timestamp, cutoff: Timestamp) -> bool {
    time.at_the_latest() > cutoff
}

/// The idle conversations among some candidates.
pub struct IdleRecords<'a> {
    /// It has one share.
    pub selection: Selection,
    /// Those of the conversations that go.
    pub claims: Vec<Claim<'a>>,
    /// How many rows were looked at.
    pub rows_read: usize,
}

pub fn select_idle<'a>(
    reader: &dyn Reader,
    store: &str,
    claims: &[Claim<'a>],
    cutoff: Timestamp,
    held: &Rows,
) -> Result<IdleRecords<'a>> {
    let matched = match_all(reader, claims)?;
    let roots = matched.iter().flat_map(|matched| &matched.rows).cloned().collect();
    let cascades = CascadeGraph::deletable(reader, &roots)?;
    let times = reader.times(store, &cascades.descend(roots, |_| true))?;
    let mut share = Share::default();
    let mut due = Vec::new();
    let mut going = Vec::new();
    let mut rows_read = 0;
    for (claim, matched) in claims.iter().zip(matched) {
        let rows = cascades.descend(matched.rows, |_| true);
        rows_read += rows.len();
        let own_times = Vec::from_iter(rows.iter().filter_map(|row| times.get(row).copied()));
        if own_times.iter().flatten().any(|&time| is_recent(time, cutoff)) {
            continue;
        }
        let is_held = |row: &Row| held.contains(row) || cascades.links_of(row).any(|link| held.contains(&link.child));
        if own_times.is_empty() || own_times.contains(&None) {
            share.undated.extend(rows);
        } else if rows.iter().any(is_held) {
            share.held.extend(rows);
        } else if !matched.shared.is_empty() || cascades.obstacle(&rows, &rows).is_some() {
            share.shared.extend(rows);
        } else {
            due.push(*claim);
            going.extend(rows);
        }
    }
    (share.kept, share.taken) = Rows::from_iter(going).into_iter().partition(|row| reader.keep(&row.table).is_some());
    let to_delete = share.taken.clone();
    let overwritten = reader.not_overwritten(&share.kept)?;
    Ok(IdleRecords {
        selection: Selection { shares: vec![share], to_delete, overwritten, cascades },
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

    /// There is always a first, if only to finish an erasure that was stopped.
    pub fn of(candidates: usize) -> Self {
        Self { left: Some(0..candidates), size: Self::FIRST_RECORDS }
    }

    pub fn current(&self) -> Option<Range<usize>> {
        self.left.as_ref().map(|left| left.start..left.end.min(left.start + self.size))
    }

    /// Goes on to the next, whose size follows from how many rows the current one had.
    pub fn advance(&mut self, rows_read: usize) {
        self.left = self.left.take().map(|left| left.start + self.size..left.end).filter(|left| !left.is_empty());
        self.size = (self.size * Self::ROWS / rows_read.max(self.size)).clamp(1, self.size * 8);
    }
}
