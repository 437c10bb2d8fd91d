//! Erasures that an operator orders directly, and undoing a disable.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};

use crate::audit::Writer;
use crate::base::error::Kind;
use crate::erasure::lookup::Within;
use crate::erasure::order::{Keyspace, Order, Origin};
use crate::erasure::{Batch, Checks, Outcome, Run, enable, lookup};
use crate::import::id_list::ListedId;
use crate::ledger::tables::Table;
use crate::ledger::{projects, records};
use crate::proof::entry::{Enabling, Event};
use crate::proof::receipt::{Mode, Scope};

pub fn facts(
    writer: &Writer,
    project: Option<&str>,
    ids: &[ListedId],
    mode: Mode,
    cascade: bool,
    run: Run,
) -> Result<Outcome> {
    let mut batch = Batch::new(writer.begin()?, run);
    let project = projects::chosen(batch.change.db, project)?;
    let mut seen = HashSet::new();
    let distinct = ids.iter().filter(|listed| seen.insert(listed.id.to_ascii_lowercase()));
    let orders = distinct
        .map(|listed| Order { cascade, ..order(writer, &project, mode, Keyspace::Records(Table::Facts), listed) });
    batch.erase(orders.collect(), Checks::default())?;
    batch.finish()
}

pub fn subjects(
    writer: &Writer,
    within: Within<'_>,
    ids: &[ListedId],
    mode: Mode,
    checks: Checks,
    run: Run,
) -> Result<Outcome> {
    let mut batch = Batch::new(writer.begin()?, run);
    let listed: BTreeMap<_, _> = ids.iter().map(|listed| (listed.id.as_str(), listed)).collect();
    let mut orders = Vec::new();
    for (project, subjects) in
        lookup::place_subjects(&batch.change, within, &Vec::from_iter(ids.iter().map(|listed| &*listed.id)), checks)?
    {
        orders
            .extend(subjects.iter().map(|subject| order(writer, &project, mode, Keyspace::Subjects, listed[subject])));
    }
    batch.erase(orders, checks)?;
    batch.finish()
}

fn order(writer: &Writer, project: &str, mode: Mode, keyspace: Keyspace, listed: &ListedId) -> Order {
    let target = keyspace.target(&writer.key, project, listed.id.clone());
    Order { line: listed.line, ..Order::new(project, mode, keyspace, vec![target], Origin::Direct) }
}

pub fn enable(writer: &Writer, project: Option<&str>, scope: Scope, id: &str) -> Result<Enabling> {
    if id.trim().is_empty() {
        bail!(Kind::InvalidInput.because("the id is empty").field("id"));
    }
    writer.commit(|change| {
        let (project_id, target_id);
        if scope == Scope::Subject {
            project_id = projects::known(change.db, project)?;
            target_id = change.key.subject_ref(&project_id, id);
            if !records::has_subject(change.db, &project_id, id)? {
                lookup::refuse_misspelt(&writer.ledger, change.key, &[project_id].into(), &[id])?;
                bail!(lookup::not_found(id));
            }
        } else {
            (project_id, target_id) = (projects::chosen(change.db, project)?, id.to_owned());
            enable::require_enablable(change.db, &project_id, id)?;
        }
        let facts_enabled = enable::enable(change.db, &project_id, scope, id, change.now)?;
        let enabling = Enabling { scope, project_id, target_id, facts_enabled };
        change.record(Event::Enable(enabling.clone()))?;
        Ok(enabling)
    })
}
