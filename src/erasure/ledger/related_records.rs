//! Finds the records that may repeat a deleted fact's text: its source events, the other facts
//! derived from those events, and the conflict sets and traces that name the fact or one of the
//! events.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use rusqlite::Connection;

use crate::ledger::records::{self, Record, RecordReader};
use crate::ledger::tables::{FactStatus, Table};
use crate::sqlite_file::readable;

/// Identifies an erasure target: the index of its plan, and its index within that plan.
pub type TargetIndex = (usize, u32);

/// Each quoting record's table, id and rowid, with the targets whose facts it quotes.
type Quotes = BTreeMap<(Table, String, i64), BTreeSet<TargetIndex>>;

/// The deleted facts of one project and their source events. They are gathered for a whole batch,
/// so that each table is read once.
#[derive(Default)]
pub struct DeletedFacts {
    /// The targets that each fact belongs to, by the fact's id in lower case. `events` is keyed the
    /// same way.
    facts: HashMap<String, Vec<TargetIndex>>,
    events: HashMap<String, Vec<TargetIndex>>,
    subjects: BTreeSet<String>,
}

/// Splits a text, JSON or not, into the tokens that could be ids.
pub fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '-' && character != '_')
        .filter(|id| !id.is_empty())
}

impl DeletedFacts {
    pub fn add(&mut self, fact: &Record<'_>, target: TargetIndex) {
        self.subjects.insert(fact.subject());
        self.facts.entry(fact.id().to_ascii_lowercase()).or_default().push(target);
        for event in ids_in(&readable(fact.field("source_event_ids"))).filter(|id| *id != "null") {
            self.events.entry(event.to_ascii_lowercase()).or_default().push(target);
        }
    }

    /// Finds the surviving facts that share a source event with a deleted fact, and returns for
    /// each the targets that it shares one with. Reads only the facts of the deleted facts'
    /// subjects and of the events' subjects. `gone` holds the rowids of other facts that are being
    /// deleted.
    pub fn siblings(&self, db: &Connection, project: &str, gone: &HashSet<i64>) -> Result<Vec<Vec<TargetIndex>>> {
        if self.events.is_empty() {
            return Ok(Vec::new());
        }
        let mut events = RecordReader::new(db, Table::Events)?;
        let mut facts = RecordReader::new(db, Table::Facts)?;
        let mut subjects = self.subjects.clone();
        let mut siblings = Vec::new();
        for id in self.events.keys() {
            if let Some(rowid) = events.find(project, id)? {
                subjects.insert(events.with(rowid, |event| Ok(event.subject()))?);
            }
        }
        for subject in subjects {
            for rowid in facts.of_subject(project, &subject)?.into_iter().filter(|rowid| !gone.contains(rowid)) {
                facts.with(rowid, |fact| {
                    let is_deleted = self.facts.contains_key(&fact.id().to_ascii_lowercase());
                    if !is_deleted && fact.status() != Some(FactStatus::Deleted) {
                        let sources = readable(fact.field("source_event_ids")).to_ascii_lowercase();
                        siblings
                            .push(ids_in(&sources).filter_map(|id| self.events.get(id)).flatten().copied().collect());
                    }
                    Ok(())
                })?;
            }
        }
        Ok(siblings)
    }

    pub fn find(&self, db: &Connection, project: &str) -> Result<Quotes> {
        let events = RecordReader::new(db, Table::Events)?;
        let mut quotes = Quotes::new();
        for (id, targets) in &self.events {
            if let Some(rowid) = events.find(project, id)? {
                quotes.entry((Table::Events, id.clone(), rowid)).or_default().extend(targets);
            }
        }
        for table in [Table::ConflictSets, Table::ContextTraces] {
            records::each_in_project(db, table, project, |record| {
                for column in ["fact_ids", "reason", "packet", "decisions", "extra"] {
                    let text = readable(record.field(column)).to_ascii_lowercase();
                    for targets in ids_in(&text).filter_map(|id| self.facts.get(id).or_else(|| self.events.get(id))) {
                        let quote = (table, record.id().to_ascii_lowercase(), record.rowid()?);
                        quotes.entry(quote).or_default().extend(targets);
                    }
                }
                Ok(())
            })?;
        }
        Ok(quotes)
    }
}
