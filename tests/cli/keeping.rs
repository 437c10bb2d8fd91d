//! Rows that a map keeps.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

pub const SHOP: &str = "
    CREATE TABLE customers (id TEXT PRIMARY KEY, name TEXT);
    CREATE TABLE invoices (number INTEGER PRIMARY KEY, customer TEXT REFERENCES customers ON DELETE CASCADE,
                           name TEXT NOT NULL, address TEXT, total INTEGER CHECK (total > 0), code TEXT UNIQUE);
    CREATE INDEX invoices_by_name ON invoices (name);
    CREATE TABLE lines (invoice INTEGER REFERENCES invoices ON DELETE CASCADE, amount INTEGER);
    INSERT INTO customers VALUES ('usr_42', 'Ann Quillfeather'), ('usr_7', 'Bo');
    INSERT INTO invoices VALUES (1, 'usr_42', 'Ann Quillfeather', '9 Larch Row', 30, 'a'),
        (2, 'usr_42', 'Ann Quillfeather', '9 Larch Row', 12, 'b'), (3, 'usr_7', 'Bo', '1 Elm Way', 5, 'c');
    INSERT INTO lines VALUES (1, 30), (2, 12), (3, 5);";
pub const PERSONAL: [&str; 3] = ["usr_42", "Quillfeather", "Larch"];

pub fn shop_map(set: Value) -> Value {
    json!({"tables": {
        "customers": {"where": "id = :subject"},
        "invoices": {"where": "customer = :subject", "keep": {"reason": "tax law", "set": set}},
        "lines": {"personal": false},
    }})
}

pub fn anonymised() -> Value {
    json!({"customer": null, "name": "erased", "address": null})
}

#[track_caller]
pub fn assert_two_invoices_kept(store: &Value) {
    assert_eq!((&store["rows_deleted"], &store["rows_kept"]), (&json!({"customers": 1}), &json!({"invoices": 2})));
    assert_eq!(store["kept_reasons"], json!({"invoices": "tax law"}));
    assert_eq!(store["columns_overwritten"], json!({"invoices": ["address", "customer", "name"]}));
}

fn shop(more: &str, set: Value) -> (World, Connection) {
    let (world, app) = with_file(&format!("{SHOP} {more}"));
    world.ok(&adding(&world, "app", &shop_map(set)));
    (world, app)
}

#[test]
fn invoices_stay_with_their_personal_columns_overwritten() {
    let index = "CREATE VIRTUAL TABLE search USING fts5 (name, content = invoices, content_rowid = number);
        INSERT INTO search (search) VALUES ('rebuild');";
    let triggers = "CREATE TRIGGER renew AFTER UPDATE ON invoices BEGIN
        INSERT INTO search (search, rowid, name) VALUES ('delete', old.number, old.name);
        INSERT INTO search (rowid, name) VALUES (new.number, new.name); END";
    for more in ["", "PRAGMA journal_mode = WAL; ANALYZE;", &format!("{index} {triggers}")] {
        let (world, app) = shop(more, anonymised());
        assert_two_invoices_kept(&world.ok(&format!("{} --dry-run", delete("usr_42")))["stores"][0]);
        assert!(world.holds("Larch"));
        let receipt = world.delete_subject("usr_42");
        assert_two_invoices_kept(&receipt["stores"][0]);
        assert_eq!((&receipt["coverage"], &receipt["scrub"]), (&json!("partial"), &json!("complete")), "{receipt}");
        let proof = format!("proof show {}", text(&receipt["forget_id"]));
        assert_two_invoices_kept(&world.ok(&proof)["stores"][0]);
        assert!(world.prints(&proof).contains("tax law"));

        PERSONAL.iter().chain(&["quillfeather"]).for_each(|text| world.assert_gone(text));
        assert_eq!(remaining(&app, "name || total", "invoices"), "erased30 erased12 Bo5");
        assert_eq!((count(&app, "lines"), count(&app, "pragma_foreign_key_check")), (3, 0));
        assert_intact(&app);
        world.ok("check");
        // They are nobody's now, and do not make the next person's erasure look incomplete.
        assert_eq!(erase(&world, "nobody")["rows_without_subject"], json!({}));
    }
}

#[test]
fn an_index_that_no_trigger_renews_is_admitted() {
    let external = "CREATE VIRTUAL TABLE search USING fts5 (name, content = invoices, content_rowid = number);";
    let (world, _app) = shop(&format!("{external} INSERT INTO search (search) VALUES ('rebuild')"), anonymised());
    assert_eq!(world.delete_subject("usr_42")["scrub"], "limited");

    let own = "CREATE VIRTUAL TABLE search USING fts5 (name);";
    for (index, removal) in [
        (own, "DELETE FROM search WHERE rowid = old.number"),
        (external, "INSERT INTO search (search, rowid, name) VALUES ('delete', old.number, lower(old.name))"),
    ] {
        let filled = format!(
            "{index} INSERT INTO search (rowid, name) SELECT number, lower(name) FROM invoices;
             CREATE TRIGGER remove AFTER DELETE ON invoices BEGIN {removal}; END"
        );
        let (world, _app) = shop(&filled, anonymised());
        assert_eq!(world.delete_subject("usr_42")["stores"][0]["uncovered"], json!(["search"]), "{index}");
        assert!(world.holds("quillfeather"));
    }
}

#[test]
fn rows_kept_whole_are_no_return_and_no_orphans() {
    let (world, app) = with_file("CREATE TABLE notes (user, body); INSERT INTO notes VALUES ('ann', 'receipt')");
    attach(&world, json!({"notes": {"where": "user = :subject", "keep": {"reason": "audit"}}}));
    let receipt = world.delete_subject("ann");
    assert_eq!(receipt["stores"][0]["rows_kept"], json!({"notes": 1}));
    assert!(!receipt["warnings"].to_string().contains("no data"));
    world.ok("check");
    world.ok("store prune app --yes");
    assert_eq!(count(&app, "notes"), 1);
}

#[test]
fn a_keep_that_can_never_work_is_refused_when_the_store_is_added() {
    let (world, _app) = with_file(SHOP);
    for (set, cause) in [
        (json!({"name": null}), "NOT NULL"),
        (json!({"code": "x"}), "must be unique"),
        (json!({"number": 0}), "is a key"),
        (json!({"phone": null}), "no such column"),
    ] {
        world.fails_saying(&adding(&world, "app", &shop_map(set)), "invalid_input", cause);
    }
}

#[test]
fn a_keep_that_fails_on_these_rows_is_refused_before_anything_changes() {
    for (set, cause) in [
        (json!({"customer": null, "total": 0}), "CHECK"),
        (json!({"name": "erased"}), "set their reference to null"),
        (json!({"customer": "nobody"}), "the key of no row"),
    ] {
        let (world, app) = shop("", set);
        world.add_facts("default", "usr_42", 1);
        assert_store_fails(&world, &delete("usr_42"), cause);
        assert_eq!((count(&app, "customers"), count(&world.app(), "facts")), (2, 1));
        assert_eq!(world.ok("receipt list")["count"], 0);
    }
}

#[test]
fn a_restored_copy_is_overwritten_again() {
    let (world, app) = shop("", anonymised());
    drop(app);
    let backup = world.read("app.db");
    world.delete_subject("usr_42");
    world.write("app.db", backup);
    world.fails("check", "check_failed");
    world.ok("log replay --yes");
    PERSONAL.iter().for_each(|text| world.assert_gone(text));
    world.ok("check");
}
