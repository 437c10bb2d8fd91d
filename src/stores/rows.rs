//! Rows of a store, named in a way that holds for as long as one transaction.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::boundary::Reader;
use crate::proof::receipt::RowCounts;

/// Ordered by table, and then by key.
pub type Rows = BTreeSet<Row>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Row {
    pub table: Rc<str>,
    pub key: Rc<[KeyPart]>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum KeyPart {
    Null,
    Integer(i64),
    RealBits(u64),
    Text(Box<[u8]>),
    Blob(Box<[u8]>),
}

pub fn by_table(rows: &Rows) -> BTreeMap<&str, Vec<&Row>> {
    let mut tables: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in rows {
        tables.entry(&*row.table).or_default().push(row);
    }
    tables
}

pub fn count_by_table(reader: &dyn Reader, store: &str, rows: &Rows) -> RowCounts {
    by_table(rows)
        .into_iter()
        .map(|(table, rows)| (reader.table_name(store, table).to_owned(), rows.len() as u64))
        .collect()
}
