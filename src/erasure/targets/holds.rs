//! Finds the targets of an order that are under a legal hold, and skips them on request.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::{Result, bail};
use rusqlite::Connection;

use crate::audit::{Change, Writer, log};
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::erasure::order::{Order, Target};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::receipts;
use crate::ledger::records::RecordReader;
use crate::ledger::tables::Table;
use crate::ledger::unfinished::{self, Rerun};
use crate::proof::entry::{Entry, Event};
use crate::proof::receipt::Mode;
use crate::subjects::held::{self, Held};

/// How often to read the holds again if they keep changing before the write lock is taken.
const MOST_TRIES: usize = 10;

/// Who is under a hold in some projects. A hold covers aliases that only stores know, so this is read before the
/// ledger's write lock is taken. The default covers no project.
#[derive(Clone, Default)]
pub struct Holds {
    /// A failure to read a project's holds matters only if someone asks about that project.
    by_project: HashMap<String, Result<Rc<Held>, Failure>>,
    /// The size of the log when they were read.
    log_size: u64,
}

/// A target that `--skip-held` left out.
#[derive(Clone)]
pub struct Skipped {
    pub line: Option<u64>,
    pub id: String,
    pub aliases: Vec<String>,
}

impl Skipped {
    pub fn warning(&self) -> String {
        let place = self.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        format!("{place}{} is under a legal hold, and was left out", quoted(&self.id))
    }
}

impl Holds {
    pub fn read(writer: &Writer, projects: BTreeSet<String>) -> Result<Self> {
        let log_size = log::size(&writer.ledger.db)?;
        let read = |project: String| {
            let held = held::in_project(&writer.ledger, &writer.key, &project);
            (project, held.map(Rc::new).map_err(|error| Failure::of(&error)))
        };
        Ok(Self { by_project: projects.into_iter().map(read).collect(), log_size })
    }

    pub fn reload(&mut self, writer: &Writer) -> Result<()> {
        *self = Self::read(writer, self.by_project.keys().cloned().collect())?;
        Ok(())
    }

    /// Begins a change in which these holds are up to date. If they are not, it lets go of the lock and reads them again.
    pub fn begin_change<'w>(
        &mut self,
        writer: &'w Writer,
        begin: impl Fn(&'w Writer) -> Result<Change<'w>>,
    ) -> Result<Change<'w>> {
        for _ in 0..MOST_TRIES {
            let change = begin(writer)?;
            if !self.may_have_changed(change.db)? {
                return Ok(change);
            }
            drop(change);
            self.reload(writer)?;
        }
        bail!(Kind::LedgerBusy.because("the legal holds keep changing").hint("run the same command again"))
    }

    /// Whether the log has a new entry that could change whom a hold covers. Every such change is logged, except a
    /// change to a store's own aliases.
    fn may_have_changed(&self, db: &Connection) -> Result<bool> {
        let mut has_changed = false;
        if !self.by_project.is_empty() {
            log::each_from(db, self.log_size, |stored| {
                let Entry { event, .. } = serde_json::from_str(stored.entry)?;
                has_changed |=
                    matches!(event, Event::Hold(_) | Event::Link(_) | Event::Unlink(_) | Event::Store { .. });
                Ok(())
            })?;
        }
        Ok(has_changed)
    }

    pub fn in_project(&self, project: &str) -> Result<&Held> {
        match self.by_project.get(project) {
            Some(Ok(held)) => Ok(held),
            Some(Err(failure)) => bail!(failure.clone()),
            None => bail!(
                Kind::LedgerBusy
                    .because(format!("the project {} was made meanwhile", quoted(project)))
                    .hint("run the same command again")
            ),
        }
    }

    /// Whether a hold covers `subject`.
    pub fn cover(&self, writer: &Writer, project: &str, subject: &str) -> Result<bool> {
        let held = self.in_project(project)?;
        Ok(!held.is_empty() && held.contains_key(&writer.key.subject_ref(project, subject)))
    }

    /// Returns the held subject that the target is, or whose record it is.
    pub fn subject_of(&self, writer: &Writer, order: &Order, target: &Target) -> Result<Option<String>> {
        let db = &writer.ledger.db;
        for id in target.ids() {
            let subject = match order.keyspace {
                Keyspace::Subjects => Some(id.to_owned()),
                Keyspace::Records(table) => owner(db, &order.project, table, id)?,
                // A table such as mem0's history names no user, but its keys are the ids of imported facts.
                Keyspace::Store { .. } => owner(db, &order.project, Table::Facts, id)?,
                Keyspace::Orphans | Keyspace::Expired | Keyspace::Requests => None,
            };
            if let Some(subject) = subject
                && self.cover(writer, &order.project, &subject)?
            {
                return Ok(Some(subject));
            }
        }
        Ok(None)
    }

    /// Takes the targets to be skipped out of the orders. If that would be all targets of the whole call, there is
    /// nothing left to erase, so they stay in and are refused.
    pub fn skip(
        &self,
        writer: &Writer,
        orders: &mut Vec<Order>,
        skip_held: bool,
        is_whole_call: bool,
    ) -> Result<Vec<Skipped>> {
        let db = &writer.ledger.db;
        let mut are_skipped = Vec::new();
        for order in orders.iter() {
            // The journal knows targets by their position, so a rerun must skip just what the stopped erasure did.
            let rerun = order.request().map(|request| Rerun::Request(request.id.clone()));
            let stopped = rerun.map(|rerun| unfinished::find(db, &order.project, &rerun)).transpose()?.flatten();
            let earlier = stopped.map(|forget_id| receipts::get(db, &forget_id)).transpose()?;
            for target in &order.targets {
                are_skipped.push(match &earlier {
                    Some(earlier) => earlier.receipt.detail.skipped_held.contains(&target.logged),
                    None => {
                        skip_held && order.mode == Mode::Delete && self.subject_of(writer, order, target)?.is_some()
                    }
                });
            }
        }
        if is_whole_call && !are_skipped.contains(&false) {
            return Ok(Vec::new());
        }
        let mut are_skipped = are_skipped.into_iter();
        let mut skipped = Vec::new();
        for order in orders.iter_mut() {
            for Target { logged, id, aliases, .. } in order.targets.extract_if(.., |_| are_skipped.next() == Some(true))
            {
                let aliases = aliases.into_iter().map(|(_, alias)| alias.id).collect();
                skipped.push(Skipped { line: order.line, id: id.unwrap_or_else(|| logged.to_string()), aliases });
                order.skipped_held.push(logged);
            }
        }
        orders.retain(|order| !order.targets.is_empty());
        Ok(skipped)
    }
}

fn owner(db: &Connection, project: &str, table: Table, id: &str) -> Result<Option<String>> {
    let mut records = RecordReader::new(db, table)?;
    records.find(project, id)?.map(|rowid| records.with(rowid, |record| Ok(record.subject()))).transpose()
}
