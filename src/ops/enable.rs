//! Undoing a disable.

use crate::audit::Writer;
use crate::base::error::Kind;
use crate::erasure::ledger::enable;
use crate::ledger::{projects, records};
use crate::proof::entry::{Enabling, Event};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::Scope;
use crate::subjects::{people, placement, presence};
use anyhow::{Result, bail};

pub fn enable(writer: &Writer, project: Option<&str>, scope: Scope, id: &str, exact: bool) -> Result<Enabling> {
    if id.trim().is_empty() {
        bail!(Kind::InvalidInput.because("the id is empty").field("id"));
    }
    writer.commit(|change| {
        let (project_id, ids);
        if scope == Scope::Subject {
            project_id = projects::known(change.db, project)?;
            ids = people::ids_of(&writer.ledger, &project_id, id, exact)?;
            let with_records = ids.iter().map(|id| records::has_subject(change.db, &project_id, id));
            if !with_records.collect::<Result<Vec<_>>>()?.contains(&true) {
                placement::refuse_misspelt(&writer.ledger, change.key, &[project_id].into(), &[id])?;
                bail!(presence::not_found(id));
            }
        } else {
            (project_id, ids) = (projects::chosen(change.db, project)?, vec![id.to_owned()]);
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
