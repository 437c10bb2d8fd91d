//! The places that only a PostgreSQL database has, in which the search looks too.

use serde_json::json;

use super::server::*;

#[test]
fn an_id_is_found_in_the_catalog_and_in_bytes_inside_other_types() {
    for (script, table) in [
        ("CREATE VIEW others AS SELECT id FROM notes WHERE author <> 'usr_42'", "pg_catalog"),
        ("COMMENT ON COLUMN notes.body IS 'widened for usr_42'", "pg_catalog"),
        (
            r"CREATE DOMAIN raw AS bytea; CREATE DOMAIN payload AS raw; CREATE TYPE job AS (number int, payload bytea);
              CREATE TABLE jobs (plain payload, nested job);
              INSERT INTO jobs VALUES ('\xff7573725f3432', NULL), (NULL, (1, '\xff7573725f3432'))",
            "jobs",
        ),
    ] {
        let (_server, world) = with_notes(script);
        let rows = if table == "jobs" { 2 } else { 1 };
        assert_eq!(world.ok(DRY_RUN)["stores"][0]["rows_mentioning"], json!({table: rows}), "{script}");
    }
}

#[test]
fn a_schema_that_the_role_may_not_use_counts_as_not_searched() {
    let (server, world) = with_notes("");
    server.as_admin("CREATE SCHEMA audit; CREATE TABLE audit.copies AS TABLE notes");
    let plan = world.ok(DRY_RUN);
    assert_eq!(plan["stores"][0]["not_searched"], true);
    crate::app::assert_warns(&plan, "audit.copies");
}

#[test]
fn a_triggers_copy_is_foreseen() {
    let (server, world) = with_notes(
        "CREATE TABLE jobs (payload text);
         CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO jobs VALUES (old.author); RETURN NULL; END';
         CREATE TRIGGER copy AFTER DELETE ON notes FOR EACH ROW EXECUTE FUNCTION copy()",
    );
    let mut map = notes_map();
    map["tables"]["jobs"] = json!({"personal": false});
    world.ok(&server.adding(&world, &map));
    world.fails(&format!("{FORGET} --require-full"), "partial_coverage");
    for line in [DRY_RUN, FORGET] {
        assert_eq!(world.ok(line)["stores"][0]["rows_mentioning"], json!({"jobs": 2}));
    }
}

#[test]
fn agnos_files_stay_if_another_application_may_have_written_them() {
    let server = Server::new();
    server.sql(
        "CREATE SCHEMA ai; CREATE SCHEMA fs; CREATE TABLE ai.agno_sessions (session_id text PRIMARY KEY, user_id text);
         CREATE TABLE ai.agno_tool_results (session_id text, user_id text, namespace text, path text);
         CREATE TABLE fs.agno_fs (namespace text, path text, user_id text);
         INSERT INTO ai.agno_tool_results VALUES ('s', 'usr_42', 'tool-results', 'ours');
         INSERT INTO fs.agno_fs VALUES ('tool-results', 'ours', 'usr_42'), ('notes', 'unknown', 'usr_42')",
    );
    let world = crate::world::World::new();
    world.ok(&format!("store add app {} --preset agno", server.url()));
    assert_eq!(deleted(&world.ok(DRY_RUN))["fs.agno_fs"], 2);
    server.sql("CREATE SCHEMA other; CREATE TABLE other.agno_sessions (session_id text, user_id text)");
    assert_eq!(world.ok(FORGET)["stores"][0]["rows_shared"], json!({"fs.agno_fs": 1}));
    assert_eq!([server.count("fs.agno_fs"), server.count("fs.agno_fs WHERE path = 'unknown'")], [1, 1]);
}
