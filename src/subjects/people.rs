//! From an id to all the ids of the same person.

use std::collections::HashSet;

use anyhow::{Result, bail};

pub use super::id_graph::{Alias, MOST_IDS, Person};
use super::id_graph::{IdGraph, Source};
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::{Ledger, links, unfinished};
use crate::stores::{Store, map_of};

/// How far from the named id an alias may be. Each step reads every alias query once.
const STEPS: usize = 8;

pub struct People(IdGraph);

impl People {
    /// With `exact`, an id has no aliases but those that a stopped erasure of it began with.
    pub fn find(ledger: &Ledger, project: &str, ids: &[&str], exact: bool) -> Result<Self> {
        let (mut graph, stores) = Self::follow(ledger, project, ids, exact)?;
        for store in &stores {
            add_rivals(&mut graph, store).map_err(|error| unreadable(&store.name, &error))?;
        }
        Ok(Self(graph))
    }

    /// For a caller that heeds no doubt, and so need not have the stores searched for rivals.
    pub fn find_aliases(ledger: &Ledger, project: &str, ids: &[&str]) -> Result<Self> {
        Self::follow(ledger, project, ids, false).map(|(graph, _)| Self(graph))
    }

    /// Also returns the stores that were asked.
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
        for _ in 0..STEPS {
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

    /// For one of the ids that were looked for.
    pub fn of(&self, id: &str) -> Person {
        self.0.person(id)
    }
}

fn add_rivals(graph: &mut IdGraph, store: &Store) -> Result<()> {
    let source = Source::Store(store.name.clone());
    let ids = graph.firsts_and_aliases(&source);
    let [firsts, aliases] = ids.each_ref().map(|ids| Vec::from_iter(ids.iter().map(String::as_str)));
    if aliases.is_empty() {
        return Ok(());
    }
    store.each_rival(&firsts, &aliases, &mut |rival, alias| graph.add_rival(alias, &source, rival))
}

/// The id itself first. Fails if it is not clear who is meant.
pub fn ids_of(ledger: &Ledger, project: &str, id: &str, exact: bool) -> Result<Vec<String>> {
    let Person { aliases, doubt } = People::find(ledger, project, &[id], exact)?.of(id);
    if let Some(doubt) = doubt {
        bail!(ambiguous(id, &doubt));
    }
    Ok([id.to_owned()].into_iter().chain(aliases.into_iter().map(|alias| alias.id)).collect())
}

pub fn ambiguous(id: &str, doubt: &str) -> Failure {
    Kind::AmbiguousSubject
        .because(format!("it is not clear who {} is: {doubt}", quoted(id)))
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
