use rusqlite::Connection;

use super::*;
use crate::base::fuzz;
use crate::stores::map::Map;
use crate::stores::{OpenDatabase, Store, each_line};

const FILE: &str = r#"
    CREATE TABLE checkpoints (thread_id, metadata); CREATE TABLE writes (thread_id);
    CREATE TABLE store (prefix); CREATE TABLE messages (id, session_scope); CREATE TABLE history (memory_id);
    CREATE TABLE agent_sessions (session_id PRIMARY KEY);
    CREATE TABLE agent_messages (id, session_id REFERENCES agent_sessions ON DELETE CASCADE);
    CREATE TABLE agno_schema_versions (table_name); CREATE TABLE agno_runs (user_id);
    CREATE TABLE memory_events (id, user_id);
    CREATE TABLE message_store (session_id); CREATE TABLE llama_index_memory (key, timestamp);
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
        let config = StoreConfig { name: "fuzzed".to_owned(), preset: Some(String::new()), ..StoreConfig::default() };
        let mut session = SqlSession::new(SqliteDatabase::open(file.path(), Access::Read, Timeouts::default())?);
        session.bind(&config, read()?)?;
        session.check_map("fuzzed")?;
        let schema = session.schemas().of("fuzzed")?.clone();
        let store = Store { map: read()?, name: config.name, session: OpenDatabase::Plain(Box::new(session)), schema };
        each_line(&*store.session, "fuzzed", &store.share_of(&["ann"])?.taken, None, |_| Ok(()))
    };
    fuzz::run(&Vec::from_iter(KIND.presets.iter().map(|preset| preset.map)), |input| {
        let is_accepted = select(&String::from_utf8_lossy(input)).is_ok();
        assert!(std::fs::read(&file).unwrap() == before);
        is_accepted
    });
}
