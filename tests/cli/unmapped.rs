//! Stores that discovery cannot map are attached all the same, so that receipts admit them.

use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

const SESSIONS: &str = "CREATE TABLE agent_sessions (session_id TEXT PRIMARY KEY, created_at, updated_at);
    CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id TEXT REFERENCES agent_sessions ON DELETE CASCADE, message_data, created_at);";

fn names(document: &Value, field: &str) -> Vec<Value> {
    document["stores"].as_array().unwrap().iter().map(|store| store[field].clone()).collect()
}

#[test]
fn discovery_attaches_what_it_cannot_map_and_an_erasure_changes_no_byte_of_it() {
    let (world, app) =
        with_file("CREATE TABLE notes (user, body); INSERT INTO notes VALUES ('usr_42', 'figs'), ('usr_7', 'plums')");
    app.execute_batch("DELETE FROM notes WHERE user = 'usr_7'").unwrap();
    drop(app);
    std::fs::create_dir_all(world.path("db/docs.lance/data")).unwrap();
    world.write("db/docs.lance/data/1.lance", b"\xff\x06usr_42\x00");
    world.write("index.faiss", b"\xff\x00");
    world.write("index.pkl", b"\x80\x02X\x05\x00\x00\x00usr_7q\x00.");
    let bytes = world.read("app.db");

    let found = world.ok("store discover . --attach");
    assert_eq!(names(&found, "name"), ["app", "docs", "index", "index-2"]);
    assert_eq!([names(&found, "attached"), names(&found, "unmapped")], [[true; 4]; 2]);
    assert_eq!(names(&world.ok("store discover ."), "attached"), [true; 4]);

    let receipt = world.delete_subject("usr_42");
    assert_eq!(receipt["coverage"], "partial");
    assert_eq!(
        names(&receipt, "rows_mentioning"),
        [json!({"notes": 1}), json!({"files": 1}), Value::Null, Value::Null]
    );
    world.ok("scrub --rewrite");
    assert_eq!(world.read("app.db"), bytes);
    world.fails_saying("store add all . --unmapped", "invalid_input", "the ledger cannot be");

    attach(&world, json!({"notes": by_user()}));
    assert_eq!(erase(&world, "usr_42")["rows_deleted"], json!({"notes": 1}));
    assert_eq!(names(&world.ok("store discover ."), "attached"), [true; 4]);
}

#[test]
fn a_pattern_that_could_take_an_organisation_is_not_guessed() {
    let (world, app) = with_file(
        "CREATE TABLE store (prefix TEXT, key TEXT, value TEXT, created_at, updated_at, PRIMARY KEY (prefix, key));
         INSERT INTO store (prefix, key) VALUES ('memories.1.7', 'k'), ('memories.2.1', 'k')",
    );
    let found = world.ok("store discover . --attach");
    assert_eq!(names(&found, "unmapped"), [true]);
    assert_warns(&found, "memories.{subject}");
    assert_eq!(world.delete_subject("1")["coverage"], "partial");
    assert_eq!(count(&app, "store"), 2);
}

#[test]
fn sessions_that_are_numbered_or_named_by_uuid_are_not_taken_for_people() {
    let (world, app) = with_file(&format!("{SESSIONS} INSERT INTO agent_sessions (session_id) VALUES ('17')"));
    assert_eq!(names(&world.ok("store discover . --attach"), "unmapped"), [true]);
    world.ok("store remove app");
    app.execute("UPDATE agent_sessions SET session_id = ?1", [uuid(1)]).unwrap();
    assert_eq!(names(&world.ok("store discover . --attach"), "unmapped"), [false]);
    assert_eq!(erase(&world, &uuid(2))["ids_unmatched"], true);
}

#[test]
fn a_store_is_not_named_after_the_person_whose_file_it_is() {
    let world = World::new();
    for (file, user) in [("ida.db", "ida"), ("jon@example.test.db", "usr_7"), ("support.db", "usr_8")] {
        world
            .connect(file)
            .execute_batch(&format!("{SESSIONS} INSERT INTO agent_sessions (session_id) VALUES ('{user}')"))
            .unwrap();
    }
    assert_eq!(names(&world.ok("store discover . --attach"), "name"), ["openai-agents", "openai-agents-2", "support"]);
    assert_eq!(world.delete_subject("jon@example.test")["coverage"], "partial");
    let log = world.read_text("ledger.db.audit.jsonl");
    assert!(!log.contains("\"ida") && !log.contains("example"));
}

#[test]
fn other_databases_are_attached_unmapped_and_not_named_after_their_files() {
    let world = World::new();
    world.connect("kimberg.db").execute_batch("CREATE TABLE notes (body)").unwrap();
    world.write("analytics", b"12345678DUCK....");
    world.write("graph", b"KUZU............");
    world.write("sealed.db", [0x9c; 1024]);
    world.write("notes.txt", "These are only words.");
    let found = world.ok("store discover . --attach");
    assert_eq!(names(&found, "name"), ["analytics", "graph", "store", "store-2"]);
    assert_eq!([names(&found, "attached"), names(&found, "unmapped")], [[true; 4]; 2]);
    assert!(!world.read_text(AUDIT_LOG).contains("kimberg"));
}

#[test]
fn no_pattern_is_guessed_from_an_empty_store_or_from_bare_numbers() {
    for rows in ["", "INSERT INTO store VALUES ('documents.17'), ('documents.18')"] {
        let (world, _app) = with_file(&format!("CREATE TABLE store (prefix TEXT); {rows}"));
        assert_eq!(names(&world.ok("store discover . --attach"), "unmapped"), [true], "{rows}");
    }
}
