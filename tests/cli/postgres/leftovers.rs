//! What an erasure leaves is admitted, and a prune takes only what is nobody's.

use serde_json::{Value, json};

use super::server::*;
use crate::world::*;

const BY_NOTE: &str = "note IN (SELECT id FROM notes WHERE author = :subject)";

/// The map of the notes, and of these tables too.
fn notes_and(tables: Value) -> Value {
    let mut map = notes_map();
    map["tables"].as_object_mut().unwrap().extend(tables.as_object().unwrap().clone());
    map
}

fn erase_row(world: &World, keyspace: &str, id: &str) -> Value {
    world.ok(&format!("request approve {} --yes", world.request(keyspace, id)));
    world.ok("receipt list")["receipts"][0].clone()
}

#[test]
fn a_request_takes_what_belongs_to_a_row_below_a_cascade() {
    let server = Server::new();
    server.sql(&format!(
        "{NOTES} CREATE TABLE files (id int, note int REFERENCES notes ON DELETE CASCADE); CREATE TABLE pages (file int);
         INSERT INTO files VALUES (10, 1), (30, 3); INSERT INTO pages VALUES (10), (10), (30)"
    ));
    let world = server.attached(&notes_and(json!({
        "files": {"where": BY_NOTE},
        "pages": {
            "where": format!("file IN (SELECT id FROM files WHERE {BY_NOTE})"),
            "belongs_to": {"table": "files", "on": {"file": "id"}},
        },
    })));
    let receipt = erase_row(&world, "app.notes", "1");
    assert_eq!(deleted(&receipt), &json!({"files": 1, "notes": 1, "pages": 2}));
    assert_eq!((&receipt["coverage"], server.count("pages WHERE file = 30")), (&json!("full"), 1));
}

#[test]
fn a_request_names_the_tables_whose_rows_it_cuts_loose() {
    let server = Server::new();
    let reference = "note int REFERENCES notes ON DELETE SET NULL";
    server.sql(&format!(
        "{NOTES} CREATE TABLE quotes ({reference}, origin int REFERENCES notes ON DELETE CASCADE);
         CREATE SCHEMA side; CREATE TABLE side.links ({reference}); CREATE TABLE replies ({reference}, author text);
         INSERT INTO quotes VALUES (1); INSERT INTO side.links VALUES (1); INSERT INTO replies VALUES (1, 'usr_7')"
    ));
    let tables = json!({"quotes": {"where": BY_NOTE}, "replies": {"where": "author = :subject"}});
    let world = server.attached(&notes_and(tables));
    let receipt = erase_row(&world, "app.notes", "1");
    assert_eq!(receipt["stores"][0]["uncovered"], json!(["quotes", "side.links"]));
    assert_eq!(receipt["coverage"], "partial");

    let store = &world.ok(FORGET)["stores"][0];
    assert_eq!([&store["uncovered"], &store["rows_without_subject"]], [&json!(["side.links"]), &json!({"quotes": 1})]);
}

#[test]
fn an_empty_owner_is_no_subject() {
    let server = Server::new();
    server.sql(&format!(
        r#"{NOTES} INSERT INTO notes VALUES (4, ''), (5, NULL);
           CREATE TABLE mail (sender text, recipient text); INSERT INTO mail VALUES ('', ''), ('', 'usr_7'), (NULL, '');
           CREATE TABLE points (payload jsonb);
           INSERT INTO points VALUES ('{{"from": ""}}'), ('{{}}'), ('{{"from": "usr_7"}}'), ('{{"to": "usr_7"}}')"#
    ));
    let world = server.attached(&notes_and(json!({
        "mail": {"where": ":subject IN (sender, recipient)"},
        "points": {"where": "payload ->> 'from' = :subject OR payload ->> 'to' = :subject"},
    })));
    assert_eq!(world.ok(FORGET)["stores"][0]["rows_without_subject"], json!({"mail": 2, "notes": 2, "points": 2}));
}

#[test]
fn orphans_are_counted_or_else_their_table_is_uncovered() {
    let server = Server::new();
    server.sql(&format!(
        "{NOTES} CREATE TABLE tags AS SELECT unnest(ARRAY[1, 3, 9]) AS note; CREATE TABLE stars AS TABLE tags;
         CREATE TABLE turns (thread int, who text); INSERT INTO turns VALUES (1, 'usr_7'), (1, NULL), (2, NULL)"
    ));
    let world = server.attached(&notes_and(json!({
        "tags": {"where": "EXISTS (SELECT FROM notes WHERE id = note AND author = :subject)"},
        "stars": {"where": "EXISTS (SELECT FROM notes WHERE id = note AND starts_with(author, :subject))"},
        "turns": {"where": "thread IN (SELECT thread FROM turns WHERE who = :subject)"},
    })));
    let store = &world.ok(FORGET)["stores"][0];
    assert_eq!(store["rows_without_subject"], json!({"tags": 1, "turns": 1}));
    assert_eq!(store["uncovered"], json!(["stars"]));
}

#[test]
fn a_prune_leaves_a_row_that_has_an_owner_by_another_way() {
    let server = Server::new();
    server.sql(&format!(
        "{NOTES} CREATE TABLE archive AS SELECT 8 AS id, 'usr_7' AS author;
         CREATE VIEW all_notes AS SELECT id, author FROM notes UNION ALL TABLE archive;
         CREATE TABLE tags (note int, tagger text, extra jsonb)"
    ));
    let tags = |condition: &str| json!({"where": condition, "belongs_to": {"table": "notes", "on": {"note": "id"}}});
    for (condition, of_second_map, orphans_left) in [
        ("note IN (SELECT id FROM all_notes WHERE author = :subject)", None, 0),
        (&format!("tagger = :subject OR {BY_NOTE}"), None, 0),
        ("extra ->> 'by' = :subject OR extra ->> 'for' = :subject", None, 0),
        (BY_NOTE, Some("tagger = :subject"), 0),
        // Nothing says who else this could select.
        (&format!("starts_with(tagger, :subject) OR {BY_NOTE}"), None, 1),
    ] {
        server.sql(r#"TRUNCATE tags; INSERT INTO tags VALUES (3, NULL, '{}'), (8, 'usr_7', '{"for": "usr_7"}'), (9, NULL, '{}')"#);
        let world = server.attached(&notes_and(json!({"tags": tags(condition)})));
        if let Some(condition) = of_second_map {
            world.write("second.json", json!({"tables": {"tags": {"where": condition}}}).to_string());
            world.ok(&format!("store add second {} --map second.json", server.url()));
        }
        world.ok("store prune app --yes");
        let left = (server.count("tags WHERE note < 9"), server.count("tags WHERE note = 9"));
        assert_eq!(left, (2, orphans_left), "{condition}");
    }
}

#[test]
fn the_rows_through_which_a_held_row_is_found_wait_with_it() {
    let condition = format!("{BY_NOTE} OR tagger = :subject");
    let tied = json!({"where": condition, "belongs_to": {"table": "notes", "on": {"note": "id"}}});
    for (rule, notes_held) in [(tied, 1), (json!({"where": condition}), 2)] {
        let server = Server::new();
        server.sql(&format!(
            "{NOTES} CREATE TABLE tags (note int, tagger text); INSERT INTO tags VALUES (1, 'usr_7'), (2, NULL)"
        ));
        let (world, waiting) =
            (server.attached(&notes_and(json!({"tags": rule}))), json!({"notes": notes_held, "tags": 1}));
        world.ok("hold add usr_7 --reason dispute");
        assert_eq!(world.ok(FORGET)["stores"][0]["rows_held"], waiting);
        world.ok("hold release usr_7");
        assert_eq!(deleted(&world.ok(FORGET)), &waiting);
    }
}

#[test]
fn rows_that_no_subject_reaches_are_counted_or_their_table_is_uncovered() {
    let server = Server::new();
    server.sql(crate::coverage::MEMBERS);
    server.sql("CREATE TABLE files (meta jsonb); INSERT INTO files VALUES ('{}'); CREATE TABLE lists AS TABLE files; CREATE TABLE tolls (payer numeric); INSERT INTO tolls VALUES (42)");
    let world = server.attached(&json!({"tables": {
        "lines": {"where": crate::coverage::BY_MEMBER},
        "files": {"where": "meta @> jsonb_build_object('user', :subject)"},
        "lists": {"where": "meta -> 'user' = to_jsonb(:subject)"},
        "tolls": {"where": "payer = :subject"},
    }}));
    let report = world.delete_subject("42")["stores"][0].clone();
    assert_eq!(
        [&report["rows_deleted"], &report["rows_without_subject"]],
        [&json!({"tolls": 1}), &json!({"lines": 1, "lists": 1})]
    );
    assert_eq!(report["uncovered"], json!(["chats", "files", "lists", "members"]));
}

#[test]
fn copies_of_what_a_cascade_or_a_prune_takes_are_admitted() {
    let (server, world) = with_notes(
        "CREATE SCHEMA far; CREATE TABLE far.pages (id int PRIMARY KEY, note int REFERENCES notes ON DELETE CASCADE);
         INSERT INTO far.pages VALUES (1, 1); CREATE MATERIALIZED VIEW far.report AS TABLE far.pages;
         CREATE TABLE far.prints (page int REFERENCES far.pages ON DELETE SET NULL); INSERT INTO far.prints VALUES (1)",
    );
    assert_eq!(world.ok(FORGET)["stores"][0]["uncovered"], json!(["far.prints", "far.report"]));
    server.sql("CREATE MATERIALIZED VIEW recent AS TABLE notes");
    world
        .ok(&server.adding(&world, &json!({"tables": {"notes": {"where": "author = :subject", "orphans": "id = 4"}}})));
    server.sql("INSERT INTO notes VALUES (4, NULL, 'lost')");
    assert_eq!(world.ok("store prune app --yes")["stores"][0]["uncovered"], json!(["recent"]));
}
