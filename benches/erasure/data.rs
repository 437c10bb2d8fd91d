//! Seeded facts, as a ledger, as JSON Lines and as CSV.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, params};

pub const PROJECT: &str = "bench";
pub const FACTS_PER_SUBJECT: u64 = 100;
/// Long enough ago for every rule of age.
const RECORDED: &str = "2024-07-01T10:00:00Z";
/// With its ids, times and salt, a row takes about 400 bytes.
const TEXT_LENGTH: std::ops::Range<usize> = 230..330;

pub struct Fact {
    pub id: String,
    subject: String,
    text: String,
}

pub fn subject(number: u64) -> String {
    format!("usr_{number:07}")
}

pub fn facts(count: u64, subjects: u64) -> impl Iterator<Item = Fact> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |number| Fact {
        id: uuid::Builder::from_random_bytes(random.u128(..).to_be_bytes()).into_uuid().to_string(),
        subject: subject(number % subjects),
        text: (0..random.usize(TEXT_LENGTH)).map(|at| if at % 7 == 6 { ' ' } else { random.lowercase() }).collect(),
    })
}

pub fn fill(ledger: &Path, facts: impl Iterator<Item = Fact>) -> Result<()> {
    insert(ledger, "facts (id, project_id, subject_id, predicate, value, recorded_from)", facts)
}

pub fn fill_events(ledger: &Path, facts: impl Iterator<Item = Fact>) -> Result<()> {
    insert(ledger, "events (id, project_id, subject_id, kind, payload, recorded_at)", facts)
}

/// Writes as an application would: with its own connection, and `secure_delete` off.
fn insert(ledger: &Path, columns: &str, facts: impl Iterator<Item = Fact>) -> Result<()> {
    let db = Connection::open(ledger)?;
    // A WAL would hold a second copy of every page until the commit.
    db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000")?;
    db.execute_batch("PRAGMA secure_delete = OFF; BEGIN")?;
    let mut insert =
        db.prepare(&format!("INSERT INTO {columns} VALUES (?1, ?2, ?3, 'note', json_object('text', ?4), ?5)"))?;
    for fact in facts {
        insert.execute(params![fact.id, PROJECT, fact.subject, fact.text, RECORDED])?;
    }
    db.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
    Ok(File::open(ledger)?.sync_all()?)
}

/// The CSV has every column of the table, as `.import` needs.
pub fn write_inputs(json: &Path, csv: &Path, facts: impl Iterator<Item = Fact>) -> Result<()> {
    let (mut json, mut csv) = (BufWriter::new(File::create(json)?), BufWriter::new(File::create(csv)?));
    for Fact { id, subject, text } in facts {
        writeln!(
            json,
            r#"{{"type":"fact","id":"{id}","project_id":"{PROJECT}","subject_id":"{subject}","predicate":"note","value":{{"text":"{text}"}},"recorded_from":"{RECORDED}"}}"#
        )?;
        writeln!(
            csv,
            r#"{id},{PROJECT},{subject},note,"{{""text"":""{text}""}}",,active,,,,,,,{RECORDED},,,,,,{},"#,
            &id[..16]
        )?;
    }
    Ok(json.flush().and(csv.flush())?)
}
