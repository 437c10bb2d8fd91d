//! Exports records from the ledger and its stores.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use strum::VariantArray;

use crate::base::text::{counted, quoted, quoted_list};
use crate::keys::Key;
use crate::ledger::records::{self, Record, RecordReader};
use crate::ledger::tables::Table;
use crate::ledger::{Ledger, attachments, projects};
use crate::stores::{self, Selector, Store};
use crate::subjects::people;
use crate::subjects::presence::Presence;

/// Visits one table's records in order of id. With `subject`, visits only that subject's, in order
/// of project and then id.
pub fn each_record(
    ledger: &Ledger,
    table: Table,
    project: Option<&str>,
    subject: Option<&str>,
    mut visit: impl FnMut(&Record<'_>) -> Result<()>,
) -> Result<()> {
    let projects = projects::covered(&ledger.db, project)?;
    let Some(subject) = subject else { return records::each_by_id(&ledger.db, table, project, visit) };
    let _snapshot = ledger.snapshot()?;
    let mut reader = RecordReader::new(&ledger.db, table)?;
    for project in projects {
        reader.of_subject(&project, subject)?.into_iter().try_for_each(|rowid| reader.with(rowid, &mut visit))?;
    }
    Ok(())
}

/// Writes each line, and returns warnings about what the export lacks.
pub fn export(
    ledger: &Ledger,
    key: Option<&Key>,
    project: Option<&str>,
    subject: Option<&str>,
    exact: bool,
    mut write: impl FnMut(&str) -> Result<()>,
) -> Result<Vec<String>> {
    let _snapshot = ledger.snapshot()?;
    let attached = if subject.is_some() { attachments::list(&ledger.db, project)? } else { Vec::new() };
    // Open every store first, so that an unreachable store gives no export rather than a partial
    // one.
    let open = |store| Store::open(ledger, store).with_context(|| format!("the store {}", store.name));
    let stores = attached.iter().map(open).collect::<Result<Vec<_>>>()?;

    let mut ids = BTreeMap::new();
    for project in projects::covered(&ledger.db, project)? {
        if let Some(subject) = subject {
            let of_person = people::ids_of(ledger, &project, subject, exact)?;
            ids.insert(project, of_person);
        }
    }

    let mut lines = 0_u64;
    let mut write = |line: &str| {
        lines += 1;
        write(line)
    };
    for &table in Table::VARIANTS {
        if subject.is_none() {
            each_record(ledger, table, project, None, |record| write(&record.line()))?;
        }
        for (project, id) in ids.iter().flat_map(|(project, ids)| ids.iter().map(move |id| (project, id))) {
            each_record(ledger, table, Some(project), Some(id), |record| write(&record.line()))?;
        }
    }
    let Some(subject) = subject else { return Ok(Vec::new()) };
    let mut warnings = Vec::new();
    for (store, attachment) in stores.iter().zip(&attached) {
        let ids = Vec::from_iter(ids[&attachment.project_id].iter().map(String::as_str));
        let rows = store.share_of(&ids)?;
        let name = &store.name;
        let uncovered = store.session.gaps(name, Selector::Subject(subject), &rows.taken)?.uncovered;
        stores::each_line(&*store.session, name, &rows.taken, key, |line| write(&line.text))?;
        if !uncovered.is_empty() {
            warnings
                .push(format!("the store {name} has rows in tables that are not covered: {}", quoted_list(uncovered)));
        }
        if !rows.shared.is_empty() {
            warnings.push(format!(
                "{} of the store {name}, shared with someone else, left out",
                counted(rows.shared.len() as u64, "row")
            ));
        }
        if key.is_none() && !rows.taken.is_empty() {
            warnings
                .push(format!("without the key, the rows of the store {name} have no ref, and will not match a proof"));
        }
    }
    drop(stores);
    if lines == 0 {
        let mut near = Vec::new();
        for project in projects::covered(&ledger.db, project)? {
            near.extend(Presence::open(ledger, &project)?.near_spellings(&[subject])?.into_values().flatten());
        }
        let but = if near.is_empty() { String::new() } else { format!(", but {} does", quoted_list(near)) };
        warnings.push(format!("the subject {} has no data{but}", quoted(subject)));
    }
    Ok(warnings)
}
