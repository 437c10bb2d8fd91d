//! Finding stores, attaching them without a preset, and scanning folders.

use std::fs;

use serde_json::{Value, json};

use crate::discover::{discover, run_script};
use crate::world::*;

pub const SESSIONS: &str = "
    CREATE TABLE agent_sessions (session_id TEXT); CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id TEXT, body);
    INSERT INTO agent_sessions VALUES ('ida'); INSERT INTO agent_messages VALUES (1, 'ida', 'private');";
const NAMESPACES: &str = "
    CREATE TABLE store (prefix TEXT, value); INSERT INTO store VALUES ('facts.u1', 'a'), ('facts.u2.work', 'b'), ('likes.u1', 'c');";

fn make(world: &World, path: &str, script: &str) {
    fs::create_dir_all(world.path(path).parent().unwrap()).unwrap();
    world.connect(path).execute_batch(script).unwrap();
}

fn column(document: &Value, field: &str) -> Value {
    document["stores"].as_array().unwrap().iter().map(|store| store[field].clone()).collect()
}

#[test]
fn a_store_is_attached_by_its_path_alone_or_the_message_says_why_not() {
    let world = World::new();
    make(&world, "chat.db", SESSIONS);
    assert_eq!(world.ok("store add chat chat.db")["preset"], "openai-agents");

    make(&world, "names.db", NAMESPACES);
    let refusal = world.fails("store add names names.db", "usage").to_string();
    assert!(refusal.contains("facts.{subject}") && refusal.contains("likes.{subject}"), "{refusal}");
    assert_eq!(world.ok("store add names names.db --pattern facts.{subject}")["preset"], "langgraph-store");

    make(&world, "both.db", &[SESSIONS, NAMESPACES].concat());
    world.fails_saying("store add both both.db", "usage", "langgraph-store, openai-agents");
    make(&world, "own.db", "CREATE TABLE sessions (id, user_id); CREATE TABLE history (id)");
    world.fails_saying("store add own own.db", "usage", "no library is recognised");
    world.fails_saying("store add here .", "invalid_input", "is a folder, but no library is recognised");
    world.write("text.db", "These are only words, and more of them than a header has.".repeat(9));
    assert!(!world.run("store add text text.db").status.success());
    assert_eq!(world.ok("store list")["count"], 2);
}

#[test]
fn each_command_that_discover_prints_works_as_printed_and_only_once() {
    let world = World::new();
    for path in ["app/it's $HOME/chat.db", "app/.hidden/chat", "app/node_modules/chat.db", "elsewhere/chat.db"] {
        make(&world, path, SESSIONS);
    }
    make(&world, "app/names.db", NAMESPACES);
    make(&world, "app/own.db", "CREATE TABLE notes (user)");
    make(&world, "home/.mem0/history.db", "CREATE TABLE history (id, memory_id)");
    world.shell("ln -s names.db app/same.db; ln -s .. app/loop; head -c 600 app/own.db > app/cut.db");
    world.ok("store add chat elsewhere/chat.db");

    let found = parse(&discover(&world, "app --json").stdout);
    assert_eq!(column(&found, "name"), json!(["chat-2", "store", "chat-3", "names", "names-2", "store-2", "history"]));
    let command = "forgetctl store add chat-2 app/.hidden/chat --preset openai-agents";
    let first = json!({
        "name": "chat-2", "path": "app/.hidden/chat", "preset": "openai-agents", "pattern": null, "history": null,
        "unmapped": false, "attached": false, "command": command,
    });
    assert_eq!(found["stores"][0], first);
    assert_eq!(found["unrecognised"], json!(["app/cut.db", "app/own.db"]));
    assert!(text(&found["warnings"][0]).starts_with("app/loop is a link to a folder elsewhere"), "{found}");
    assert!(found["warnings"][1].as_str().unwrap().starts_with("app/cut.db cannot be mapped"), "{found}");

    assert!(stderr(&discover(&world, "app")).contains("is a guess"));
    run_script(&world, &stdout(&discover(&world, "app")));
    assert_eq!(
        column(&parse(&discover(&world, "app --json").stdout), "attached"),
        json!([true, true, true, true, true, true, true])
    );
    assert!(stdout(&discover(&world, "app")).lines().all(|line| line.starts_with('#')));
    world.delete_subject("ida");
    assert_eq!(stdout(&world.shell("grep -rl private .")), "./app/node_modules/chat.db\n");
    assert_error(&discover(&world, "missing --json"), "invalid_input");
}

#[test]
fn discover_needs_no_ledger_and_names_the_one_that_it_was_given() {
    let world = World::empty();
    make(&world, "chat.db", SESSIONS);
    let script = stdout(&discover(&world, ". --ledger other.db --project shop"));
    run_script(&world, &format!("forgetctl init --ledger other.db; {script}"));
    assert_eq!(world.ok("store list --ledger other.db")["stores"][0]["project_id"], "shop");
}

#[test]
fn a_folder_is_scanned_whole_and_a_link_out_of_it_is_admitted() {
    let world = World::empty();
    make(&world, "app/deep/chat.db", SESSIONS);
    world.write("app/notes.txt", "a private word");
    let found = world.falls_short("scan private app", "text_found");
    let places = found["findings"].as_array().unwrap().iter().map(|finding| json!([finding["path"], finding["place"]]));
    assert_eq!(Value::from_iter(places), json!([["app/deep/chat.db", "row"], ["app/notes.txt", "file"]]));
    world.shell("ln -s notes.txt app/inner");
    assert_eq!(world.ok("scan absent app")["scanned"].as_array().unwrap().len(), 2);
    world.shell("echo absent > outer; ln -s ../outer app/outer");
    assert_eq!(world.falls_short("scan absent app", "io_error")["unread"][0]["path"], "app/outer");
}

#[test]
fn a_name_that_has_the_subject_as_a_word_and_does_not_fit_the_pattern_is_admitted() {
    let sessions = format!("{SESSIONS} INSERT INTO agent_sessions VALUES ('ida_2'), ('idaho');");
    let names = "CREATE TABLE store (prefix TEXT); INSERT INTO store VALUES ('ida.notes'), ('acme.ida'), ('acme.aida')";
    for (script, pattern, shared) in
        [(&*sessions, "", json!({"agent_sessions": 1})), (names, "--pattern {subject}", json!({"store": 1}))]
    {
        let world = World::new();
        make(&world, "app.db", script);
        world.ok(&format!("store add app app.db {pattern}"));
        let receipt = world.delete_subject("ida");
        assert_eq!((&receipt["stores"][0]["rows_shared"], &receipt["coverage"]), (&shared, &json!("partial")));
    }
}

#[test]
fn adks_artifacts_are_admitted_where_there_are_any() {
    let world = World::new();
    make(&world, ".adk/session.db", "CREATE TABLE sessions (app_name, user_id, id)");
    world.ok("store add adk .adk/session.db");
    fs::create_dir(world.path(".adk/artifacts")).unwrap();
    assert_eq!(world.delete_subject("ida")["coverage"], "full");
    world.write(".adk/artifacts/letter.txt", "private");
    assert_eq!(world.delete_subject("ida")["stores"][0]["out_of_reach"], json!(["artifacts"]));
}

#[test]
fn a_text_is_found_in_json_inside_json() {
    let world = World::empty();
    world.write("call.json", json!({"output": r#"{"name": "Zo\u00eb \"Z\""}"#}).to_string());
    for text in ["Zoë", r#"'Zoë "Z"'"#] {
        world.falls_short(&format!("scan {text} ."), "text_found");
    }
}

#[test]
fn a_longer_address_is_another_persons() {
    let world = World::new();
    make(
        &world,
        "app.db",
        &format!("{SESSIONS} INSERT INTO agent_sessions VALUES ('jo.ann@x.test'), ('ann@x.test.au'), ('ann@x.test:2')"),
    );
    world.ok("store add app app.db");
    assert_eq!(world.delete_subject("ann@x.test")["stores"][0]["rows_shared"], json!({"agent_sessions": 1}));
}

#[test]
fn a_link_to_a_folder_elsewhere_is_pointed_out() {
    let world = World::new();
    assert!(
        world.shell("mkdir -p agent/own volume; ln -s ../volume agent/data; ln -s own agent/same").status.success()
    );
    let warnings = world.ok("store discover agent")["warnings"].clone();
    assert_eq!(warnings, json!(["agent/data is a link to a folder elsewhere: name it to look there"]));
    assert_eq!(world.ok("store discover agent volume").get("warnings"), None);
}
