//! Erases a store's orphans: the rows that belong to no subject.

use anyhow::Result;

use crate::audit::Writer;
use crate::erasure::order::{Order, Origin, Target};
use crate::erasure::{self, Outcome, Run};
use crate::ledger::attachments;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished::{self, Rerun};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::Mode;
use crate::subjects::placement::Checks;

pub fn prune(writer: &Writer, store: &str, run: Run) -> Result<Outcome> {
    let db = &writer.ledger.db;
    // A prune that was stopped can be finished though its store has been removed.
    let stopped = unfinished::list(db)?.into_iter().find(|intent| intent.rerun == Rerun::Prune(store.to_owned()));
    let project = match stopped {
        Some(intent) => intent.project_id,
        None => {
            let store = attachments::get(db, store)?;
            store.require_rows()?;
            store.project_id
        }
    };
    let target = Target::impersonal(LoggedId::impersonal(store));
    let order = Order::new(&project, Mode::Delete, Keyspace::Orphans, vec![target], Origin::Direct);
    erasure::erase_one(writer, order, Checks::default(), run, |_| Ok(()))
}
