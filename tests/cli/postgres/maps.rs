//! What a map may say, and what it goes on meaning.

use serde_json::json;

use super::server::*;
use crate::world::*;

#[test]
fn names_with_quotes_dots_and_capitals_work_and_an_id_is_only_a_value() {
    let (server, world) = (Server::new(), World::with_sample());
    server.sql(
        r#"CREATE SCHEMA "My.""App"; CREATE TABLE "My.""App"."Odd.""Notes" ("The ""Id" int PRIMARY KEY, "Who.Wrote" text);
           INSERT INTO "My.""App"."Odd.""Notes" VALUES (1, 'usr_42'), (2, 'usr%'), (3, 'x'' OR true --'), (4, 'usr_7')"#,
    );
    let map = json!({"tables": {"Odd.\"Notes": {"where": "\"Who.Wrote\" = :subject", "id_column": "The \"Id"}}});
    world.ok(&format!("{} --schema My.\"App --scrub rewrite", server.adding(&world, &map)));
    for id in ["usr%", "x' OR true --", "usr_42"] {
        let output = world.command("--json forget subject --mode delete --yes").arg(id).output().unwrap();
        assert_eq!(deleted(&parse(&output.stdout)), &json!({"Odd.\"Notes": 1}), "{id}: {}", stderr(&output));
    }
    let request = world.request("app.Odd.\"Notes", "4");
    world.ok(&format!("request approve {request} --yes"));
    assert_eq!(server.count(r#""My.""App"."Odd.""Notes""#), 0);
}

#[test]
fn an_id_is_compared_as_its_columns_type() {
    let server = Server::new();
    server.sql(&format!(
        "CREATE EXTENSION citext; CREATE TABLE numbers AS SELECT 7 AS who UNION SELECT 8;
         CREATE TABLE uuids AS SELECT '{}'::uuid AS who; CREATE TABLE mails AS SELECT 'Ann@x'::citext AS who",
        uuid(1)
    ));
    let rule = json!({"where": "who = :subject"});
    let world = server.attached(&json!({"tables": {"numbers": rule, "uuids": rule, "mails": rule}}));
    assert_eq!(deleted(&world.delete_subject("7")), &json!({"numbers": 1}));
    world.write("ids", format!("ann@x\n{}\nusr_42\n", uuid(1)));
    world.ok("forget subject --from-file ids --mode delete --yes");
    assert_eq!(["numbers", "uuids", "mails"].map(|table| server.count(table)), [1, 0, 0]);
}

#[test]
fn a_map_that_could_write_or_take_others_rows_is_refused() {
    let (server, world) = with_notes(
        "CREATE TABLE tags (note int);
         CREATE FUNCTION wipe() RETURNS bool LANGUAGE sql AS 'DELETE FROM notes; SELECT true';
         CREATE FUNCTION harmless(text) RETURNS bool STABLE LANGUAGE plpgsql AS 'BEGIN RETURN wipe(); END';
         CREATE FUNCTION later(text) RETURNS bool STABLE LANGUAGE plpgsql AS 'BEGIN RETURN true; END'",
    );
    let adding = |condition: &str| server.adding(&world, &json!({"tables": {"notes": {"where": condition}}}));
    for (condition, cause) in [
        ("author = :subject AND wipe()", "VOLATILE"),
        ("harmless(author || :subject)", "read-only transaction"),
        ("author = :subject); DELETE FROM notes; SELECT (1", "multiple commands"),
        ("author = :subject OR true", "selects rows for any id"),
        ("author LIKE :subject", "for a pattern"),
        ("author ~ :subject", "for a pattern"),
        ("author = 'usr_42'", "does not use the subject"),
        ("writer = :subject", "\"writer\" does not exist"),
        ("id IN (SELECT id FROM tags WHERE note::text = :subject)", "has no column \"id\""),
    ] {
        world.fails_saying(&adding(condition), "invalid_input", cause);
    }
    let endless = "author = :subject OR (SELECT min(n) FROM (SELECT generate_series(1, 1e12::int8) n) AS numbers) = 0";
    world.fails_saying(&format!("--map-timeout 0.2 --wait 0 {}", adding(endless)), "invalid_input", "time limit");

    // Also in the transaction that deletes, where a function has come to write since.
    world.ok(&adding("author = :subject AND later(author)"));
    server.sql(
        "CREATE OR REPLACE FUNCTION later(text) RETURNS bool STABLE LANGUAGE plpgsql AS 'BEGIN RETURN wipe(); END'",
    );
    world.fails_saying(FORGET, "store_failed", "read-only transaction");
    assert_eq!(server.count("notes"), 3);
}

#[test]
fn a_table_that_changed_since_it_was_attached_fails_the_store() {
    let server = Server::new();
    server.sql(&format!("{NOTES} CREATE TABLE tags (note int, author text); INSERT INTO tags VALUES (3, 'usr_42')"));
    let world = server.attached(&json!({"tables": {
        "notes": {"where": "body = :subject"},
        "tags": {"where": "note IN (SELECT id FROM notes WHERE author = :subject)"},
    }}));
    for (change, undo, cause) in [
        ("ALTER TABLE notes RENAME author TO writer", "ALTER TABLE notes RENAME writer TO author", "no longer means"),
        (
            "ALTER TABLE notes RENAME author TO old; ALTER TABLE notes ADD author text",
            "ALTER TABLE notes DROP author; ALTER TABLE notes RENAME old TO author",
            "no longer means",
        ),
        ("ALTER TABLE tags RENAME TO labels", "ALTER TABLE labels RENAME TO tags", "has no table \"tags\""),
    ] {
        server.sql(change);
        world.fails_saying(FORGET, "store_failed", cause);
        assert!(stdout(&world.run("check")).contains(cause));
        server.sql(undo);
    }
    server.sql("ALTER TABLE notes ADD stars int; CREATE TABLE drafts AS SELECT 1");
    assert_eq!(world.ok(FORGET)["stores"][0]["uncovered"], json!(["drafts"]));
    assert_eq!(server.count("tags"), 1);
}

#[test]
fn a_draft_erases_one_customer_whole() {
    let server = Server::new();
    server.sql(&crate::drafts::shop());
    crate::drafts::draft_and_erase(&World::new(), &server.url(), "customers.email", "a@example.test");
    let dump = server.run(&["pg_dump", "app"]);
    assert_eq!((dump.matches("secret1").count(), dump.matches("secret2").count()), (0, 27));
}

#[test]
fn a_draft_crosses_schemas() {
    for subject in ["auth.users.id", "profiles.id"] {
        let server = Server::new();
        server.sql(
            "CREATE SCHEMA auth; CREATE SCHEMA other;
             CREATE TABLE auth.users (id uuid PRIMARY KEY, email text);
             INSERT INTO auth.users VALUES (gen_random_uuid(), 'ann@example.test'), (gen_random_uuid(), 'bo@example.test');
             CREATE TABLE auth.refresh_tokens AS SELECT id::varchar AS user_id FROM auth.users;
             CREATE TABLE profiles (id uuid PRIMARY KEY REFERENCES auth.users); INSERT INTO profiles SELECT id FROM auth.users;
             CREATE TABLE chats (id uuid PRIMARY KEY, profile_id uuid REFERENCES profiles); INSERT INTO chats SELECT gen_random_uuid(), id FROM profiles;
             CREATE TABLE steps AS SELECT id::text AS chat_id FROM chats;
             CREATE TABLE other.notes (user_id text); INSERT INTO other.notes VALUES ('someone')",
        );
        let world = World::new();
        let map = world.ok(&format!("store draft {} --subject {subject}", server.url()));
        world.ok(&server.adding(&world, &map));
        let receipt = world.delete_subject("ann@example.test");
        let expected = json!({"auth.users": 1, "auth.refresh_tokens": 1, "profiles": 1, "chats": 1, "steps": 1});
        assert_eq!(receipt["stores"][0]["rows_deleted"], expected);
        assert_eq!(map["tables"]["other.notes"], json!(null));
    }
}

#[test]
fn a_secret_is_withheld_from_a_table_and_from_its_heirs() {
    let server = Server::new();
    server.sql(
        "CREATE TABLE users (id text, city text, token text); CREATE TABLE admins () INHERITS (users);
         INSERT INTO users VALUES ('ann', 'Oslo', 'xyzzy1'); INSERT INTO admins VALUES ('ann', 'Turku', 'xyzzy2')",
    );
    let map = |secret| json!({"tables": {"users": {"where": "id = :subject", "secret": [secret]}}});
    let world = server.attached(&map("token"));
    let package = crate::package::Package::of(&world, "ann");
    assert!(package.holds("Oslo") && package.holds("Turku") && !package.holds("xyzzy"));
    world.fails_saying(&server.adding(&world, &map("tokn")), "invalid_input", "no such column");
}

#[test]
fn a_package_of_100_000_rows_is_written_in_under_150_mib() {
    let server = Server::new();
    server.sql(
        "CREATE TABLE chat AS SELECT n AS id, 'ann' AS owner, n / 50 AS session_id, 'user' AS role,
             repeat('x', 900) || n AS content FROM generate_series(1, 100000) AS n;
         ALTER TABLE chat ADD PRIMARY KEY (id)",
    );
    let world = server.attached(&json!({"tables": {"chat": {"where": "owner = :subject"}}}));
    crate::access::assert_is_packed_in_150_mib(&world, "PostgreSQL");
}
