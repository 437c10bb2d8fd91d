//! The built-in maps, on tables that are laid out like the libraries'.

use serde_json::json;

use super::server::*;
use crate::world::*;

/// The columns of Haki's tables that say whose a row is.
const HAKI: &str = "
    CREATE TABLE api_keys AS SELECT 'prj_support' AS project_id;
    CREATE TABLE events (id serial PRIMARY KEY, project_id varchar, subject_id varchar);
    INSERT INTO events (project_id, subject_id)
    VALUES ('prj_support', 'usr_42'), ('prj_support', 'usr_42'), ('prj_support', 'usr_7'), ('prj_other', 'usr_42');
    CREATE TABLE episode_chunks (LIKE events INCLUDING ALL, event_id int REFERENCES events ON DELETE CASCADE);
    INSERT INTO episode_chunks SELECT *, id FROM events;
    CREATE TABLE facts (LIKE events INCLUDING ALL, supersedes_id int REFERENCES facts,
                        source_chunk_id int REFERENCES episode_chunks ON DELETE SET NULL);
    INSERT INTO facts SELECT *, CASE id WHEN 2 THEN 1 END, id FROM events;
    CREATE TABLE conflict_sets AS SELECT * FROM events WHERE id > 1;
    CREATE TABLE context_traces AS TABLE events; CREATE TABLE predicate_aliases AS TABLE events;
    CREATE TABLE subject_aliases AS SELECT project_id, subject_id AS canonical_subject_id FROM events;
    CREATE TABLE feedback (project_id varchar, fact_id int REFERENCES facts ON DELETE SET NULL, trace_id int);
    INSERT INTO feedback SELECT project_id, id FROM facts; INSERT INTO feedback VALUES ('prj_support', NULL, 1);
    ALTER TABLE facts ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;";

#[test]
fn haki_loses_what_its_own_forget_would_take_and_only_in_the_stores_project() {
    let (server, world) = (Server::new(), World::new());
    server.sql(HAKI);
    server.as_admin("ALTER ROLE app BYPASSRLS");
    let add = |project| world.ok(&format!("store add haki {} --preset haki --project {project}", server.url()));
    assert_eq!(add("misspelt")["rows_without_subject"], 4);
    world.ok("store remove haki");
    add("prj_support");
    world.ok(&format!("store add other {} --preset haki --project prj_other", server.url()));
    let receipt = world.ok(&format!("{FORGET} --project prj_support"));
    let counts = json!({
        "conflict_sets": 1, "context_traces": 2, "episode_chunks": 2, "events": 2, "facts": 2, "feedback": 2,
        "predicate_aliases": 2, "subject_aliases": 2,
    });
    assert_eq!(deleted(&receipt), &counts);
    assert_eq!((server.count("facts"), server.count("events WHERE subject_id = 'usr_42'")), (2, 1));
    // Haki leaves the feedback on a trace.
    assert_eq!(receipt["stores"][0]["rows_without_subject"], json!({"feedback": 1}));
    world.ok("store remove other");
    assert_eq!(deleted(&world.ok("store prune haki --yes")), &json!({"feedback": 1}));
}

/// Attaches the database with a preset, erases `usr_42`, and returns the store's part of the receipt.
fn erase_with(server: &Server, options: &str) -> serde_json::Value {
    let world = World::new();
    world.ok(&format!("store add app {} {options}", server.url()));
    world.ok(FORGET)["stores"][0].clone()
}

#[test]
fn hakis_merge_receipts_go_with_the_subject_that_they_lead_to() {
    let server = Server::new();
    server.sql(HAKI);
    server.as_admin("ALTER ROLE app BYPASSRLS");
    server.sql(
        "CREATE TABLE subject_merge_receipts (project_id varchar, source_subject_id varchar, target_subject_id varchar);
         INSERT INTO subject_merge_receipts VALUES ('prj_support', 'old', 'usr_42'), ('prj_support', 'usr_42', 'usr_7')",
    );
    let world = World::new();
    world.ok(&format!("store add haki {} --preset haki --project prj_support", server.url()));
    let receipt = world.ok(&format!("{FORGET} --project prj_support"));
    assert_eq!(deleted(&receipt)["subject_merge_receipts"], 1);
    assert_eq!(receipt["stores"][0]["rows_shared"], json!({"subject_merge_receipts": 1}));
}

#[test]
fn a_shallow_savers_thread_goes_only_if_its_name_says_whose_it_is() {
    let server = Server::new();
    server.sql(
        r#"CREATE TABLE checkpoints (thread_id text, checkpoint_ns text, checkpoint jsonb, metadata jsonb);
           CREATE TABLE checkpoint_blobs (thread_id text); CREATE TABLE checkpoint_writes (thread_id text);
           INSERT INTO checkpoints VALUES ('group', '', '{}', '{"user_id": "usr_42"}'),
               ('chat-usr_42', '', '{}', '{"user_id": "usr_42"}'), ('other', '', '{}', '{"user_id": "usr_7"}')"#,
    );
    let report = erase_with(&server, "--preset langgraph-checkpoints --pattern chat-{subject}");
    assert_eq!([&report["rows_deleted"], &report["rows_shared"]], [&json!({"checkpoints": 1}); 2]);
    assert_eq!(report["rows_without_subject"], json!({"checkpoints": 2}));
}

#[test]
fn an_agno_2_session_with_runs_of_two_users_stays() {
    let server = Server::new();
    server.sql(
        r#"CREATE SCHEMA ai;
           CREATE TABLE ai.chats (session_id text PRIMARY KEY, user_id text, runs json,
                                  session_type text, team_data json, workflow_data json);
           INSERT INTO ai.chats VALUES ('own', 'usr_42', '[{"user_id": "usr_42", "content": "\u0000"}]'),
               ('host', 'usr_42', '[{"user_id": "usr_7"}]'), ('guest', 'usr_7', '[{"user_id": "usr_42"}]'),
               ('empty', 'usr_7', 'null')"#,
    );
    let report = erase_with(&server, "--preset agno");
    assert_eq!([&report["rows_deleted"], &report["rows_shared"]], [&json!({"chats": 1}), &json!({"chats": 2})]);
}

#[test]
fn mem0_on_supabase_is_erased_apart_from_what_a_group_said() {
    let server = Server::new();
    server.sql(
        r#"CREATE SCHEMA vecs; CREATE TABLE vecs.mem0 (id text PRIMARY KEY, vec real[], metadata jsonb);
           INSERT INTO vecs.mem0 (id, metadata) VALUES ('own', '{"user_id": "usr_42", "actor_id": "Ann"}'),
               ('heard', '{"user_id": "usr_42", "actor_id": "usr_7"}'),
               ('said', '{"user_id": "usr_7", "actor_id": "usr_42"}')"#,
    );
    let report = erase_with(&server, "--preset mem0 --schema vecs");
    assert_eq!([&report["rows_deleted"], &report["rows_shared"]], [&json!({"mem0": 1}), &json!({"mem0": 2})]);
}

#[test]
fn agnos_quotes_of_a_guest_are_admitted_on_a_second_erasure_too() {
    let server = Server::new();
    server.sql(
        "CREATE SCHEMA ai; SET search_path = ai;
         CREATE TABLE agno_sessions (session_id text PRIMARY KEY, user_id text);
         CREATE TABLE agno_runs (run_id text PRIMARY KEY, user_id text, run_index int, run_data json,
                                 session_id text REFERENCES agno_sessions ON DELETE CASCADE);
         CREATE TABLE agno_compactions (compaction_id text PRIMARY KEY, session_id text, run_id text, user_id text);
         INSERT INTO agno_sessions VALUES ('group', 'usr_7');
         INSERT INTO agno_runs VALUES ('1', 'usr_42', 0, '{}', 'group'), ('2', 'usr_7', 1, '{}', 'group');
         INSERT INTO agno_compactions VALUES ('fold', 'group', '2', 'usr_7')",
    );
    let first = erase_with(&server, "--preset agno");
    assert!(first["out_of_reach"].to_string().contains("quotes_in_shared_sessions"), "{first}");
    assert_eq!(erase_with(&server, "--preset agno")["rows_without_subject"], json!({"agno_compactions": 1}));
}
