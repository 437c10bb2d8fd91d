//! Changing policies, and running the retention rules.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use serde::Serialize;
use strum::VariantArray;

use crate::audit::{Change, Writer};
use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::base::time::{Period, Timestamp};
use crate::erasure::order::{Order, Origin, Target};
use crate::erasure::{Batch, Outcome, Run};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::policies::Policy;
use crate::ledger::records::IN_PROJECT;
use crate::ledger::tables::Table;
use crate::ledger::{attachments, holds, projects, requests};
use crate::proof::entry::{Event, PolicyState};
use crate::proof::ids::{LoggedId, Reference};
use crate::proof::receipt::Mode;
use crate::sqlite::{Query, readable};
use crate::subjects::placement::Checks;

pub fn named(id: &str) -> Result<Policy> {
    let unknown = || {
        Kind::PolicyNotFound.because(format!(
            "there is no policy {}; the known ones are {}",
            quoted(id),
            Vec::from_iter(Policy::VARIANTS.iter().map(Policy::to_string)).join(", ")
        ))
    };
    Ok(id.parse().ok().ok_or_else(unknown)?)
}

/// Flips the policy, unless `enabled` gives the value.
pub fn toggle(writer: &Writer, policy: Policy, enabled: Option<bool>) -> Result<PolicyState> {
    update(writer, policy, |state| state.enabled = enabled.unwrap_or(!state.enabled))
}

pub fn set_age(writer: &Writer, policy: Policy, after: Period) -> Result<PolicyState> {
    if policy.default_state().after.is_none() {
        bail!(Kind::InvalidInput.because(format!("the policy {policy} has no age to set")).field("after"));
    }
    update(writer, policy, |state| state.after = Some(after))
}

fn update(writer: &Writer, policy: Policy, edit: impl FnOnce(&mut PolicyState)) -> Result<PolicyState> {
    writer.commit(|change| {
        let mut state = policy.state(change.db)?;
        edit(&mut state);
        change.record(Event::Policy(state.clone()))?;
        Ok(state)
    })
}

/// What a run passed over.
#[derive(Default, Serialize)]
pub struct Skipped {
    /// Records that were due, but whose subject is under a legal hold.
    pub skipped_held: u64,
    pub unreadable: Vec<Unreadable>,
    pub stores_not_reached: Vec<String>,
}

/// A record whose time cannot be read, so that no age rule will erase it.
#[derive(Serialize)]
pub struct Unreadable {
    pub policy: Policy,
    pub keyspace: Table,
    pub id: String,
}

/// Which records a rule looks at, and which time it counts from.
fn rule(policy: Policy) -> Option<(Table, &'static str, &'static str)> {
    const STATUS_SINCE: &str = "coalesce(status_changed_at, recorded_to)";
    match policy {
        Policy::ExpireFacts => {
            Some((Table::Facts, "status IN ('active', 'candidate') AND valid_to IS NOT NULL", "valid_to"))
        }
        Policy::PurgeDisabled => Some((Table::Facts, "status = 'disabled'", STATUS_SINCE)),
        Policy::PurgeSuperseded => Some((Table::Facts, "status = 'superseded'", STATUS_SINCE)),
        Policy::PurgeEvents => Some((Table::Events, "true", "coalesce(occurred_at, recorded_at)")),
        Policy::PurgeTraces => Some((Table::ContextTraces, "true", "created_at")),
        Policy::BlockReimport | Policy::FourEyes | Policy::RedactRequests => None,
    }
}

pub fn run(writer: &Writer, project: Option<&str>, run: Run) -> Result<(Outcome, Skipped)> {
    let mut batch = Batch::new(writer.begin()?, run);
    let db = batch.change.db;
    if project.is_some() {
        projects::known(db, project)?;
    }
    let mut selection = Selection {
        project,
        held: holds::standing(db, project)?.into_iter().map(|hold| hold.state.subject_ref).collect(),
        skipped: Skipped { stores_not_reached: attachments::names(db, project)?, ..Skipped::default() },
    };
    for &policy in Policy::VARIANTS {
        let state = policy.state(db)?;
        if !state.enabled {
            continue;
        }
        let cutoff = state.after.map_or(batch.change.now, |after| batch.change.now.minus(after));
        let mode = if policy == Policy::ExpireFacts { Mode::Disable } else { Mode::Delete };
        let (keyspace, due) = match rule(policy) {
            Some(rule) => {
                (Keyspace::Records(rule.0), selection.due_records(&batch.change, policy, mode, rule, cutoff)?)
            }
            None if policy == Policy::RedactRequests => {
                (Keyspace::Requests, selection.due_requests(&batch.change, cutoff)?)
            }
            None => continue,
        };
        let orders = due.into_iter().map(|(project, mut ids)| {
            ids.sort_unstable();
            Order::new(
                &project,
                mode,
                keyspace.clone(),
                ids.into_iter().map(LoggedId::impersonal).map(Target::impersonal).collect(),
                Origin::Policy(policy),
            )
        });
        batch.erase(orders.collect(), Checks::default())?;
    }
    Ok((batch.finish()?, selection.skipped))
}

struct Selection<'a> {
    project: Option<&'a str>,
    /// The references of held subjects.
    held: HashSet<Reference>,
    skipped: Skipped,
}

/// Ids by project.
type Due = BTreeMap<String, Vec<String>>;

impl Selection<'_> {
    fn due_records(
        &mut self,
        change: &Change<'_>,
        policy: Policy,
        mode: Mode,
        (table, condition, time): (Table, &str, &str),
        cutoff: Timestamp,
    ) -> Result<Due> {
        let sql = format!(
            "SELECT id, project_id, subject_id, {time} FROM {table} WHERE {condition} AND (?1 IS NULL OR {IN_PROJECT})"
        );
        let mut due = Due::new();
        change.db.each(&sql, [self.project], |row| {
            let text = |position: usize| row.get_ref(position).map(readable);
            match Timestamp::read(&text(3)?) {
                None => self.skipped.unreadable.push(Unreadable { policy, keyspace: table, id: text(0)? }),
                Some(time) if time > cutoff => {}
                Some(_)
                    if mode == Mode::Delete && self.held.contains(&change.key.subject_ref(&text(1)?, &text(2)?)) =>
                {
                    self.skipped.skipped_held += 1
                }
                Some(_) => due.entry(text(1)?).or_default().push(text(0)?),
            }
            Ok(())
        })?;
        Ok(due)
    }

    fn due_requests(&mut self, change: &Change<'_>, cutoff: Timestamp) -> Result<Due> {
        let mut due = Due::new();
        for request in requests::list(change.db, self.project)? {
            let (state, has_text) = (&request.state, request.has_text());
            if !has_text || state.decided_at.is_none_or(|decided| decided > cutoff) {
                continue;
            }
            let requester = change.key.subject_ref(&state.project_id, &request.requester);
            if state
                .target_ids
                .iter()
                .filter_map(LoggedId::as_reference)
                .chain([requester])
                .any(|reference| self.held.contains(&reference))
            {
                self.skipped.skipped_held += 1;
            } else {
                due.entry(request.state.project_id).or_default().push(request.state.id);
            }
        }
        Ok(due)
    }
}
