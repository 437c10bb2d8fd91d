//! Links and unlinks the ids of one person, and readmits an erased person as a user.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use crate::audit::{Change, Writer};
use crate::base::error::Kind;
use crate::base::text::{MAX_ID_LENGTH, quoted};
use crate::erasure::reappeared::classify::{self, Returned};
use crate::ledger::{erased, links, projects, receipts, store_scrubs};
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

/// Readmits all ids under which the person was erased, or only the named one if `exact`.
pub fn readmit(writer: &Writer, project: Option<&str>, subject: &str, exact: bool) -> Result<Subjects> {
    writer.require_current_log()?;
    let db = &writer.ledger.db;
    let project_id = projects::known(db, project)?;
    let receipt = finished_erasure(writer, &project_id, subject)?;
    if store_scrubs::waiting_erasures(db)?.contains(&receipt.forget_id) {
        refuse_before_scrub(writer, &project_id, subject)?;
    }
    let named = writer.key.subject_ref(&project_id, subject);
    let id = LoggedId::from(named.clone());
    let mut subject_refs = BTreeSet::<Reference>::from([named]);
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

/// A pending scrub checks that no backup has brought the person back, and a readmission would weaken that check. So the
/// scrub must come first, unless it is itself waiting for the operator to decide about the person's undated rows.
fn refuse_before_scrub(writer: &Writer, project: &str, subject: &str) -> Result<()> {
    let search = classify::search(&writer.ledger, &writer.key, project)?;
    let is_theirs = |returned: &&Returned| returned.order.ids().any(|(_, other)| other == subject);
    ensure!(
        search.returned.iter().find(is_theirs).is_some_and(Returned::is_undecided),
        Kind::IllegalStatusTransition
            .because(format!("the erasure of {} still awaits the scrub of a store", quoted(subject)))
            .hint("run `forgetctl scrub` first")
    );
    Ok(())
}
