//! Layouts of the libraries' data in which a person's words are outside their own rows.

use std::fs;

use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

/// Agno 2 encodes a session's runs as JSON twice.
fn agno_2_session(id: &str, user: &str, writers: &[&str]) -> String {
    let runs = Value::from_iter(writers.iter().map(|writer| json!({"user_id": writer, "content": "hi"})));
    format!("INSERT INTO chats (session_id, user_id, runs) VALUES ('{id}', '{user}', '{}');", json!(runs.to_string()))
}

#[test]
fn an_agno_2_session_with_runs_of_two_users_stays_for_both() {
    let sessions = [
        agno_2_session("group", "bo", &["bo", "ann"]),
        agno_2_session("anns", "ann", &["ann"]),
        agno_2_session("bos", "bo", &["bo", "bo"]),
    ];
    let (world, app) = with_file(&format!(
        "CREATE TABLE chats (session_id TEXT PRIMARY KEY, session_type, user_id, team_data, workflow_data, runs); {}",
        sessions.concat()
    ));
    let added = world.ok(&format!("{ADD} --preset agno"));
    assert!(!added["warnings"].to_string().contains("orphans"), "{added}");
    for subject in ["bo", "ann"] {
        let report = erase(&world, subject);
        assert_eq!([&report["rows_deleted"], &report["rows_shared"]], [&json!({"chats": 1}); 2], "{subject}");
    }
    assert_eq!(remaining(&app, "session_id", "chats"), "group");
}

#[test]
fn the_agno_preset_refuses_a_file_without_agnos_tables() {
    let (world, _app) = with_file("CREATE TABLE orders (user_id)");
    world.fails_saying(&format!("{ADD} --preset agno"), "invalid_input", "none of the map's tables");
}

const AGNO_3: &str = "
    CREATE TABLE agno_sessions (session_id TEXT PRIMARY KEY, user_id TEXT);
    CREATE TABLE agno_runs (run_id TEXT PRIMARY KEY, user_id TEXT, run_data TEXT,
                            session_id TEXT REFERENCES agno_sessions ON DELETE CASCADE);
    CREATE TABLE agno_transcripts (agno_session_id TEXT, entry TEXT);
    CREATE TABLE agno_knowledge (id TEXT PRIMARY KEY, user_id TEXT);
    INSERT INTO agno_sessions VALUES ('group', 'bo'), ('alone', 'cy');
    INSERT INTO agno_runs VALUES ('1', 'bo', '', 'group'), ('2', 'ann', '', 'group'), ('3', 'cy', '', 'alone');
    INSERT INTO agno_transcripts VALUES ('group', ''), ('alone', '');
    INSERT INTO agno_knowledge VALUES ('letter', 'di');";

#[test]
fn agno_receipts_admit_quotes_and_chunks_only_for_those_who_have_them() {
    let (world, app) = with_file(AGNO_3);
    world.ok(&format!("{ADD} --preset agno"));
    assert_eq!(world.delete_subject("cy")["coverage"], "full");
    assert_eq!(erase(&world, "di")["out_of_reach"], json!(["vector_database"]));
    assert_eq!(erase(&world, "bo")["rows_shared"], json!({"agno_sessions": 1, "agno_transcripts": 1}));
    assert_eq!(remaining(&app, "agno_session_id", "agno_transcripts"), "group");
    assert_eq!(erase(&world, "ann")["out_of_reach"], json!(["quotes_in_shared_sessions"]));
}

const ADK: &str = r#"
    CREATE TABLE sessions (app_name, user_id, id);
    CREATE TABLE events (app_name, user_id, session_id, id, event_data);
    CREATE TABLE app_states (app_name, state);
    INSERT INTO sessions VALUES ('app', 'ann', 's'), ('app', 'bo', 's'), ('app', 'cy', 's'), ('app', 'di', 's');
    INSERT INTO events VALUES ('app', 'bo', 's', 'e', '{"actions": {"artifact_delta": {"scan.pdf": 0}}}'),
                              ('app', 'cy', 's', 'e', '{"actions": {"artifact_delta": {}}}');
    INSERT INTO app_states VALUES ('app', '{"diet:ann": "no nuts", "lucy": 1}');"#;

#[test]
fn adk_receipts_admit_app_state_artifacts_and_remembered_sessions() {
    let (world, _app) = with_file(ADK);
    world.ok(&format!("{ADD} --preset google-adk"));
    assert_eq!(world.delete_subject("cy")["coverage"], "full");
    assert_eq!(erase(&world, "ann")["out_of_reach"], json!(["app_states"]));
    assert_eq!(erase(&world, "bo")["out_of_reach"], json!(["artifacts"]));
    let approved = world.ok(&approval(&world, "app.sessions", r#"'["app","di","s"]'"#));
    assert_eq!(approved["receipt"]["stores"][0]["out_of_reach"], json!(["memory_service"]));
}

#[test]
fn adk_artifacts_of_the_agents_folder_are_admitted() {
    let world = World::new();
    fs::create_dir_all(world.path("agents/helper/.adk")).unwrap();
    fs::create_dir_all(world.path("agents/.adk/artifacts/users")).unwrap();
    world.connect("agents/helper/.adk/session.db").execute_batch(ADK).unwrap();
    world.ok("store add app agents/helper/.adk/session.db --preset google-adk");
    assert_eq!(erase(&world, "cy")["out_of_reach"], json!(["artifacts"]));
}

#[test]
fn a_map_names_the_places_that_hold_copies_of_its_rows() {
    let (world, _app) = with_file("CREATE TABLE notes (user, sent); INSERT INTO notes VALUES ('ann', 1), ('bo', 0)");
    let notes = |condition| json!({"where": "user = :subject", "copied_to": [{"name": "mail", "if": condition}]});
    world.fails(&adding(&world, "app", &json!({"tables": {"notes": notes("misspelt")}})), "invalid_input");
    attach(&world, json!({"notes": notes("sent")}));
    assert_eq!(world.delete_subject("bo")["coverage"], "full");
    assert_eq!(erase(&world, "ann")["out_of_reach"], json!(["mail"]));
}

#[test]
fn a_compaction_that_may_quote_a_deleted_run_is_admitted_until_it_is_erased() {
    // The compaction was made either during Ann's own run, or during a later one.
    for (anns_run, folded_in) in [(1, "2"), (0, "1")] {
        let (world, _app) = with_file(&format!(
            "{AGNO_3} ALTER TABLE agno_runs ADD run_index;
             UPDATE agno_runs SET run_index = CASE user_id WHEN 'ann' THEN {anns_run} WHEN 'bo' THEN 1 - {anns_run} END;
             CREATE TABLE agno_compactions (compaction_id TEXT PRIMARY KEY, session_id, run_id, user_id);
             INSERT INTO agno_compactions VALUES ('fold', 'group', '{folded_in}', 'bo')"
        ));
        world.ok(&format!("{ADD} --preset agno"));
        assert_eq!(world.delete_subject("ann")["coverage"], "partial");
        assert_eq!(erase(&world, "ann")["rows_without_subject"], json!({"agno_compactions": 1}));
        world.ok(&approval(&world, "app.agno_compactions", "fold"));
        assert_eq!(world.delete_subject("cy")["coverage"], "full");
    }
}
