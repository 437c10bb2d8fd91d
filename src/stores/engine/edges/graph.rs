//! The edges between attached stores, and the order in which they make the stores be erased.

use std::collections::{BTreeSet, HashMap};

use crate::base::error::Failure;
use crate::ledger::attachments::Attachment;
use crate::stores::engine::attached::{identity, map_of};
use crate::stores::map::edges::parent_store;
use crate::stores::map::invalid;

#[derive(Default)]
pub struct Graph {
    /// Each child store, with a `from` of its map.
    edges: BTreeSet<(String, String)>,
    /// For each store, the length of the longest chain of parents above its database, and above the store itself.
    depths: HashMap<String, (usize, usize)>,
    has_cycle: bool,
}

impl Graph {
    /// A store whose map cannot be read has no edges. It fails when it is opened.
    pub fn of(stores: &[Attachment]) -> Self {
        let mut edges = BTreeSet::new();
        for store in stores {
            let sources = map_of(store).map(|map| map.parent_fields()).unwrap_or_default();
            edges.extend(sources.into_iter().map(|from| (store.name.clone(), from)));
        }
        if edges.is_empty() {
            return Self::default();
        }
        let database_of = HashMap::<_, _>::from_iter(stores.iter().map(|store| (&*store.name, identity(store))));
        let between_stores = Vec::from_iter(edges.iter().map(|(child, from)| (&**child, parent_store(from))));
        // The stores of one database commit together, so the databases must have an order too.
        let between_databases = (between_stores.iter())
            .filter_map(|(child, parent)| Some((&**database_of.get(child)?, &**database_of.get(parent)?)))
            .filter(|(child, parent)| child != parent);
        let (Some(of_stores), Some(of_databases)) =
            (depths(&between_stores), depths(&Vec::from_iter(between_databases)))
        else {
            return Self { edges, has_cycle: true, ..Self::default() };
        };
        let depth = |depths: &HashMap<&str, usize>, node: &str| depths.get(node).copied().unwrap_or(0);
        let depths = (database_of.iter())
            .map(|(&name, database)| (name.to_owned(), (depth(&of_databases, database), depth(&of_stores, name))))
            .collect();
        Self { edges, depths, has_cycle: false }
    }

    /// Refuses stores of which one has no parent, has its parent in another project, or is its own ancestor. The error
    /// comes with the name of that store.
    pub fn check(stores: &[Attachment]) -> Result<(), (String, Failure)> {
        let graph = Self::of(stores);
        let project_of = |name: &str| stores.iter().find(|store| store.name == name).map(|store| &store.project_id);
        for (child, from) in &graph.edges {
            let refuse = |problem: String| Err((child.clone(), invalid(problem).field("owned_via")));
            let parent = parent_store(from);
            match stores.iter().find(|store| store.name == parent) {
                None => {
                    return refuse(format!("the store {child} is owned via {from}, so it needs the store {parent}"));
                }
                Some(store) if store.settings.unmapped || store.manual_text().is_some() => {
                    return refuse(format!("the store {child} is owned via {from}, so {parent} needs a map"));
                }
                Some(store) if Some(&store.project_id) != project_of(child) => {
                    return refuse(format!("the store {child} is owned via {from}, which is in another project"));
                }
                Some(_) if graph.has_cycle && !graph.fields_of(child).is_empty() => {
                    return refuse("the stores' \"owned_via\" form a cycle, so none could be erased first".to_owned());
                }
                Some(_) => {}
            }
        }
        // Stores without a cycle may still be in databases that form one.
        if let Some((child, _)) = graph.edges.first().filter(|_| graph.has_cycle) {
            let problem = "the \"owned_via\" of the stores' databases form a cycle, so none could be erased first";
            return Err((child.clone(), invalid(problem).field("owned_via")));
        }
        Ok(())
    }

    pub fn has_cycle(&self) -> bool {
        self.has_cycle
    }

    /// A parent has a smaller depth than each of its children.
    pub fn depth(&self, store: &str) -> (usize, usize) {
        self.depths.get(store).copied().unwrap_or_default()
    }

    /// The stores that have children, each before its own children.
    pub fn parents(&self) -> Vec<String> {
        let parents = BTreeSet::from_iter(self.edges.iter().map(|(_, from)| parent_store(from).to_owned()));
        let mut parents = Vec::from_iter(parents);
        parents.sort_by_key(|parent| self.depth(parent));
        parents
    }

    /// The fields of a store through which others are owned.
    pub fn fields_of(&self, parent: &str) -> BTreeSet<&str> {
        self.edges.iter().map(|(_, from)| &**from).filter(|from| parent_store(from) == parent).collect()
    }

    /// The stores that are owned via this field.
    pub fn children_via<'g>(&'g self, field: &'g str) -> impl Iterator<Item = &'g str> {
        self.edges.iter().filter(move |(_, from)| from == field).map(|(child, _)| &**child)
    }

    pub fn children_of(&self, parent: &str) -> BTreeSet<&str> {
        self.edges.iter().filter(|(_, from)| parent_store(from) == parent).map(|(child, _)| &**child).collect()
    }

    pub fn parents_of(&self, store: &str) -> BTreeSet<&str> {
        self.edges.iter().filter(|(child, _)| child == store).map(|(_, from)| parent_store(from)).collect()
    }
}

/// Returns the depth of each node that has a parent, or `None` if the pairs of child and parent form a cycle.
fn depths<'n>(edges: &[(&'n str, &'n str)]) -> Option<HashMap<&'n str, usize>> {
    let mut depths = HashMap::new();
    // Without a cycle, no chain is longer than the number of edges.
    for _ in 0..=edges.len() {
        let mut has_changed = false;
        for &(child, parent) in edges {
            let below_parent = depths.get(parent).unwrap_or(&0) + 1;
            if depths.get(child).is_none_or(|&depth| depth < below_parent) {
                depths.insert(child, below_parent);
                has_changed = true;
            }
        }
        if !has_changed {
            return Some(depths);
        }
    }
    None
}
