use std::collections::BTreeSet;

use crate::world::*;

/// Each place where the text stands, with its table or index.
fn places(world: &World, needle: &str) -> Vec<String> {
    let findings = world.falls_short(&format!("scan '{needle}' app.db"), "text_found")["findings"].clone();
    let places = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|found| format!("{} {}", text(&found["place"]), found["table"].as_str().unwrap_or("")));
    Vec::from_iter(places.map(|place| place.trim().to_owned()).collect::<BTreeSet<_>>())
}

#[test]
fn rows_indexes_free_space_and_the_wal_are_told_apart() {
    let world = World::empty();
    let app = world.connect("app.db");
    app.execute_batch(
        "PRAGMA journal_mode = wal; CREATE TABLE notes (id TEXT PRIMARY KEY, title, body); CREATE INDEX by_title ON notes (title);
         INSERT INTO notes VALUES ('a', 'a title', 'a body'), ('b', 'other', 'is deleted'), ('c', 'last', 'last');
         DELETE FROM notes WHERE id = 'b'; CREATE TABLE later (a); PRAGMA wal_checkpoint(TRUNCATE);
         INSERT INTO later VALUES ('only logged'); DELETE FROM later",
    )
    .unwrap();
    let checksums = || world.shell("cksum app.db app.db-wal").stdout;
    let before = checksums();
    assert_eq!(places(&world, "a body"), ["row notes"]);
    assert_eq!(places(&world, "a title"), ["index by_title", "row notes"]);
    assert_eq!(places(&world, "is deleted"), ["free_space"]);
    assert_eq!(places(&world, "only logged"), ["wal"]);
    let row = &world.falls_short("scan body app.db", "text_found")["findings"][0];
    assert_eq!([&row["table"], &row["column"], &row["key"]], ["notes", "body", "a"]);
    assert_eq!(world.ok("scan a%y app.db")["count"], 0);
    assert_eq!(checksums(), before);
}

#[test]
fn files_of_one_name_are_told_apart() {
    let world = World::empty();
    world.shell("mkdir old new");
    world.connect("old/app.db").execute_batch("CREATE TABLE t (a); INSERT INTO t VALUES ('needle')").unwrap();
    world.connect("new/app.db").execute_batch("CREATE TABLE t (a)").unwrap();
    let table = String::from_utf8(world.run("scan needle old/app.db new/app.db").stdout).unwrap();
    assert!(table.contains("\nold/app.db  row"), "{table}");
}

#[test]
fn a_scan_leaves_a_closed_or_crashed_database_as_it_was() {
    let world = World::empty();
    let app = world.connect("app.db");
    app.execute_batch("PRAGMA journal_mode = wal; CREATE TABLE t (a); INSERT INTO t VALUES ('needle')").unwrap();
    world.shell("cp app.db crashed.db; cp app.db-wal crashed.db-wal");
    drop(app);
    let state = || world.shell("cksum app.db* crashed.db crashed.db-wal").stdout;
    let before = state();
    assert_eq!(world.falls_short("scan needle app.db crashed.db", "text_found")["count"], 3);
    assert_eq!(state(), before);
}

#[test]
fn text_that_spans_overflow_pages_is_found_live_or_deleted() {
    const NEEDLE: &str = "the-needle-that-is-cut";
    let mut cut = 0;
    // Past the end of the cell, and past the end of the first overflow page.
    for offset in (15..45).chain(520..550) {
        let world = World::empty();
        let app = world.connect("app.db");
        app.execute_batch(
            "PRAGMA page_size = 512; CREATE TABLE t (a); CREATE TABLE spare (a); INSERT INTO t VALUES ('first')",
        )
        .unwrap();
        app.execute("INSERT INTO t VALUES (?1), ('last')", [format!("{:.<1500}", ".".repeat(offset) + NEEDLE)])
            .unwrap();
        cut += u32::from(!world.holds(NEEDLE));
        assert_eq!(places(&world, NEEDLE), ["row t"]);
        app.execute_batch("DROP TABLE spare; DELETE FROM t WHERE rowid = 2").unwrap();
        assert_eq!(places(&world, NEEDLE), ["free_space"], "at {offset}");
    }
    assert!(cut > 30);
}

#[test]
fn terms_of_deleted_rows_are_found_in_a_full_text_index() {
    for module in ["fts5(body, tokenize = porter)", "fts4(body)"] {
        let world = World::empty();
        world
            .connect("app.db")
            .execute_batch(&format!(
                "PRAGMA secure_delete = ON; CREATE VIRTUAL TABLE search USING {module};
             INSERT INTO search VALUES ('marzipan'), ('Marzipanic flight'); DELETE FROM search WHERE rowid = 2"
            ))
            .unwrap();
        assert!(!world.holds("Marzipanic"));
        assert_eq!(places(&world, "Marzipanic flight"), ["full_text_index search"]);
        world.ok("scan 'Marzipanic voyage' app.db");
        world.ok("scrub app.db");
        world.ok("scan 'Marzipanic flight' app.db");
    }
}

#[test]
fn escaped_and_utf16_text_is_found() {
    for encoding in ["UTF-8", "UTF-16le", "UTF-16be"] {
        let world = World::empty();
        let script = r#"CREATE TABLE t (a); INSERT INTO t VALUES ('{"city":"Troms\u00f8"}'), ('this is gone'), ('last'); DELETE FROM t WHERE rowid = 2"#;
        world.connect("app.db").execute_batch(&format!("PRAGMA encoding = '{encoding}'; {script}")).unwrap();
        assert_eq!(places(&world, "Tromsø"), ["row t"]);
        assert_eq!(places(&world, "is gone"), ["free_space"]);
    }
}

#[test]
fn what_could_not_be_read_is_no_success() {
    let world = World::with_sample();
    world.write("encrypted.db", [0x9c; 8192]);
    world.write("cut.db", &world.read("ledger.db")[..20_000]);
    for path in ["absent.db", "encrypted.db", "cut.db"] {
        assert_eq!(world.falls_short(&format!("scan nowhere ledger.db {path}"), "io_error")["unread"][0]["path"], path);
    }
    assert_eq!(world.falls_short("scan nowhere .", "io_error")["unread"][0]["path"], "./cut.db");
    world.fails("scan ''", "usage");
    assert_eq!(world.ok("scan nowhere")["scanned"], serde_json::json!(["ledger.db", AUDIT_LOG]));
}
