//! The built-in map of Haki's tables.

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
