//! Which of a child's rows a claim takes through an edge.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use anyhow::Result;

use super::session::{Edge, WithEdges};
use crate::stores::api::{Claim, Matched, Rows, Selector};
use crate::stores::engine::select::{Selection, Spared, select};
use crate::stores::map::edges::parent_store;
use crate::stores::map::keep::Keep;

/// What becomes of the rows that have one of a claim's values.
#[derive(Clone)]
enum Fate {
    /// The parent's rows for the value are the person's alone.
    Theirs,
    /// A request, a purge or a prune deletes the parent's rows, whoever they belong to.
    GoesWithParent,
    /// Someone else's row of the parent has the value too, or depends on the row that has it.
    Shared,
    /// The parent's row is kept, and goes on pointing at the child.
    Kept(Rc<Keep>),
}

/// For each value, the positions of the claims that have it.
type Wanted = HashMap<String, Vec<(usize, Fate)>>;

/// What the claims on one child store select in one of its parents.
struct InParent {
    /// For each share of the selection, the position of its claim.
    positions: Vec<usize>,
    selection: Selection,
}

impl WithEdges {
    /// Adds to each claim's `matched` the rows that it has through an edge.
    pub(super) fn add_inherited_rows(&self, claims: &[Claim<'_>], matched: &mut [Matched]) -> Result<()> {
        let mut direct = HashMap::<_, Matched>::new();
        for (claim, matched) in claims.iter().zip(&*matched) {
            let all = direct.entry(claim.claimant).or_default();
            all.rows.extend(matched.rows.iter().cloned());
            all.shared.extend(matched.shared.iter().cloned());
        }
        let mut in_parents = HashMap::new();
        for edge in self.edges.iter().filter(|edge| claims.iter().any(|claim| claim.store == edge.store)) {
            let in_parent = match in_parents.entry((&edge.store, parent_store(&edge.via.from))) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(vacant) => vacant.insert(self.select_in_parent(edge, claims)?),
            };
            let mut wanted = self.values_of_subjects(edge, in_parent.as_ref())?;
            self.add_inherited_values(edge, claims, &mut wanted)?;
            let personal = self.add_rows_with_values(edge, wanted, matched)?;
            // A row that itself names someone else is also theirs.
            let with_own_owner = self.own.with_owner(&personal.values().flatten().cloned().collect())?;
            for (position, rows) in personal {
                let Matched { rows: named, shared, .. } = &direct[&claims[position].claimant];
                let is_shared =
                    |row: &_| shared.contains(row) || (with_own_owner.contains(row) && !named.contains(row));
                matched[position].shared.extend(rows.into_iter().filter(is_shared));
            }
            for (claim, matched) in claims.iter().zip(&mut *matched) {
                if claim.store == edge.store && claim.selector == Selector::Orphans {
                    matched.rows.extend(self.certain_orphans(edge)?);
                }
            }
        }
        // The memories that an edge has added take their history along, like any others.
        if let Some(history) = self.own.history() {
            claims.iter().zip(matched).try_for_each(|(claim, matched)| history.add_history(claim.store, matched))?;
        }
        Ok(())
    }

    /// Works out what an erasure of the claims' subjects would do in the parent. `None` if no claim is for a subject.
    fn select_in_parent(&self, edge: &Edge, claims: &[Claim<'_>]) -> Result<Option<InParent>> {
        let is_for_subject =
            |claim: &Claim<'_>| claim.store == edge.store && matches!(claim.selector, Selector::Subject(_));
        let store = parent_store(&edge.via.from);
        let (positions, claims): (Vec<_>, Vec<_>) = (claims.iter().enumerate())
            .filter(|(_, claim)| is_for_subject(claim))
            .map(|(position, claim)| (position, Claim { store, ..*claim }))
            .unzip();
        if claims.is_empty() {
            return Ok(None);
        }
        Ok(Some(InParent { positions, selection: select(self.parent_session(edge)?, &claims, &Spared::default())? }))
    }

    fn values_of_subjects(&self, edge: &Edge, in_parent: Option<&InParent>) -> Result<Wanted> {
        let mut wanted = Wanted::new();
        let Some(InParent { positions, selection }) = in_parent else { return Ok(wanted) };
        let mut claims_of = HashMap::<_, Vec<_>>::new();
        for (&position, share) in positions.iter().zip(&selection.shares) {
            for row in share.taken.iter().chain(&share.kept).chain(&share.shared) {
                claims_of.entry(row).or_default().push(position);
            }
        }
        let kept = Rows::from_iter(selection.shares.iter().flat_map(|share| &share.kept).cloned());
        let parent = self.parent(edge)?;
        for (value, rows) in &parent.rows_by_value {
            let mut positions = Vec::from_iter(rows.iter().filter_map(|row| claims_of.get(row)).flatten().copied());
            if positions.is_empty() {
                continue;
            }
            positions.sort_unstable();
            positions.dedup();
            let staying = Vec::from_iter(rows.iter().filter(|row| !parent.field.is_given_up(row, selection)));
            let fate = match staying.first().map(|row| selection.keeps.of(row)) {
                None => Fate::Theirs,
                Some(Some(keep)) if staying.iter().all(|row| kept.contains(row)) => Fate::Kept(Rc::new(keep.whole())),
                Some(_) => Fate::Shared,
            };
            wanted.insert(value.clone(), positions.into_iter().map(|position| (position, fate.clone())).collect());
        }
        Ok(wanted)
    }

    fn add_inherited_values(&self, edge: &Edge, claims: &[Claim<'_>], wanted: &mut Wanted) -> Result<()> {
        for (position, claim) in claims.iter().enumerate().filter(|(_, claim)| claim.store == edge.store) {
            for inherited in claim.inherited.iter().filter(|inherited| inherited.from == edge.via.from) {
                let fate = if inherited.goes_with_parent {
                    Fate::GoesWithParent
                } else if self.parent(edge)?.rows_by_value.contains_key(&inherited.value) {
                    continue;
                } else {
                    Fate::Theirs
                };
                wanted.entry(inherited.value.clone()).or_default().push((position, fate));
            }
        }
        Ok(())
    }

    /// Reads the child's table once. Returns, by the position of their claim, the rows that were added as a person's.
    fn add_rows_with_values(
        &self,
        edge: &Edge,
        wanted: Wanted,
        matched: &mut [Matched],
    ) -> Result<HashMap<usize, Rows>> {
        let mut personal = HashMap::<_, Rows>::new();
        if wanted.is_empty() {
            return Ok(personal);
        }
        self.own.look_up(&mut wanted.keys().map(String::as_str))?;
        let mut elsewhere = Wanted::from_iter(
            wanted
                .iter()
                .filter(|(value, _)| edge.via.leads_elsewhere(value))
                .map(|(value, claims)| (value.clone(), claims.clone())),
        );
        self.each_child_row(edge, None, &mut |row, values| {
            let has_other_value = || values.iter().any(|value| !wanted.contains_key(value));
            for (value, claims) in values.iter().filter_map(|value| wanted.get_key_value(value)) {
                elsewhere.remove(value);
                for (position, fate) in claims {
                    let matched = &mut matched[*position];
                    matched.rows.insert(row.clone());
                    match fate {
                        _ if has_other_value() => _ = matched.shared.insert(row.clone()),
                        Fate::Shared => _ = matched.shared.insert(row.clone()),
                        Fate::Kept(keep) => _ = matched.kept_with_parent.insert(row.clone(), keep.clone()),
                        Fate::Theirs => _ = personal.entry(*position).or_default().insert(row.clone()),
                        Fate::GoesWithParent => {}
                    }
                }
            }
        })?;
        for (position, _) in elsewhere.into_values().flatten() {
            matched[position].has_unfollowed_path = true;
        }
        Ok(personal)
    }
}
