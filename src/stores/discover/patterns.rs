//! Guesses which part of a namespace such as `memories.usr_42.notes` is the subject's id.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::base::id_forms::{Form, names_person};
use crate::stores::api::{Listing, Session};
use crate::stores::map::PLACEHOLDER;

const MOST_NAMESPACES: usize = 10_000;
const MOST_PATTERNS: usize = 8;

#[derive(Default)]
pub struct Suggestion {
    pub patterns: Vec<String>,
    /// Whether one of the patterns might take something else, such as an organisation, for a person.
    pub is_risky: bool,
}

/// Suggests patterns for the store's namespaces. There is always at least one.
pub fn suggest(session: &dyn Session, store: &str) -> Result<Suggestion> {
    let mut namespaces = BTreeSet::new();
    session.list(store, Listing::IdValues { like: &[""] }, &mut |values| {
        if namespaces.len() < MOST_NAMESPACES {
            namespaces.extend(values.iter().cloned());
        }
    })?;
    let namespaces = Vec::from_iter(namespaces.iter().map(|namespace| Vec::from_iter(namespace.split('.'))));
    let patterns = patterns_of(&namespaces);
    let is_risky = namespaces.is_empty() || patterns.iter().any(|pattern| may_name_a_group(pattern, &namespaces));
    Ok(Suggestion { patterns, is_risky })
}

fn looks_like_id(label: &&str) -> bool {
    label.contains(|letter: char| letter.is_ascii_digit() || letter == '@')
}

/// A pattern takes everything under the subject's label. That is only safe if nothing under it could be a person,
/// and if the label is not a bare number, which could be a document's.
fn may_name_a_group(pattern: &str, namespaces: &[Vec<&str>]) -> bool {
    let before = Vec::from_iter(pattern.split('.').take_while(|label| *label != PLACEHOLDER));
    namespaces.iter().filter_map(|labels| labels.strip_prefix(&before[..])?.split_first()).any(|(subject, below)| {
        let is_a_person = names_person("", before.last().unwrap_or(&""))
            || match Form::of(subject) {
                Form::Prefixed(prefix) => names_person("", &prefix),
                Form::Number | Form::Words => false,
                Form::Name => looks_like_id(subject),
                Form::EmailAddress | Form::PhoneNumber | Form::Uuid | Form::Generated(_) => true,
            };
        below.iter().any(looks_like_id) || (!is_a_person && (!below.is_empty() || Form::of(subject) == Form::Number))
    })
}

/// Takes the subject to be the first label that looks like an id, or else the first label that
/// varies between namespaces.
fn patterns_of(namespaces: &[Vec<&str>]) -> Vec<String> {
    let with_subject = |before: &[&str]| [before, &[PLACEHOLDER]].concat().join(".");
    let Some(first) = namespaces.first() else { return vec![with_subject(&["memories"])] };
    let is_common = |at: usize| namespaces.iter().all(|labels| at + 1 < labels.len() && labels[at] == first[at]);
    let common = if namespaces.len() > 1 { (0..first.len()).take_while(|&at| is_common(at)).count() } else { 0 };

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

    #[test]
    fn a_pattern_is_risky_if_people_could_be_under_its_subject() {
        for (namespaces, is_risky) in [
            ("memories.1.7 memories.2.1", true),
            ("documents.17 documents.18", true),
            ("memories.org_1.ann memories.org_2.bo", true),
            ("memories.acme.ann memories.globex.bo", true),
            ("memories.usr_1.notes memories.usr_2", false),
            ("users.1.notes users.2.notes", false),
            ("memories.ann memories.bo", false),
        ] {
            let labels = Vec::from_iter(namespaces.split(' ').map(|name| Vec::from_iter(name.split('.'))));
            assert_eq!(may_name_a_group(&patterns_of(&labels)[0], &labels), is_risky, "{namespaces}");
        }
    }
}
