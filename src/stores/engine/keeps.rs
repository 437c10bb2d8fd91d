//! Decides which `keep` applies to a row. Several maps of one database may each say something else about a table.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use crate::stores::api::{Claim, Matched, Overwrite, Row, Rows, Schemas, Selector, Session, select_by_store};
use crate::stores::map::keep::Keep;

/// The default keeps nothing.
#[derive(Default)]
pub struct Keeps {
    /// Applies to the rows that `by_row` does not list, such as those that only a cascade reaches.
    by_table: HashMap<Rc<str>, Rc<Keep>>,
    /// `None` for a row that is deleted although some map keeps other rows of its table.
    by_row: HashMap<Row, Option<Rc<Keep>>>,
}

/// What one store's map gives to one claim.
type Answer<'a> = (Claim<'a>, &'a Matched);

/// What decides how one row is overwritten, apart from its `keep`.
#[derive(Default, PartialEq, Eq, Hash)]
struct Circumstances<'a> {
    /// The cases that apply, each as a store and a position in the `when` of that store's `keep`.
    cases: BTreeSet<(&'a str, usize)>,
    /// The ids to remove from its arrays.
    subjects: BTreeSet<&'a str>,
}

impl Keeps {
    /// A subject's row is kept if a map with a `keep` gives that row to the same person. A row that is named by its
    /// key belongs to no particular person, so any map's `keep` protects it.
    pub fn decide(session: &dyn Session, claims: &[Claim<'_>], matched: &[Matched]) -> Result<Self> {
        let schemas = session.schemas();
        let mut keeps = Self::default();
        for (table, keep) in schemas.iter().flat_map(|(_, schema)| &schema.keeps) {
            keeps.by_table.entry(table.clone()).or_insert_with(|| Rc::new(keep.clone()));
        }
        if !keeps.by_table.is_empty() {
            let own = Vec::from_iter(claims.iter().copied().zip(matched));
            let (other_claims, other_matched) = ask_other_projects(session, claims)?;
            let others = Vec::from_iter(other_claims.into_iter().zip(&other_matched));
            if schemas.iter().count() > 1 {
                keeps.choose_maps(schemas, &own, &others)?;
            }
            keeps.apply_to_subjects(schemas, &[own, others].concat());
        }
        for (row, keep) in matched.iter().flat_map(|matched| &matched.kept_with_parent) {
            if !keeps.is_kept(row) {
                keeps.by_row.insert(row.clone(), Some(keep.clone()));
            }
        }
        Ok(keeps)
    }

    /// Gives each claimed row the `keep`s of the maps that select it.
    fn choose_maps(&mut self, schemas: &Schemas, own: &[Answer<'_>], others: &[Answer<'_>]) -> Result<()> {
        // For each row in question, the stores whose `keep` applies to it.
        let mut keepers: HashMap<Row, BTreeSet<&str>> = HashMap::new();
        for (claim, matched) in own {
            let own_keeps = &schemas.of(claim.store)?.keeps;
            for row in matched.rows.iter().filter(|row| self.by_table.contains_key(&row.table)) {
                if own_keeps.contains_key(&row.table) {
                    keepers.entry(row.clone()).or_default().insert(claim.store);
                } else if let Selector::Subject(_) = claim.selector {
                    keepers.entry(row.clone()).or_default();
                }
            }
        }
        for (claim, matched) in others {
            let own_keeps = &schemas.of(claim.store)?.keeps;
            for row in matched.rows.iter().filter(|row| own_keeps.contains_key(&row.table)) {
                keepers.entry(row.clone()).and_modify(|stores| _ = stores.insert(claim.store));
            }
        }

        let mut merged = HashMap::new();
        for (row, stores) in keepers {
            let keep = merged.entry((row.table.clone(), stores)).or_insert_with_key(|(table, stores)| {
                let of_stores = stores.iter().filter_map(|store| schemas.of(store).ok()?.keeps.get(table).cloned());
                of_stores.reduce(|one, other| one.merged_with(&other)).map(Rc::new)
            });
            self.by_row.insert(row, keep.clone());
        }
        Ok(())
    }

    /// Works out, for each row, the parts of its `keep` that depend on who is erased. All the people of a list count
    /// together, each with all their ids, so that a row is overwritten once.
    fn apply_to_subjects(&mut self, schemas: &Schemas, answers: &[Answer<'_>]) {
        let mut ids = HashMap::<_, Vec<_>>::new();
        for (claim, _) in answers {
            if let Selector::Subject(id) = claim.selector {
                ids.entry(claim.claimant).or_default().push(id);
            }
        }
        let mut by_row = HashMap::<&Row, Circumstances>::new();
        let mut named_by_key = HashSet::new();
        for (claim, matched) in answers {
            for row in &matched.rows {
                let Some(keep) = self.of(row).filter(|keep| keep.removes_subject() || !keep.when.is_empty()) else {
                    continue;
                };
                let circumstances = by_row.entry(row).or_default();
                if keep.removes_subject() {
                    circumstances.subjects.extend(ids.get(&claim.claimant).into_iter().flatten());
                }
                if let Selector::Key { .. } = claim.claimant {
                    named_by_key.insert(row);
                }
            }
        }
        for (claim, matched) in answers {
            for (row, case) in &matched.keep_cases {
                by_row.entry(row).and_modify(|circumstances| _ = circumstances.cases.insert((claim.store, *case)));
            }
        }

        let mut applied = HashMap::new();
        let mut results = Vec::new();
        for (row, circumstances) in by_row {
            let Some(keep) = self.of(row) else { continue };
            // A request for the row itself is about everyone in it.
            let for_everyone = named_by_key.contains(row);
            let result =
                applied.entry((Rc::as_ptr(keep), for_everyone, circumstances)).or_insert_with_key(|(.., own)| {
                    let case =
                        |&(store, case): &(&str, usize)| schemas.of(store).ok()?.keeps.get(&row.table)?.when.get(case);
                    let cases =
                        own.cases.iter().filter_map(case).chain(if for_everyone { &keep.when[..] } else { &[] });
                    Rc::new(keep.applied(cases, own.subjects.iter().map(ToString::to_string).collect()))
                });
            results.push((row.clone(), Some(result.clone())));
        }
        self.by_row.extend(results);
    }

    /// The `keep` that applies to a row, or `None` if the row may be deleted.
    pub fn of(&self, row: &Row) -> Option<&Rc<Keep>> {
        self.by_row.get(row).map_or_else(|| self.by_table.get(&row.table), Option::as_ref)
    }

    pub fn is_kept(&self, row: &Row) -> bool {
        self.of(row).is_some()
    }

    /// Groups kept rows by their table and `keep`, and leaves out those that are overwritten already.
    pub fn overwrites(&self, session: &dyn Session, kept: &Rows) -> Result<Vec<Overwrite>> {
        let mut overwrites = Vec::new();
        let mut positions = HashMap::new();
        for row in kept {
            let Some(keep) = self.of(row).filter(|keep| !keep.set.is_empty()) else { continue };
            let position = *positions.entry((&row.table, Rc::as_ptr(keep))).or_insert_with(|| {
                overwrites.push(Overwrite { table: row.table.clone(), keep: keep.clone(), rows: Rows::new() });
                overwrites.len() - 1
            });
            overwrites[position].rows.insert(row.clone());
        }
        for overwrite in &mut overwrites {
            overwrite.rows = session.not_overwritten(overwrite)?;
        }
        overwrites.retain(|overwrite| !overwrite.rows.is_empty());
        Ok(overwrites)
    }
}

/// A store of another project has no claim in an erasure, and its `keep` applies all the same. Returns what each such
/// store gives to the same subjects.
fn ask_other_projects<'a>(session: &'a dyn Session, claims: &[Claim<'a>]) -> Result<(Vec<Claim<'a>>, Vec<Matched>)> {
    let of_subjects = claims.iter().filter(|claim| matches!(claim.selector, Selector::Subject(_)));
    let subjects = HashSet::<_>::from_iter(of_subjects.map(|claim| (claim.selector, claim.claimant)));
    let mut others = Vec::new();
    for (store, schema) in session.schemas().iter() {
        if !schema.keeps.is_empty() && claims.iter().all(|claim| claim.store != store) {
            others
                .extend(subjects.iter().map(|&(selector, claimant)| Claim { claimant, ..Claim::new(store, selector) }));
        }
    }
    let matched = select_by_store(&others, |store, selectors| session.select(store, selectors))?;
    Ok((others, matched))
}
