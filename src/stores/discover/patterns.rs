//! Guesses which part of a namespace such as `memories.usr_42.notes` is the subject's id.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::stores::api::{Listing, Session};
use crate::stores::map::PLACEHOLDER;

const MOST_NAMESPACES: usize = 10_000;
const MOST_PATTERNS: usize = 8;

/// Suggests patterns for the store's namespaces. There is always at least one.
pub fn suggest(session: &dyn Session, store: &str) -> Result<Vec<String>> {
    let mut namespaces = BTreeSet::new();
    session.list(store, Listing::IdValues { like: &[""] }, &mut |values| {
        if namespaces.len() < MOST_NAMESPACES {
            namespaces.extend(values.iter().cloned());
        }
    })?;
    Ok(patterns_of(&Vec::from_iter(namespaces.iter().map(|namespace| Vec::from_iter(namespace.split('.'))))))
}

/// Takes the subject to be the first label that looks like an id, or else the first label that
/// varies between namespaces.
fn patterns_of(namespaces: &[Vec<&str>]) -> Vec<String> {
    let with_subject = |before: &[&str]| [before, &[PLACEHOLDER]].concat().join(".");
    let Some(first) = namespaces.first() else { return vec![with_subject(&["memories"])] };
    let is_common = |at: usize| namespaces.iter().all(|labels| at + 1 < labels.len() && labels[at] == first[at]);
    let common = if namespaces.len() > 1 { (0..first.len()).take_while(|&at| is_common(at)).count() } else { 0 };
    let looks_like_id = |label: &&str| label.contains(|letter: char| letter.is_ascii_digit() || letter == '@');
    let pattern_at_first_id = |labels: &Vec<&str>| {
        let position = common + labels[common..].iter().position(looks_like_id)?;
        Some(with_subject(&labels[..position]))
    };
    match BTreeSet::from_iter(namespaces.iter().filter_map(pattern_at_first_id)) {
        patterns if (1..=MOST_PATTERNS).contains(&patterns.len()) => Vec::from_iter(patterns),
        _ if namespaces.len() == 1 => vec![with_subject(&first[..first.len() - 1])],
        _ => vec![with_subject(&first[..common])],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_is_placed_by_its_look_or_by_where_names_differ() {
        for (namespaces, patterns) in [
            ("memories.u1 memories.u2.deep prefs.u1 shared.faq", "memories.{subject} prefs.{subject}"),
            ("u1.notes u2.notes", "{subject}"),
            ("v2.users.ida v2.users.jon", "v2.users.{subject}"),
            ("users.ida", "users.{subject}"),
            ("", "memories.{subject}"),
        ] {
            let labels = Vec::from_iter(namespaces.split_whitespace().map(|name| Vec::from_iter(name.split('.'))));
            assert_eq!(patterns_of(&labels).join(" "), patterns);
        }
    }
}
