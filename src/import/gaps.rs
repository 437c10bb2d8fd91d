//! Detects from the replies of Haki and mem0 that records are missing from an import.

use std::collections::{BTreeMap, BTreeSet};

use super::documents::Source;
use crate::ledger::tables::Table;

/// The most records that Haki puts in a list. It does not say whether there are more.
const HAKI_LIMITS: [(Table, u64); 2] = [(Table::Facts, 200), (Table::ContextTraces, 50)];

#[derive(Default)]
pub struct Gaps {
    pub relations: u64,
    /// Keyed by the total length of the list. A page identifies its list by nothing else, so lists of the same length
    /// are added up.
    pages: BTreeMap<u64, Pages>,
    full_lists: BTreeSet<String>,
}

#[derive(Default)]
struct Pages {
    records: u64,
    last_pages: u64,
}

impl Gaps {
    pub fn note_list(&mut self, source: Source, length: u64) {
        if let Source::Haki(table) = source
            && HAKI_LIMITS.contains(&(table, length))
        {
            self.full_lists
                .insert(format!("Haki lists only the newest {length} {table}, so older ones may be missing"));
        }
    }

    /// Records a page that holds `records` of the `total` records in its list.
    pub fn note_page(&mut self, total: u64, records: u64, is_last: bool) {
        let pages = self.pages.entry(total).or_default();
        pages.records += records;
        pages.last_pages += u64::from(is_last);
    }

    pub fn warnings(self) -> Vec<String> {
        let incomplete =
            self.pages.iter().filter(|(total, pages)| pages.records != total.saturating_mul(pages.last_pages));
        let missing_pages = incomplete.map(|(total, Pages { records, .. })| {
            format!("pages are missing: a list counts {total} records, and its pages in this input hold {records}")
        });
        missing_pages.chain(self.full_lists).collect()
    }
}
