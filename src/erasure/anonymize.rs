//! Takes a deleted subject's id out of the tool's own tables.

use std::collections::{BTreeMap, HashMap};

use aho_corasick::AhoCorasick;
use anyhow::Result;
use rusqlite::{Connection, params};
use strum::VariantNames;

use super::order::Order;
use crate::ledger::requests::{self, Note};
use crate::sqlite::Query;

pub fn anonymize<'a>(db: &Connection, orders: impl Iterator<Item = &'a Order>) -> Result<()> {
    let mut by_project: BTreeMap<&str, HashMap<&str, &str>> = BTreeMap::new();
    for order in orders.filter(|order| order.deletes_subjects()) {
        for target in &order.targets {
            let reference = target.logged.as_str();
            for request in db.column::<String>(
                "UPDATE request_targets SET plain_id = NULL WHERE logged_id = ?1 RETURNING request_id",
                [reference],
            )? {
                requests::blank(db, &request)?;
            }
            db.run("UPDATE legal_holds SET subject_id = NULL, reason = '' WHERE subject_ref = ?1", [reference])?;
            if let Some(id) = target.id.as_deref() {
                // An earlier attempt that got stuck has now been overtaken.
                db.run(
                    "DELETE FROM unfinished_erasures WHERE project_id = ?1 AND subject_id = ?2",
                    [&order.project, id],
                )?;
                by_project.entry(&order.project).or_default().insert(id, reference);
            }
        }
    }
    by_project.into_iter().try_for_each(|(project, subjects)| replace_mentions(db, project, &subjects))
}

/// One pass over the project's free text, however many subjects there are.
fn replace_mentions(db: &Connection, project: &str, subjects: &HashMap<&str, &str>) -> Result<()> {
    let (ids, references): (Vec<&str>, Vec<&str>) = subjects.iter().unzip();
    let finder = AhoCorasick::builder().ascii_case_insensitive(true).build(&ids)?;
    let first_mention = |text: &str| {
        finder
            .find_overlapping_iter(text)
            .find(|found| !goes_on(text[..found.start()].chars().rev()) && !goes_on(text[found.end()..].chars()))
    };
    let without_mentions = |mut rest: &str| {
        let mut cleaned = String::new();
        while let Some(found) = first_mention(rest) {
            cleaned.extend([&rest[..found.start()], references[found.pattern()]]);
            rest = &rest[found.end()..];
        }
        (!cleaned.is_empty()).then(|| cleaned + rest)
    };

    let mut edits = Vec::new();
    let notes = Note::VARIANTS.join(", ");
    let requests_and_holds = [("erasure_requests", notes.as_str()), ("legal_holds", "reason")];
    for (table, columns) in requests_and_holds {
        db.each(&format!("SELECT id, {columns} FROM {table} WHERE project_id = ?1"), [project], |row| {
            for (column, position) in columns.split(", ").zip(1..) {
                if let Some(cleaned) = without_mentions(row.get_ref::<usize>(position)?.as_str()?) {
                    edits.push((table, column, row.get::<_, String>(0)?, cleaned));
                }
            }
            Ok(())
        })?;
    }
    for (table, column, id, cleaned) in &edits {
        db.run(&format!("UPDATE {table} SET {column} = ?2 WHERE id = ?1"), params![id, cleaned])?;
    }
    // What a subject wrote as a requester is theirs too.
    for (_, _, id, _) in edits.iter().filter(|(_, column, ..)| *column == <&str>::from(Note::Requester)) {
        requests::blank(db, id)?;
    }
    Ok(())
}

/// Whether the characters beside a match make it part of a longer id, which is someone else's.
fn goes_on(mut beside: impl Iterator<Item = char>) -> bool {
    match beside.next() {
        Some('.' | '-' | '+' | '@') => beside.next().is_some_and(char::is_alphanumeric),
        next => next.is_some_and(|character| character.is_alphanumeric() || character == '_'),
    }
}
