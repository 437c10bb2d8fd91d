//! Finds the owner of each row that a scan found, and the keyspace and id by which a request would
//! name it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};
use serde::Serialize;

use super::scan::Scanned;
use crate::base::error::Failure;
use crate::ledger::records::RecordReader;
use crate::ledger::tables::Table;
use crate::ledger::{Ledger, Location, projects};
use crate::scan::{Finding, Place};
use crate::stores::{RecordName, Rows, Store};
use crate::subjects::people;

#[derive(Clone, Default, Serialize)]
pub struct Attribution {
    pub keyspace: Option<String>,
    pub id: Option<String>,
    pub owner: Option<String>,
    /// Whether the row belongs to the subject given with `--subject`.
    #[serde(skip)]
    pub is_wanted: bool,
}

/// The attributions of a scan's findings. `known` is keyed by the finding's position.
#[derive(Default)]
pub struct Attributions {
    pub known: HashMap<usize, Attribution>,
    pub warnings: Vec<String>,
}

/// The most rows of one table whose owners are looked up. Each may take a query, and nobody reads a
/// longer list.
const MOST_OWNERS: usize = 1_000;

/// The positions of the findings in rows, by table and key.
type InRows<'f> = BTreeMap<&'f str, HashMap<&'f str, Vec<usize>>>;

fn in_rows(findings: &BTreeSet<Finding>, is_here: impl Fn(&str) -> bool) -> InRows<'_> {
    let mut rows = InRows::new();
    for (position, finding) in findings.iter().enumerate().filter(|(_, finding)| is_here(&finding.path)) {
        if let Finding { place: Place::Row, table: Some(table), key: Some(key), .. } = finding {
            rows.entry(table).or_default().entry(key).or_default().push(position);
        }
    }
    rows
}

/// Attributes the findings. If a store cannot be read, that is an error when `subject` is given,
/// and otherwise a warning.
pub fn attribute(
    location: &Location,
    project: Option<&str>,
    subject: Option<&str>,
    scanned: &[Scanned],
    findings: &BTreeSet<Finding>,
) -> Result<Attributions> {
    let ledger = Ledger::open_untouched(location)?;
    let mut found = Attributions::default();
    let mut ids = BTreeMap::new();
    // Without a subject, a row of the ledger is attributed whichever project it is in.
    let only_project = if subject.is_some() { project } else { None };
    for project in projects::covered(&ledger.db, only_project)? {
        let of_person = subject.map(|subject| people::ids_of(&ledger, &project, subject, false)).transpose()?;
        ids.insert(project, of_person.unwrap_or_default());
    }
    found.add_of_ledger(&ledger, &ids, in_rows(findings, |path| *path == *location.ledger.to_string_lossy()))?;
    for Scanned { store, paths } in scanned {
        // The records of a folder are found under its path, without the scheme.
        let places = [&*store.path, store.path.split_once(':').map_or("", |(_, folder)| folder)];
        let rows = in_rows(findings, |path| places.contains(&path) || paths.iter().any(|own| own == path));
        if rows.is_empty() {
            continue;
        }
        let ids = Vec::from_iter(ids.get(&store.project_id).into_iter().flatten().map(String::as_str));
        let added = Store::open(&ledger, store).and_then(|store| found.add_of_store(&store, &ids, rows));
        match added.with_context(|| format!("the store {} cannot say whose its rows are", store.name)) {
            Err(error) if subject.is_none() => found.warnings.push(Failure::of(&error).message),
            added => added?,
        }
    }
    Ok(found)
}

impl Attributions {
    /// Records an attribution. If two stores share a file, the attribution that says more about the
    /// row wins.
    fn add(&mut self, positions: &[usize], new: &Attribution) {
        let rank = |one: &Attribution| (one.is_wanted, one.owner.is_some(), one.id.is_some());
        for &position in positions {
            let known = self.known.entry(position).or_default();
            if rank(new) > rank(known) {
                known.clone_from(new);
            }
        }
    }

    fn add_of_ledger(&mut self, ledger: &Ledger, ids: &BTreeMap<String, Vec<String>>, rows: InRows<'_>) -> Result<()> {
        for (table, keys) in rows.iter().filter_map(|(table, keys)| Some((table.parse::<Table>().ok()?, keys))) {
            let mut records = RecordReader::new(&ledger.db, table)?;
            for (id, positions) in keys {
                for (project, wanted) in ids {
                    let Some(rowid) = records.find(project, id)? else { continue };
                    let owner = records.with(rowid, |record| Ok(record.subject()))?;
                    let attribution = Attribution {
                        keyspace: Some(table.to_string()),
                        id: Some((*id).to_owned()),
                        is_wanted: wanted.contains(&owner),
                        owner: Some(owner),
                    };
                    self.add(positions, &attribution);
                }
            }
        }
        Ok(())
    }

    fn add_of_store(&mut self, store: &Store, ids: &[&str], rows: InRows<'_>) -> Result<()> {
        let wanted = store.share_of(ids).map(|share| &share.taken | &share.shared)?;
        for (table, keys) in rows {
            let rows: Rows =
                store.session.rows_with_keys(&store.name, table, Some(&HashSet::from_iter(keys.keys().copied())))?;
            let mut named = Vec::new();
            store.each_named(&rows, |row, name, content| {
                named.push((row.clone(), name, content.key));
                Ok(())
            })?;
            named.sort_by_key(|(row, ..)| !wanted.contains(row));
            for (count, (row, RecordName { keyspace, id }, key)) in named.into_iter().enumerate() {
                let owner = if count < MOST_OWNERS { store.session.owner(&store.name, &row)? } else { None };
                let is_wanted = wanted.contains(&row);
                let positions = keys.get(&*key).map(Vec::as_slice).unwrap_or_default();
                self.add(positions, &Attribution { keyspace: id.is_some().then_some(keyspace), id, owner, is_wanted });
            }
        }
        Ok(())
    }
}
