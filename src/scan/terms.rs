//! Looks for a text among the terms of a full-text index, those of deleted rows included.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::Connection;

use crate::sqlite_file::catalog::{FullText, TableInfo};
use crate::sqlite_file::{full_text, identifier};

/// Whether the index has every word of `text`, or for a single word, one that begins with it.
pub fn holds(db: &Connection, table: &TableInfo, index: FullText, text: &str) -> Result<bool> {
    let mut wanted = terms_of(table, index, text)?;
    if wanted.is_empty() {
        return Ok(false);
    }
    let single = if wanted.len() == 1 { wanted.first().cloned() } else { None };
    each_term(db, &table.name, index, |term| match &single {
        Some(word) if term.starts_with(word) => wanted.clear(),
        _ => _ = wanted.remove(term),
    })?;
    Ok(wanted.is_empty())
}

/// Returns the terms of `text`. It indexes the text in an empty copy of the table, to use the table's own tokenizer.
fn terms_of(table: &TableInfo, index: FullText, text: &str) -> Result<BTreeSet<Vec<u8>>> {
    let copy = Connection::open_in_memory()?;
    copy.execute(&table.definition, [])?;
    let columns: Vec<_> = table.columns(&copy)?.iter().map(|column| identifier(column)).collect();
    let name = identifier(&table.name);
    let values = vec!["?1"; columns.len()].join(", ");
    copy.execute(&format!("INSERT INTO {name} (rowid, {}) VALUES (1, {values})", columns.join(", ")), [text])?;
    let mut terms = BTreeSet::new();
    each_term(&copy, &table.name, index, |term| {
        // FTS5 marks whole words with a 0, and the entries of prefix indexes with other digits.
        if !index.is_fts5 || term.starts_with(b"0") {
            terms.insert(term.to_vec());
        }
    })?;
    Ok(terms)
}

fn each_term(db: &Connection, table: &str, index: FullText, mut visit: impl FnMut(&[u8])) -> Result<()> {
    let mut last = Vec::new();
    full_text::format(db, table, index).each_posting(&mut |posting| {
        if posting.term != last {
            posting.term.clone_into(&mut last);
            visit(posting.term);
        }
    })
}
