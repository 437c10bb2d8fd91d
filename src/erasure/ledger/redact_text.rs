//! Removes deleted subjects' ids from the free text of requests and holds that are about someone
//! else.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;
use anyhow::Result;
use rusqlite::Connection;
use strum::VariantNames;

use crate::base::text::fold;
use crate::ledger::records;
use crate::ledger::requests::{self, ANONYMOUS, Note};
use crate::sqlite_file::Query;

/// Blanks the requests that the deleted subjects made. In other free text, replaces each id with
/// the subject's reference, unless the id could be an ordinary word or number. `references` maps
/// ids to references.
pub fn remove(db: &Connection, project: &str, references: &HashMap<&str, &str>) -> Result<()> {
    let deleted = DeletedSubjects::new(db, project, references)?;
    let requesters = "SELECT id, requester FROM erasure_requests WHERE project_id = ?1 AND requester NOT IN ('', ?2)";
    for (id, requester) in db.rows(requesters, [project, ANONYMOUS], |row| <(String, String)>::try_from(row))? {
        if deleted.include_requester(&requester)? {
            requests::blank(db, &id)?;
        }
    }
    let notes = Note::VARIANTS.iter().map(|&column| ("erasure_requests", column));
    for (table, column) in notes.chain([("legal_holds", "reason")]) {
        let texts = format!("SELECT id, {column} FROM {table} WHERE project_id = ?1 AND {column} <> ''");
        for (id, text) in db.rows(&texts, [project], |row| <(String, String)>::try_from(row))? {
            let cleaned = deleted.replaced_in(&text)?;
            if cleaned != text {
                db.run(&format!("UPDATE {table} SET {column} = ?2 WHERE id = ?1"), [id, cleaned])?;
            }
        }
    }
    Ok(())
}

/// The deleted subjects of one project.
struct DeletedSubjects<'a> {
    db: &'a Connection,
    project: &'a str,
    references: &'a HashMap<&'a str, &'a str>,
    by_fold: HashMap<String, &'a str>,
    unmistakable: AhoCorasick,
}

impl<'a> DeletedSubjects<'a> {
    fn new(db: &'a Connection, project: &'a str, references: &'a HashMap<&'a str, &'a str>) -> Result<Self> {
        let by_fold = references.iter().map(|(id, &reference)| (fold(id), reference)).collect();
        let ids = references.keys().filter(|id| is_unmistakable(id));
        let unmistakable = AhoCorasick::builder().ascii_case_insensitive(true).build(ids)?;
        Ok(Self { db, project, references, by_fold, unmistakable })
    }

    /// Returns the reference of the deleted subject that `spelling` names. A similar spelling
    /// matches too, unless it is another subject's id.
    fn reference(&self, spelling: &str) -> Result<Option<&'a str>> {
        if let Some(reference) = self.references.get(spelling) {
            return Ok(Some(reference));
        }
        match self.by_fold.get(&fold(spelling)) {
            Some(reference) if !records::has_subject(self.db, self.project, spelling)? => Ok(Some(reference)),
            _ => Ok(None),
        }
    }

    /// Whether the requester is a deleted subject. A requester may be written as an id, or as in
    /// `Ann <ann@example.com>`.
    fn include_requester(&self, requester: &str) -> Result<bool> {
        Ok(self.reference(requester)?.is_some() || self.replaced_in(requester)? != requester)
    }

    fn replaced_in(&self, text: &str) -> Result<String> {
        let mut cleaned = String::new();
        let mut copied = 0;
        for found in self.unmistakable.find_overlapping_iter(text) {
            let stands_alone =
                !continues_id(text[..found.start()].chars().rev()) && !continues_id(text[found.end()..].chars());
            if found.start() >= copied
                && stands_alone
                && let Some(reference) = self.reference(&text[found.range()])?
            {
                cleaned.extend([&text[copied..found.start()], reference]);
                copied = found.end();
            }
        }
        Ok(cleaned + &text[copied..])
    }
}

/// Whether an id has a form that no word, name, date or number in a sentence has.
fn is_unmistakable(id: &str) -> bool {
    let digits = id.bytes().filter(u8::is_ascii_digit).count();
    let is_address = id.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    let is_phone_number = id.starts_with('+') && digits >= 8;
    let is_generated = digits > 0 && (id.contains('_') || id.len() >= 16) && !id.contains(char::is_whitespace);
    is_address || is_phone_number || is_generated
}

/// Whether the characters beside a match make it part of a longer id, which is someone else's.
fn continues_id(mut beside: impl Iterator<Item = char>) -> bool {
    match beside.next() {
        Some('.' | '-' | '+' | '@') => beside.next().is_some_and(char::is_alphanumeric),
        next => next.is_some_and(|character| character.is_alphanumeric() || character == '_'),
    }
}
