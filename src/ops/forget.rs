//! Erasures that an operator orders directly.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use crate::audit::Writer;
use crate::erasure::order::Target;
use crate::erasure::order::{Order, Origin};
use crate::erasure::{Batch, List, Outcome, Run};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::tables::Table;
use crate::ledger::{projects, unfinished};
use crate::proof::ids::Reference;
use crate::proof::receipt::Mode;
use crate::subjects::id_list::ListedId;
use crate::subjects::placement;
use crate::subjects::placement::Checks;
use crate::subjects::placement::Within;

pub fn facts(
    writer: &Writer,
    project: Option<&str>,
    ids: &[ListedId],
    mode: Mode,
    cascade: bool,
    skip_held: bool,
    run: Run,
) -> Result<Outcome> {
    let batch = Batch::begin(writer, run)?;
    let project = projects::chosen(batch.change.db, project)?;
    let mut seen = HashSet::new();
    let distinct = Vec::from_iter(ids.iter().filter(move |listed| seen.insert(listed.id.to_ascii_lowercase())));
    let order =
        |at: usize| Order { cascade, ..order(writer, &project, mode, Keyspace::Records(Table::Facts), distinct[at]) };
    batch.erase_list(
        &List { name: name_of(writer, ids), length: distinct.len(), order: &order },
        Checks { skip_held, ..Checks::default() },
    )
}

pub fn subjects(
    writer: &Writer,
    within: Within<'_>,
    ids: &[ListedId],
    mode: Mode,
    checks: Checks,
    run: Run,
) -> Result<Outcome> {
    let batch = Batch::begin(writer, run)?;
    let name = name_of(writer, ids);
    // Those that a stopped run has erased did match.
    let checks =
        Checks { require_match: checks.require_match && !unfinished::has_list(batch.change.db, &name)?, ..checks };
    let listed: BTreeMap<_, _> = ids.iter().map(|listed| (listed.id.as_str(), listed)).collect();
    let mut orders = Vec::new();
    for (project, subjects) in
        placement::place_subjects(&batch.change, within, &Vec::from_iter(ids.iter().map(|listed| &*listed.id)), checks)?
    {
        orders
            .extend(subjects.iter().map(|subject| order(writer, &project, mode, Keyspace::Subjects, listed[subject])));
    }
    batch.erase_list(&List { name, length: orders.len(), order: &|at| orders[at].clone() }, checks)
}

fn name_of(writer: &Writer, ids: &[ListedId]) -> Reference {
    writer.key.list_ref(ids.iter().map(|listed| &*listed.id))
}

fn order(writer: &Writer, project: &str, mode: Mode, keyspace: Keyspace, listed: &ListedId) -> Order {
    let target = Target::new(&writer.key, project, &keyspace, listed.id.clone());
    Order { line: listed.line, ..Order::new(project, mode, keyspace, vec![target], Origin::Direct) }
}
