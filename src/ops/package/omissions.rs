//! What a package leaves out, in words for the person who asked.

use crate::base::text::{counted, quoted, quoted_list};
use crate::proof::package::{Contents, Source};
use crate::proof::receipt::RowCounts;

pub fn place(store: Option<&str>) -> String {
    store.map_or("our assistant's memory".to_owned(), |name| format!("our database {}", quoted(name)))
}

pub fn omissions(contents: &Contents) -> Vec<String> {
    let mut sentences = Vec::new();
    for source in &contents.sources {
        let Source { store, columns_withheld, rows_shared, rows_without_subject, uncovered, out_of_reach, .. } = source;
        let place = place(store.as_deref());
        for (table, columns) in columns_withheld {
            let columns = quoted_list(columns);
            let table = quoted(table);
            sentences.push(format!("For security, we withheld {columns} from {table} in {place}."));
        }
        if !rows_shared.is_empty() {
            let records = counted(rows_shared.values().sum(), "record");
            sentences.push(format!("We withheld {records} in {place} that you may share with someone else."));
        }
        if !source.rows_mentioning.is_empty() {
            let records = counted(source.rows_mentioning.values().sum(), "other record");
            sentences.push(format!("We left out {records} in {place} in which your identifier appears."));
        }
        sentences.extend(unconfirmed(&place, source.not_searched, source.ids_unmatched));
        sentences.extend(unsearched(&place, uncovered, out_of_reach, rows_without_subject));
    }
    sentences
}

/// Describes the parts of a store in which neither an erasure nor a package can identify the
/// person's data.
pub fn unsearched(place: &str, uncovered: &[String], out_of_reach: &[String], ownerless: &RowCounts) -> Vec<String> {
    let mut sentences = Vec::new();
    if !uncovered.is_empty() {
        let tables = quoted_list(uncovered);
        sentences.push(format!("We did not search {tables} in {place}, where there may be data about you."));
    }
    if !out_of_reach.is_empty() {
        let parts = quoted_list(out_of_reach);
        sentences.push(format!("We could not reach {parts}, beside {place}, where there may be data about you."));
    }
    if !ownerless.is_empty() {
        sentences
            .push(format!("Some records in {place} do not say whose they are, so we cannot tell if any is yours."));
    }
    sentences
}

/// Describes why we cannot be sure that a store has nothing more of the person's.
pub fn unconfirmed(place: &str, not_searched: bool, ids_unmatched: bool) -> Vec<String> {
    let mut sentences = Vec::new();
    if not_searched {
        sentences.push(format!("We did not search all of {place} for other records that mention you."));
    }
    if ids_unmatched {
        sentences
            .push(format!("In {place}, people have identifiers of another kind, and we do not know if one is yours."));
    }
    sentences
}
