//! Looks for memories by their ids. By default all mem0 stores of one account share a history file, so a row of
//! history may belong to a *neighbour*: a store in another database.

use std::collections::HashMap;

use anyhow::Result;

use crate::ledger::attachments::Attachment;
use crate::stores::api::{Access, Rows, Selector, Session, Timeouts};
use crate::stores::engine::open::{bind, connect};

pub struct Neighbour {
    pub name: String,
    /// `None` if the store cannot be read.
    pub session: Option<Box<dyn Session>>,
}

impl Neighbour {
    pub fn open(store: &Attachment, timeouts: Timeouts) -> Self {
        let open = || -> Result<_> {
            let mut session = connect(store, Access::Read, timeouts)?;
            bind(&mut *session, store)?;
            Ok(session)
        };
        Self { name: store.name.clone(), session: open().ok() }
    }
}

/// Returns the rows of each of the ids that names a memory in the store.
pub fn find<'i>(session: &dyn Session, store: &str, ids: &[&'i str]) -> Result<HashMap<&'i str, Rows>> {
    let mut found = HashMap::new();
    for table in session.schemas().of(store)?.requestable() {
        let selectors = Vec::from_iter(ids.iter().map(|id| Selector::Key { table, id }));
        let matched = ids.iter().zip(session.select(store, &selectors)?);
        found.extend(matched.filter(|(_, matched)| !matched.rows.is_empty()).map(|(&id, matched)| (id, matched.rows)));
    }
    Ok(found)
}

/// Returns those of the ids that name no memory in the store.
pub fn not_in<'i>(session: &dyn Session, store: &str, mut ids: Vec<&'i str>) -> Result<Vec<&'i str>> {
    let found = find(session, store, &ids)?;
    ids.retain(|id| !found.contains_key(id));
    Ok(ids)
}
