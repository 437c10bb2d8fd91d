//! Finds the rows that name a subject though no map gives them to that subject.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use anyhow::Result;

use super::attached::map_of;
use crate::base::error::{Failure, Kind};
use crate::ledger::attachments::Attachment;
use crate::stores::api::{Claim, Listing, Rows, Selector, Session};
use crate::stores::map::id_text::is_edge;

/// Returns one set of rows for each claim.
pub fn mentions(session: &dyn Session, stores: &[Attachment], claims: &[Claim<'_>]) -> Result<Vec<Rows>> {
    let mut found = session.mentions(claims)?;
    for store in stores.iter().filter(|store| map_of(store).is_ok_and(|map| map.pattern.is_some())) {
        let (positions, subjects): (Vec<_>, Vec<_>) = (claims.iter().enumerate())
            .filter_map(|(position, claim)| match claim.selector {
                Selector::Subject(subject) if claim.store == store.name => Some((position, subject)),
                _ => None,
            })
            .unzip();
        if !subjects.is_empty() {
            for (subject, rows) in under_other_names(session, &store.name, &subjects)? {
                found[positions[subject]].extend(rows);
            }
        }
    }
    Ok(found)
}

/// Finds the rows under names that contain a subject's id as a word. The pattern `{subject}` gives `ida_2` and
/// `acme.ida` to other subjects, although they may be Ida's. The result is keyed by the subject's position.
fn under_other_names(session: &dyn Session, store: &str, subjects: &[&str]) -> Result<HashMap<usize, Rows>> {
    let finder = AhoCorasick::new(subjects)?;
    let mut names = BTreeSet::new();
    session.list(store, Listing::IdValues { like: subjects }, &mut |values| {
        for name in values {
            let words = finder.find_overlapping_iter(name).filter(|word| is_word(name, word.range()));
            let parts = words.filter(|word| word.len() < name.len());
            names.extend(parts.map(|word| (word.pattern().as_usize(), name.clone())));
        }
    })?;
    let mut found: HashMap<_, Rows> = HashMap::new();
    for table in session.schemas().of(store)?.requestable() {
        let selectors = Vec::from_iter(names.iter().map(|(_, id)| Selector::Key { table, id }));
        match session.select(store, &selectors) {
            Ok(matched) => names
                .iter()
                .zip(matched)
                .for_each(|((subject, _), matched)| found.entry(*subject).or_default().extend(matched.rows)),
            // The table's key has several columns, so no single name is one of its ids.
            Err(error) if Failure::of(&error).kind == Kind::InvalidRequest => {}
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}

/// Whether the range is a whole word. A dot does not end an e-mail address: `jo.ann@example.com` is not `ann@example.com`.
fn is_word(name: &str, Range { start, end }: Range<usize>) -> bool {
    let continues_address =
        name[start..end].contains('@') && (name[..start].ends_with('.') || name[end..].starts_with('.'));
    is_edge(name, start) && is_edge(name, end) && !continues_address
}
