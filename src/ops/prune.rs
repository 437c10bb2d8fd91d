//! Erases a store's orphans: the rows that belong to no subject.

use anyhow::{Result, bail};

use crate::audit::Writer;
use crate::base::error::Kind;
use crate::erasure::order::{Order, Origin, Target};
use crate::erasure::{self, Outcome, Run};
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished::{self, Rerun};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::Mode;
use crate::stores::Store;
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
            require_fitting_edges(writer, &store)?;
            store.project_id
        }
    };
    let target = Target::impersonal(LoggedId::impersonal(store));
    let order = Order::new(&project, Mode::Delete, Keyspace::Orphans, vec![target], Origin::Direct);
    erasure::erase_one(writer, order, Checks::default(), run, |_| Ok(()))
}

/// Fails if an edge matches no row, since the prune would otherwise delete nothing and not say why. If the store cannot
/// be read, the erasure itself reports that.
fn require_fitting_edges(writer: &Writer, store: &Attachment) -> Result<()> {
    let Ok(Store { session, .. }) = Store::open(&writer.ledger, store) else { return Ok(()) };
    let edges = session.edges().and_then(|edges| edges.check_edges(&store.name).ok());
    if let Some(doubt) = edges.iter().flatten().find_map(|edge| edge.doubt()) {
        let problem = format!("{doubt}, and a prune would take every row");
        bail!(Kind::InvalidInput.because(problem).hint("correct the store's \"owned_via\", or its pattern"));
    }
    Ok(())
}
