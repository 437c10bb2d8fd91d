//! Which of an order's targets are under a legal hold, and leaving those out.

use std::collections::HashMap;

use anyhow::Result;

use crate::audit::Change;
use crate::base::text::quoted;
use crate::erasure::order::{Order, Target};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::receipts;
use crate::ledger::records::RecordReader;
use crate::ledger::tables::Table;
use crate::ledger::unfinished::{self, Rerun};
use crate::proof::receipt::Mode;
use crate::subjects::held::{self, Held};

/// By project. Each is read when it is first asked for.
#[derive(Default)]
pub struct Holds(HashMap<String, Held>);

/// A target that `--skip-held` left out.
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
    pub fn cover(&mut self, change: &Change<'_>, project: &str, subject: &str) -> Result<bool> {
        if !self.0.contains_key(project) {
            self.0.insert(project.to_owned(), held::in_project(&change.writer.ledger, change.key, project)?);
        }
        let held = &self.0[project];
        Ok(!held.is_empty() && held.contains_key(&change.key.subject_ref(project, subject)))
    }

    /// The held subject that the target is, or whose record it is.
    pub fn subject_of(&mut self, change: &Change<'_>, order: &Order, target: &Target) -> Result<Option<String>> {
        for id in target.ids() {
            let subject = match order.keyspace {
                Keyspace::Subjects => Some(id.to_owned()),
                Keyspace::Records(table) => owner(change, &order.project, table, id)?,
                // A table such as mem0's history names no user, but its keys are the ids of imported facts.
                Keyspace::Store { .. } => owner(change, &order.project, Table::Facts, id)?,
                Keyspace::Orphans | Keyspace::Expired | Keyspace::Requests => None,
            };
            if let Some(subject) = subject
                && self.cover(change, &order.project, &subject)?
            {
                return Ok(Some(subject));
            }
        }
        Ok(None)
    }

    /// If all targets of a call are held there is no rest to erase. They are then left in, to be refused.
    pub fn skip(
        &mut self,
        change: &Change<'_>,
        orders: &mut Vec<Order>,
        skip_held: bool,
        is_whole_call: bool,
    ) -> Result<Vec<Skipped>> {
        if !skip_held && orders.iter().all(|order| order.request().is_none()) {
            return Ok(Vec::new());
        }
        let mut verdicts = Vec::new();
        for order in orders.iter() {
            // The leaves of a stopped erasure know their targets by position, so it leaves out what it did before.
            let stopped = order.request().map(|request| Rerun::Request(request.id.clone()));
            let stopped = stopped.map(|rerun| unfinished::find(change.db, &order.project, &rerun)).transpose()?;
            let earlier = stopped.flatten().map(|id| receipts::get(change.db, &id)).transpose()?;
            for target in &order.targets {
                verdicts.push(match &earlier {
                    Some(earlier) => earlier.receipt.detail.skipped_held.contains(&target.logged),
                    None => {
                        skip_held && order.mode == Mode::Delete && self.subject_of(change, order, target)?.is_some()
                    }
                });
            }
        }
        if is_whole_call && !verdicts.contains(&false) {
            return Ok(Vec::new());
        }
        let mut verdicts = verdicts.into_iter();
        let mut skipped = Vec::new();
        for order in orders.iter_mut() {
            for Target { logged, id, aliases } in order.targets.extract_if(.., |_| verdicts.next() == Some(true)) {
                let aliases = aliases.into_iter().map(|(_, alias)| alias.id).collect();
                skipped.push(Skipped { line: order.line, id: id.unwrap_or_else(|| logged.to_string()), aliases });
                order.skipped_held.push(logged);
            }
        }
        orders.retain(|order| !order.targets.is_empty());
        Ok(skipped)
    }
}

fn owner(change: &Change<'_>, project: &str, table: Table, id: &str) -> Result<Option<String>> {
    let mut records = RecordReader::new(change.db, table)?;
    records.find(project, id)?.map(|rowid| records.with(rowid, |record| Ok(record.subject()))).transpose()
}
