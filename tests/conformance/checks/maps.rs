//! A map means the same on every SQL engine.

use serde_json::{Value, json};

use crate::fixture::{Engine, Kind};
use crate::site::*;
use crate::world::*;

checks! {
    a_subquery_that_selects_the_outer_tables_column_is_refused: [Sql],
    a_correlated_subquery_works: [Sql],
    a_dry_run_fails_on_a_keep_in_a_second_map: [Sql],
    a_keep_in_one_map_spares_only_the_rows_that_it_selects: [Sql],
    a_kept_row_may_move_when_it_is_overwritten: [Sql],
    a_trigger_may_mend_a_deferred_key: [Sql],
    a_prune_takes_orphans_and_no_row_with_a_live_parent: [Sql],
}

fn site_with(kind: &'static Kind, script: &str) -> Site {
    let site = Site::new(kind);
    site.sql().execute(script);
    site
}

const TAGGED_NOTES: &str = "
    CREATE TABLE notes (id int PRIMARY KEY, author text);
    CREATE TABLE tags (note_id int, tag text);
    INSERT INTO notes VALUES (1, 'usr_42'), (2, 'usr_7');
    INSERT INTO tags VALUES (1, 'figs'), (2, 'plums');";

fn tags_where(condition: &str) -> Value {
    json!({"notes": {"where": "author = :subject"}, "tags": {"where": condition}})
}

/// `notes` has no `note_id`, so SQL takes it from `tags`. Then every tag matches any subject who has a note.
fn a_subquery_that_selects_the_outer_tables_column_is_refused(kind: &'static Kind) {
    let site = site_with(kind, TAGGED_NOTES);
    let mut conditions = vec![
        "note_id IN (SELECT note_id FROM notes WHERE author = :subject)",
        "note_id = (SELECT note_id FROM notes WHERE author = :subject)",
        "(SELECT note_id FROM notes WHERE author = :subject) = note_id",
        "note_id = (SELECT \"note_id\" FROM notes AS n WHERE n.author = :subject LIMIT 1)",
        "note_id IN (SELECT DISTINCT note_id FROM notes WHERE author = :subject)",
        "note_id IN (/* by author */ SELECT (note_id) FROM notes WHERE author = :subject)",
        "note_id IN (SELECT CAST(note_id AS int) FROM notes WHERE author = :subject)",
        "(note_id, 1) IN (SELECT note_id, 1 FROM notes WHERE author = :subject)",
        "note_id IN (SELECT id FROM notes WHERE id IN (SELECT note_id FROM notes WHERE author = :subject))",
        "note_id IN (SELECT id FROM notes WHERE id = (SELECT note_id FROM notes WHERE author = :subject))",
        "note_id IN (SELECT note_id FROM (SELECT id FROM notes WHERE author = :subject) AS own)",
        "note_id IN (WITH own AS (SELECT id FROM notes WHERE author = :subject) SELECT note_id FROM own)",
        "note_id IN (SELECT 0 UNION SELECT note_id FROM notes WHERE author = :subject)",
    ];
    if site.sql().engine() == Engine::Postgres {
        conditions.push("note_id = ANY (SELECT note_id FROM notes WHERE author = :subject)");
        conditions.push("note_id = ANY (ARRAY(SELECT note_id FROM notes WHERE author = :subject))");
    }
    let mut accepted = Vec::new();
    for condition in conditions {
        let query = format!("SELECT tag FROM tags WHERE {}", condition.replace(":subject", "'usr_42'"));
        assert_eq!(site.sql().rows(&query), ["figs", "plums"], "{condition} takes nobody else's row");
        let output = site.world.json(&site.adding("app", tags_where(condition)));
        if output.status.success() {
            accepted.push(condition);
        } else {
            assert_error(&output, "invalid_input");
        }
    }
    assert!(accepted.is_empty(), "these would erase everyone's tags: {accepted:#?}");
}

fn a_correlated_subquery_works(kind: &'static Kind) {
    let mut site = site_with(kind, TAGGED_NOTES);
    site.snapshot();
    for condition in [
        "EXISTS (SELECT 1 FROM notes WHERE notes.id = tags.note_id AND author = :subject)",
        "EXISTS (SELECT 1 FROM notes WHERE id = note_id AND author = :subject)",
        "(SELECT author FROM notes WHERE id = note_id) = :subject",
        "note_id = (SELECT id FROM notes WHERE author = :subject)",
        "note_id IN (SELECT note_id FROM (SELECT id AS note_id, author FROM notes) AS own WHERE author = :subject)",
        "note_id IN (SELECT note_id FROM tags JOIN notes ON id = note_id WHERE author = :subject)",
    ] {
        site.restore();
        let added = site.world.json(&site.adding("app", tags_where(condition)));
        assert!(added.status.success(), "{condition}: {}", stderr(&added));
        assert_eq!(report(&site.world.ok(FORGET))["rows_deleted"], json!({"notes": 1, "tags": 1}), "{condition}");
        assert_eq!(site.sql().rows("SELECT tag FROM tags"), ["plums"], "{condition}");
    }
}

fn a_dry_run_fails_on_a_keep_in_a_second_map(kind: &'static Kind) {
    let site = site_with(
        kind,
        "CREATE TABLE drafts (author text);
         CREATE TABLE orders (id int PRIMARY KEY, buyer text, phone text CHECK (phone LIKE '+%'));
         INSERT INTO drafts VALUES ('usr_42');
         INSERT INTO orders VALUES (1, 'usr_42', '+4670')",
    );
    site.world.ok(&site.adding("app", json!({"drafts": {"where": "author = :subject"}})));
    let keep = json!({"reason": "warranty", "set": {"phone": "erased"}});
    site.world.ok(&site.adding("shop", json!({"orders": {"where": "buyer = :subject", "keep": keep}})));
    site.world.fails(DRY_RUN, "store_failed");
    site.world.fails(FORGET, "store_failed");
    assert_eq!(site.sql().rows("SELECT author, phone FROM drafts, orders"), ["usr_42|+4670"]);
}

fn a_keep_in_one_map_spares_only_the_rows_that_it_selects(kind: &'static Kind) {
    let site = site_with(
        kind,
        "CREATE TABLE people (id text PRIMARY KEY);
         CREATE TABLE tickets (id int PRIMARY KEY, customer text, agent text REFERENCES people, body text);
         INSERT INTO people VALUES ('usr_42'), ('usr_7'), ('desk');
         INSERT INTO tickets VALUES (1, 'usr_42', 'desk', 'quinces'), (2, 'usr_7', 'usr_42', 'plums')",
    );
    let own = json!({"people": {"where": "id = :subject"}, "tickets": {"where": "customer = :subject"}});
    site.world.ok(&site.adding("app", own));
    let keep = json!({"reason": "another customer's", "set": {"agent": null}});
    let handled = json!({"tickets": {"where": "agent = :subject AND customer <> :subject", "keep": keep}});
    site.world.ok(&site.adding("handled", handled));

    let receipt = site.world.ok(FORGET);
    assert_eq!(site.sql().rows("SELECT * FROM tickets"), ["2|usr_7||plums"]);
    assert_eq!(report(&receipt)["rows_deleted"], json!({"people": 1, "tickets": 1}));
    assert_eq!(receipt["stores"][1]["rows_kept"], json!({"tickets": 1}));
    site.assert_scrubbed(&[b"quinces".to_vec()]);
}

/// In PostgreSQL it moves to another partition, and in SQLite, where it grows, to another page.
fn a_kept_row_may_move_when_it_is_overwritten(kind: &'static Kind) {
    let site = Site::new(kind);
    site.sql().execute(match site.sql().engine() {
        Engine::Sqlite => "PRAGMA page_size = 512; CREATE TABLE orders (buyer text, street text)",
        Engine::Postgres => {
            "CREATE TABLE orders (buyer text, street text) PARTITION BY LIST (buyer);
             CREATE TABLE anonymous_orders PARTITION OF orders FOR VALUES IN (NULL);
             CREATE TABLE named_orders PARTITION OF orders DEFAULT"
        }
    });
    site.sql()
        .execute("INSERT INTO orders VALUES ('usr_42', 'Fig Lane'), ('usr_42', 'Fig Lane'), ('usr_7', 'Plum Way')");
    let keep = json!({"reason": "tax", "set": {"buyer": null, "street": "erased ".repeat(60)}});
    site.world.ok(&site.adding("app", json!({"orders": {"where": "buyer = :subject", "keep": keep}})));

    site.world.ok(DRY_RUN);
    assert_eq!(report(&site.world.ok(FORGET))["rows_kept"], json!({"orders": 2}));
    let rows = site.sql().rows("SELECT buyer, substr(street, 1, 6) FROM orders ORDER BY street LIKE 'erased%'");
    assert_eq!(rows, ["usr_7|Plum W", "|erased", "|erased"]);
    site.assert_scrubbed(&[b"Fig Lane".to_vec()]);
}

/// A plain `DELETE` passes here, since the key is checked at the commit, after the trigger has run.
fn a_trigger_may_mend_a_deferred_key(kind: &'static Kind) {
    let site = site_with(
        kind,
        "CREATE TABLE messages (id int PRIMARY KEY, room int, sender text);
         CREATE TABLE rooms (id int PRIMARY KEY, newest int REFERENCES messages DEFERRABLE INITIALLY DEFERRED);
         INSERT INTO messages VALUES (1, 1, 'usr_7'), (2, 1, 'usr_42');
         INSERT INTO rooms VALUES (1, 2)",
    );
    let tables = json!({"messages": {"where": "sender = :subject"}, "rooms": {"personal": false}});
    site.world.ok(&site.adding("app", tables));
    site.world.fails(FORGET, "store_failed");

    let mend = "UPDATE rooms SET newest = (SELECT max(id) FROM messages WHERE room = old.room) WHERE id = old.room;";
    site.sql().execute(&match site.sql().engine() {
        Engine::Sqlite => format!("CREATE TRIGGER mend AFTER DELETE ON messages BEGIN {mend} END"),
        Engine::Postgres => format!(
            "CREATE FUNCTION mend() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {mend} RETURN NULL; END $$;
             CREATE TRIGGER mend AFTER DELETE ON messages FOR EACH ROW EXECUTE FUNCTION mend()"
        ),
    });
    site.world.ok(DRY_RUN);
    assert_eq!(report(&site.world.ok(FORGET))["rows_deleted"], json!({"messages": 1}));
    assert_eq!(site.sql().rows("SELECT sender, newest FROM messages, rooms"), ["usr_7|1"]);
}

fn a_prune_takes_orphans_and_no_row_with_a_live_parent(kind: &'static Kind) {
    let site = site_with(
        kind,
        "CREATE TABLE people (id text PRIMARY KEY);
         CREATE TABLE albums (id int PRIMARY KEY, owner text);
         CREATE TABLE photos (id int PRIMARY KEY, album int, taken_by text REFERENCES people);
         INSERT INTO people VALUES ('usr_7');
         INSERT INTO albums VALUES (1, 'usr_7');
         INSERT INTO photos VALUES (1, 1, NULL), (2, 404, 'usr_7'), (3, 404, NULL), (4, NULL, NULL)",
    );
    let tables = json!({
        "people": {"where": "id = :subject"},
        "albums": {"where": "owner = :subject"},
        "photos": {"id_column": "id", "belongs_to": {"table": "albums", "on": {"album": "id"}}},
    });
    site.world.ok(&site.adding("app", tables));
    let receipt = site.world.ok("store prune app --yes");
    assert_eq!(site.sql().rows("SELECT id FROM photos ORDER BY id"), ["1", "2", "4"]);
    assert_eq!(report(&receipt)["rows_deleted"], json!({"photos": 1}));
}
