//! Which rows of a database a person is given a copy of, and what the copy may lack.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::mentions::mentions;
use super::select::{Selection, select_all};
use crate::ledger::attachments::Attachment;
use crate::stores::api::row::Rows;
use crate::stores::api::session::{Claim, Gaps, Reader, Selector};

pub struct Disclosure<'a> {
    pub store: &'a str,
    pub rows: Rows,
    /// They are someone else's too, or name the person though no map gives them to that person.
    pub shared: Rows,
    pub gaps: Gaps,
}

/// One for each of a database's stores. They are judged together, as in an erasure: a row goes with the
/// first that has it, and one that any of them calls shared goes with none.
pub fn disclosures<'a>(reader: &dyn Reader, stores: &'a [Attachment], ids: &[&str]) -> Result<Vec<Disclosure<'a>>> {
    let person = Selector::Subject(ids[0]);
    let claims = Vec::from_iter(stores.iter().flat_map(|store| {
        ids.iter().map(move |id| Claim { store: &store.name, selector: Selector::Subject(id), whose: person })
    }));
    let Selection { shares, to_delete: mut given, .. } = select_all(reader, &claims)?;
    let mut shares = shares.into_iter().zip(mentions(reader, stores, &claims)?);
    let people = people(reader, stores)?;
    let mut disclosures = Vec::new();
    for Attachment { name: store, .. } in stores {
        let mut rows = Rows::new();
        let mut shared = Rows::new();
        let mut ownerless = Rows::new();
        for (mut share, mut mentions) in shares.by_ref().take(ids.len()) {
            // An erasure leaves the person's own row while a shared one hangs from it, but it is nobody else's.
            let own = share.shared.extract_if(.., |row| people.contains(&row.table));
            rows.extend(own.filter(|row| given.insert(row.clone())));
            rows.append(&mut share.taken);
            shared.append(&mut share.shared);
            shared.append(&mut mentions);
            ownerless.append(&mut share.ownerless);
        }
        // A cascade also leads into tables of which no map says whose words they hold, or what is secret in them.
        if !ownerless.is_empty() {
            let uncovered = reader.gaps(store, person, &(&given - &ownerless))?.uncovered;
            ownerless.retain(|row| uncovered.iter().any(|table| table == reader.table_name(store, &row.table)));
            (rows, given) = (&rows - &ownerless, &given - &ownerless);
        }
        disclosures.push(Disclosure { store, rows, shared, gaps: Gaps::default() });
    }
    for Disclosure { store, rows, shared, gaps } in &mut disclosures {
        shared.retain(|row| !given.contains(row));
        *gaps = reader.gaps(store, person, &given)?;
        // mem0 notes every memory that it adds, so a file that lacks one is not the right file.
        if reader.histories(store, rows)?.iter().any(|(_, has_history)| !has_history) {
            gaps.out_of_reach.push("history".to_owned());
        }
    }
    Ok(disclosures)
}

/// The tables in which a row stands for one person alone.
fn people(reader: &dyn Reader, stores: &[Attachment]) -> Result<BTreeSet<Rc<str>>> {
    let mut people = BTreeSet::new();
    let mut shared = BTreeSet::new();
    for store in stores {
        for role in reader.roles(&store.name)? {
            people.extend(role.is_person.then(|| role.table.clone()));
            shared.extend(role.rule.shared.map(|_| role.table));
        }
    }
    Ok(&people - &shared)
}
