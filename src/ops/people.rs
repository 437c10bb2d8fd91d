//! Saying which ids are one person's, and that an erased person is a user again.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use crate::audit::{Change, Writer};
use crate::base::error::Kind;
use crate::base::text::{MAX_ID_LENGTH, quoted};
use crate::erasure::reappeared::classify::{self, Returned};
use crate::ledger::{erased, links, projects, receipts, store_scrubs};
use crate::proof::entry::{Event, Subjects};
use crate::proof::ids::{LoggedId, Reference};
use crate::proof::receipt::Status;
use crate::subjects::people::{MOST_IDS, People, Person};
use crate::subjects::placement;
use crate::subjects::presence::Presence;

/// A person as they are known after the change.
pub struct Linked {
    pub project: String,
    pub person: Person,
    /// Those of the named ids under which nothing is stored.
    pub without_data: Vec<String>,
}

fn logged(change: &Change<'_>, project: &str, ids: &[&str]) -> Subjects {
    let subject_refs = ids.iter().map(|id| change.key.subject_ref(project, id)).collect();
    Subjects { project_id: project.to_owned(), subject_refs }
}

/// `ids` has the subject first.
pub fn link(writer: &Writer, project: Option<&str>, ids: &[&str], exact: bool) -> Result<Linked> {
    let invalid = |problem: String| Kind::InvalidInput.because(problem).field("alias");
    ensure!(BTreeSet::from_iter(ids).len() > 1, invalid("an id cannot be linked to itself".to_owned()));
    let is_too_long = ids.iter().any(|id| id.chars().count() > MAX_ID_LENGTH);
    ensure!(!is_too_long, invalid(format!("an id has at most {MAX_ID_LENGTH} characters")));
    writer.commit(|change| {
        let ledger = &writer.ledger;
        let project = projects::known(change.db, project)?;
        let with_data = Presence::open(ledger, &project)?.anywhere(ids)?;
        let absent = Vec::from_iter(ids.iter().copied().filter(|id| !with_data.may_include(id)));
        if !exact {
            let near = Presence::open(ledger, &project)?.near_spellings(&absent)?;
            // Linking an id to its other spelling is what the operator may have come for.
            let is_stray =
                |id: &&str| near.get(*id).is_some_and(|others| !others.iter().any(|other| ids.contains(&&**other)));
            let strays = Vec::from_iter(absent.iter().copied().filter(is_stray));
            placement::refuse_misspelt(ledger, change.key, &[project.clone()].into(), &strays)?;
        }
        links::link(change.db, &project, ids)?;
        let count = links::of(change.db, &project, ids[0])?.len();
        ensure!(
            count <= MOST_IDS,
            invalid(format!("that would make {count} ids, and one person has at most {MOST_IDS}"))
        );
        projects::remember(change.db, &project)?;
        change.record(Event::Link(logged(change, &project, ids)))?;
        let person = People::find(ledger, &project, &ids[..1], false)?.of(ids[0]);
        Ok(Linked { project, person, without_data: absent.into_iter().map(str::to_owned).collect() })
    })
}

pub fn unlink(writer: &Writer, project: Option<&str>, subject: &str, aliases: &[&str]) -> Result<Linked> {
    writer.commit(|change| {
        let project = projects::known(change.db, project)?;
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
        change.record(Event::Unlink(logged(change, &project, aliases)))?;
        let person = People::find(&writer.ledger, &project, &[subject], false)?.of(subject);
        Ok(Linked { project, person, without_data: Vec::new() })
    })
}

/// Covers all ids under which the person was erased, unless `exact`.
pub fn readmit(writer: &Writer, project: Option<&str>, subject: &str, exact: bool) -> Result<Subjects> {
    writer.commit(|change| {
        let project_id = projects::known(change.db, project)?;
        let named = change.key.subject_ref(&project_id, subject);
        let erased = erased::subjects(change.db, &project_id)?;
        let Some(forget_id) = erased.get(&named) else {
            bail!(
                Kind::SubjectNotFound
                    .because(format!("the subject {} was never erased in {}", quoted(subject), quoted(&project_id)))
                    .hint("`forgetctl check` names those who are back")
            );
        };
        let receipt = receipts::get(change.db, forget_id)?.receipt;
        let id = LoggedId::from(named.clone());
        let unfinished = format!("the erasure of {} is unfinished", quoted(subject));
        ensure!(
            receipt.status == Status::Ok,
            Kind::IllegalStatusTransition.because(unfinished).hint("see `forgetctl check`")
        );
        // Of someone readmitted, a scrub would notice only the very rows that were erased.
        if store_scrubs::waiting_erasures(change.db)?.contains(forget_id) {
            let search = classify::search(&writer.ledger, change.key, &project_id)?;
            let is_theirs = |returned: &&Returned| returned.order.ids().any(|(_, other)| other == subject);
            ensure!(
                search.returned.iter().find(is_theirs).is_some_and(Returned::is_undecided),
                Kind::IllegalStatusTransition
                    .because(format!("the erasure of {} still awaits the scrub of a store", quoted(subject)))
                    .hint("run `forgetctl scrub` first")
            );
        }
        let mut subject_refs = BTreeSet::<Reference>::from([named]);
        for (target, aliases) in receipt.detail.aliases.iter().filter(|_| !exact) {
            if *target == id || aliases.contains(&id) {
                subject_refs.extend(aliases.iter().chain([target]).filter_map(LoggedId::as_reference));
            }
        }
        let readmitted = Subjects { project_id, subject_refs: subject_refs.into_iter().collect() };
        change.record(Event::Readmit(readmitted.clone())).map(|_| readmitted)
    })
}
