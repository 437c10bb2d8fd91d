//! Undoing a disable.

use anyhow::{Result, bail};

use crate::audit::Writer;
use crate::base::error::Kind;
use crate::erasure::ledger::enable;
use crate::ledger::{projects, records};
use crate::proof::entry::{Enabling, Event};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::Scope;
use crate::subjects::people::{People, Reach};
use crate::subjects::{placement, presence};

pub fn enable(writer: &Writer, project: Option<&str>, scope: Scope, id: &str, exact: bool) -> Result<Enabling> {
    if id.trim().is_empty() {
        bail!(Kind::InvalidInput.because("the id is empty").field("id"));
    }
    writer.require_current_log()?;
    let (project_id, ids) = match scope {
        Scope::Subject => find_person(writer, project, id, exact)?,
        _ => (projects::chosen(&writer.ledger.db, project)?, vec![id.to_owned()]),
    };
    writer.commit(|change| {
        if scope != Scope::Subject {
            enable::require_enablable(change.db, &project_id, id)?;
        }
        let mut enable = |id: &str| -> Result<Enabling> {
            let target_id = match scope {
                Scope::Subject => change.key.subject_ref(&project_id, id).into(),
                _ => LoggedId::impersonal(id),
            };
            let facts_enabled = enable::enable(change.db, &project_id, scope, id, change.now)?;
            let enabling = Enabling { scope, project_id: project_id.clone(), target_id, facts_enabled };
            change.record(Event::Enable(enabling.clone())).map(|_| enabling)
        };
        let mut enabling = enable(id)?;
        for alias in &ids[1..] {
            enabling.facts_enabled += enable(alias)?.facts_enabled;
        }
        Ok(enabling)
    })
}

/// Returns the project and all of the person's ids, the named one first. Fails if none of them has records.
fn find_person(writer: &Writer, project: Option<&str>, id: &str, exact: bool) -> Result<(String, Vec<String>)> {
    let ledger = &writer.ledger;
    let project = projects::known(&ledger.db, project)?;
    let ids = People::find_for(ledger, &project, &[id], exact, Reach::Ledger)?.ids_of(id)?;
    for alias in &ids {
        if records::has_subject(&ledger.db, &project, alias)? {
            return Ok((project, ids));
        }
    }
    placement::refuse_misspelt(ledger, &writer.key, &[project].into(), &[id])?;
    bail!(presence::not_found(id))
}
