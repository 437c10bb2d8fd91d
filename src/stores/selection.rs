//! Which rows an erasure takes, in any kind of store: what the map gives, with all that foreign keys
//! take along, less what is held or shared.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail, ensure};

use super::boundary::{Claim, Matched, Reader, Selector, Tie};
use super::rows::{Row, Rows};
use crate::base::error::Kind;
use crate::base::text::quoted;

pub struct Selection {
    /// One for each claim. A row that several claims reach goes with the first.
    pub shares: Vec<Share>,
    pub doomed: Rows,
    family: Family,
}

#[derive(Default)]
pub struct Share {
    pub taken: Rows,
    pub shared: Rows,
    pub held: Rows,
    /// Those taken that only a cascade reaches, and that no map gives to anyone.
    pub ownerless: Rows,
}

/// Why a row stays. A hold is the stronger reason.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stays {
    Shared,
    Held,
}

pub fn select(reader: &dyn Reader, claims: &[Claim<'_>], held: &Rows) -> Result<Selection> {
    let mut matched = match_all(reader, claims)?;
    for (_, orphans) in claims.iter().zip(&mut matched).filter(|(claim, _)| claim.selector == Selector::Orphans) {
        // Another map of the database may know whose they are.
        orphans.rows = &orphans.rows - &reader.with_owner(&orphans.rows)?;
    }
    let family = Family::of(reader, matched.iter().flat_map(|matched| &matched.rows).cloned().collect())?;
    // What one map of a database gives to a subject is no stranger's row to another map.
    let mut of_selector: HashMap<Selector<'_>, Matched> = HashMap::new();
    for (claim, matched) in claims.iter().zip(&matched) {
        let all = of_selector.entry(claim.selector).or_default();
        all.rows.extend(matched.rows.iter().cloned());
        all.shared.extend(matched.shared.iter().cloned());
    }

    let (mut shares, mut doomed) = (Vec::new(), Rows::new());
    for (claim, matched) in claims.iter().zip(matched) {
        let mut spared = Spared {
            family: &family,
            own: &of_selector[&claim.selector],
            held,
            awaited: Rows::new(),
            strangers_count: true,
        };
        if let Selector::Key { table, id } = claim.selector {
            require_one_owner(reader, claim.store, (table, id), &family.descend(matched.rows.clone(), |_| true))?;
            spared.strangers_count = false;
        }
        let (staying, mut share, mut going) = (spared.settle(reader, claim.store)?, Share::default(), Rows::new());
        for row in matched.rows {
            match staying.get(&row) {
                Some(Stays::Held) => share.held.insert(row),
                Some(Stays::Shared) => share.shared.insert(row),
                None => going.insert(row),
            };
        }
        share.taken = family.descend(going, |_| true).into_iter().filter(|row| doomed.insert(row.clone())).collect();
        let is_ownerless = |row: &&Row| !spared.own.rows.contains(row) && !family.with_owner.contains(row);
        share.ownerless = share.taken.iter().filter(is_ownerless).cloned().collect();
        shares.push(share);
    }
    shares.iter_mut().for_each(|share| share.shared.retain(|row| !doomed.contains(row)));
    Ok(Selection { shares, doomed, family })
}

/// Every row that these subjects have a part in, with the ownerless rows that hang from those.
pub fn held_rows(reader: &dyn Reader, store: &str, subjects: &[&str]) -> Result<Rows> {
    let selectors: Vec<_> = subjects.iter().map(|subject| Selector::Subject(subject)).collect();
    let rows: Rows = reader.matching(store, &selectors)?.into_iter().flat_map(|matched| matched.rows).collect();
    let family = Family::of(reader, rows.clone())?;
    Ok(family.descend(rows, |child| !family.with_owner.contains(child)))
}

impl Selection {
    /// Fails if a foreign key forbids deleting a doomed row.
    pub fn require_deletable(&self) -> Result<()> {
        for parent in &self.doomed {
            let mut children = self.family.children_of(parent);
            if let Some((child, _)) =
                children.find(|(child, tie)| *tie == Tie::Restrict && !self.doomed.contains(child))
            {
                bail!(
                    "a foreign key of {} points at a row of {}, and the map does not select the rows that do",
                    quoted(&child.table),
                    quoted(&parent.table)
                );
            }
        }
        Ok(())
    }
}

/// Each store is asked once, however many claims there are.
pub(super) fn match_all(reader: &dyn Reader, claims: &[Claim<'_>]) -> Result<Vec<Matched>> {
    let mut by_store: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for claim in claims {
        by_store.entry(claim.store).or_default().push(claim.selector);
    }
    let mut answers = BTreeMap::new();
    for (store, selectors) in by_store {
        answers.insert(store, reader.matching(store, &selectors)?.into_iter());
    }
    Ok(claims.iter().filter_map(|claim| answers.get_mut(claim.store)?.next()).collect())
}

fn require_one_owner(reader: &dyn Reader, store: &str, (table, id): (&str, &str), rows: &Rows) -> Result<()> {
    let owned = reader.with_owner(rows)?;
    ensure!(
        owned.len() < 2 || reader.have_common_owner(store, &owned)?,
        Kind::AmbiguousSubject
            .because(format!(
                "the id {} in {store}.{table} takes rows that are not all one subject's",
                quoted(id)
            ))
            .field("id")
            .hint("give the table an \"id_column\" that lists its whole key, or erase other people's rows by their own ids")
    );
    Ok(())
}

/// Some rows, all that cascades from them, and the rows that point at any of those.
struct Family {
    children: HashMap<Row, Vec<(Row, Tie)>>,
    /// Of the rows that a cascade reaches.
    with_owner: Rows,
}

impl Family {
    fn of(reader: &dyn Reader, roots: Rows) -> Result<Self> {
        let (mut children, mut cascaded) = (HashMap::<_, Vec<_>>::new(), Rows::new());
        let mut generation = roots.clone();
        while !generation.is_empty() {
            for link in reader.dependents(&std::mem::take(&mut generation))? {
                if link.tie == Tie::Cascade && cascaded.insert(link.child.clone()) && !roots.contains(&link.child) {
                    generation.insert(link.child.clone());
                }
                children.entry(link.parent).or_default().push((link.child, link.tie));
            }
        }
        Ok(Self { children, with_owner: reader.with_owner(&cascaded)? })
    }

    fn children_of(&self, parent: &Row) -> impl Iterator<Item = &(Row, Tie)> {
        self.children.get(parent).into_iter().flatten()
    }

    /// The rows, and what cascades from them through the children that `follows` accepts.
    fn descend(&self, mut rows: Rows, follows: impl Fn(&Row) -> bool) -> Rows {
        let mut waiting = Vec::from_iter(rows.iter().cloned());
        while let Some(parent) = waiting.pop() {
            for (child, tie) in self.children_of(&parent) {
                if *tie == Tie::Cascade && follows(child) && rows.insert(child.clone()) {
                    waiting.push(child.clone());
                }
            }
        }
        rows
    }
}

/// What one claim must leave.
struct Spared<'a> {
    family: &'a Family,
    own: &'a Matched,
    held: &'a Rows,
    /// The rows through which held ones are found. They wait too, or no erasure after the hold could find those.
    awaited: Rows,
    /// Whether an owned row that the claim does not itself match is someone else's.
    strangers_count: bool,
}

impl Spared<'_> {
    fn settle(&mut self, reader: &dyn Reader, store: &str) -> Result<HashMap<Row, Stays>> {
        loop {
            let staying = self.staying();
            let held: Rows =
                staying.iter().filter(|(_, why)| **why == Stays::Held).map(|(row, _)| row.clone()).collect();
            if held.is_empty() {
                return Ok(staying);
            }
            let parents =
                reader.found_through(store, &held, &(&self.family.descend(self.own.rows.clone(), |_| true) - &held))?;
            if parents.is_empty() {
                return Ok(staying);
            }
            self.awaited.extend(parents);
        }
    }

    fn reason(&self, row: &Row) -> Option<Stays> {
        let is_strangers = self.strangers_count && self.family.with_owner.contains(row) && !self.own.rows.contains(row);
        if self.held.contains(row) || self.awaited.contains(row) {
            Some(Stays::Held)
        } else if is_strangers || self.own.shared.contains(row) {
            Some(Stays::Shared)
        } else {
            None
        }
    }

    /// A row also stays if deleting it would take or change a row that must, or could not be done without that.
    fn staying(&self) -> HashMap<Row, Stays> {
        let reach = self.family.descend(self.own.rows.clone(), |_| true);
        let (mut parents, mut waiting) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for row in &reach {
            waiting.extend(self.reason(row).map(|reason| (row, reason)));
            for (child, tie) in self.family.children_of(row) {
                if self.held.contains(child) {
                    waiting.push((row, Stays::Held));
                } else if *tie != Tie::Clear {
                    parents.entry(child).or_default().push(row);
                }
            }
        }
        let mut staying = HashMap::new();
        while let Some((row, reason)) = waiting.pop() {
            if staying.get(row) < Some(&reason) {
                staying.insert(row.clone(), reason);
                waiting.extend(parents.get(row).into_iter().flatten().map(|&parent| (parent, reason)));
            }
        }
        staying
    }
}
