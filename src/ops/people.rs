//! Links and unlinks the ids of one person, and readmits an erased person as a user.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use crate::audit::{Change, Writer};
use crate::base::error::Kind;
use crate::base::text::{MAX_ID_LENGTH, quoted};
use crate::ledger::{erased, links, projects, receipts};
use crate::proof::entry::{Event, Subjects};
use crate::proof::ids::{LoggedId, Reference};
use crate::proof::receipt::{Receipt, Status};
use crate::subjects::people::{MOST_IDS, People, Person};
use crate::subjects::placement;
use crate::subjects::presence::Presence;

/// A person after a link or an unlink.
pub struct Linked {
    pub project: String,
    pub person: Person,
    /// The named ids that have no data.
    pub without_data: Vec<String>,
}

fn subjects_to_log(change: &Change<'_>, project: &str, ids: &[&str]) -> Subjects {
    let subject_refs = ids.iter().map(|id| change.key.subject_ref(project, id)).collect();
    Subjects { project_id: project.to_owned(), subject_refs }
}

/// Links `ids` as one person. The first is the subject, and the others are its aliases.
pub fn link(writer: &Writer, project: Option<&str>, ids: &[&str], exact: bool) -> Result<Linked> {
    let invalid = |problem: String| Kind::InvalidInput.because(problem).field("alias");
    ensure!(BTreeSet::from_iter(ids).len() > 1, invalid("an id cannot be linked to itself".to_owned()));
    let is_too_long = ids.iter().any(|id| id.chars().count() > MAX_ID_LENGTH);
    ensure!(!is_too_long, invalid(format!("an id has at most {MAX_ID_LENGTH} characters")));
    writer.require_current_log()?;
    let ledger = &writer.ledger;
    let project = projects::known(&ledger.db, project)?;
    require_aliases_readable(writer, &project, ids)?;
    let presence = Presence::open(ledger, &project)?;
    let with_data = presence.anywhere(ids)?;
    let absent = Vec::from_iter(ids.iter().copied().filter(|id| !with_data.may_include(id)));
    if !exact {
        let near = presence.near_spellings(&absent)?;
        // Another spelling of a stored id is no mistake if it is being linked to that very id.
        let is_misspelt =
            |id: &&str| near.get(*id).is_some_and(|stored| !stored.iter().any(|other| ids.contains(&other.as_str())));
        let misspelt = Vec::from_iter(absent.iter().copied().filter(is_misspelt));
        placement::refuse_misspelt(ledger, &writer.key, &[project.clone()].into(), &misspelt)?;
    }
    drop(presence);
    writer.commit(|change| {
        links::link(change.db, &project, ids)?;
        let count = links::of(change.db, &project, ids[0])?.len();
        ensure!(
            count <= MOST_IDS,
            invalid(format!("that would make {count} ids, and one person has at most {MOST_IDS}"))
        );
        projects::remember(change.db, &project)?;
        change.record(Event::Link(subjects_to_log(change, &project, ids)))
    })?;
    let person = People::find(ledger, &project, &ids[..1], false)?.of(ids[0]);
    Ok(Linked { project, person, without_data: absent.into_iter().map(str::to_owned).collect() })
}

pub fn unlink(writer: &Writer, project: Option<&str>, subject: &str, aliases: &[&str]) -> Result<Linked> {
    writer.require_current_log()?;
    let project = projects::known(&writer.ledger.db, project)?;
    require_aliases_readable(writer, &project, &[subject])?;
    writer.commit(|change| {
        let linked = links::of(change.db, &project, subject)?;
        for alias in aliases {
            ensure!(
                *alias != subject && linked.iter().any(|id| id == alias),
                Kind::SubjectNotFound
                    .because(format!("{} is not linked to {}", quoted(alias), quoted(subject)))
                    .hint("see `forgetctl subject show`; an alias from a store is changed in that store")
            );
            links::unlink(change.db, &project, alias)?;
        }
        change.record(Event::Unlink(subjects_to_log(change, &project, aliases)))
    })?;
    let person = People::find(&writer.ledger, &project, &[subject], false)?.of(subject);
    Ok(Linked { project, person, without_data: Vec::new() })
}

/// A change of links is followed by a report of all the person's ids. If a store cannot give those, the command must
/// fail before it changes anything.
fn require_aliases_readable(writer: &Writer, project: &str, ids: &[&str]) -> Result<()> {
    People::find(&writer.ledger, project, ids, false).map(drop)
}

/// Readmits all ids under which the person was erased, or only the named one if `exact`. `subject` may also be
/// an erased key that a store has given to a new row.
pub fn readmit(writer: &Writer, project: Option<&str>, subject: &str, exact: bool) -> Result<Subjects> {
    writer.require_current_log()?;
    let db = &writer.ledger.db;
    let project_id = projects::known(db, project)?;
    let named = writer.key.subject_ref(&project_id, subject);
    let keys = erased_keys(writer, &project_id, subject)?;
    if !keys.is_empty() && !erased::subjects(db, &project_id)?.contains_key(&named) {
        let readmitted = Subjects { project_id, subject_refs: keys };
        writer.commit(|change| change.record(Event::Readmit(readmitted.clone())))?;
        return Ok(readmitted);
    }
    let receipt = finished_erasure(writer, &project_id, subject)?;
    let id = LoggedId::from(named.clone());
    let mut subject_refs = BTreeSet::<Reference>::from_iter(keys.into_iter().chain([named]));
    if !exact {
        for (target, aliases) in &receipt.detail.aliases {
            if *target == id || aliases.contains(&id) {
                subject_refs.extend(aliases.iter().chain([target]).filter_map(LoggedId::as_reference));
            }
        }
    }
    writer.commit(|change| {
        ensure!(
            finished_erasure(writer, &project_id, subject)?.forget_id == receipt.forget_id,
            Kind::LedgerBusy.because("the subject was erased again meanwhile").hint("see `forgetctl check`")
        );
        let readmitted = Subjects { project_id, subject_refs: subject_refs.into_iter().collect() };
        change.record(Event::Readmit(readmitted.clone()))?;
        Ok(readmitted)
    })
}

/// Returns the receipt of the subject's latest erasure. Fails if there is none, or if it is unfinished.
fn finished_erasure(writer: &Writer, project: &str, subject: &str) -> Result<Receipt> {
    let db = &writer.ledger.db;
    let erased = erased::subjects(db, project)?;
    let Some(forget_id) = erased.get(&writer.key.subject_ref(project, subject)) else {
        bail!(
            Kind::SubjectNotFound
                .because(format!("the subject {} was never erased in {}", quoted(subject), quoted(project)))
                .hint("`forgetctl check` names those who are back")
        );
    };
    let receipt = receipts::get(db, forget_id)?.receipt;
    ensure!(
        receipt.status == Status::Ok,
        Kind::IllegalStatusTransition
            .because(format!("the erasure of {} is unfinished", quoted(subject)))
            .hint("see `forgetctl check`")
    );
    Ok(receipt)
}

/// Returns the references under which `id` was erased as the key of a store's row.
fn erased_keys(writer: &Writer, project: &str, id: &str) -> Result<Vec<Reference>> {
    let mut references = BTreeSet::new();
    for Receipt { detail, .. } in receipts::of_keys(&writer.ledger.db, project)? {
        let reference = writer.key.store_ref(&detail.target_keyspace, id);
        if detail.target_ids.contains(&reference.clone().into()) {
            references.insert(reference);
        }
    }
    Ok(references.into_iter().collect())
}
