//! Placing and releasing legal holds.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::audit::{Change, Writer};
use crate::base::error::Kind;
use crate::base::id_forms::Form;
use crate::base::text::{MAX_ID_LENGTH, quoted, unpadded};
use crate::ledger::holds::{self, Hold};
use crate::ledger::projects;
use crate::proof::entry::{Event, HoldState};
use crate::subjects::people::People;

use crate::subjects::placement::{self, Checks, Within};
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
    writer.require_current_log()?;
    let checks = Checks { exact, require_match: true, skip_held: false };
    let mut found = Vec::new();
    for (project, _) in placement::place_subjects(writer, within, &[subject], checks, true)? {
        found.push(look_up(writer, project, subject, exact)?);
    }
    writer.commit(|change| {
        found.iter().map(|found| Ok((place_hold(change, found, subject, reason)?, found.has_data))).collect()
    })
}

/// What one project's ledger and stores know of the subject of a new hold.
struct SubjectInProject {
    project: String,
    has_data: bool,
    /// Their aliases, and the other stored spellings of their e-mail addresses.
    other_ids: Vec<String>,
}

fn look_up(writer: &Writer, project: String, subject: &str, exact: bool) -> Result<SubjectInProject> {
    let ledger = &writer.ledger;
    let has_data = Presence::open(ledger, &project)?.anywhere(&[subject])?.may_include(subject);
    // A hold on a misspelt id would protect nothing.
    if !has_data && !exact {
        placement::refuse_misspelt(ledger, &writer.key, &[project.clone()].into(), &[subject])?;
    }
    // An unreachable store must not prevent a hold. Each erasure asks for the aliases again.
    let people = People::find_aliases(ledger, &project, &[subject]);
    let aliases = people.map(|people| people.of(subject).aliases).unwrap_or_default();
    let mut other_ids = Vec::from_iter(aliases.into_iter().map(|alias| alias.id));
    let ids = other_ids.iter().map(String::as_str).chain([subject]);
    let addresses = Vec::from_iter(ids.filter(|id| Form::of(id) == Form::EmailAddress));
    if !exact && !addresses.is_empty() {
        let near = Presence::open(ledger, &project)?.near_spellings(&addresses).unwrap_or_default();
        other_ids.extend(near.into_values().flatten());
    }
    Ok(SubjectInProject { project, has_data, other_ids })
}

fn place_hold(change: &mut Change<'_>, found: &SubjectInProject, subject: &str, reason: &str) -> Result<Hold> {
    projects::remember(change.db, &found.project)?;
    let subject_ref = change.key.subject_ref(&found.project, subject);
    let mut state = match holds::on(change.db, &subject_ref)? {
        Some(hold) => hold.state,
        None => HoldState {
            id: uuid::Uuid::new_v4().to_string(),
            project_id: found.project.clone(),
            subject_ref,
            alias_refs: BTreeSet::new(),
            created_by: change.writer.actor.clone(),
            created_at: change.now,
            released_at: None,
        },
    };
    for id in &found.other_ids {
        holds::note_alias(change.db, &state.id, id)?;
    }
    let aliases = holds::noted_aliases(change.db, &state.id)?;
    state.alias_refs.extend(aliases.iter().map(|alias| change.key.subject_ref(&found.project, alias)));
    change.record(Event::Hold(state.clone()))?;
    holds::describe(change.db, &state.id, subject, Some(reason))?;
    Ok(Hold { state, subject_id: Some(subject.to_owned()), reason: reason.to_owned() })
}

pub fn release(writer: &Writer, project: Option<&str>, subject: &str) -> Result<Hold> {
    writer.require_current_log()?;
    let project = projects::known(&writer.ledger.db, project)?;
    let not_found = || {
        Kind::HoldNotFound
            .because(format!("there is no hold on {} in {}", quoted(subject), quoted(&project)))
            .hint("see `forgetctl hold list`")
    };
    let held = find_hold(writer, &project, subject)?.ok_or_else(not_found)?.state.subject_ref;
    writer.commit(|change| {
        // Another process may have released the hold meanwhile.
        let mut hold = holds::on(change.db, &held)?.ok_or_else(not_found)?;
        hold.state.released_at = Some(change.now);
        change.record(Event::Hold(hold.state.clone()))?;
        Ok(hold)
    })
}

/// Returns the hold on this id, or else the one hold on another id of the same person.
fn find_hold(writer: &Writer, project: &str, subject: &str) -> Result<Option<Hold>> {
    let db = &writer.ledger.db;
    if let Some(hold) = holds::on(db, &writer.key.subject_ref(project, subject))? {
        return Ok(Some(hold));
    }
    // Only current aliases count. An id that the person had when the hold was placed may now belong to someone else.
    let aliases = People::find_aliases(&writer.ledger, project, &[subject])?.of(subject).aliases;
    let mut covering = holds::standing(db, Some(project))?;
    covering.retain(|hold| aliases.iter().any(|alias| Some(&alias.id) == hold.subject_id.as_ref()));
    ensure!(
        covering.len() < 2,
        Kind::AmbiguousSubject
            .because(format!("{} holds cover {}", covering.len(), quoted(subject)))
            .hint("name one as `forgetctl hold list` does")
    );
    Ok(covering.pop())
}
