//! Undoing a disable.

use crate::audit::Writer;
use crate::base::error::Kind;
use crate::erasure::enable;
use crate::ledger::{projects, records};
use crate::proof::entry::{Enabling, Event};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::Scope;
use crate::subjects::{placement, presence};
use anyhow::{Result, bail};

pub fn enable(writer: &Writer, project: Option<&str>, scope: Scope, id: &str) -> Result<Enabling> {
    if id.trim().is_empty() {
        bail!(Kind::InvalidInput.because("the id is empty").field("id"));
    }
    writer.commit(|change| {
        let (project_id, target_id);
        if scope == Scope::Subject {
            project_id = projects::known(change.db, project)?;
            target_id = change.key.subject_ref(&project_id, id).into();
            if !records::has_subject(change.db, &project_id, id)? {
                placement::refuse_misspelt(&writer.ledger, change.key, &[project_id].into(), &[id])?;
                bail!(presence::not_found(id));
            }
        } else {
            (project_id, target_id) = (projects::chosen(change.db, project)?, LoggedId::impersonal(id));
            enable::require_enablable(change.db, &project_id, id)?;
        }
        let facts_enabled = enable::enable(change.db, &project_id, scope, id, change.now)?;
        let enabling = Enabling { scope, project_id, target_id, facts_enabled };
        change.record(Event::Enable(enabling.clone()))?;
        Ok(enabling)
    })
}
