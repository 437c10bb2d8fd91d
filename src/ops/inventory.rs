//! What is held on a person, and who the subjects are, in the ledger and in stores.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;
use strum::VariantArray;

use super::export::each_record;
use crate::base::error::Failure;
use crate::base::time::Timestamp;
use crate::decode::{self, Reading};
use crate::erasure::receipt::view::ReceiptView;
use crate::keys::Key;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::holds::Hold;
use crate::ledger::records::{self, Counts};
use crate::ledger::tables::Table;
use crate::ledger::{Ledger, erased, projects, receipts, requests};
use crate::proof::entry::RequestState;
use crate::proof::ids::{LoggedId, Reference};
use crate::proof::receipt::RowCounts;
use crate::stores::{RecordName, ShownRow, Store};
use crate::subjects::held;
use crate::subjects::people::{Alias, People, Person};
use crate::subjects::presence::Presence;

#[derive(Serialize)]
pub struct Subject {
    pub subject_id: String,
    pub project_id: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// The names of the stores that list the subject.
    pub stores: BTreeSet<String>,
}

/// Lists the subjects of the ledger and its stores. Also returns a warning for each store whose
/// subjects could not be listed.
pub fn subjects(ledger: &Ledger, project: Option<&str>) -> Result<(Vec<Subject>, Vec<String>)> {
    let in_ledger = records::count_by_subject(&ledger.db, project)?.into_iter();
    let mut found = BTreeMap::from_iter(in_ledger.map(|(subject, counts)| (subject, (counts, BTreeSet::new()))));
    let mut warnings = Vec::new();
    for store in attachments::list(&ledger.db, project)? {
        let mut note = |id: &str| {
            let (_, stores) = found.entry((store.project_id.clone(), id.to_owned())).or_default();
            stores.insert(store.name.clone());
        };
        match Store::open(ledger, &store)
            .and_then(|open| open.each_subject(&mut note).map(|()| open.schema.lists_subjects))
        {
            Ok(true) => {}
            Ok(false) => warnings.push(format!("the map of the store {} has no \"subjects\" query", store.name)),
            Err(error) => warnings.push(unreadable(&store, &error)),
        }
    }
    let subject = |((project_id, subject_id), (counts, stores))| Subject { subject_id, project_id, counts, stores };
    Ok((found.into_iter().map(subject).collect(), warnings))
}

fn unreadable(store: &Attachment, error: &anyhow::Error) -> String {
    format!("the store {} cannot be read: {}", store.name, Failure::of(error).message)
}

#[derive(Serialize)]
pub struct Dossier {
    pub subject_id: String,
    pub project_id: String,
    pub subject_ref: Reference,
    pub aliases: Vec<Alias>,
    /// Why the aliases may belong to more than one person. If this is set, the other fields
    /// describe only the named id.
    pub ambiguous: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
    pub stores: Vec<InStore>,
    pub holds: Vec<Hold>,
    pub requests: Vec<RequestState>,
    pub receipts: Vec<ReceiptView>,
    pub readmitted_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records: Option<Vec<Entry>>,
    #[serde(skip)]
    pub other_spellings: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct InStore {
    pub name: String,
    pub rows: RowCounts,
    /// The rows that are also someone else's.
    pub rows_shared: RowCounts,
    pub error: Option<String>,
}

/// A memory, a conversation or a record of the ledger.
#[derive(Default, Serialize)]
pub struct Entry {
    pub keyspace: String,
    /// `None` if no request can name it.
    pub id: Option<String>,
    pub rows: u64,
    pub time: Option<Timestamp>,
    pub text: String,
    /// The rank of the row that `text` came from: whether it has words, whether they are prose, and
    /// its time. The row with the highest rank supplies the text.
    #[serde(skip)]
    rank: Option<(bool, bool, Option<Timestamp>)>,
}

pub fn dossier(
    ledger: &Ledger,
    key: &Key,
    project: Option<&str>,
    subject: &str,
    exact: bool,
    list_records: bool,
) -> Result<Dossier> {
    let _snapshot = ledger.snapshot()?;
    let db = &ledger.db;
    let project_id = projects::known(db, project)?;
    let Person { aliases, ambiguity } = People::find(ledger, &project_id, &[subject], exact)?.of(subject);
    let mut ids = vec![subject];
    if ambiguity.is_none() {
        ids.extend(aliases.iter().map(|alias| &*alias.id));
    }
    let references = Vec::from_iter(ids.iter().map(|id| key.subject_ref(&project_id, id)));

    let mut counts = Counts::default();
    let mut records = list_records.then(Vec::new);
    for (&table, id) in Table::VARIANTS.iter().flat_map(|table| ids.iter().map(move |id| (table, id))) {
        each_record(ledger, table, Some(&project_id), Some(id), |record| {
            *counts.of(table) += 1;
            if let Some(records) = &mut records {
                let time = record.time(table.recorded());
                let text = Reading::of(decode::decode(&record.line())).line();
                records.push(Entry {
                    keyspace: table.to_string(),
                    id: Some(record.id()),
                    rows: 1,
                    time,
                    text,
                    rank: None,
                });
            }
            Ok(())
        })?;
    }
    let mut stores = Vec::new();
    for store in attachments::list(db, Some(&project_id))? {
        stores.push(in_store(ledger, &store, &ids, records.as_mut()).unwrap_or_else(|error| InStore {
            error: Some(unreadable(&store, &error)),
            name: store.name,
            ..InStore::default()
        }));
    }
    let holds = held::with_ids(ledger, &project_id)?
        .into_iter()
        .filter(|(hold, held)| references.contains(&hold.state.subject_ref) || ids.iter().any(|&id| held.contains(id)));
    let is_named = |id: &LoggedId| id.as_reference().is_some_and(|reference| references.contains(&reference));
    let requests = requests::list(db, Some(&project_id))?.into_iter().map(|request| request.state);
    let receipts = receipts::of_subject(db, &references)?.into_iter().map(|stored| ReceiptView::of(db, stored));
    Ok(Dossier {
        holds: holds.map(|(hold, _)| hold).collect(),
        requests: requests.filter(|request| request.target_ids.iter().any(is_named)).collect(),
        receipts: receipts.collect::<Result<_>>()?,
        readmitted_at: erased::readmitted_at(db, &references[0])?,
        other_spellings: Presence::open(ledger, &project_id)?.near_spellings(&ids)?.into_values().flatten().collect(),
        subject_id: subject.to_owned(),
        subject_ref: references[0].clone(),
        project_id,
        aliases,
        ambiguous: ambiguity,
        counts,
        stores,
        records,
    })
}

fn in_store(ledger: &Ledger, store: &Attachment, ids: &[&str], records: Option<&mut Vec<Entry>>) -> Result<InStore> {
    let store = Store::open(ledger, store)?;
    let share = store.share_of(ids)?;
    let mut entries = BTreeMap::<_, Entry>::new();
    if let Some(records) = records {
        let times = store.session.stored_times(&store.name, &share.taken)?;
        store.each_named(&share.taken, |row, name, content| {
            let entry = entries.entry(name).or_default();
            let time = times.get(row).copied().flatten().map(|time| time.nominal);
            // A conversation's latest row may hold no words, only ids.
            let reading = Reading::of(ShownRow::of(&*store.session, row, content).columns);
            let has_words = reading.has_words();
            let text = reading.line();
            let rank = Some((has_words, decode::is_prose(&text), time));
            if rank > entry.rank {
                entry.rank = rank;
                entry.text = text;
            }
            entry.rows += 1;
            entry.time = entry.time.max(time);
            Ok(())
        })?;
        records.extend(entries.into_iter().map(|(RecordName { keyspace, id }, entry)| Entry { keyspace, id, ..entry }));
    }
    let rows = store.schema.count(&share.taken);
    let rows_shared = store.schema.count(&share.shared);
    Ok(InStore { name: store.name, rows, rows_shared, error: None })
}
