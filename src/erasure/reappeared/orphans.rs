//! Finds erased rows in a child store that was restored without its parent. No id of the person leads to them, so the
//! orphans' values are compared with the references on the receipts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use rusqlite::Connection;

use crate::erasure::order::{Order, Origin, Return, Target};
use crate::keys::Key;
use crate::ledger::keyspace::Keyspace;
use crate::ledger::unfinished::{self, Rerun};
use crate::ledger::{erased, journal, receipts};
use crate::proof::ids::LoggedId;
use crate::proof::receipt::{Mode, Receipt, unite};
use crate::stores::{Inherited, Store};

pub struct OrphanFinder<'a> {
    db: &'a Connection,
    key: &'a Key,
    project: &'a str,
    /// The finished erasures that passed values to children, oldest first.
    erasures: Vec<Receipt>,
    /// For the reference of each such value, the position of its latest erasure, and the target there.
    erased: HashMap<String, (usize, LoggedId)>,
    seen: BTreeMap<(usize, LoggedId), Seen>,
}

#[derive(Default)]
struct Seen {
    values: BTreeSet<Inherited>,
    stores: BTreeSet<String>,
    has_unfinished_replay: bool,
}

impl<'a> OrphanFinder<'a> {
    pub fn new(db: &'a Connection, key: &'a Key, project: &'a str) -> Result<Self> {
        let erasures = receipts::with_edge_refs(db, project)?;
        let mut erased = HashMap::new();
        for (position, receipt) in erasures.iter().enumerate() {
            for (target, references) in &receipt.detail.edge_refs {
                erased.extend(references.iter().map(|reference| (reference.clone(), (position, target.clone()))));
            }
        }
        Ok(Self { db, key, project, erasures, erased, seen: BTreeMap::new() })
    }

    pub fn has_work(&self) -> bool {
        !self.erased.is_empty()
    }

    pub fn look_in(&mut self, store: &Store) -> Result<()> {
        match store.session.edges() {
            Some(edges) if self.has_work() => {
                edges.each_orphaned_value(&store.name, &mut |from, value| _ = self.note(from, value, &store.name))
            }
            _ => Ok(()),
        }
    }

    /// An unfinished replay may already have erased every row that has a value, so this takes those that it journalled.
    pub fn look_in_journal(&mut self) -> Result<()> {
        for intent in unfinished::list(self.db)?.into_iter().filter(|intent| matches!(intent.rerun, Rerun::Replay(_))) {
            let stores = receipts::get(self.db, &intent.forget_id)?.receipt.detail.stores;
            for journal::EdgeValue { from, value, .. } in journal::edge_values(self.db, &intent.forget_id)? {
                for store in &stores {
                    if let Some(seen) = self.note(&from, &value, &store.name) {
                        seen.has_unfinished_replay = true;
                    }
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, from: &str, value: &str, store: &str) -> Option<&mut Seen> {
        let erasure = self.erased.get(&self.key.edge_ref(from, value))?;
        let seen = self.seen.entry(erasure.clone()).or_default();
        seen.values.insert(Inherited { from: from.to_owned(), value: value.to_owned(), goes_with_parent: false });
        seen.stores.insert(store.to_owned());
        Some(seen)
    }

    /// Adds the values to the orders that repeat their erasures. Each order comes with whether its replay is unfinished.
    pub fn add_to(self, orders: &mut Vec<(Order, bool)>, not_searched: &[String]) -> Result<()> {
        for ((position, logged), Seen { values, stores, has_unfinished_replay }) in self.seen {
            let receipt = &self.erasures[position];
            let original = receipt.original();
            let Some(keyspace) = Keyspace::named(&receipt.detail.target_keyspace) else { continue };
            if logged
                .as_reference()
                .map(|subject| erased::readmitted_at(self.db, &subject))
                .transpose()?
                .flatten()
                .is_some()
            {
                continue;
            }
            let repeats = |(order, _): &(Order, bool)| {
                order.targets[0].logged == logged
                    && matches!(&order.origin, Origin::Replay { original: repeated, .. } if *repeated == original)
            };
            let at = orders.iter().position(repeats).unwrap_or_else(|| {
                let returned =
                    Return { stores: BTreeSet::new(), not_searched: not_searched.to_vec(), proofs: Vec::new() };
                let postdated = receipt.detail.postdated.clone();
                let origin = Origin::Replay { original: original.clone(), postdated, returned: Some(returned) };
                let targets = vec![Target::known_as(logged.clone(), None)];
                orders.push((Order::new(self.project, Mode::Delete, keyspace, targets, origin), false));
                orders.len() - 1
            });
            let (order, is_unfinished) = &mut orders[at];
            *is_unfinished |= has_unfinished_replay;
            unite(&mut order.targets[0].inherited, values);
            if let Origin::Replay { returned: Some(returned), .. } = &mut order.origin {
                returned.stores.extend(stores);
                let of_target = self.erasures.iter().filter(|erasure| erasure.detail.edge_refs.contains_key(&logged));
                returned.proofs.extend(of_target.filter_map(|erasure| erasure.proof_hash));
            }
        }
        Ok(())
    }
}
