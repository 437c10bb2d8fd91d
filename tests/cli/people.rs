//! One person under several ids.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

pub const ANN: &str = "ann@example.test";
const USERS: &str = "CREATE TABLE users (id TEXT PRIMARY KEY, email TEXT, chat TEXT);
    INSERT INTO users VALUES ('usr_42', 'ann@example.test', 'chat_9001'), ('usr_7', 'bo@example.test', NULL);";
const CHAT: &str = "CREATE TABLE messages (id INTEGER PRIMARY KEY, user TEXT, body TEXT, at TEXT);
    INSERT INTO messages VALUES (1, 'chat_9001', 'hazelnuts', '2024-01-01'), (2, 'usr_42', 'more hazelnuts', '2024-01-02'),
                                (3, 'usr_7', 'walnuts', '2024-01-03');";

/// The store `app` says who is who, and `chat` knows only some of the ids.
pub fn with_users(more: &str) -> (World, Connection) {
    let (world, app) = with_file(&format!("{USERS} {more}"));
    world.connect("chat.db").execute_batch(CHAT).unwrap();
    let users =
        json!({"aliases": "SELECT id, email, chat FROM users", "tables": {"users": {"where": "id = :subject"}}});
    world.ok(&adding(&world, "app", &users));
    let messages = json!({"where": "user = :subject", "id_column": "id", "time": "at"});
    world.ok(&adding(&world, "chat", &json!({"tables": {"messages": messages}})));
    (world, app)
}

pub fn bodies(world: &World) -> String {
    remaining(&world.connect("chat.db"), "body", "messages")
}

fn assert_ann_is_gone(world: &World) {
    [ANN, "usr_42", "chat_9001", "hazelnuts"].iter().for_each(|text| world.assert_gone(text));
    assert_eq!(bodies(world), "walnuts");
    world.assert_sound();
}

fn ids(aliases: &Value) -> Vec<String> {
    aliases
        .as_array()
        .unwrap()
        .iter()
        .map(|alias| format!("{} {}", text(&alias["id"]), text(&alias["source"])))
        .collect()
}

#[test]
fn any_id_erases_the_person_under_one_receipt_and_import_blocks_each() {
    for named in [ANN, "usr_42", "chat_9001"] {
        let (world, _app) = with_users("");
        [ANN, "usr_42"].iter().for_each(|id| _ = world.add_facts("default", id, 2));
        let export = world.prints(&format!("export --subject {named}"));
        let receipt = world.delete_subject(named);
        assert_eq!(
            (counters(&receipt)[1], &receipt["coverage"], &receipt["scrub"]),
            (4, &json!("full"), &json!("complete"))
        );
        assert_eq!(receipt["aliases"][text(&receipt["subject_ref"])].as_array().unwrap().len(), 2);
        assert_ann_is_gone(&world);
        for id in [ANN, "usr_42", "chat_9001"] {
            assert_eq!(world.ok(&format!("receipt list --subject {id}"))["count"], 1);
        }
        world.write("export.jsonl", export);
        world.write("proof.json", world.prints(&format!("proof show {} --json", text(&receipt["forget_id"]))));
        assert!(world.prints(&format!("proof show {}", text(&receipt["forget_id"]))).contains(" 2 ids\n"));
        world.write("verifier.key", world.prints("log key"));
        world.ok("proof verify proof.json --verifier-key verifier.key --records export.jsonl");
        assert_eq!(world.ok("import export.jsonl")["skipped_erased"], 4);
    }
}

#[test]
fn a_plan_lists_the_aliases_and_where_each_came_from() {
    let (world, _app) = with_users("");
    world.ok("subject link usr_42 +4670000000");
    let plan = world.ok(&format!("{} --dry-run", delete(ANN)));
    assert_eq!(ids(&plan["alias_ids"]), ["+4670000000 link", "chat_9001 store:app", "usr_42 store:app"]);
    assert!(world.prints(&format!("{} --dry-run", delete(ANN))).contains("\"usr_42\" (store:app)"));
    assert!(world.delete_subject(ANN).get("alias_ids").is_none());
    world.assert_gone("+4670000000");
}

#[test]
fn a_hold_on_any_id_blocks_all_and_is_released_by_any() {
    for (held, named) in [(ANN, "usr_42"), ("usr_42", ANN), ("chat_9001", "usr_42 --exact")] {
        let (world, _app) = with_users("");
        world.ok(&format!("hold add {held} --reason case"));
        world.fails(&delete(named), "legal_hold");
        world.fails(&approval(&world, "chat.messages", "2"), "legal_hold");
        world.ok("hold release usr_42");
        world.delete_subject(ANN);
        assert_ann_is_gone(&world);
    }
}

#[test]
fn a_hold_keeps_the_ids_that_a_store_has_forgotten_since() {
    let (world, app) = with_users("");
    world.ok("hold add usr_42 --reason case");
    app.execute_batch("UPDATE users SET chat = NULL").unwrap();
    world.fails(&delete("chat_9001"), "legal_hold");
    world.fails("hold release chat_9001", "hold_not_found");
    assert!(world.prints(&format!("hold release {ANN}")).starts_with("Released \"usr_42\""));
}

#[test]
fn people_who_share_an_id_are_ambiguous_until_one_is_named_exactly_or_they_are_linked() {
    let twin = "INSERT INTO users VALUES ('usr_43', 'ann@example.test', NULL)";
    let (world, app) = with_users(twin);
    for named in [ANN, "usr_42", "usr_43", "chat_9001"] {
        world.fails_saying(&delete(named), "ambiguous_subject", "is an id of both \"usr_42\" and \"usr_43\"");
        world.fails(&format!("export --subject {named}"), "ambiguous_subject");
    }
    assert_eq!((count(&app, "users"), &world.ok("receipt list")["count"]), (3, &json!(0)));
    world.ok(&format!("subject link usr_42 {ANN}"));
    world.fails(&delete("usr_42"), "ambiguous_subject");
    world.ok("hold add usr_42 --reason case");
    world.ok(&delete("usr_43 --exact"));
    assert_eq!(remaining(&app, "id", "users"), "usr_42 usr_7");

    let (world, _app) = with_users(twin);
    world.ok("subject link usr_42 usr_43");
    world.delete_subject(ANN);
    assert_ann_is_gone(&world);
}

#[test]
fn no_answer_of_an_alias_query_widens_an_erasure() {
    let (world, app) = with_users(
        "UPDATE users SET email = '' WHERE id = 'usr_7'; INSERT INTO users VALUES ('usr_8', '', ' '), ('usr_9', NULL, ' ')",
    );
    world.delete_subject("usr_8");
    assert_eq!(remaining(&app, "id", "users"), "usr_42 usr_7 usr_9");

    app.execute_batch("UPDATE users SET chat = 'usr_42' WHERE id = 'usr_9'").unwrap();
    world.fails(&delete("usr_9"), "ambiguous_subject");

    let thousands = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT";
    for columns in ["'usr_7', 'id' || i", "'id' || i, 'usr_7'", "iif(i = 1, 'usr_7', 'id' || i), 'id' || (i + 1)"] {
        let map = json!({"aliases": format!("{thousands} {columns} FROM n"), "tables": {"users": {"where": "id = :subject"}}});
        world.ok(&adding(&world, "app", &map));
        world.fails(&delete("usr_7"), "ambiguous_subject");
    }
    assert_eq!(count(&app, "users"), 3);
}

#[test]
fn an_alias_that_the_store_takes_for_someone_else_is_ambiguous_until_they_are_linked() {
    for (columns, rows, filter) in [
        ("id INTEGER PRIMARY KEY, alias TEXT", "(1, '007'), (7, 'x')", ""),
        ("id INTEGER UNIQUE, alias TEXT", "(1, '+7'), (7, 'x')", ""),
        ("id TEXT PRIMARY KEY, alias TEXT", "('1', '7'), ('7', NULL)", "WHERE alias IS NOT NULL"),
        ("id TEXT PRIMARY KEY, alias TEXT", "('1', 'Home@example.test'), ('7', 'home@example.test')", ""),
    ] {
        let (world, app) = with_file(&format!(
            "CREATE TABLE users ({columns}); INSERT INTO users VALUES {rows}; CREATE VIEW known AS SELECT * FROM users"
        ));
        let aliases = format!("SELECT id, alias FROM known {filter}");
        world.ok(&adding(&world, "app", &json!({"aliases": aliases, "tables": {"users": {"where": "id = :subject"}}})));
        world.fails_saying(&delete("1"), "ambiguous_subject", "an id of both \"1\" and \"7\"");
        assert_eq!(count(&app, "users"), 2);
        world.ok("subject link 1 7");
        world.delete_subject("1");
        assert_eq!(count(&app, "users"), 0);
    }
}

#[test]
fn one_persons_rows_under_several_of_their_ids_are_no_ambiguity() {
    for condition in ["email = :subject", "email = :subject OR user = :subject"] {
        let (world, app) = with_file(
            "CREATE TABLE emails (email TEXT PRIMARY KEY, user); INSERT INTO emails VALUES ('a@x', 'ann'), ('A@x', 'ann');
             CREATE TABLE prefs (user TEXT PRIMARY KEY); INSERT INTO prefs VALUES ('ann'), ('a@x')",
        );
        let tables = json!({"emails": {"where": condition}});
        world.ok(&adding(&world, "app", &json!({"aliases": "SELECT user, email FROM emails", "tables": tables})));
        world.write("prefs.json", json!({"tables": {"prefs": {"where": "user = :subject"}}}).to_string());
        world.ok("store add prefs app.db --map prefs.json");
        world.delete_subject("ann");
        assert_eq!([count(&app, "emails"), count(&app, "prefs")], [0, 0]);
    }
}

#[test]
fn a_hold_goes_on_through_an_alias_that_is_spelt_like_anothers() {
    let (world, _app) = with_users("UPDATE users SET email = 'Ann@example.test' WHERE id = 'usr_7'");
    world.ok(&format!("subject link {ANN} old-account"));
    world.ok("hold add usr_42 --reason case");
    world.fails(&delete("old-account --exact"), "legal_hold");
    world.fails("hold release Ann@example.test", "hold_not_found");
}

#[test]
fn nothing_changes_while_the_aliases_cannot_be_read() {
    let (world, app) = with_users("");
    app.execute_batch("ALTER TABLE users RENAME COLUMN chat TO chat_id").unwrap();
    world.fails_saying(&delete("usr_42"), "store_failed", "says who has which ids");
    assert_eq!(world.ok("receipt list")["count"], 0);
}

#[test]
fn a_stopped_erasure_is_finished_by_any_id_though_the_row_that_joined_them_is_gone() {
    for rerun in [ANN, "chat_9001 --exact"] {
        let (world, app) = with_users("");
        std::fs::rename(world.path("chat.db"), world.path("away")).unwrap();
        let stopped = world.falls_short(&delete(ANN), "store_failed");
        assert_eq!(count(&app, "users"), 1);
        std::fs::rename(world.path("away"), world.path("chat.db")).unwrap();
        assert_eq!(world.ok(&delete(rerun))["forget_id"], stopped["forget_id"]);
        assert_ann_is_gone(&world);
    }
}

#[test]
fn links_cover_a_disable_an_enable_and_a_request_until_they_are_undone() {
    let world = World::new();
    ["a_1", "b_2", "c_3"].iter().for_each(|id| _ = world.add_facts("default", id, 1));
    world.ok("subject link a_1 b_2");
    assert_eq!(ids(&world.ok("subject link c_3 b_2")["aliases"]), ["a_1 link", "b_2 link"]);
    assert_eq!(world.ok("forget subject c_3 --mode disable")["facts_disabled"], 3);
    assert_eq!(world.ok("enable subject a_1")["facts_enabled"], 3);
    world.ok("subject unlink a_1 c_3");
    world.fails("subject unlink a_1 c_3", "subject_not_found");
    world.fails("subject link a_1 a_1", "invalid_input");
    world.fails("subject link a_1 C_3", "ambiguous_subject");
    world.ok(&approval(&world, "subjects", "a_1 --id b_2"));
    assert_eq!(remaining(&world.app(), "subject_id", "facts"), "c_3");
    ["a_1", "b_2"].iter().for_each(|id| world.assert_gone(id));
    world.assert_sound();
}

#[test]
fn a_list_erases_a_person_once_and_can_skip_the_held() {
    let (world, app) = with_users("");
    world.ok("hold add usr_7 --reason case");
    world.write("list", format!("{ANN}\nbo@example.test\nusr_42\nnobody\nusr_7\n"));
    let line = "forget subject --from-file list --mode delete --yes";
    world.fails(line, "legal_hold");
    assert!(world.prints(&format!("{line} --skip-held --dry-run")).contains("would leave some data"));
    let result = world.ok(&format!("{line} --skip-held"));
    assert_eq!((&result["count"], &result["held"], &result["unmatched"]), (&json!(2), &json!([2, 5]), &json!([4])));
    assert_eq!(remaining(&app, "id", "users"), "usr_7");
    world.fails(&delete("usr_7 --skip-held"), "legal_hold");
}

#[test]
fn a_request_that_skips_the_held_says_so_and_is_partial() {
    let (world, app) = with_users("");
    world.ok("hold add usr_7 --reason case");
    world.ok(&format!("{} --skip-held", approval(&world, "subjects", "bo@example.test --id usr_42")));
    let receipt = &world.ok("receipt list")["receipts"][0];
    assert_eq!((&receipt["coverage"], receipt["skipped_held"].as_array().unwrap().len()), (&json!("partial"), 1));
    assert_eq!(remaining(&app, "id", "users"), "usr_7");
    world.assert_sound();
}

#[test]
fn a_list_of_facts_can_skip_the_held() {
    let world = World::new();
    world.write("list", ["held", "free"].map(|subject| world.add_facts("default", subject, 1)).join("\n"));
    world.ok("hold add held --reason case");
    assert_eq!(world.ok("forget fact --from-file list --mode delete --yes --skip-held")["held"], json!([1]));
    assert!(world.holds("secret-held-") && !world.holds("secret-free-"));
}

#[test]
fn the_subjects_of_stores_are_listed_and_shown() {
    let (world, _app) = with_users("");
    world.add_facts("default", ANN, 2);
    let listed = world.ok("subject list")["subjects"].as_array().unwrap().clone();
    let listed =
        Vec::from_iter(listed.iter().map(|subject| format!("{} {}", text(&subject["subject_id"]), subject["stores"])));
    assert_eq!(
        listed,
        ["ann@example.test []", r#"chat_9001 ["chat"]"#, r#"usr_42 ["app","chat"]"#, r#"usr_7 ["app","chat"]"#]
    );

    world.ok("hold add chat_9001 --reason case");
    let request = world.request("subjects", "usr_42");
    let shown = world.ok(&format!("subject show {ANN}"));
    assert_eq!((&shown["facts"], &shown["stores"][1]["rows"]), (&json!(2), &json!({"messages": 2})));
    assert_eq!((&shown["holds"][0]["reason"], &shown["requests"][0]["id"]), (&json!("case"), &json!(request)));

    world.remove("chat.db");
    assert_warns(&world.ok("subject list"), "the store chat cannot be read");
    world.fails("subject show usr_42", "store_failed");
}

#[test]
fn a_replay_brings_links_back_and_erases_every_id_in_a_restored_ledger() {
    let world = World::new();
    ["a_1", "b_2", "c_3", "d_4"].iter().for_each(|id| _ = world.add_facts("default", id, 1));
    world.sql("VACUUM INTO 'backup.db'".replace("backup.db", world.path("backup.db").to_str().unwrap()).as_str());
    world.ok("subject link a_1 b_2");
    world.ok("subject link c_3 d_4");
    world.delete_subject("a_1");
    std::fs::rename(world.path("backup.db"), world.path("ledger.db")).unwrap();
    world.ok("log replay --yes");
    assert_eq!(remaining(&world.app(), "subject_id", "facts"), "c_3 d_4");
    assert_eq!(ids(&world.ok("subject show c_3")["aliases"]), ["d_4 link"]);
    ["a_1", "b_2"].iter().for_each(|id| world.assert_gone(id));
    world.assert_sound();
}
