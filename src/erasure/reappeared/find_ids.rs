//! Finds erased ids in the ledger and in stores. A reference cannot be turned back into an id, so the reference of
//! every stored id is computed and compared.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use rusqlite::Connection;

use crate::erasure::order::{Order, Origin, Return, Target};
use crate::keys::Key;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished::{self, Rerun};
use crate::ledger::{erased, receipts, records};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::{Mode, Receipt, Status, unite};
use crate::stores::Store;
use crate::subjects::people::Alias;

pub struct ErasedIdFinder<'a> {
    db: &'a Connection,
    key: &'a Key,
    pub project: &'a str,
    /// The `forget_id` of each target's latest erasure, by keyspace and then by reference.
    erased: BTreeMap<String, HashMap<LoggedId, String>>,
    /// The erased ids that were found again, by `forget_id` and then by reference.
    seen: BTreeMap<String, BTreeMap<LoggedId, Seen>>,
    /// The references of the targets whose replay is unfinished.
    unfinished_replays: HashSet<String>,
    /// The real name of the table of each keyspace that has been looked in.
    tables: HashMap<String, String>,
}

#[derive(Default)]
struct Seen {
    id: String,
    stores: BTreeSet<String>,
}

impl<'a> ErasedIdFinder<'a> {
    pub fn new(db: &'a Connection, key: &'a Key, project: &'a str) -> Result<Self> {
        let mut erased = BTreeMap::<_, HashMap<_, _>>::new();
        for (subject, forget_id) in erased::subjects(db, project)? {
            erased.entry(Keyspace::Subjects.to_string()).or_default().insert(subject.into(), forget_id);
        }
        for Receipt { forget_id, detail, .. } in receipts::of_keys(db, project)? {
            let keys = erased.entry(detail.target_keyspace).or_default();
            keys.extend(detail.target_ids.into_iter().map(|id| (id, forget_id.clone())));
        }
        Ok(Self {
            db,
            key,
            project,
            erased,
            seen: BTreeMap::new(),
            unfinished_replays: HashSet::new(),
            tables: HashMap::new(),
        })
    }

    /// Whether anything was erased that this store could have again.
    pub fn needs_to_search(&self, store: &str) -> bool {
        self.keyspaces_of(store).next().is_some()
    }

    fn keyspaces_of(&self, store: &str) -> impl Iterator<Item = Keyspace> {
        let keyspaces = self.erased.keys().filter_map(|name| Keyspace::named(name));
        keyspaces.filter(move |keyspace| !matches!(keyspace, Keyspace::Store { store: other, .. } if other != store))
    }

    pub fn look_in_ledger(&mut self) -> Result<()> {
        if self.erased.contains_key(&Keyspace::Subjects.to_string()) {
            records::subjects(self.db, self.project)?.iter().for_each(|id| self.note(&Keyspace::Subjects, id, None));
        }
        // An unfinished replay may already have erased every row that has the id, so use the ids that it recorded.
        let project = self.project;
        for intent in unfinished::list(self.db)?.into_iter().filter(|intent| intent.project_id == project) {
            let Rerun::Replay(target) = intent.rerun else { continue };
            let detail = receipts::get(self.db, &intent.forget_id)?.receipt.detail;
            let Some(keyspace) = Keyspace::named(&detail.target_keyspace) else { continue };
            for id in unfinished::noted_ids(self.db, &intent.forget_id)? {
                detail.stores.iter().for_each(|store| self.note(&keyspace, &id, Some(&store.name)));
            }
            self.unfinished_replays.insert(target);
        }
        Ok(())
    }

    /// Looks for erased ids in `store`. Returns false if subjects had to be searched for, and the store cannot list
    /// them.
    pub fn look_in(&mut self, store: &Store) -> Result<bool> {
        let keyspaces = Vec::from_iter(self.keyspaces_of(&store.name));
        for keyspace in &keyspaces {
            if let Keyspace::Store { table, .. } = keyspace {
                let table = store.table_logged_as(self.key, table);
                self.tables.insert(keyspace.to_string(), table.to_owned());
                store.each_record_id(table, &mut |id| self.note(keyspace, id, Some(&store.name)))?;
            } else {
                store.each_id(&mut |id| self.note(keyspace, id, Some(&store.name)))?;
            }
        }
        Ok(store.schema.lists_subjects || !keyspaces.contains(&Keyspace::Subjects))
    }

    fn note(&mut self, keyspace: &Keyspace, id: &str, store: Option<&str>) {
        let Target { logged, .. } = Target::new(self.key, self.project, keyspace, id.to_owned());
        if let Some(forget_id) = self.erased.get(&keyspace.to_string()).and_then(|erased| erased.get(&logged)) {
            let seen = self.seen.entry(forget_id.clone()).or_default().entry(logged).or_default();
            id.clone_into(&mut seen.id);
            seen.stores.extend(store.map(str::to_owned));
        }
    }

    /// Returns an order to repeat the erasure of each target that was found, and whether a replay of it is unfinished.
    ///
    /// The order for a subject reaches all of `stores`, since a store may have rows for an id that it does not list.
    pub fn into_orders(self, stores: &[&str], not_searched: &[String]) -> Result<Vec<(Order, bool)>> {
        let mut orders = Vec::<(Order, bool)>::new();
        let mut positions = HashMap::<_, usize>::new();
        for (forget_id, mut seen) in self.seen {
            let receipt = receipts::get(self.db, &forget_id)?.receipt;
            let detail = &receipt.detail;
            // Rows that an unfinished erasure has not reached yet were never gone, so they have not reappeared.
            if receipt.status != Status::Ok {
                continue;
            }
            let Some(keyspace) = Keyspace::named(&detail.target_keyspace) else { continue };
            for logged in &detail.target_ids {
                let mut target = Target::known_as(logged.clone(), None);
                let mut reached = BTreeSet::new();

                let mut proofs = Vec::from_iter(receipt.proof_hash);
                for name in [logged].into_iter().chain(detail.aliases.get(logged).into_iter().flatten()) {
                    let Some(Seen { id, stores: seen_in }) = seen.remove(name) else { continue };
                    let Some(reference) = name.as_reference() else { continue };
                    if erased::readmitted_at(self.db, &reference)?.is_some() {
                        continue;
                    }
                    reached.extend(seen_in);
                    if keyspace == Keyspace::Subjects {
                        reached.extend(stores.iter().map(|&store| store.to_owned()));
                        let earlier = receipts::of_subject(self.db, &[reference])?;
                        proofs.extend(earlier.iter().filter_map(|stored| stored.receipt.proof_hash));
                    }
                    if name == logged {
                        target.id = Some(id);
                    } else {
                        target.aliases.push((name.clone(), Alias { id, source: "receipt".to_owned() }));
                    }
                }
                if target.ids().next().is_none() {
                    continue;
                }
                let returned = Some(Return { stores: reached, not_searched: not_searched.to_vec(), proofs });
                let origin =
                    Origin::Replay { original: receipt.original(), postdated: detail.postdated.clone(), returned };
                let mut order = Order::new(self.project, Mode::Delete, keyspace.clone(), vec![target], origin);
                order.table_in_store = self.tables.get(&detail.target_keyspace).cloned();
                match positions.entry((receipt.original().forget_id, logged.clone())) {
                    Entry::Occupied(position) => merge(&mut orders[*position.get()].0, order),
                    Entry::Vacant(position) => {
                        position.insert(orders.len());
                        orders.push((order, self.unfinished_replays.contains(logged.as_str())));
                    }
                }
            }
        }
        Ok(orders)
    }
}

/// Joins two orders for one person. The receipt of an earlier replay may name aliases that the original's lacks.
fn merge(order: &mut Order, other: Order) {
    for Target { id, aliases, .. } in other.targets {
        let target = &mut order.targets[0];
        target.id = target.id.take().or(id);
        target.aliases.extend(aliases);
    }
    if let Origin::Replay { returned: Some(returned), .. } = &mut order.origin
        && let Origin::Replay { returned: Some(more), .. } = other.origin
    {
        returned.stores.extend(more.stores);
        returned.proofs.extend(more.proofs);
        unite(&mut returned.not_searched, more.not_searched);
    }
}
