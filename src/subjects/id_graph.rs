//! Works out which ids belong to one person, from links and from the rows of the stores' alias
//! queries.
//!
//! Each link or row is a group of ids. Groups that share an id are connected, and a person's
//! aliases are the ids reachable from the one that was named. The first id of a group is its
//! primary id. If the search reaches two primary ids in one store, they may be two people, and the
//! result is marked as ambiguous. So it is if only a phone number joins two groups.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use serde::Serialize;

use crate::base::id_forms::{Form, is_universal};
use crate::base::phone_numbers::{may_be_phone_number, own_key};
use crate::base::text::{fold, quoted};

/// The most ids that one person may have.
pub const MOST_IDS: usize = 100;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Link,
    /// An unfinished erasure, which recorded the ids that it started with.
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
    /// The person's other ids. If `ambiguity` is set, the search did not continue past an id that is
    /// also someone else's.
    pub aliases: Vec<Alias>,
    /// Why the aliases may belong to more than one person.
    pub ambiguity: Option<String>,
}

/// Identifies a set of ids that a source says are one person's: the source, and the set's primary
/// id.
type Group = (Source, String);

#[derive(Default)]
pub struct IdGraph {
    members: HashMap<Group, BTreeSet<String>>,
    groups: HashMap<String, BTreeSet<Group>>,
    /// For each alias, the groups that a store might also match it to. They can make a person
    /// ambiguous, but the search for aliases does not follow them.
    rivals: HashMap<String, BTreeSet<Group>>,
    /// The ids that have been looked up in every source.
    known: HashSet<String>,
}

impl IdGraph {
    /// Records a row of ids that was found by looking up `id`. Each set stops growing only after it
    /// exceeds `MOST_IDS`, so that the excess can be detected.
    pub fn add(&mut self, id: &str, source: &Source, row: &[&str]) {
        let groups = self.groups.entry(id.to_owned()).or_default();
        let group = (source.clone(), own_key(row).to_owned());
        if groups.len() <= MOST_IDS {
            groups.insert(group.clone());
            let members = self.members.entry(group).or_default();
            if members.len() <= MOST_IDS {
                members.extend(row.iter().map(|&id| id.to_owned()));
            }
        }
    }

    /// Marks the ids as looked up, and returns the connected ids that have yet to be looked up.
    pub fn advance(&mut self, looked_up: HashSet<String>) -> HashSet<String> {
        let groups = looked_up.iter().filter_map(|id| self.groups.get(id)).flatten();
        let is_new = |id: &&String| !self.known.contains(*id) && !looked_up.contains(*id);
        let next = groups.flat_map(|group| &self.members[group]).filter(is_new).cloned().collect();
        self.known.extend(looked_up);
        next
    }

    /// Returns the primary ids of the groups from `source`, and the other ids in those groups.
    pub fn primary_ids_and_aliases(&self, source: &Source) -> (Vec<String>, Vec<String>) {
        let groups = || self.members.iter().filter(|((other, _), _)| other == source);
        let primary_ids = HashSet::<_>::from_iter(groups().map(|((_, first), _)| first));
        let aliases = HashSet::<_>::from_iter(groups().flat_map(|(_, ids)| ids).filter(|id| !primary_ids.contains(id)));
        (primary_ids.into_iter().cloned().collect(), aliases.into_iter().cloned().collect())
    }

    pub fn add_rival(&mut self, alias: &str, source: &Source, rival: &str) {
        let rivals = self.rivals.entry(alias.to_owned()).or_default();
        if rivals.len() <= MOST_IDS {
            rivals.insert((source.clone(), rival.to_owned()));
        }
    }

    pub fn person(&self, named: &str) -> Person {
        let all = self.reach(named, |_| true);
        let ambiguity = self.ambiguity(named, &all);
        let reached =
            if ambiguity.is_some() { self.reach(named, |id| id == named || !self.is_shared(id)) } else { all };
        let alias = |(id, source): (&str, &Source)| {
            let source = match source {
                Source::Link => "link".to_owned(),
                Source::Unfinished => "unfinished".to_owned(),
                Source::Store(name) => format!("store:{name}"),
            };
            Alias { id: id.to_owned(), source }
        };
        Person { aliases: reached.into_iter().map(alias).collect(), ambiguity }
    }

    fn groups_of(&self, id: &str) -> impl Iterator<Item = &Group> {
        self.groups.get(id).into_iter().flatten()
    }

    /// Returns the other ids reachable from `named`, each with the source that led to it. The
    /// search continues only from ids that `follows` accepts.
    fn reach<'g>(&'g self, named: &'g str, follows: impl Fn(&str) -> bool) -> BTreeMap<&'g str, &'g Source> {
        let mut reached = BTreeMap::new();
        let mut waiting = VecDeque::from([named]);
        while reached.len() <= MOST_IDS
            && let Some(id) = waiting.pop_front()
        {
            if !follows(id) {
                continue;
            }
            for group in self.groups_of(id) {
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

    /// Whether one source lists `id` under two different primary ids.
    fn is_shared(&self, id: &str) -> bool {
        self.groups_of(id).zip(self.groups_of(id).skip(1)).any(|(one, next)| one.0 == next.0)
    }

    /// Returns why `named` and `others` may not all be one person's ids, or `None` if they are.
    fn ambiguity(&self, named: &str, others: &BTreeMap<&str, &Source>) -> Option<String> {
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
        if let Some(doubt) = self.joined_only_by_phone(&Vec::from_iter(ids())) {
            return Some(doubt);
        }
        let exceeds_limit = others.len() >= MOST_IDS || ids().any(|id| !self.known.contains(id));
        exceeds_limit.then(|| format!("its aliases lead to too many other ids; one person has at most {MOST_IDS}"))
    }

    /// Returns why `ids` are ambiguous, if they fall into two sets that only a phone number joins. A family may share
    /// a phone, and numbers are given out again.
    fn joined_only_by_phone(&self, ids: &[&str]) -> Option<String> {
        let phone = ids.iter().find(|id| may_be_phone_number(id))?;
        let mut others = ids.iter().filter(|id| !may_be_phone_number(id));
        let first = others.next()?;
        let without_phones = self.reach(first, |id| !may_be_phone_number(id));
        if without_phones.len() >= MOST_IDS {
            return None;
        }
        let apart = others.find(|id| !without_phones.contains_key(**id))?;
        Some(format!("only the phone number {} joins {} and {}", quoted(phone), quoted(first), quoted(apart)))
    }

    /// Returns why `named` is ambiguous, if two stores give one of the person's ids different e-mail addresses. Each
    /// store may then have its own user with that id.
    pub fn conflicting_addresses(&self, named: &str) -> Option<String> {
        let ids = self.reach(named, |_| true).into_keys().chain([named]);
        let groups = BTreeSet::from_iter(ids.flat_map(|id| self.groups_of(id)));
        let of_stores = Vec::from_iter(groups.iter().filter_map(|group| {
            let Source::Store(store) = &group.0 else { return None };
            let ids = &self.members[*group];
            let addresses = ids.iter().filter(|id| Form::of(id) == Form::EmailAddress);
            Some((store, ids, BTreeSet::from_iter(addresses.map(|address| fold(address)))))
        }));
        for (position, (store, ids, addresses)) in of_stores.iter().enumerate() {
            for (other_store, other_ids, other_addresses) in &of_stores[position + 1..] {
                // A link, or a third store, may say that they are one person.
                let joins_them = |group: &&Group| {
                    let members = &self.members[*group];
                    ids.difference(other_ids).any(|id| members.contains(id))
                        && other_ids.difference(ids).any(|id| members.contains(id))
                };
                if let Some((address, other_address)) = addresses.first().zip(other_addresses.first())
                    && let Some(common) = ids.intersection(other_ids).next()
                    && addresses.is_disjoint(other_addresses)
                    && !groups.iter().any(joins_them)
                {
                    let [common, address, other_address] = [common, address, other_address].map(|id| quoted(id));
                    return Some(format!(
                        "{common} has the address {address} in the store {store}, and {other_address} in {other_store}"
                    ));
                }
            }
        }
        None
    }

    /// Returns the aliases of `named` that mean the person only in some stores, each with those stores. Such an alias
    /// is a row number or a user name that a store gave, and that the operator neither typed nor linked.
    ///
    /// `share_ids` says whether such ids mean the same people in two stores.
    pub fn local_aliases(&self, named: &str, share_ids: impl Fn(&str, &str) -> bool) -> BTreeMap<&str, BTreeSet<&str>> {
        let Some((named, _)) = self.groups.get_key_value(named) else { return BTreeMap::new() };
        let is_global = |id: &str| {
            id == named || is_universal(id) || self.groups_of(id).any(|group| !matches!(group.0, Source::Store(_)))
        };
        let mut local = BTreeMap::<_, BTreeSet<_>>::new();
        let mut followed = HashSet::new();
        // Each id comes with the store that gave it.
        let mut waiting = vec![(named.as_str(), None)];
        while followed.len() <= MOST_IDS * MOST_IDS
            && let Some((id, given_by)) = waiting.pop()
        {
            let only_in: Option<&str> = if is_global(id) { None } else { given_by };
            if let Some(store) = only_in {
                local.entry(id).or_default().insert(store);
            }
            for group in self.groups_of(id) {
                let store = if let Source::Store(store) = &group.0 { Some(store.as_str()) } else { None };
                let means_the_person = only_in.zip(store).is_none_or(|(one, other)| share_ids(one, other));
                if means_the_person && followed.insert(group) {
                    waiting.extend(self.members[group].iter().map(|member| (member.as_str(), store)));
                }
            }
        }
        local
    }

    /// Whether the `aliases` query of `store` returned `id`.
    pub fn is_listed_by(&self, id: &str, store: &str) -> bool {
        self.groups_of(id).any(|group| matches!(&group.0, Source::Store(name) if name == store))
    }

    /// Returns why `alias` is ambiguous, if a store might also match it to someone else.
    fn rivalry(&self, alias: &str) -> Option<String> {
        for rival in self.rivals.get(alias)? {
            let (source, rival_id) = rival;
            let Source::Store(store) = source else { continue };
            let Some(own) = self.groups_of(alias).find(|own| own.0 == *source) else { continue };
            if own != rival && !self.are_linked(own, rival) {
                let one = quoted(&own.1);
                let two = quoted(rival_id);
                return Some(format!("in the store {store}, {} may be an id of both {one} and {two}", quoted(alias)));
            }
        }
        None
    }

    /// Whether an operator has linked two of a store's people as one. A link through an id that
    /// both share does not count, since it could mean either person.
    fn are_linked(&self, one: &Group, other: &Group) -> bool {
        let links = |group: &Group| -> HashSet<&Group> {
            let aliases = self.members.get(group).into_iter().flatten().filter(|id| !self.is_shared(id));
            let groups = aliases.chain([&group.1]).flat_map(|id| self.groups_of(id));
            groups.filter(|(source, _)| !matches!(source, Source::Store(_))).collect()
        };
        !links(one).is_disjoint(&links(other))
    }
}
