use rusqlite::Connection;

use crate::world::*;

const SUBJECTS: u64 = 500;

/// Interleaved subjects, some facts larger than a page, then updates that move them, then samples.
fn write_as_an_application(app: &Connection) {
    app.execute_batch(&format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 49999)
         INSERT INTO facts (id, project_id, subject_id, predicate, value)
         SELECT format('%08x-id%03d-', n * 2654435761 % 4294967296, n % {SUBJECTS}), 'p', format('subject%03d-', n % {SUBJECTS}), 'note',
                json_quote(replace(format('%.*c', iif(n % 97 = 0, 1500, 3 + n % 11), '.'), '.', format('text%03d-', n % {SUBJECTS})))
         FROM numbers;
         UPDATE facts SET qualifiers = value WHERE rowid % 3 = 0;
         UPDATE facts SET value = json_quote(substr(value, 2, 8)) WHERE rowid % 7 = 0;
         UPDATE facts SET status = 'superseded' WHERE rowid % 11 = 0;
         ANALYZE"
    ))
    .unwrap();
    assert!(count(app, "sqlite_stat4") > 0);
}

#[test]
fn nothing_is_left_of_what_an_open_application_wrote() {
    let world = World::new();
    let app = world.app();
    write_as_an_application(&app);
    let markers = |numbers: &[u64]| {
        Vec::from_iter(
            numbers.iter().flat_map(|number| ["subject", "text", "-id"].map(|kind| format!("{kind}{number:03}-"))),
        )
    };
    let erase = |numbers: &[u64], how: &str| {
        let list = numbers.iter().map(|number| format!("subject{number:03}-\\n")).collect::<String>();
        let listing = parse(
            &world
                .shell(&format!(
                    r#"printf '{list}' | "$0" forget subject --from-file - --mode delete --yes --json {how}"#
                ))
                .stdout,
        );
        assert!(listing["receipts"].as_array().unwrap().iter().all(|receipt| receipt["facts_deleted"] == 100));
        listing["receipts"][0]["scrub"].clone()
    };
    let (first, second): (Vec<_>, Vec<_>) = ((0..SUBJECTS).step_by(5).collect(), (1..SUBJECTS).step_by(5).collect());
    let erased = markers(&first);
    let others: String = world
        .export()
        .split_inclusive('\n')
        .filter(|line| !erased.iter().step_by(3).any(|id| line.contains(id)))
        .collect();

    assert_eq!(erase(&first, ""), "complete");
    assert_eq!(world.files_with(&erased), [""; 0]);
    assert_intact(&app);
    assert!(world.export() == others);

    // Without the scrub the same search finds leftovers, even in the main file after a checkpoint.
    app.execute_batch("UPDATE facts SET qualifiers = value || value WHERE rowid % 2 = 0").unwrap();
    assert_eq!(erase(&second, "--defer-scrub"), "pending");
    app.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    assert_eq!(world.files_with(&markers(&second)), ["ledger.db"]);
    assert_eq!(world.ok("scrub")["receipts_completed"], 100);
    assert_eq!(world.files_with(&markers(&second)), [""; 0]);
    world.assert_sound();
}

#[test]
fn a_reader_leaves_the_scrub_pending_without_blocking_writers() {
    let world = World::with_sample();
    let reader = world.app();
    reader.execute_batch("BEGIN; SELECT * FROM facts").unwrap();
    let mut waiting = world.spawn("forget subject usr_42 --mode delete --yes --wait 3");
    while world.ok("receipt list")["count"] == 0 {
        assert!(waiting.try_wait().unwrap().is_none(), "the erasure ended without a receipt");
    }
    let app = world.app();
    app.execute_batch("PRAGMA busy_timeout = 1500").unwrap();
    while waiting.try_wait().unwrap().is_none() {
        app.execute_batch("BEGIN IMMEDIATE; COMMIT").unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    let output = waiting.wait_with_output().unwrap();
    assert_error(&output, "scrub_pending");
    let receipt = parse(&output.stdout);
    assert_eq!((&receipt["scrub"], counters(&receipt)), (&"pending".into(), [0, 3, 1, 2, 1]));
    assert!(world.holds("hazelnuts"));
    assert_eq!(
        world.falls_short("forget subject usr_42 --mode delete --yes --wait 0", "scrub_pending")["scrub"],
        "pending"
    );
    assert_eq!(world.falls_short("scrub --wait 0", "scrub_pending")["scrub"], "pending");
    assert_eq!(world.falls_short("check", "check_failed")["problems"][0]["type"], "scrub_pending");

    reader.execute_batch("COMMIT").unwrap();
    assert_eq!(world.ok("scrub")["receipts_completed"], 2);
    assert_eq!(world.ok(&format!("receipt show {}", text(&receipt["forget_id"])))["scrub"], "complete");
    world.assert_gone("hazelnuts");
}

#[test]
fn a_delete_also_clears_what_the_application_deleted_itself() {
    let world = World::new();
    world.add_facts("p", "other", 1);
    world.add_facts("p", "gone", 500);
    world.sql("DELETE FROM facts WHERE subject_id = 'gone'");
    assert!(world.holds("secret-gone"));
    assert_eq!(world.delete_subject("gone")["scrub"], "complete");
    world.assert_gone("secret-gone");
}

#[test]
fn a_rewrite_shrinks_the_file() {
    let world = World::new();
    world.add_facts("p", "gone", 5_000);
    let receipt = world.ok("forget subject gone --mode delete --yes --defer-scrub");
    let size = world.read("ledger.db").len();
    assert_eq!(world.ok("scrub --rewrite")["method"], "rewrite");
    assert!(world.read("ledger.db").len() < size / 2);
    assert_eq!(world.ok(&format!("proof show {}", text(&receipt["forget_id"])))["scrub_method"], "rewrite");
    world.assert_gone("secret-gone");
}

#[test]
fn an_applications_full_text_index_on_the_ledger_is_purged() {
    let world = World::with_sample();
    world.sql("CREATE VIRTUAL TABLE search USING fts5(value, content = 'facts'); INSERT INTO search (search) VALUES ('rebuild')");
    assert_eq!(world.delete_subject("usr_42").get("uncovered"), None);
    world.ok("scan hazelnuts");
    assert_eq!(count(&world.app(), "search('portuguese')"), 1);
}

#[test]
fn damage_elsewhere_leaves_the_erasure_standing_and_pending() {
    let world = World::with_sample();
    world.sql("CREATE TABLE orphan (a); PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'orphan'");
    let receipt = world.falls_short("forget subject usr_42 --mode delete --yes", "ledger_corrupt");
    assert_eq!((&receipt["scrub"], world.records().len()), (&"pending".into(), 3));
    world.fails("scrub", "ledger_corrupt");
    assert_eq!(world.ok("scrub --rewrite")["receipts_completed"], 1);
}

#[test]
fn a_kept_journal_and_bytes_past_the_last_page_are_cleared() {
    for mode in ["persist", "wal"] {
        let world = World::empty();
        let app = world.connect("app.db");
        app.execute_batch("PRAGMA journal_mode = persist; PRAGMA secure_delete = ON; CREATE TABLE t (a); INSERT INTO t VALUES ('secret'); DELETE FROM t").unwrap();
        let journal = world.read("app.db-journal");
        app.execute_batch(&format!("PRAGMA journal_mode = {mode}")).unwrap();
        world.shell("printf secret >> app.db");
        world.write("app.db-journal", journal);
        assert_eq!(world.files_with(&["secret"]).len(), 2);
        assert_eq!(world.ok("scrub app.db")["pages_written"], 0);
        world.assert_gone("secret");
        app.execute_batch("INSERT INTO t VALUES (1)").unwrap();
        assert_intact(&app);
    }
}

#[test]
fn a_file_with_reserved_bytes_is_rewritten_only_when_asked() {
    let world = World::empty();
    world.connect("app.db").execute_batch("PRAGMA user_version = 1").unwrap();
    let mut empty = world.read("app.db");
    empty[20] = 8;
    empty[105..107].copy_from_slice(&4088_u16.to_be_bytes());
    world.write("app.db", empty);
    world
        .connect("app.db")
        .execute_batch(
            "CREATE TABLE t (a); INSERT INTO t VALUES ('the secret'), ('kept'); DELETE FROM t WHERE rowid = 1",
        )
        .unwrap();
    assert_eq!(world.falls_short("scrub app.db", "scrub_pending")["scrub"], "pending");
    assert!(world.holds("secret"));
    assert_eq!(world.ok("scrub app.db --rewrite")["method"], "rewrite");
    world.assert_gone("secret");
}

#[test]
fn a_rewrite_keeps_a_full_text_index_pointing_at_the_right_rows() {
    let world = World::empty();
    let app = world.connect("app.db");
    app.execute_batch(
        "CREATE TABLE notes (body); INSERT INTO notes VALUES ('first'), ('second'), ('third'); DELETE FROM notes WHERE rowid = 1;
         CREATE VIRTUAL TABLE search USING fts5(body, content = notes); INSERT INTO search (search) VALUES ('rebuild')",
    )
    .unwrap();
    world.ok("scrub app.db --rewrite");
    assert_eq!(
        app.query_row("SELECT body FROM search('second')", [], |row| row.get::<_, String>(0)).unwrap(),
        "second"
    );
}

#[test]
fn what_is_not_a_database_is_not_scrubbed() {
    let world = World::empty();
    for content in ["", "a text file that is long enough to be looked at"] {
        world.write("file", content);
        world.fails("scrub file", "invalid_input");
        assert_eq!(world.read_text("file"), content);
    }
    world.fails("scrub absent.db", "io_error");
}
