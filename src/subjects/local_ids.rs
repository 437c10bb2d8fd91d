//! An alias such as `17` means a person only in the store that gave it. This finds the people whose erasure would take
//! another store's rows under such an alias.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::id_graph::IdGraph;
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::Ledger;
use crate::ledger::attachments::{self, Attachment};
use crate::stores::Store;

/// What a command reads or changes under a person's aliases.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Only the ledger. An alias that matches a stranger's rows in a store is then harmless, unless that store's
    /// `aliases` query would also bring in the stranger's other ids.
    Ledger,
    Stores,
}

/// Returns the ambiguous ids among `named`, each with the reason.
pub fn clashes(
    ledger: &Ledger,
    project: &str,
    graph: &IdGraph,
    named: &[&str],
    reach: Reach,
) -> Result<HashMap<String, String>> {
    let stores = attachments::list(&ledger.db, Some(project))?;
    let families = HashMap::<_, _>::from_iter(
        stores.iter().map(|store| (&*store.name, stores_with_same_ids(&stores, &store.name))),
    );
    let share_ids = |one: &str, other: &str| families.get(one).is_some_and(|family| family.contains(other));
    let mut local = Vec::new();
    for &id in named {
        local.extend(graph.local_aliases(id, share_ids).into_iter().map(|(alias, sources)| (id, alias, sources)));
    }

    let mut clashes = HashMap::new();
    for store in stores.iter().filter(|store| !store.settings.unmapped) {
        let name = &store.name;
        let mut foreign = Vec::from_iter(&local);
        foreign.retain(|(_, _, sources)| !sources.iter().any(|source| share_ids(source, name)));
        if foreign.is_empty() {
            continue;
        }
        let aliases = Vec::from_iter(foreign.iter().map(|(_, alias, _)| *alias));
        let with_rows = match reach {
            Reach::Ledger => Ok(Vec::new()),
            Reach::Stores => Store::open(ledger, store).and_then(|store| store.those_with_rows(&aliases)),
        };
        let with_rows = HashSet::<_>::from_iter(with_rows.map_err(|error| unreadable(name, &error))?);
        for (id, alias, sources) in foreign {
            if let Some(source) = sources.first()
                && (with_rows.contains(alias) || graph.is_listed_by(alias, name))
            {
                let why = format!(
                    "its alias {} is from the store {source}, and may be someone else in the store {name}; \
                     if the two use the same ids, add {name} again with --same-ids-as {source}",
                    quoted(alias)
                );
                clashes.entry((*id).to_owned()).or_insert(why);
            }
        }
    }
    Ok(clashes)
}

/// Returns `name` and the stores that `--same-ids-as` joins to it, in either direction and through other stores.
pub fn stores_with_same_ids<'a>(stores: &'a [Attachment], name: &'a str) -> BTreeSet<&'a str> {
    let mut family = BTreeSet::new();
    let mut waiting = vec![name];
    while let Some(member) = waiting.pop() {
        if !family.insert(member) {
            continue;
        }
        for store in stores {
            let others = &store.settings.same_ids_as;
            if store.name == member {
                waiting.extend(others.iter().map(String::as_str));
            } else if others.iter().any(|other| other == member) {
                waiting.push(&store.name);
            }
        }
    }
    family
}

fn unreadable(store: &str, error: &anyhow::Error) -> Failure {
    match Failure::of(error) {
        moved if moved.kind == Kind::LedgerMoved => moved,
        Failure { message, .. } => Kind::StoreFailed
            .because(format!("the store {store} may know someone else by an alias, and cannot be read: {message}"))
            .hint("nothing was changed; mend that, then run the same command again"),
    }
}
