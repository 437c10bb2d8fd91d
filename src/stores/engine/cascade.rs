//! Some rows, all that cascades from them, and the rows that point at any of those.

use std::collections::HashMap;

use anyhow::Result;

use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Link, OnDelete, Reader};

pub struct CascadeGraph {
    children: HashMap<Row, Vec<Link>>,
    /// The rows that a cascade reaches.
    pub cascaded: Rows,
}

impl CascadeGraph {
    /// As if no map kept anything.
    pub fn whole(reader: &dyn Reader, roots: &Rows) -> Result<Self> {
        Self::short_of(reader, roots, |_| false)
    }

    /// No cascade reaches a kept row, and none goes on from one.
    pub fn deletable(reader: &dyn Reader, roots: &Rows) -> Result<Self> {
        Self::short_of(reader, roots, |row| reader.keep(&row.table).is_some())
    }

    fn short_of(reader: &dyn Reader, roots: &Rows, is_kept: impl Fn(&Row) -> bool) -> Result<Self> {
        let mut children = HashMap::<_, Vec<_>>::new();
        let mut cascaded = Rows::new();
        let mut generation: Rows = roots.iter().filter(|row| !is_kept(row)).cloned().collect();
        while !generation.is_empty() {
            for mut link in reader.dependents(&std::mem::take(&mut generation))? {
                if link.tie == OnDelete::Cascade && is_kept(&link.child) {
                    link.tie = OnDelete::Restrict;
                }
                if link.tie == OnDelete::Cascade && cascaded.insert(link.child.clone()) && !roots.contains(&link.child)
                {
                    generation.insert(link.child.clone());
                }
                children.entry(link.parent.clone()).or_default().push(link);
            }
        }
        Ok(Self { children, cascaded })
    }

    pub fn links_of(&self, parent: &Row) -> impl Iterator<Item = &Link> {
        self.children.get(parent).into_iter().flatten()
    }

    /// The rows, and what cascades from them through the children that `follows` accepts.
    pub fn descend(&self, mut rows: Rows, follows: impl Fn(&Row) -> bool) -> Rows {
        let mut waiting = if self.cascaded.is_empty() { Vec::new() } else { rows.iter().cloned().collect() };
        while let Some(parent) = waiting.pop() {
            for Link { child, tie, .. } in self.links_of(&parent) {
                if *tie == OnDelete::Cascade && follows(child) && rows.insert(child.clone()) {
                    waiting.push(child.clone());
                }
            }
        }
        rows
    }

    /// A foreign key that forbids deleting these rows, once those of `kept` are overwritten.
    pub fn obstacle(&self, to_delete: &Rows, kept: &Rows) -> Option<&Link> {
        let is_cut = |link: &Link| link.is_cut_by_keep && kept.contains(&link.child);
        let mut links = to_delete.iter().flat_map(|parent| self.links_of(parent));
        links.find(|link| link.tie == OnDelete::Restrict && !to_delete.contains(&link.child) && !is_cut(link))
    }
}
