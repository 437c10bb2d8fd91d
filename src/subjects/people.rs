//! Finds all the ids of a person, starting from one of them.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

pub use super::id_graph::{Alias, MOST_IDS, Person};
use super::id_graph::{IdGraph, Source};
use super::local_ids;
pub use super::local_ids::{Reach, stores_with_same_ids};
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{Ledger, links, unfinished};
use crate::stores::{Store, map_of};

/// How far from the named id an alias may be. Each step reads every alias query once.
const MOST_STEPS: usize = 8;

pub struct People {
    graph: IdGraph,
    /// By named id, why one of its aliases may be someone else in another store.
    clashes: HashMap<String, String>,
}

impl People {
    /// Looks up the aliases of `ids`. With `exact`, the only aliases are those that an unfinished erasure of the id
    /// recorded.
    pub fn find(ledger: &Ledger, project: &str, ids: &[&str], exact: bool) -> Result<Self> {
        Self::find_for(ledger, project, ids, exact, Reach::Stores)
    }

    /// Like `find`, for a command that may reach only the ledger.
    pub fn find_for(ledger: &Ledger, project: &str, ids: &[&str], exact: bool, reach: Reach) -> Result<Self> {
        let (mut graph, stores) = Self::follow(ledger, project, ids, exact)?;
        for store in &stores {
            add_rivals(&mut graph, store).map_err(|error| unreadable(&store.name, &error))?;
        }
        let clashes = local_ids::clashes(ledger, project, &graph, ids, reach)?;
        Ok(Self { graph, clashes })
    }

    /// Like `find`, for callers that ignore `Person::ambiguity`. It skips the search of the stores for other people who
    /// may share an alias.
    pub fn find_aliases(ledger: &Ledger, project: &str, ids: &[&str]) -> Result<Self> {
        Self::follow(ledger, project, ids, false).map(|(graph, _)| Self { graph, clashes: HashMap::new() })
    }

    /// Builds the graph of the ids connected to `ids`. Also returns the stores that were queried.
    fn follow(ledger: &Ledger, project: &str, ids: &[&str], exact: bool) -> Result<(IdGraph, Vec<Store>)> {
        let db = &ledger.db;
        let mut graph = IdGraph::default();
        let has_aliases = |store: &Attachment| map_of(store).is_ok_and(|map| map.aliases.is_some());
        let mut attached = attachments::list(db, Some(project))?;
        attached.retain(|store| !exact && !ids.is_empty() && has_aliases(store));
        let has_links = !exact && links::exist(db, project)?;
        let has_unfinished = unfinished::has_noted_ids(db)?;
        let open = |store: &Attachment| Store::open(ledger, store).map_err(|error| unreadable(&store.name, &error));
        let stores = attached.iter().map(open).collect::<Result<Vec<_>, _>>()?;

        let mut sought: HashSet<_> = ids.iter().map(|&id| id.to_owned()).collect();
        for _ in 0..MOST_STEPS {
            for id in &sought {
                let linked = if has_links { links::of(db, project, id)? } else { Vec::new() };
                let noted = if has_unfinished { unfinished::ids_of_person(db, project, id)? } else { Vec::new() };
                for (source, row) in [(Source::Link, linked), (Source::Unfinished, noted)] {
                    if !row.is_empty() {
                        graph.add(id, &source, &Vec::from_iter(row.iter().map(String::as_str)));
                    }
                }
            }
            for store in &stores {
                let source = Source::Store(store.name.clone());
                let mut note = |row: &[&str]| {
                    row.iter().filter(|&&id| sought.contains(id)).for_each(|id| graph.add(id, &source, row));
                };
                store.each_alias_row(&mut note).map_err(|error| unreadable(&store.name, &error))?;
            }
            sought = graph.advance(sought);
            if sought.is_empty() {
                break;
            }
        }
        Ok((graph, stores))
    }

    /// Returns the person with this id, which must be one of the ids that were looked up.
    pub fn of(&self, id: &str) -> Person {
        let mut person = self.graph.person(id);
        if person.ambiguity.is_none() {
            person.ambiguity = self.clashes.get(id).cloned().or_else(|| self.graph.conflicting_addresses(id));
        }
        person
    }

    /// Returns `id` and then its aliases. Fails if they may belong to more than one person.
    pub fn ids_of(&self, id: &str) -> Result<Vec<String>> {
        let Person { aliases, ambiguity } = self.of(id);
        if let Some(ambiguity) = ambiguity {
            bail!(ambiguous(id, &ambiguity));
        }
        Ok([id.to_owned()].into_iter().chain(aliases.into_iter().map(|alias| alias.id)).collect())
    }
}

/// Records the other people whom `store` may know by one of the aliases in the graph.
fn add_rivals(graph: &mut IdGraph, store: &Store) -> Result<()> {
    let source = Source::Store(store.name.clone());
    let (primary_ids, aliases) = graph.primary_ids_and_aliases(&source);
    let primary_ids = Vec::from_iter(primary_ids.iter().map(String::as_str));
    let aliases = Vec::from_iter(aliases.iter().map(String::as_str));
    if aliases.is_empty() {
        return Ok(());
    }
    store.each_rival(&primary_ids, &aliases, &mut |rival, alias| graph.add_rival(alias, &source, rival))
}

/// Returns `id` and then its aliases. Fails if they may belong to more than one person.
pub fn ids_of(ledger: &Ledger, project: &str, id: &str, exact: bool) -> Result<Vec<String>> {
    People::find(ledger, project, &[id], exact)?.ids_of(id)
}

pub fn ambiguous(id: &str, ambiguity: &str) -> Failure {
    Kind::AmbiguousSubject
        .because(format!("it is not clear who {} is: {ambiguity}", quoted(id)))
        .hint("--exact takes the id alone; if they are one person, say so with `forgetctl subject link`")
}

fn unreadable(store: &str, error: &anyhow::Error) -> Failure {
    match Failure::of(error) {
        moved if moved.kind == Kind::LedgerMoved => moved,
        Failure { message, .. } => Kind::StoreFailed
            .because(format!("the store {store} says who has which ids, and cannot be read: {message}"))
            .hint("nothing was changed; mend that, then run the same command again"),
    }
}
