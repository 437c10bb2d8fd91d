//! The ids that stand together in links and in the rows of alias queries, and who is who among them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use serde::Serialize;

use crate::base::text::quoted;

/// No one person has more.
pub const MOST_IDS: usize = 100;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Link,
    /// An erasure that was stopped, and has noted the ids that it began with.
    Unfinished,
    Store(String),
}

#[derive(Clone, Serialize)]
pub struct Alias {
    pub id: String,
    /// `link`, `unfinished`, or `store:NAME`.
    pub source: String,
}

#[derive(Clone, Default)]
pub struct Person {
    /// In doubt, these stop at each id that is also someone else's.
    pub aliases: Vec<Alias>,
    /// Why they cannot be trusted to be one person's.
    pub doubt: Option<String>,
}

/// A source's word that some ids are one person's. The first of them stands for it.
type Group = (Source, String);

#[derive(Default)]
pub struct IdGraph {
    members: HashMap<Group, BTreeSet<String>>,
    groups: HashMap<String, BTreeSet<Group>>,
    /// By alias, whom a store may take it for. These cast doubt, and lead nowhere.
    rivals: HashMap<String, BTreeSet<Group>>,
    /// The ids that have been looked up in every source.
    known: HashSet<String>,
}

impl IdGraph {
    /// Notes a row in which `id` stands. Rows are dropped only once the limit is seen to be passed.
    pub fn add(&mut self, id: &str, source: &Source, row: &[&str]) {
        let groups = self.groups.entry(id.to_owned()).or_default();
        let group = (source.clone(), row[0].to_owned());
        if groups.len() <= MOST_IDS {
            groups.insert(group.clone());
            let members = self.members.entry(group).or_default();
            if members.len() <= MOST_IDS {
                members.extend(row.iter().map(|&id| id.to_owned()));
            }
        }
    }

    /// Takes these ids as looked up, and returns those that they lead to.
    pub fn advance(&mut self, looked_up: HashSet<String>) -> HashSet<String> {
        let groups = looked_up.iter().filter_map(|id| self.groups.get(id)).flatten();
        let is_new = |id: &&String| !self.known.contains(*id) && !looked_up.contains(*id);
        let next = groups.flat_map(|group| &self.members[group]).filter(is_new).cloned().collect();
        self.known.extend(looked_up);
        next
    }

    /// The first columns under which a source has the ids, and its other ids.
    pub fn firsts_and_aliases(&self, source: &Source) -> [Vec<String>; 2] {
        let groups = || self.members.iter().filter(|((other, _), _)| other == source);
        let firsts = HashSet::<_>::from_iter(groups().map(|((_, first), _)| first));
        let aliases = HashSet::<_>::from_iter(groups().flat_map(|(_, ids)| ids).filter(|id| !firsts.contains(id)));
        [firsts, aliases].map(|ids| ids.into_iter().cloned().collect())
    }

    pub fn add_rival(&mut self, alias: &str, source: &Source, rival: &str) {
        let rivals = self.rivals.entry(alias.to_owned()).or_default();
        if rivals.len() <= MOST_IDS {
            rivals.insert((source.clone(), rival.to_owned()));
        }
    }

    pub fn person(&self, named: &str) -> Person {
        let all = self.reach(named, |_| true);
        let doubt = self.doubt(named, &all);
        let reached = if doubt.is_some() { self.reach(named, |id| id == named || !self.is_shared(id)) } else { all };
        let alias = |(id, source): (&str, &Source)| {
            let source = match source {
                Source::Link => "link".to_owned(),
                Source::Unfinished => "unfinished".to_owned(),
                Source::Store(name) => format!("store:{name}"),
            };
            Alias { id: id.to_owned(), source }
        };
        Person { aliases: reached.into_iter().map(alias).collect(), doubt }
    }

    fn groups_of(&self, id: &str) -> impl Iterator<Item = &Group> {
        self.groups.get(id).into_iter().flatten()
    }

    /// The other ids that one leads to through those that `follows` accepts, each with what led to it.
    fn reach<'g>(&'g self, named: &'g str, follows: impl Fn(&str) -> bool) -> BTreeMap<&'g str, &'g Source> {
        let mut reached = BTreeMap::new();
        let mut waiting = VecDeque::from([named]);
        while let Some(id) = waiting.pop_front().filter(|_| reached.len() <= MOST_IDS) {
            for group in self.groups_of(id).filter(|_| follows(id)) {
                for member in self.members[group].iter().filter(|&member| member != named) {
                    if !reached.contains_key(&**member) {
                        reached.insert(&**member, &group.0);
                        waiting.push_back(member);
                    }
                }
            }
        }
        reached
    }

    /// Whether a store has it under two first columns.
    fn is_shared(&self, id: &str) -> bool {
        self.groups_of(id).zip(self.groups_of(id).skip(1)).any(|(one, next)| one.0 == next.0)
    }

    fn doubt(&self, named: &str, others: &BTreeMap<&str, &Source>) -> Option<String> {
        let ids = || [named].into_iter().chain(others.keys().copied());
        let mut by_store: BTreeMap<&str, BTreeSet<&Group>> = BTreeMap::new();
        for group in ids().flat_map(|id| self.groups_of(id)) {
            if let Source::Store(store) = &group.0 {
                by_store.entry(store).or_default().insert(group);
            }
        }
        for (store, groups) in by_store {
            let first = groups.first()?;
            if let Some(other) = groups.iter().find(|other| *other != first && !self.are_linked(first, other)) {
                let one = quoted(&first.1);
                let two = quoted(&other.1);
                return Some(match self.members[*first].intersection(&self.members[*other]).next() {
                    Some(both) => format!("in the store {store}, {} is an id of both {one} and {two}", quoted(both)),
                    None => format!("its ids lead to both {one} and {two}, who are two people in the store {store}"),
                });
            }
        }
        if let Some(rivalry) = ids().find_map(|id| self.rivalry(id)) {
            return Some(rivalry);
        }
        let is_endless = others.len() >= MOST_IDS || ids().any(|id| !self.known.contains(id));
        is_endless.then(|| format!("its ids lead on and on, and one person has at most {MOST_IDS}"))
    }

    fn rivalry(&self, alias: &str) -> Option<String> {
        self.rivals.get(alias)?.iter().find_map(|rival @ (source, other)| {
            let (Source::Store(store), own) = (source, self.groups_of(alias).find(|own| own.0 == *source)?) else {
                return None;
            };
            let one = quoted(&own.1);
            let two = quoted(other);
            (own != rival && !self.are_linked(own, rival))
                .then(|| format!("in the store {store}, {} may be an id of both {one} and {two}", quoted(alias)))
        })
    }

    /// Whether an operator has said that two of a store's people are one. An id that both have says nothing.
    fn are_linked(&self, one: &Group, other: &Group) -> bool {
        let links = |group: &Group| -> HashSet<&Group> {
            let aliases = self.members.get(group).into_iter().flatten().filter(|id| !self.is_shared(id));
            let groups = aliases.chain([&group.1]).flat_map(|id| self.groups_of(id));
            groups.filter(|(source, _)| !matches!(source, Source::Store(_))).collect()
        };
        !links(one).is_disjoint(&links(other))
    }
}
