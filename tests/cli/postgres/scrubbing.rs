//! Each scrub level claims only what the server has done.

use serde_json::{Value, json};

use super::server::*;
use crate::world::*;

fn assert_pending(world: &World, line: &str, cause: &str) -> Value {
    let output = world.json(&format!("--wait 0.2 {line}"));
    let error = assert_error(&output, "scrub_pending");
    assert!(text(&error["message"]).contains(cause), "{error}");
    let result = parse(&output.stdout);
    assert_eq!(result["scrub"], "pending");
    result
}

fn stored(world: &World, receipt: &Value) -> Value {
    world.ok(&format!("receipt show {}", text(&receipt["forget_id"])))
}

#[test]
fn what_keeps_old_rows_is_named_and_a_later_scrub_finishes() {
    let server = Server::with(&["max_prepared_transactions=1"]);
    server.sql(NOTES);
    server.as_admin("CREATE EXTENSION pageinspect");
    let world = server.attached(&notes_map());
    let mut reader = server.session("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM notes");
    let process: i32 = reader.query_one("SELECT pg_backend_pid()", &[]).unwrap().get(0);
    server.sql("BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'transfer'");
    let versions = || server.count("heap_page_items(get_raw_page('notes', 0)) WHERE t_data IS NOT NULL");

    let receipt = assert_pending(&world, FORGET, &format!("the session {process} (app, agent)"));
    assert_eq!((&receipt["stores"][0]["scrub"], versions()), (&json!("pending"), 3));
    reader.batch_execute("COMMIT").unwrap();
    assert_pending(&world, "scrub --rewrite", "the prepared transaction 'transfer'");
    server.sql("ROLLBACK PREPARED 'transfer'");
    // The debt outlives the store.
    world.ok("store remove app");
    assert_eq!(world.ok("scrub")["receipts_completed"], 1);
    let receipt = stored(&world, &receipt);
    assert_eq!([&receipt["scrub"], &receipt["stores"][0]["scrub"]], ["limited", "limited"]);
    assert_eq!(receipt["stores"][0]["out_of_reach"][0], "not_checked:store_removed");
    assert_eq!(versions(), 1);
}

#[test]
fn a_standbys_slot_is_named() {
    let ((server, world), standby) = (with_notes(""), Server::unstarted());
    let data = standby.path("data").display().to_string();
    server.run(&["pg_basebackup", "-D", &data, "-R", "-C", "-S", "replica", "-c", "fast", "--no-sync"]);
    standby.start(&["hot_standby_feedback=on"]);
    server.await_row("pg_replication_slots WHERE xmin IS NOT NULL");
    standby.crash();
    assert_pending(&world, FORGET, "the replication slot 'replica'");
    server.as_admin("SELECT pg_drop_replication_slot('replica')");
    assert_eq!(world.ok("scrub")["stores"][0]["scrub"], "vacuumed");
}

#[test]
fn a_role_that_may_not_vacuum_never_gets_vacuumed() {
    let (server, world) = (Server::new(), World::with_sample());
    server.sql(NOTES);
    server.as_admin("CREATE ROLE clerk LOGIN; GRANT SELECT, DELETE ON notes TO clerk");
    world.write("map.json", notes_map().to_string());
    let added = world.run(&format!("store add app {} --map map.json --scrub rewrite", server.url_as("clerk")));
    assert!(stderr(&added).contains("may not vacuum"), "{}", stderr(&added));
    let receipt = assert_pending(&world, FORGET, "may not vacuum \"notes\"");
    server.as_admin("VACUUM FREEZE notes");
    assert_pending(&world, "scrub", "may not vacuum");

    // The table's owner may rewrite it, but only the database's may rewrite the statistics.
    server.as_admin("ALTER TABLE notes OWNER TO clerk");
    world.ok("scrub");
    let store = &stored(&world, &receipt)["stores"][0];
    assert_eq!(store["scrub"], "rewritten");
    assert_eq!(store["out_of_reach"], json!(["replicas", "server_logs", "statistics", "wal"]));
}

const SAMPLED: &str = "
    CREATE TABLE notes (id int, author text, body text, long text);
    ALTER TABLE notes ALTER long SET STORAGE EXTERNAL;
    CREATE INDEX ON notes (lower(body)); CREATE INDEX ON notes USING gin (to_tsvector('simple', body));
    CREATE STATISTICS pairs ON author, body FROM notes;
    INSERT INTO notes SELECT n, 'usr_42', 'hazelnuts', repeat('hazelnuts', 1000) FROM generate_series(1, 20) n;
    INSERT INTO notes SELECT n, 'usr_7', 'walnuts' FROM generate_series(21, 40) n;
    CREATE TABLE emptied AS SELECT author, body FROM notes WHERE id <= 20; ANALYZE;";
const IN_STATISTICS: &str = "pg_stats WHERE most_common_vals::text LIKE '%hazelnuts%'";

fn sampled_map() -> Value {
    json!({"tables": {"notes": {"where": "author = :subject"}, "emptied": {"where": "author = :subject"}}})
}

#[test]
fn a_vacuum_clears_the_statistics_and_a_rewrite_every_file() {
    let server = Server::new();
    server.sql(SAMPLED);
    let world = server.attached(&sampled_map());
    assert!(server.count(IN_STATISTICS) >= 3);
    let receipt = world.ok(FORGET);
    assert_eq!(receipt["coverage"], "full");
    assert_eq!(receipt["stores"][0]["out_of_reach"], json!(["replicas", "server_logs", "wal"]));
    assert_eq!(server.count(IN_STATISTICS), 0);
    assert_ne!(server.files_with("hazelnuts"), [""; 0]);
    assert_eq!(world.ok("scrub --rewrite")["stores"][0]["scrub"], "rewritten");
    assert_eq!(server.files_with("hazelnuts"), [""; 0]);
}

#[test]
fn a_later_rewrite_reaches_the_tables_that_only_a_cascade_does() {
    let (server, world) = with_notes(
        "CREATE TABLE files (id int PRIMARY KEY, note int REFERENCES notes ON DELETE CASCADE);
         CREATE TABLE pages (file int REFERENCES files ON DELETE CASCADE, body text);
         INSERT INTO files VALUES (1, 1), (3, 3); INSERT INTO pages VALUES (3, 'walnuts'), (1, 'pistachios')",
    );
    world.ok(FORGET);
    assert_ne!(server.files_with("pistachios"), [""; 0]);
    world.ok("scrub --rewrite");
    assert_eq!(server.files_with("pistachios"), [""; 0]);
}

#[test]
fn statistics_that_cannot_be_cleared_are_admitted() {
    let server = Server::new();
    server.sql(&format!(
        "{SAMPLED} ALTER TABLE notes ALTER body SET STATISTICS 0; CREATE VIEW shown AS SELECT * FROM emptied"
    ));
    let world = server.attached(&sampled_map());
    assert_eq!(world.ok(FORGET)["stores"][0]["out_of_reach"][2], "statistics");

    world.ok("store remove app");
    world.ok(&format!("store add app {} --map map.json", server.url_as("admin")));
    assert_eq!(world.ok("scrub --rewrite")["stores"][0]["out_of_reach"], json!(["replicas", "server_logs", "wal"]));
    assert_eq!(server.files_with("hazelnuts"), [""; 0]);
}

#[test]
fn statistics_that_the_role_is_not_shown_are_admitted() {
    let server = Server::new();
    server.as_admin(&format!(
        "{NOTES} CREATE INDEX ON notes (lower(body)) WHERE id < 3; ANALYZE; GRANT SELECT, DELETE ON notes TO app"
    ));
    let receipt = server.attached(&notes_map()).ok(FORGET);
    assert_eq!(server.count("pg_stats WHERE attname = 'lower' AND histogram_bounds::text LIKE '%hazelnuts%'"), 1);
    assert_eq!(receipt["stores"][0]["out_of_reach"], json!(["replicas", "server_logs", "statistics", "wal"]));

    let world = World::with_sample();
    world.ok(&server.adding(&world, &notes_map()).replace("app@", "admin@"));
    assert_eq!(world.ok("scrub --rewrite")["stores"][0]["out_of_reach"], json!(["replicas", "server_logs", "wal"]));
    assert_eq!(server.files_with("hazelnuts"), [""; 0]);
}

#[test]
fn what_the_application_deleted_below_a_cascade_is_scrubbed_too() {
    let (server, world) = with_notes(
        "CREATE TABLE pages (note int REFERENCES notes ON DELETE CASCADE, body text);
         INSERT INTO pages SELECT 1, 'chestnuts' FROM generate_series(1, 5); ANALYZE; DELETE FROM pages",
    );
    world.ok(&format!("{} --scrub rewrite", server.adding(&world, &notes_map())));
    assert_ne!(server.files_with("chestnuts"), [""; 0]);
    world.ok(FORGET);
    assert_eq!(server.files_with("chestnuts"), [""; 0]);
}

#[test]
fn a_logical_slot_that_keeps_old_statistics_is_named() {
    let server = Server::with(&["wal_level=logical"]);
    server.sql(NOTES);
    server.as_admin("SELECT pg_create_logical_replication_slot('changes', 'pgoutput')");
    let world = server.attached(&notes_map());
    assert_eq!(world.ok(FORGET)["stores"][0]["scrub"], "vacuumed");
    assert_pending(&world, "scrub --rewrite", "the replication slot 'changes'");
}
