//! Reads the terms out of a full-text index's own pages. A query would skip those of deleted rows,
//! and a byte search would miss them, since each term is stored as a change to the one before.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use rusqlite::Connection;

use crate::sqlite::catalog::{FullText, TableInfo};
use crate::sqlite::page::{u16_at, varint};
use crate::sqlite::{Query, identifier};

/// Whether the index has every word of `text`, or for a single word, one that begins with it.
pub fn holds(db: &Connection, table: &TableInfo, index: FullText, text: &str) -> Result<bool> {
    let mut wanted = terms_of(table, index, text)?;
    if wanted.is_empty() {
        return Ok(false);
    }
    let single = wanted.first().filter(|_| wanted.len() == 1).cloned();
    each_term(db, &table.name, index, |term| {
        wanted.remove(single.as_deref().filter(|word| term.starts_with(word)).unwrap_or(term));
    })?;
    Ok(wanted.is_empty())
}

/// Indexes the text in an empty twin of the table, so that its own tokenizer splits it.
fn terms_of(table: &TableInfo, index: FullText, text: &str) -> Result<BTreeSet<Vec<u8>>> {
    let twin = Connection::open_in_memory()?;
    twin.execute(&table.definition, [])?;
    let columns: Vec<_> = table.columns(&twin)?.iter().map(|column| identifier(column)).collect();
    let (name, values) = (identifier(&table.name), vec!["?1"; columns.len()].join(", "));
    twin.execute(&format!("INSERT INTO {name} (rowid, {}) VALUES (1, {values})", columns.join(", ")), [text])?;
    let mut terms = BTreeSet::new();
    each_term(&twin, &table.name, index, |term| {
        // FTS5 marks whole words with a 0, and the entries of prefix indexes with other digits.
        if !index.is_fts5 || term.starts_with(b"0") {
            terms.insert(term.to_vec());
        }
    })?;
    Ok(terms)
}

fn each_term(db: &Connection, table: &str, index: FullText, mut visit: impl FnMut(&[u8])) -> Result<()> {
    let shadow = |suffix| identifier(&format!("{table}_{suffix}"));
    let sql = if index.is_fts5 {
        // An id is a segment (16 bits), six bits that are 0 for a leaf, and a page number (31).
        format!("SELECT block FROM {} WHERE id >> 37 BETWEEN 1 AND 65535 AND (id >> 31) & 63 = 0", shadow("data"))
    } else {
        format!("SELECT block FROM {} UNION ALL SELECT root FROM {}", shadow("segments"), shadow("segdir"))
    };
    db.each(&sql, [], |row| {
        let node = row.get_ref(0)?.as_bytes_or_null()?.unwrap_or_default();
        let read = if index.is_fts5 { fts5_leaf(node, &mut visit) } else { fts3_node(node, &mut visit) };
        read.ok_or_else(|| anyhow!("a page of the full-text index is damaged"))
    })
}

/// A leaf ends with the distances between its terms.
fn fts5_leaf(leaf: &[u8], visit: &mut impl FnMut(&[u8])) -> Option<()> {
    let (mut footer, mut start, mut end, mut term) = (u16_at(leaf, 2)?, 0_usize, 0, Vec::new());
    while footer < leaf.len() {
        let is_first = start == 0;
        start = start.checked_add(varint(leaf, &mut footer)? as usize)?;
        // Terms that overlap could be made to grow without bound.
        end = (start >= end).then_some(start)?;
        next_term(leaf, &mut end, &mut term, is_first, varint)?;
        visit(&term);
    }
    Some(())
}

/// A leaf opens with its height, 0. Each term is followed by its list of documents.
fn fts3_node(node: &[u8], visit: &mut impl FnMut(&[u8])) -> Option<()> {
    let (mut at, mut term) = (1, Vec::new());
    while node.first() == Some(&0) && at < node.len() {
        let is_first = at == 1;
        next_term(node, &mut at, &mut term, is_first, little_endian_varint)?;
        visit(&term);
        at = (little_endian_varint(node, &mut at)? as usize).checked_add(at)?;
    }
    Some(())
}

type ReadNumber = fn(&[u8], &mut usize) -> Option<u64>;

fn next_term(node: &[u8], at: &mut usize, term: &mut Vec<u8>, is_first: bool, number: ReadNumber) -> Option<()> {
    term.truncate(if is_first { 0 } else { number(node, at)? as usize });
    let length = number(node, at)? as usize;
    term.extend(node.get(*at..)?.get(..length)?);
    *at += length;
    Some(())
}

fn little_endian_varint(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let digits = bytes.get(*at..)?;
    let length = digits.iter().take(10).position(|&byte| byte < 0x80)? + 1;
    *at += length;
    Some(digits[..length].iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::fuzz;

    #[test]
    fn a_leaf_whose_terms_overlap_is_damaged() {
        let leaf = |distance| [0, 0, 0, 10, 2, 1, 1, 1, 1, b'a', 4, distance];
        assert_eq!(fts5_leaf(&leaf(3), &mut |_| {}), Some(()));
        assert_eq!(fts5_leaf(&leaf(1), &mut |_| {}), None);
    }

    #[test]
    fn fuzzed_leaves_give_no_term_longer_than_themselves() {
        let db = Connection::open_in_memory().unwrap();
        let script = "CREATE VIRTUAL TABLE new USING fts5(body); CREATE VIRTUAL TABLE old USING fts4(body);
            INSERT INTO new VALUES ('hazel hazelnut hazelnuts are not walnuts'); INSERT INTO old SELECT * FROM new";
        db.execute_batch(script).unwrap();
        let sql = "SELECT block FROM new_data WHERE id > 10 UNION ALL SELECT root FROM old_segdir";
        fuzz::run(&db.column::<Vec<u8>>(sql, []).unwrap(), |leaf| {
            let mut visit = |term: &[u8]| assert!(term.len() <= leaf.len());
            fts5_leaf(leaf, &mut visit).or(fts3_node(leaf, &mut visit)).is_some()
        });
    }
}
