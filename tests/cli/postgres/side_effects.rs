//! Foreign keys, triggers and rules.

use serde_json::json;

use super::server::*;

fn trigger(when: &str, body: &str) -> String {
    format!(
        "CREATE OR REPLACE FUNCTION react() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; END $$;
         DROP TRIGGER IF EXISTS reaction ON notes; CREATE {when} FOR EACH ROW EXECUTE FUNCTION react();"
    )
}

const AFTER: &str = "TRIGGER reaction AFTER DELETE ON notes";

#[test]
fn foreign_keys_are_followed_or_named() {
    let (server, world) = with_notes(
        "ALTER TABLE notes ADD answers int REFERENCES notes ON DELETE RESTRICT; UPDATE notes SET answers = 3 - id WHERE id < 3;
         CREATE TABLE pins (note int REFERENCES notes); INSERT INTO pins VALUES (1);
         CREATE TABLE links (note int REFERENCES notes ON DELETE SET NULL); INSERT INTO links VALUES (1), (3);
         CREATE SCHEMA side; CREATE TABLE side.tags (note int REFERENCES notes ON DELETE CASCADE, file oid);
         INSERT INTO side.tags VALUES (2), (3)",
    );
    world.fails_saying(FORGET, "store_failed", "a foreign key of \"public.pins\"");
    server.sql("DELETE FROM pins");
    let receipt = world.ok(FORGET);
    assert_eq!(deleted(&receipt), &json!({"notes": 2, "side.tags": 1}));
    assert_eq!(receipt["stores"][0]["out_of_reach"][0], "large_objects");
    assert_eq!((server.count("links WHERE note IS NULL"), server.count("side.tags")), (1, 1));
    assert_eq!(server.count("pg_stat_user_tables WHERE vacuum_count > 0"), 3);
}

#[test]
fn a_trigger_or_rule_that_keeps_copies_or_changes_rows_fails_the_plan_and_the_erasure() {
    let (server, world) = with_notes("CREATE SCHEMA audit; CREATE TABLE audit.log AS SELECT 'first' AS body");
    let deferred = "CONSTRAINT TRIGGER reaction AFTER DELETE ON notes INITIALLY DEFERRED";
    let rule = "DROP TRIGGER reaction ON notes; CREATE RULE keep AS ON DELETE TO notes DO INSTEAD NOTHING";
    for (change, cause) in [
        (trigger("TRIGGER reaction BEFORE DELETE ON notes", "RETURN NULL"), "a trigger kept a row (\"reaction\")"),
        (trigger(AFTER, "INSERT INTO audit.log VALUES (old.body); RETURN old"), "may be a copy"),
        (trigger(deferred, "INSERT INTO audit.log VALUES (old.body); RETURN old"), "may be a copy"),
        (trigger(AFTER, "UPDATE audit.log SET body = old.body; RETURN old"), "changes a row of \"log\""),
        (trigger(AFTER, "DELETE FROM notes WHERE id = 3; RETURN old"), "changes a row of \"notes\""),
        (trigger(AFTER, "UPDATE notes SET body = NULL; RETURN old"), "changes a row of \"notes\""),
        (trigger(AFTER, "TRUNCATE audit.log; RETURN old"), "has rewritten"),
        (trigger(AFTER, "INSERT INTO notes SELECT old.*; RETURN old"), "keeps putting"),
        (rule.to_owned(), "the rule \"keep\""),
    ] {
        server.sql(&change);
        world.fails_saying(DRY_RUN, "store_failed", cause);
        world.fails_saying(FORGET, "store_failed", cause);
        assert_eq!((server.count("notes"), server.count("audit.log WHERE body = 'first'")), (3, 1));
    }
}

#[test]
fn a_row_that_loses_a_reference_may_lose_nothing_else() {
    let (server, world) = with_notes(
        "CREATE TABLE replies (note int REFERENCES notes ON DELETE SET NULL, body text, edited timestamptz);
         INSERT INTO replies VALUES (1, 'pecans')",
    );
    let setting = |change: &str| {
        let body = format!("UPDATE replies SET note = NULL, {change} WHERE note = old.id; RETURN old");
        server.sql(&trigger("TRIGGER reaction BEFORE DELETE ON notes", &body));
    };
    setting("body = NULL");
    world.fails_saying(DRY_RUN, "store_failed", "changes more than the reference");
    world.fails_saying(FORGET, "store_failed", "changes more than the reference");
    setting("edited = now()");
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
    assert_eq!(server.count("replies WHERE note IS NULL AND body = 'pecans'"), 1);
}

#[test]
fn a_dry_run_meets_the_constraints_that_wait_for_the_commit() {
    let (server, world) = with_notes("");
    let child = |column: &str| format!("CREATE TABLE pins (note int {column}); INSERT INTO pins VALUES (1)");
    for (change, cause) in [
        (child("REFERENCES notes INITIALLY DEFERRED"), "a foreign key"),
        (child("DEFAULT 9 REFERENCES notes ON DELETE SET DEFAULT INITIALLY DEFERRED"), "violates foreign key"),
        (child("NOT NULL REFERENCES notes ON DELETE SET NULL"), "violates not-null"),
        (trigger("CONSTRAINT TRIGGER reaction AFTER DELETE ON notes INITIALLY DEFERRED", "RAISE 'never'"), "never"),
    ] {
        server.sql(&format!("DROP TABLE IF EXISTS pins; {change}"));
        world.fails_saying(DRY_RUN, "store_failed", cause);
        world.fails_saying(FORGET, "store_failed", cause);
        assert_eq!(server.count("notes"), 3);
    }
}

#[test]
fn a_trigger_may_keep_counts_and_a_history_that_the_map_covers() {
    let server = Server::new();
    server.sql(&format!(
        "{NOTES} CREATE TABLE history AS SELECT author, body FROM notes WHERE id = 3; CREATE TABLE totals AS SELECT 3 AS notes; {}",
        trigger(AFTER, "INSERT INTO history VALUES (old.author, old.body); UPDATE totals SET notes = notes - 1; RETURN old")
    ));
    let (world, rule) = (crate::world::World::with_sample(), json!({"where": "author = :subject"}));
    let map = json!({"tables": {"notes": rule, "history": rule, "totals": {"personal": false}}});
    world.ok(&format!("{} --scrub rewrite", server.adding(&world, &map)));
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
    assert_eq!((server.count("history"), server.count("totals WHERE notes = 1")), (1, 1));
    assert_eq!(server.files_with("hazelnuts"), [""; 0]);
}
