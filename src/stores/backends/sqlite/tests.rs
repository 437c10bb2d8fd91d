use rusqlite::Connection;
use strum::VariantArray;

use super::*;
use crate::base::fuzz;
use crate::stores::map::preset::Preset;
use crate::stores::{Store, each_line};

const FILE: &str = r#"
    CREATE TABLE checkpoints (thread_id, metadata); CREATE TABLE writes (thread_id);
    CREATE TABLE store (prefix); CREATE TABLE messages (id, session_scope); CREATE TABLE history (memory_id);
    CREATE TABLE agent_sessions (session_id PRIMARY KEY);
    CREATE TABLE agent_messages (id, session_id REFERENCES agent_sessions ON DELETE CASCADE);
    CREATE TABLE agno_schema_versions (table_name); CREATE TABLE agno_runs (user_id);
    CREATE TABLE memory_events (id, user_id);
    INSERT INTO checkpoints VALUES ('t', '{"user_id": "ann"}'); INSERT INTO writes VALUES ('t');
    INSERT INTO store VALUES ('m.ann'); INSERT INTO messages VALUES (1, 'user_id=ann');
    INSERT INTO agent_sessions VALUES ('ann'); INSERT INTO agent_messages VALUES (1, 'ann');
    INSERT INTO agno_runs VALUES ('ann')"#;

#[test]
fn fuzzed_maps_are_refused_or_only_select() {
    let file = tempfile::NamedTempFile::new().unwrap();
    Connection::open(&file).unwrap().execute_batch(FILE).unwrap();
    let before = std::fs::read(&file).unwrap();
    let select = |json: &str| {
        let read = || Map::read(json, None).or_else(|_| Map::read(json, Some("m.{subject}")));
        let attachment = Attachment { name: "fuzzed".to_owned(), preset: Some(String::new()), ..Attachment::default() };
        let mut reader = Box::new(Session::read(file.path(), Timeouts::default())?);
        reader.fit(&attachment, read()?)?;
        reader.try_map("fuzzed")?;
        let store = Store { map: read()?, name: attachment.name, reader };
        each_line(&*store.reader, "fuzzed", &store.share_of(&["ann"])?.taken, None, |_| Ok(()))
    };
    fuzz::run(&Vec::from_iter(Preset::VARIANTS.iter().filter_map(|preset| preset.for_sqlite())), |input| {
        let is_accepted = select(&String::from_utf8_lossy(input)).is_ok();
        assert!(std::fs::read(&file).unwrap() == before);
        is_accepted
    });
}
