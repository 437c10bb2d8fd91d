//! Which rows an erasure takes, in any kind of store: what the map gives, with all that foreign keys
//! take along, less what is held, shared or kept.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail, ensure};

use super::cascade::CascadeGraph;
use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Claim, Link, Matched, OnDelete, Reader, Selector};

pub struct Selection {
    /// One for each claim. A row that several claims reach goes with the first.
    pub shares: Vec<Share>,
    pub to_delete: Rows,
    /// The kept rows that have yet to be overwritten.
    pub overwritten: Rows,
    pub(super) cascades: CascadeGraph,
}

#[derive(Default)]
pub struct Share {
    pub taken: Rows,
    pub shared: Rows,
    pub held: Rows,
    pub kept: Rows,
    /// Written after the erasure that is being repeated, or needed by such a row.
    pub newer: Rows,
    /// Left because it cannot be told how old they are.
    pub undated: Rows,
    /// Those taken that only a cascade reaches, and that no map gives to anyone.
    pub ownerless: Rows,
}

/// The rows that must stay, whoever claims them.
#[derive(Default)]
pub struct Spared {
    pub held: Rows,
    pub newer: Rows,
    pub undated: Rows,
}

impl Spared {
    pub fn held(held: Rows) -> Self {
        Self { held, ..Self::default() }
    }
}

/// Why a row stays, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stays {
    Undated,
    Newer,
    Shared,
    Held,
}

pub fn select(reader: &dyn Reader, claims: &[Claim<'_>], spared: &Spared) -> Result<Selection> {
    select_with(reader, claims, spared, true)
}

/// All that is the claimants', kept or not, as if it were taken.
pub fn select_all(reader: &dyn Reader, claims: &[Claim<'_>]) -> Result<Selection> {
    select_with(reader, claims, &Spared::default(), false)
}

fn select_with(reader: &dyn Reader, claims: &[Claim<'_>], spared: &Spared, heeds_keep: bool) -> Result<Selection> {
    let is_kept = |row: &Row| heeds_keep && reader.keep(&row.table).is_some();
    let mut matched = match_all(reader, claims)?;
    for (_, orphans) in claims.iter().zip(&mut matched).filter(|(claim, _)| claim.selector == Selector::Orphans) {
        // Another map of the database may know whose they are.
        orphans.rows = &orphans.rows - &reader.with_owner(&orphans.rows)?;
        orphans.rows.retain(|row| !is_kept(row));
    }
    let roots = matched.iter().flat_map(|matched| &matched.rows).cloned().collect();
    let cascades =
        if heeds_keep { CascadeGraph::deletable(reader, &roots)? } else { CascadeGraph::whole(reader, &roots)? };
    drop(roots);
    let with_owner = reader.with_owner(&cascades.cascaded)?;
    let of_claimant = by_claimant(claims, &matched);

    let mut shares = Vec::new();
    let mut to_delete = Rows::new();
    let mut kept = Rows::new();
    for (claim, matched) in claims.iter().zip(matched) {
        let own = &of_claimant[&claim.whose];
        let mut leaving = Leaving { cascades: &cascades, own, spared, awaited: Rows::new(), owned: Some(&with_owner) };
        if let Selector::Key { table, id } = claim.selector {
            require_one_owner(reader, claim.store, (table, id), &cascades.descend(matched.rows.clone(), |_| true))?;
            leaving.owned = None;
        }
        let staying = leaving.settle(reader, claim.store)?;
        let mut share = Share::default();
        let mut going = Rows::new();
        for row in matched.rows {
            match staying.get(&row) {
                Some(Stays::Held) => share.held.insert(row),
                Some(Stays::Shared) => share.shared.insert(row),
                Some(Stays::Newer) => share.newer.insert(row),
                Some(Stays::Undated) => share.undated.insert(row),
                None if is_kept(&row) => share.kept.insert(row),
                None => going.insert(row),
            };
        }
        kept.extend(share.kept.iter().cloned());
        share.taken =
            cascades.descend(going, |_| true).into_iter().filter(|row| to_delete.insert(row.clone())).collect();
        let is_ownerless = |row: &&Row| !own.rows.contains(row) && !with_owner.contains(row);
        share.ownerless = share.taken.iter().filter(is_ownerless).cloned().collect();
        shares.push(share);
    }
    shares.iter_mut().for_each(|share| share.shared.retain(|row| !to_delete.contains(row)));
    Ok(Selection { shares, to_delete, overwritten: reader.not_overwritten(&kept)?, cascades })
}

/// What one map of a database gives to one of a person's ids is no stranger's row to another map, or another id.
fn by_claimant<'c>(claims: &[Claim<'c>], matched: &[Matched]) -> HashMap<Selector<'c>, Matched> {
    let mut shared_under: HashMap<_, Rows> = HashMap::new();
    let mut of_claimant: HashMap<_, Matched> = HashMap::new();
    for (claim, matched) in claims.iter().zip(matched) {
        let all = of_claimant.entry(claim.whose).or_default();
        all.rows.extend(matched.rows.iter().cloned());
        all.shared.extend(matched.shared.iter().cloned());
        shared_under.entry(claim.selector).or_default().extend(matched.shared.iter().cloned());
    }
    // To one id, a row may look shared with another id of the same person, which has it alone.
    for (claim, matched) in claims.iter().zip(matched) {
        let is_had_alone = |row: &Row| matched.rows.contains(row) && !shared_under[&claim.selector].contains(row);
        of_claimant.entry(claim.whose).or_default().shared.retain(|row| !is_had_alone(row));
    }
    of_claimant
}

/// Every row that these subjects have a part in, with the ownerless rows that hang from those.
pub fn held_rows(reader: &dyn Reader, store: &str, subjects: &[&str]) -> Result<Rows> {
    let selectors: Vec<_> = subjects.iter().map(|subject| Selector::Subject(subject)).collect();
    let rows: Rows = reader.matching(store, &selectors)?.into_iter().flat_map(|matched| matched.rows).collect();
    let cascades = CascadeGraph::whole(reader, &rows)?;
    let with_owner = reader.with_owner(&cascades.cascaded)?;
    Ok(cascades.descend(rows, |child| !with_owner.contains(child)))
}

impl Selection {
    /// Fails if a foreign key forbids deleting a doomed row.
    pub fn require_deletable(&self, reader: &dyn Reader) -> Result<()> {
        let Some(Link { parent, child, .. }) = self.cascades.obstacle(&self.to_delete, &self.overwritten) else {
            return Ok(());
        };
        let children = quoted(&child.table);
        let parents = quoted(&parent.table);
        if reader.keep(&child.table).is_some() {
            bail!(
                "rows of {children} are kept, and point at a row of {parents} that is to go: \
                 have the \"keep\" set their reference to null, or keep {parents} too"
            );
        }
        bail!("a foreign key of {children} points at a row of {parents}, and the map does not select the rows that do")
    }
}

/// Each store is asked once, however many claims there are.
pub fn match_all(reader: &dyn Reader, claims: &[Claim<'_>]) -> Result<Vec<Matched>> {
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

/// What one claim must leave.
struct Leaving<'a> {
    cascades: &'a CascadeGraph,
    own: &'a Matched,
    spared: &'a Spared,
    /// The rows through which held ones are found. They wait too, or no erasure after the hold could find those.
    awaited: Rows,
    /// The cascaded rows that are someone else's, unless the claim itself matches them.
    owned: Option<&'a Rows>,
}

impl Leaving<'_> {
    fn settle(&mut self, reader: &dyn Reader, store: &str) -> Result<HashMap<Row, Stays>> {
        loop {
            let staying = self.staying();
            let held: Rows =
                staying.iter().filter(|(_, why)| **why == Stays::Held).map(|(row, _)| row.clone()).collect();
            if held.is_empty() {
                return Ok(staying);
            }
            let parents = reader.found_through(
                store,
                &held,
                &(&self.cascades.descend(self.own.rows.clone(), |_| true) - &held),
            )?;
            if parents.is_empty() {
                return Ok(staying);
            }
            self.awaited.extend(parents);
        }
    }

    fn reason(&self, row: &Row) -> Option<Stays> {
        let is_strangers = self.owned.is_some_and(|owned| owned.contains(row)) && !self.own.rows.contains(row);
        [
            (self.spared.held.contains(row) || self.awaited.contains(row), Stays::Held),
            (is_strangers || self.own.shared.contains(row), Stays::Shared),
            (self.spared.newer.contains(row), Stays::Newer),
            (self.spared.undated.contains(row), Stays::Undated),
        ]
        .into_iter()
        .find_map(|(applies, reason)| applies.then_some(reason))
    }

    /// A row also stays if deleting it would take or change a row that must, or could not be done without that.
    fn staying(&self) -> HashMap<Row, Stays> {
        let reach = self.cascades.descend(self.own.rows.clone(), |_| true);
        let mut parents = HashMap::<_, Vec<_>>::new();
        let mut waiting = Vec::new();
        for row in &reach {
            waiting.extend(self.reason(row).map(|reason| (row, reason)));
            for Link { child, tie, .. } in self.cascades.links_of(row) {
                if self.spared.held.contains(child) {
                    waiting.push((row, Stays::Held));
                } else if *tie != OnDelete::Clear || self.spared.newer.contains(child) {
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
