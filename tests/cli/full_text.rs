use rusqlite::Connection;
use serde_json::json;

use crate::world::*;

const NOTES: &str = "CREATE TABLE notes (id INTEGER PRIMARY KEY, owner, title, body, hidden);";

/// How an index learns of its table's rows. `TEXT` stands for what it is given.
const INSERTS: &str = "CREATE TRIGGER added AFTER INSERT ON notes WHEN NOT new.hidden
    BEGIN INSERT INTO search (rowid, body) VALUES (new.id, TEXT); END;";
const DELETES_BY_TEXT: &str = "CREATE TRIGGER removed AFTER DELETE ON notes WHEN NOT old.hidden
    BEGIN INSERT INTO search (search, rowid, body) VALUES ('delete', old.id, TEXT); END;";
const DELETES_BY_ROW: &str = "CREATE TRIGGER removed BEFORE DELETE ON notes WHEN NOT old.hidden
    BEGIN DELETE FROM search WHERE rowid = old.id; END;";
const DELETES_TOO_LATE: &str =
    "CREATE TRIGGER removed AFTER DELETE ON notes BEGIN DELETE FROM search WHERE rowid = old.id; END;";

fn store(world: &World, module: &str, deletes: &str, text: &str) -> Connection {
    let db = world.connect("app.db");
    let (inserts, deletes) = (INSERTS.replace("TEXT", text), deletes.replace("TEXT", &text.replace("new.", "old.")));
    let script =
        format!("PRAGMA page_size = 512; {NOTES} CREATE VIRTUAL TABLE search USING {module}; {inserts} {deletes}");
    db.execute_batch(&script).unwrap();
    db
}

/// Notes of three owners, in many segments. Only the words of `gone` have a `q`.
fn write_notes(db: &Connection, random: &mut fastrand::Rng, notes: i64) {
    for batch in 0..notes / 10 {
        db.execute_batch("BEGIN").unwrap();
        for number in batch * 10..batch * 10 + 10 {
            let owner = random.choice(["gone", "kept", "other"]).unwrap();
            let stem = if owner == "gone" { "qqq" } else { "word" };
            let words: Vec<_> =
                (0..random.usize(1..30)).map(|_| format!("{stem}{} common", random.u32(..200))).collect();
            let row = ((number - 40) << 30, owner, format!("{stem}title"), words.join(" "), random.u8(..9) == 0);
            db.execute("INSERT INTO notes VALUES (?1, ?2, ?3, ?4, ?5)", row).unwrap();
        }
        db.execute_batch("COMMIT").unwrap();
    }
}

fn hits(db: &Connection, query: &str) -> Vec<i64> {
    let mut select = db.prepare("SELECT rowid FROM search WHERE search MATCH ?1 ORDER BY rowid").unwrap();
    select.query_map([query], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn searches(db: &Connection) -> Vec<Vec<i64>> {
    let words = (0..200).map(|number| format!("word{number}"));
    words.chain(["wordtitle", "wo*"].map(String::from)).map(|word| hits(db, &word)).collect()
}

fn pages_after_the_header(db: &Connection) -> String {
    db.query_row("SELECT group_concat(hex(data)) FROM sqlite_dbpage WHERE pgno > 1", [], |row| row.get(0)).unwrap()
}

fn limits(world: &World) -> serde_json::Value {
    world.ok("scrub app.db").get("out_of_reach").cloned().unwrap_or(json!([]))
}

#[track_caller]
fn assert_purged(module: &str, deletes: &str, text: &str, setting: &str) {
    for seed in 0..rounds(1) {
        let (world, case) = (World::empty(), format!("{module} {deletes} {setting} {seed}"));
        let db = store(&world, module, deletes, text);
        db.execute_batch(setting).unwrap();
        write_notes(&db, &mut fastrand::Rng::with_seed(seed), 300);
        let before = searches(&db);
        db.execute_batch("DELETE FROM notes WHERE owner = 'gone'").unwrap();
        assert!(world.holds("qqq"), "{case}");

        assert_eq!(limits(&world), json!([]), "{case}");
        assert!(!world.holds("qqq"), "{case}");
        assert!(searches(&db) == before, "{case}");
        assert_eq!(hits(&db, "common").len() as u64, count(&db, "notes WHERE NOT hidden"), "{case}");
        let pages = pages_after_the_header(&db);
        assert_eq!(limits(&world), json!([]), "{case}");
        assert!(pages_after_the_header(&db) == pages, "a clean index is left alone: {case}");

        db.execute_batch("DELETE FROM notes; INSERT INTO notes VALUES (1, 'new', 'a', 'later', 0)").unwrap();
        assert_eq!(hits(&db, "later"), [1], "{case}");
        assert_eq!(limits(&world), json!([]), "{case}");
        assert_eq!(hits(&db, "common"), [0; 0], "{case}");
        assert_intact(&db);
    }
}

const WITH_TITLE: &str = "new.title || ' ' || new.body";
const SMALL_LEAVES: &str = "INSERT INTO search (search, rank) VALUES ('pgsz', 64);";

#[test]
fn fts5_loses_the_deleted_terms_and_nothing_else() {
    for detail in ["full", "column", "none"] {
        let module = |options| format!("fts5(body, detail = {detail}, {options})");
        let external = module("content = notes, content_rowid = id, prefix = 3");
        assert_purged(&module("prefix = 2"), DELETES_BY_ROW, WITH_TITLE, "");
        assert_purged(&external, DELETES_BY_TEXT, WITH_TITLE, SMALL_LEAVES);
        assert_purged(&external, "", "new.body", SMALL_LEAVES);
        assert_purged(&external, DELETES_TOO_LATE, "new.body", "");
        assert_purged(&module("content = notes, columnsize = 0"), "", "new.body", "");
        assert_purged(&module("content = ''"), DELETES_BY_TEXT, WITH_TITLE, SMALL_LEAVES);
        assert_purged(&module("content = '', columnsize = 0"), DELETES_BY_TEXT, WITH_TITLE, "");
        assert_purged(&module("content = '', contentless_delete = 1"), DELETES_BY_ROW, WITH_TITLE, SMALL_LEAVES);
    }
}

#[test]
fn fts3_and_fts4_lose_the_deleted_terms_and_nothing_else() {
    assert_purged("fts3(body)", DELETES_BY_ROW, WITH_TITLE, "");
    for options in ["order=asc", "order=desc", "prefix='2,4'", "matchinfo=fts3"] {
        let external = format!("fts4(body, content=notes, {options})");
        assert_purged(&format!("fts4(body, {options})"), DELETES_BY_ROW, WITH_TITLE, "");
        assert_purged(&external, DELETES_BY_ROW, "new.body", "INSERT INTO search (search) VALUES ('automerge=2')");
        assert_purged(&external, DELETES_TOO_LATE, "new.body", "");
        assert_purged(&external, "", "new.body", "");
    }
}

#[test]
fn the_beginnings_of_terms_that_secure_delete_leaves_are_removed() {
    let setting = format!("{SMALL_LEAVES} INSERT INTO search (search, rank) VALUES ('secure-delete', 1)");
    let world = World::empty();
    let db = store(&world, "fts5(body)", DELETES_BY_ROW, "new.body");
    db.execute_batch(&setting).unwrap();
    let words = |ending| (0..200).map(|n| format!("a{n:03}{ending}{} ", "x".repeat(n % 7))).collect::<String>();
    let texts = (words("qqb"), words("qqq"));
    db.execute("INSERT INTO notes VALUES (1, 'kept', '', ?1, 0), (2, 'gone', '', ?2, 0)", texts).unwrap();
    db.execute_batch("INSERT INTO search (search) VALUES ('optimize'); DELETE FROM notes WHERE id = 2").unwrap();
    let stale_guides = || count(&db, "search_idx WHERE instr(CAST(term AS TEXT), 'qqq')");
    // The bundled SQLite replaces such a beginning itself, so this puts back one that it replaced.
    db.execute_batch(
        "UPDATE search_idx SET term = CAST(format('0a%03dqqq', substr(CAST(term AS TEXT), 3, 3) - 1) AS BLOB)
         WHERE term = (SELECT max(term) FROM search_idx)",
    )
    .unwrap();
    let guides_before = stale_guides();
    assert_eq!(limits(&world), json!([]));
    assert_eq!((guides_before > 0, stale_guides(), hits(&db, "a098qqb")), (true, 0, vec![1]));
    assert_purged("fts5(body)", DELETES_BY_ROW, "new.body", &setting);
}

#[test]
fn markers_that_a_merge_keeps_are_removed() {
    let world = World::empty();
    let db = store(&world, "fts5(body, content = '')", DELETES_BY_TEXT, "new.body");
    write_notes(&db, &mut fastrand::Rng::with_seed(3), 200);
    // The index is left with empty levels beyond its segments.
    db.execute_batch(
        "INSERT INTO search (search) VALUES ('optimize'); DELETE FROM notes; INSERT INTO search (search) VALUES ('optimize');
         INSERT INTO notes VALUES (1, 'gone', '', 'quince', 0), (2, 'kept', '', 'pear', 0);
         DELETE FROM notes WHERE id = 1; INSERT INTO search (search) VALUES ('optimize')",
    )
    .unwrap();
    assert_eq!(count(&db, "search_data WHERE instr(block, CAST('quince' AS BLOB))"), 1);
    assert_eq!(limits(&world), json!([]));
    world.assert_gone("quince");
    assert_eq!(hits(&db, "pear"), [2]);
}

#[test]
fn a_merge_that_the_application_began_is_finished() {
    for (module, step) in [
        ("fts5(body, content = notes)", "(search, rank) VALUES ('merge', -2)"),
        ("fts4(body, content=notes)", "(search) VALUES ('merge=2,2')"),
    ] {
        let world = World::empty();
        let db = store(&world, module, "", "new.body");
        write_notes(&db, &mut fastrand::Rng::with_seed(4), 600);
        db.execute_batch(&format!("INSERT INTO search {step}; DELETE FROM notes WHERE owner = 'gone'")).unwrap();
        let before = searches(&db);
        assert_eq!(limits(&world), json!([]));
        world.assert_gone("qqq");
        assert!(searches(&db) == before);
    }
}

#[test]
fn an_index_that_no_trigger_keeps_ends_as_a_rebuild_would_leave_it() {
    for (module, check) in [
        ("fts5(title, body, content = notes)", "(search, rank) VALUES ('integrity-check', 1)"),
        ("fts4(title, body, content=notes, languageid=hidden)", "(search) VALUES ('integrity-check')"),
    ] {
        let world = World::empty();
        let db = world.connect("app.db");
        db.execute_batch(&format!("{NOTES} CREATE VIRTUAL TABLE search USING {module}")).unwrap();
        write_notes(&db, &mut fastrand::Rng::with_seed(5), 2_000);
        db.execute_batch("INSERT INTO search (search) VALUES ('rebuild'); DELETE FROM notes WHERE owner = 'gone'")
            .unwrap();
        assert_eq!(limits(&world), json!([]));
        world.assert_gone("qqq");
        assert_eq!(count(&db, "search_docsize"), count(&db, "notes"));
        db.execute_batch(&format!("INSERT INTO search {check}")).unwrap();
        let file = world.shell("cksum app.db").stdout;
        assert_eq!((limits(&world), world.shell("cksum app.db").stdout), (json!([]), file));
    }
}

#[test]
fn terms_that_may_be_a_deleted_rows_are_admitted_and_kept() {
    let reuse = "INSERT INTO notes VALUES (1, 'gone', '', 'quince', 0); DELETE FROM notes;
                 INSERT INTO notes VALUES (1, 'kept', '', 'pear', 0)";
    let wrong_text = "INSERT INTO notes VALUES (1, 'gone', '', 'quince', 0), (2, 'kept', '', 'pear', 0);
                      UPDATE notes SET body = 'edited' WHERE id = 1; DELETE FROM notes WHERE id = 1";
    for (module, deletes, script) in [
        ("fts5(body, content = notes)", "", reuse),
        ("fts4(body, content=notes)", DELETES_TOO_LATE, reuse),
        ("fts5(body, content = '', columnsize = 0)", DELETES_BY_TEXT, wrong_text),
        ("fts5(body, content = absent)", "", reuse),
    ] {
        let world = World::empty();
        let db = store(&world, module, deletes, "new.body");
        db.execute_batch(script).unwrap();
        assert_eq!(limits(&world), json!(["full_text_index:search"]), "{module}");
        assert_eq!((world.holds("quince"), hits(&db, "pear").len()), (true, 1));
    }
}

#[test]
fn an_index_that_cannot_be_opened_or_read_is_a_limit_and_no_failure() {
    for (module, fault) in [
        ("fts5(body)", "UPDATE search_config SET v = 99 WHERE k = 'version'"),
        ("fts4(body, tokenize=porter)", "UPDATE sqlite_schema SET sql = replace(sql, 'porter', 'icu')"),
        ("fts5(body)", "UPDATE search_data SET block = x'0000ffff01' WHERE id > 10"),
    ] {
        let world = World::empty();
        let script = format!(
            "CREATE TABLE t (a); CREATE VIRTUAL TABLE search USING {module}; INSERT INTO search VALUES ('manual');
             INSERT INTO t VALUES ('the quince'), ('pear'); DELETE FROM t WHERE rowid = 1; PRAGMA writable_schema = ON; {fault}"
        );
        world.connect("app.db").execute_batch(&script).unwrap();
        assert_eq!(limits(&world), json!(["full_text_index:search"]), "{module}");
        world.assert_gone("quince");
        assert_eq!(world.ok("scrub app.db --rewrite")["out_of_reach"], json!(["full_text_index:search"]));
    }
}

#[test]
fn fts5_is_purged_without_its_tokenizer() {
    let world = World::empty();
    let rename = |from, to| {
        let update = format!("UPDATE sqlite_schema SET sql = replace(sql, '{from}', '{to}')");
        world.connect("app.db").execute_batch(&format!("PRAGMA writable_schema = ON; {update}")).unwrap();
    };
    store(&world, "fts5(body, tokenize = ascii)", DELETES_BY_ROW, "new.body")
        .execute_batch(
            "INSERT INTO notes VALUES (1, '', '', 'quince', 0), (2, '', '', 'pear', 0); DELETE FROM notes WHERE id = 1",
        )
        .unwrap();
    rename("ascii", "mecab");
    assert_eq!(limits(&world), json!([]));
    world.assert_gone("quince");
    rename("mecab", "ascii");
    assert_eq!(hits(&world.connect("app.db"), "pear"), [2]);
}

#[test]
fn a_comment_or_a_name_is_not_taken_for_an_option() {
    let module = "fts5(body, /* , content='' */ -- , detail=none\n 'a, detail=none' UNINDEXED)";
    assert_purged(module, DELETES_BY_ROW, "new.body", "");
}

#[test]
fn a_rewrite_keeps_the_rowids_that_an_index_points_at() {
    for module in ["fts5(body, content = notes)", "fts5(body, content = '')"] {
        let world = World::empty();
        let db = world.connect("app.db");
        let (inserts, deletes) = (INSERTS.replace("TEXT", WITH_TITLE), DELETES_BY_TEXT.replace("TEXT", WITH_TITLE));
        let triggers = (inserts + &deletes.replace("new.", "old.")).replace(".id", ".rowid");
        db.execute_batch(&format!(
            "CREATE TABLE notes (title, body, hidden); CREATE VIRTUAL TABLE search USING {module}; {triggers}
             INSERT INTO notes VALUES ('a', 'quince', 0), ('fruit', 'pear', 0), ('b', 'diary', 1); DELETE FROM notes WHERE rowid = 1"
        ))
        .unwrap();
        let objects = count(&db, "sqlite_schema");
        assert_eq!(world.ok("scrub app.db --rewrite").get("out_of_reach"), None);
        world.assert_gone("quince");
        assert_eq!(count(&db, "search('fruit') JOIN notes ON notes.rowid = search.rowid WHERE notes.body = 'pear'"), 1);
        assert_eq!((hits(&db, "diary"), count(&db, "sqlite_schema")), (vec![], objects));
    }
}
