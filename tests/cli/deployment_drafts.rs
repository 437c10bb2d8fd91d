//! `store discover --config`: an unedited draft erases nobody else, and admits what it cannot map.

use std::fs;

use serde_json::{Value, json};

use crate::world::*;

const APP: &str = "
    CREATE TABLE users (id TEXT PRIMARY KEY, email TEXT UNIQUE);
    CREATE TABLE threads (id TEXT PRIMARY KEY, user_id TEXT REFERENCES users, model TEXT, org_id TEXT);
    CREATE TABLE uploads (id INTEGER PRIMARY KEY, user_id TEXT REFERENCES users, path TEXT);
    INSERT INTO users VALUES ('usr_1', 'eva@example.test'), ('usr_2', 'ola@example.test'), ('usr_3', 'kim@example.test');
    INSERT INTO threads VALUES ('thr_a1', 'usr_1', 'large-2.1', 'org_71'), ('thr_b1', 'usr_2', 'small-1.4', 'org_72'),
                               ('thr_c1', 'usr_3', 'small-1.5', 'org_72');";
const LINES: &str = "{\"user_id\": \"usr_1\", \"text\": \"quince\"}\n{\"user_id\": \"usr_2\", \"text\": \"damson\"}\n";

fn write(world: &World, path: &str, text: &str) {
    fs::create_dir_all(world.path(path).parent().unwrap()).unwrap();
    world.write(path, text);
}

/// Applies the draft for the application's database and these files. `uploads` are the paths of `usr_1` and `usr_2`.
fn drafted(files: &[(&str, &str)], uploads: [&str; 2]) -> World {
    let world = World::new();
    let app = world.connect("app.db");
    app.execute_batch(APP).unwrap();
    app.execute("INSERT INTO uploads (user_id, path) VALUES ('usr_1', ?1), ('usr_2', ?2)", uploads).unwrap();
    files.iter().for_each(|(path, text)| write(&world, path, text));
    world.write("forgetctl.toml", world.prints("store discover . --config"));
    world.ok("config apply forgetctl.toml");
    world
}

fn erase(world: &World) -> Value {
    world.delete_subject("eva@example.test")["coverage"].clone()
}

fn has(world: &World, path: &str, text: &str) -> bool {
    fs::read_to_string(world.path(path)).is_ok_and(|content| content.contains(text))
}

#[test]
fn a_value_that_is_no_persons_own_id_makes_no_edge() {
    let line = json!({"model": "large-2.1", "org": "org_71", "text": "a batch job"}).to_string();
    let world = drafted(&[("logs/calls.jsonl", &line)], ["", ""]);
    assert_eq!(erase(&world), "partial");
    assert_eq!(world.read_text("logs/calls.jsonl"), line);
}

#[test]
fn a_log_in_tomorrows_folder_is_erased_too() {
    let world = drafted(&[("logs/2026-01-01/chat.jsonl", LINES), ("logs/2026-01-02/app.log", LINES)], ["", ""]);
    write(&world, "logs/2026-01-03/chat.jsonl", LINES);
    assert_eq!(erase(&world), "full");
    for log in ["logs/2026-01-01/chat.jsonl", "logs/2026-01-02/app.log", "logs/2026-01-03/chat.jsonl"] {
        assert!(!has(&world, log, "quince") && has(&world, log, "damson"), "{log}");
    }
}

#[test]
fn a_log_of_plain_text_is_searched() {
    let world = drafted(&[("logs/server.log", "sent mail to eva@example.test\n")], ["", ""]);
    assert_eq!(erase(&world), "partial");
}

#[test]
fn subfolders_that_are_named_after_users_are_one_store() {
    let files = [("files/usr_1/cv.pdf", "quince"), ("files/usr_2/cv.pdf", "damson"), ("files/usr_2/a.jsonl", "{}")];
    let world = drafted(&files, ["cv.pdf", "id.png"]);
    assert_eq!(erase(&world), "full");
    assert!(!world.path("files/usr_1").exists() && has(&world, "files/usr_2/cv.pdf", "damson"));
    assert_eq!(world.files_with(&["usr_1"]), [""; 0]);
}

#[test]
fn a_bare_name_takes_no_file_from_numbered_subfolders() {
    let world = drafted(&[("files/1/cv.pdf", "quince"), ("files/2/cv.pdf", "damson")], ["cv.pdf", "id.png"]);
    assert_eq!(erase(&world), "partial");
    assert!(has(&world, "files/2/cv.pdf", "damson"));
}

#[test]
fn a_folder_with_few_named_files_is_mapped_or_admitted() {
    let files = ["a", "b", "old1", "old2", "old3"].map(|name| format!("uploads/{name}.pdf"));
    let files = Vec::from_iter(files.iter().map(|file| (&**file, "text")));
    for (uploads, is_erased) in [(["uploads/a.pdf", "uploads/b.pdf"], true), (["a.pdf", "b.pdf"], false)] {
        let world = drafted(&files, uploads);
        assert_eq!(erase(&world), "partial");
        assert_eq!(world.path("uploads/a.pdf").exists(), !is_erased);
    }
}

#[test]
fn a_lines_user_is_its_owner_before_its_author() {
    let lines = [("usr_1", "usr_2", "damson"), ("usr_2", "usr_1", "quince")]
        .map(|(author, user, text)| format!("{}\n", json!({"author": author, "user_id": user, "text": text})));
    let world = drafted(&[("logs/notes.jsonl", &lines.concat())], ["", ""]);
    assert!(has(&world, "forgetctl.toml", "names a person too"));
    assert_eq!(erase(&world), "partial");
    assert!(has(&world, "logs/notes.jsonl", "damson") && !has(&world, "logs/notes.jsonl", "quince"));
}

#[test]
fn sessions_that_have_a_word_before_the_threads_id_get_an_edge() {
    let session = |id: &str| json!({"session_id": id, "session_type": "AGENT"}).to_string();
    let [theirs, others] = ["sessions/session_chat-thr_a1/session.json", "sessions/session_chat-thr_b1/session.json"];
    let world = drafted(&[(theirs, &session("chat-thr_a1")), (others, &session("chat-thr_b1"))], ["", ""]);
    assert_eq!(erase(&world), "full");
    assert!(!world.path(theirs).exists() && world.path(others).exists());
}

/// Returns the draft for a database that has only what the script makes.
fn draft_of(script: &str) -> String {
    let world = World::new();
    world.connect("app.db").execute_batch(script).unwrap();
    world.prints("store discover . --config")
}

#[test]
fn a_number_beside_a_column_of_several_types_is_not_taken_for_a_users() {
    for (second_type, is_mapped) in [("Admin", false), ("User", true)] {
        let draft = draft_of(&format!(
            "CREATE TABLE users (id INTEGER PRIMARY KEY); CREATE TABLE notes (user_type TEXT, user_id INTEGER);
             INSERT INTO users VALUES (1), (2); INSERT INTO notes VALUES ('User', 1), ('{second_type}', 1)"
        ));
        assert_eq!(draft.contains("\"user_id\" = :subject"), is_mapped, "{draft}");
    }
}

#[test]
fn nobodys_id_is_written_into_a_draft() {
    let draft = draft_of(&format!(
        r#"{APP} CREATE TABLE chat_usr_1 (user_id TEXT); INSERT INTO chat_usr_1 VALUES ('usr_1');
           CREATE TABLE prefs (doc); INSERT INTO prefs VALUES ('{{"eva@example.test": {{"user_id": "usr_1"}}}}')"#
    ));
    assert!(draft.contains("prefs") && !draft.contains("usr_1") && !draft.contains("eva@"), "{draft}");
}

#[test]
fn the_people_with_addresses_are_the_subjects() {
    let draft = draft_of(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT); CREATE TABLE customers (id INTEGER PRIMARY KEY);
         CREATE TABLE orders (customer_id INTEGER)",
    );
    assert!(draft.contains("users.id is taken to hold"), "{draft}");
}

#[test]
fn a_column_that_names_the_files_counts_for_more_than_their_subfolders() {
    let [theirs, others] = ["storage/s3/uploads/a.txt", "storage/s3/uploads/usr_1/from_ola.txt"];
    let world = drafted(&[(theirs, "quince"), (others, "damson")], ["uploads/a.txt", "uploads/usr_1/from_ola.txt"]);
    erase(&world);
    assert!(!world.path(theirs).exists() && world.path(others).exists());
}

#[test]
fn a_tools_log_is_no_store() {
    let world = drafted(&[("npm-debug.log", "0 info it worked\n"), ("src/auth.log.ts", "export {}\n")], ["", ""]);
    assert_eq!(erase(&world), "full");
}
