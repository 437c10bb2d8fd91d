//! Requests that name a store's rows by key.

use serde_json::json;

use crate::app::*;
use crate::world::*;

#[test]
fn an_id_finds_its_row_whatever_type_the_column_holds() {
    let (world, app) = with_file(
        "CREATE TABLE notes (id, user); INSERT INTO notes VALUES (17, 'a'), (CAST('k' AS BLOB), 'b'), (2.5, 'c'), ('017', 'd'), (3, 'e')",
    );
    attach(&world, json!({"notes": {"where": "user = :subject", "id_column": "id"}}));
    let approved = world.ok(&approval(&world, "app.notes", "17 k 2.5 03"));
    assert_eq!(remaining(&app, "user", "notes"), "d e");
    assert_warns(&approved, "1 of the 4 ids matched nothing");
}

#[test]
fn a_request_that_matched_nothing_says_so_in_its_certificate() {
    let world = World::with_sample();
    crate::stores::attach_notes(&world, "app");
    for (keyspace, id) in [("app.notes", "KEY-1"), ("events", &uuid(7))] {
        let approved = world.ok(&approval(&world, keyspace, id));
        assert_warns(&approved, "matched nothing");
        assert!(
            world
                .prints(&format!("proof show {}", text(&approved["id"])))
                .starts_with("Certificate: nothing was found")
        );
    }
}

#[test]
fn an_id_that_names_rows_of_several_subjects_is_refused_and_a_composite_key_serves() {
    let (world, app) = with_file(
        "CREATE TABLE carts (user, number, PRIMARY KEY (user, number)); INSERT INTO carts VALUES ('ida', 1), ('jon', 1), ('ida', 2)",
    );
    attach(&world, json!({"carts": {"where": "user = :subject", "id_column": "number"}}));
    let half = approval(&world, "app.carts", "1");
    for line in [half.clone(), half + " --dry-run"] {
        world.fails_saying(&line, "ambiguous_subject", "not all one subject's");
    }
    assert_eq!(world.ok("receipt list")["count"], 0);

    attach(&world, json!({"carts": {"where": "user = :subject", "id_column": ["user", "number"]}}));
    world.fails_saying(&approval(&world, "app.carts", "ida"), "invalid_request", "not a JSON array of");
    world.ok(&approval(&world, "app.carts", r#"["ida",1]"#));
    assert_eq!(remaining(&app, "user || number", "carts"), "jon1 ida2");
}

#[test]
fn an_owner_is_found_through_other_tables_and_inside_json() {
    let (world, app) = with_file(
        r#"CREATE TABLE accounts (id, meta); CREATE TABLE chats (id, account); CREATE TABLE lines (chat, topic);
           INSERT INTO accounts VALUES (70, '{"by": "ida@x.test"}'), (71, '{"by": "jon@x.test"}');
           INSERT INTO chats VALUES (1, 70), (2, 70), (3, 71); INSERT INTO lines VALUES (1, 'own'), (2, 'own'), (1, 'both'), (3, 'both')"#,
    );
    let condition =
        "chat IN (SELECT chats.id FROM chats JOIN accounts ON accounts.id = account WHERE meta ->> 'by' = :subject)";
    attach(&world, json!({"lines": {"where": condition, "id_column": "topic"}}));
    world.fails(&approval(&world, "app.lines", "both"), "ambiguous_subject");
    world.ok(&approval(&world, "app.lines", "own"));
    assert_eq!(remaining(&app, "topic", "lines"), "both both");
}

#[test]
fn a_row_takes_its_owners_children_but_not_a_strangers() {
    let (world, app) = with_file(
        "CREATE TABLE posts (id PRIMARY KEY, user); CREATE TABLE replies (user, post REFERENCES posts ON DELETE CASCADE);
         INSERT INTO posts VALUES (1, 'ida'), (2, 'ida'); INSERT INTO replies VALUES ('ida', 1), (NULL, 1), ('jon', 2)",
    );
    attach(&world, json!({"posts": {"where": "user = :subject", "id_column": "id"}, "replies": by_user()}));
    world.fails(&approval(&world, "app.posts", "2"), "ambiguous_subject");
    let approved = world.ok(&approval(&world, "app.posts", "1"));
    assert_eq!(approved["receipt"]["stores"][0]["rows_deleted"], json!({"posts": 1, "replies": 2}));
    assert_eq!(remaining(&app, "user", "replies"), "jon");
}

#[test]
fn what_belongs_to_a_row_goes_with_it_and_what_would_be_stranded_is_admitted() {
    let (world, app) = with_file(
        "CREATE TABLE drafts (id, document, user); CREATE TABLE pages (document); CREATE TABLE tags (draft);
         INSERT INTO drafts VALUES (1, 'd', 'ida'), (2, 'd', 'ida'); INSERT INTO pages VALUES ('d'); INSERT INTO tags VALUES (1)",
    );
    let pages = json!({"where": "document IN (SELECT document FROM drafts WHERE user = :subject)",
                       "belongs_to": {"table": "drafts", "on": {"document": "document"}}});
    let tags = json!({"where": "draft IN (SELECT id FROM drafts WHERE user = :subject)"});
    let added = attach(
        &world,
        json!({"drafts": {"where": "user = :subject", "id_column": "id"}, "pages": pages, "tags": tags}),
    );
    assert_eq!(added["warnings"].as_array().unwrap().len(), 1);
    assert_warns(&added, r#"\"tags\" reads another table"#);

    let receipt = world.ok(&approval(&world, "app.drafts", "1"))["receipt"].clone();
    assert_eq!([&receipt["coverage"], &receipt["stores"][0]["uncovered"]], [&json!("partial"), &json!(["tags"])]);
    assert_eq!(count(&app, "pages"), 1);
    world.ok(&approval(&world, "app.drafts", "2"));
    assert_eq!(count(&app, "pages"), 0);
    assert_eq!(erase(&world, "ida")["rows_without_subject"], json!({"tags": 1}));
}

#[test]
fn a_request_takes_what_belongs_to_the_rows_that_cascade_from_it() {
    let (world, app) = with_file(
        "CREATE TABLE trips (id PRIMARY KEY, user); INSERT INTO trips VALUES (1, 'ida'), (2, 'ida');
         CREATE TABLE days (id, user, trip REFERENCES trips ON DELETE CASCADE); INSERT INTO days VALUES (5, 'ida', 1), (6, 'ida', 2);
         CREATE TABLE photos (user, day); INSERT INTO photos VALUES ('ida', 5), ('ida', 6)",
    );
    let photos = json!({"where": "user = :subject", "belongs_to": {"table": "days", "on": {"day": "id"}}});
    attach(
        &world,
        json!({"trips": {"where": "user = :subject", "id_column": "id"}, "days": by_user(), "photos": photos}),
    );
    world.ok(&approval(&world, "app.trips", "1"));
    assert_eq!(remaining(&app, "day", "photos"), "6");
}

#[test]
fn a_request_that_cuts_rows_off_from_their_owner_admits_it() {
    let (world, _app) = with_file(
        "CREATE TABLE people (id PRIMARY KEY, user); INSERT INTO people VALUES (1, 'ida');
         CREATE TABLE trips (id PRIMARY KEY, user); INSERT INTO trips VALUES (1, 'ida');
         CREATE TABLE photos (person REFERENCES people ON DELETE CASCADE, trip REFERENCES trips ON DELETE SET NULL);
         INSERT INTO photos VALUES (NULL, 1)",
    );
    let found = "person IN (SELECT id FROM people WHERE user = :subject) OR trip IN (SELECT id FROM trips WHERE user = :subject)";
    let trips = json!({"where": "user = :subject", "id_column": "id"});
    attach(&world, json!({"people": by_user(), "trips": trips, "photos": {"where": found}}));
    let receipt = world.ok(&approval(&world, "app.trips", "1"))["receipt"].clone();
    assert_eq!((&receipt["stores"][0]["uncovered"], &receipt["coverage"]), (&json!(["photos"]), &json!("partial")));
}
