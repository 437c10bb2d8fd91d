//! Placing and releasing legal holds.

use anyhow::{Result, ensure};

use crate::audit::Writer;
use crate::base::error::Kind;
use crate::base::text::{MAX_ID_LENGTH, quoted, unpadded};
use crate::ledger::holds::{self, Hold};
use crate::ledger::projects;
use crate::proof::entry::{Event, HoldState};
use crate::subjects::people::People;
use crate::subjects::placement::Checks;
use crate::subjects::placement::{self, Within};
use crate::subjects::presence::Presence;

/// Returns the hold in each project, and whether the subject has any data there. Holding a subject
/// again changes only the reason.
pub fn add(writer: &Writer, within: Within<'_>, subject: &str, reason: &str, exact: bool) -> Result<Vec<(Hold, bool)>> {
    for (field, text) in [("subject", subject), ("reason", reason)] {
        ensure!(!unpadded(text).is_empty(), Kind::InvalidInput.because(format!("the {field} is blank")).field(field));
    }
    ensure!(
        subject.chars().count() <= MAX_ID_LENGTH,
        Kind::InvalidInput.because(format!("a subject's id has at most {MAX_ID_LENGTH} characters")).field("subject")
    );
    writer.commit(|change| {
        let mut added = Vec::new();
        for (project_id, _) in placement::place_subjects(
            change,
            within,
            &[subject],
            Checks { exact, require_match: true, skip_held: false },
        )? {
            // A hold on a misspelt id would protect nothing.
            let has_data = Presence::open(&writer.ledger, &project_id)?.anywhere(&[subject])?.may_include(subject);
            if !has_data && !exact {
                placement::refuse_misspelt(&writer.ledger, change.key, &[project_id.clone()].into(), &[subject])?;
            }
            projects::remember(change.db, &project_id)?;
            let subject_ref = change.key.subject_ref(&project_id, subject);
            let state = holds::on(change.db, &subject_ref)?.map(|hold| hold.state).unwrap_or_else(|| {
                let id = uuid::Uuid::new_v4().to_string();
                let created_by = writer.actor.clone();
                HoldState { id, project_id, subject_ref, created_by, created_at: change.now, released_at: None }
            });
            change.record(Event::Hold(state.clone()))?;
            holds::describe(change.db, &state.id, subject, Some(reason))?;
            // A store that is out of reach must not keep a hold from being placed. It is asked at each erasure.
            for people in People::find_aliases(&writer.ledger, &state.project_id, &[subject]).iter() {
                people
                    .of(subject)
                    .aliases
                    .iter()
                    .try_for_each(|alias| holds::note_alias(change.db, &state.id, &alias.id))?;
            }
            added.push((Hold { state, subject_id: Some(subject.to_owned()), reason: reason.to_owned() }, has_data));
        }
        Ok(added)
    })
}

pub fn release(writer: &Writer, project: Option<&str>, subject: &str) -> Result<Hold> {
    writer.commit(|change| {
        let project = projects::known(change.db, project)?;
        let none = || {
            Kind::HoldNotFound
                .because(format!("there is no hold on {} in {}", quoted(subject), quoted(&project)))
                .hint("see `forgetctl hold list`")
        };
        let mut hold = match holds::on(change.db, &change.key.subject_ref(&project, subject))? {
            Some(hold) => hold,
            None => {
                let mut covering = holds::standing(change.db, Some(&project))?;
                // An id that the person only had when the hold was placed may be someone else's by now.
                let aliases = People::find_aliases(&writer.ledger, &project, &[subject])?.of(subject).aliases;
                covering.retain(|hold| aliases.iter().any(|alias| Some(&alias.id) == hold.subject_id.as_ref()));
                let several = format!("{} holds cover {}", covering.len(), quoted(subject));
                ensure!(
                    covering.len() < 2,
                    Kind::AmbiguousSubject.because(several).hint("name one as `forgetctl hold list` does")
                );
                covering.pop().ok_or_else(none)?
            }
        };
        hold.state.released_at = Some(change.now);
        change.record(Event::Hold(hold.state.clone()))?;
        Ok(hold)
    })
}
