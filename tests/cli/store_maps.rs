use serde_json::json;

use crate::app::*;
use crate::world::*;

#[test]
fn a_map_that_does_not_fit_or_does_more_than_select_is_refused() {
    let (world, app) = with_file(
        "CREATE TABLE notes (user, body); INSERT INTO notes VALUES ('a', 'not json'); CREATE VIRTUAL TABLE old USING fts4",
    );
    for (rule, cause) in [
        (json!({"where": "owner = :subject"}), "no such column: owner"),
        (json!({"where": "\"owner\" = :subject"}), "no such column"),
        (json!({"where": "user = :subject", "id_column": "id"}), "no such column: id"),
        (json!({"where": "user = ':subject'"}), "does not use the subject"),
        (json!({"where": "user = :subject OR true"}), "does not use the subject"),
        (json!({"where": "user LIKE :subject"}), "pattern"),
        (json!({"where": "user = :subject AND body = ?"}), "parameter"),
        (json!({"where": "body ->> '$.user' = :subject"}), "malformed JSON"),
        (json!({"where": "user = :subject); DELETE FROM notes WHERE (1"}), "Multiple statements"),
        (json!({"where": "user = :subject AND (SELECT optimize(old) FROM old)"}), "not authorized"),
        (json!({"where": "user = :subject", "personal": false}), "needs"),
        (json!({"were": "user = :subject"}), "unknown field"),
        (json!({"personal": false}), "does not use the subject"),
    ] {
        world.write("map.json", json!({"tables": {"notes": rule}}).to_string());
        world.fails_saying(&format!("{ADD} --map map.json"), "invalid_input", cause);
    }
    world.write("encrypted.db", [0x9c; 4096]);
    for (line, cause) in [
        ("app app.db --preset agno", "the preset agno does not fit"),
        ("app app.db --preset langgraph-store", "--pattern is required"),
        ("app app.db --preset openai-agents --pattern chat", "{subject}"),
        ("app app.db --preset mem0-history --pattern {subject}", "takes no pattern"),
        ("app encrypted.db --preset agno", "or is encrypted"),
        ("app absent.db --preset agno", "no SQLite database"),
        ("app ledger.db --preset agno", "its own store"),
        ("a.b app.db --preset agno", "name"),
    ] {
        world.fails_saying(&format!("store add {line}"), "invalid_input", cause);
    }
    assert_eq!((&world.ok("store list")["count"], count(&app, "notes")), (&json!(0), 1));
}

#[test]
fn what_a_map_does_not_reach_is_named() {
    let (world, app) = with_file(
        "CREATE TABLE notes (user, body); INSERT INTO notes VALUES ('a', 1), (NULL, 2);
         CREATE TABLE queue (body); INSERT INTO queue VALUES (1); CREATE TABLE unused (a); CREATE TABLE settings (a); INSERT INTO settings VALUES (1);
         PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES ('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING vec0(a)')",
    );
    let schema = || {
        app.query_row("SELECT group_concat(sql), (SELECT * FROM pragma_journal_mode) FROM sqlite_schema", [], |row| {
            <(String, String)>::try_from(row)
        })
        .unwrap()
    };
    let before = schema();
    let added = attach(&world, json!({"NOTES": by_user(), "settings": {"personal": false}}));
    assert_eq!(
        [&added["covered"], &added["uncovered"], &added["rows_without_subject"]],
        [&json!(["notes"]), &json!(["queue", "unused", "vectors"]), &json!(1)]
    );
    assert_eq!(erase(&world, "a")["uncovered"], json!(["queue", "vectors"]));
    assert_eq!(schema(), before);
}

#[test]
fn a_virtual_table_that_keeps_deleted_bytes_is_named_though_its_rows_go() {
    let (world, app) = with_file(
        "CREATE VIRTUAL TABLE places USING rtree_i32(id, west, east, +user);
         INSERT INTO places VALUES (1, 5, 6, 'b'), (2, 7, 8, 'a')",
    );
    attach(&world, json!({"places": by_user()}));
    let report = erase(&world, "a");
    assert_eq!([&report["rows_deleted"], &report["uncovered"]], [&json!({"places": 1}), &json!(["places"])]);
    assert_eq!(count(&app, "places"), 1);
}

#[test]
fn declared_cascades_fire_and_are_counted_but_never_take_anothers_row() {
    let (world, app) = with_file(
        "CREATE TABLE posts (id, part, user, PRIMARY KEY (id, part)) WITHOUT ROWID;
         CREATE TABLE vectors (id INTEGER PRIMARY KEY, post, part, FOREIGN KEY (post, part) REFERENCES posts ON DELETE CASCADE);
         CREATE TABLE cache (vector REFERENCES vectors (id) ON DELETE CASCADE);
         CREATE TABLE replies (user, post, part, FOREIGN KEY (post, part) REFERENCES posts ON DELETE CASCADE);
         INSERT INTO posts VALUES (1, 'x', 'a'), (2, 'x', 'a'), (3, 'x', 'b');
         INSERT INTO vectors VALUES (1, 1, 'x'), (3, 3, 'x'); INSERT INTO cache VALUES (1), (1), (3);
         INSERT INTO replies VALUES ('a', 1, 'x'), (NULL, 1, 'x'), ('b', 2, 'x'), ('a', 3, 'x')",
    );
    attach(&world, json!({"posts": by_user(), "replies": by_user()}));
    let report = erase(&world, "a");
    assert_eq!(
        [&report["rows_deleted"], &report["rows_shared"]],
        [&json!({"cache": 2, "posts": 1, "replies": 3, "vectors": 1}), &json!({"posts": 1})]
    );
    assert_eq!(
        ["posts", "vectors", "cache", "replies", "pragma_foreign_key_check"].map(|table| count(&app, table)),
        [2, 1, 1, 1, 0]
    );
}

#[test]
fn an_id_that_the_map_misses_for_its_type_is_no_success() {
    for (stored, owner) in [("42", "user"), ("CAST('42' AS BLOB)", "user"), (r#"'{"id": 42}'"#, "user ->> 'id'")] {
        let (world, app) = with_file(&format!("CREATE TABLE notes (user); INSERT INTO notes VALUES ({stored}), ('7')"));
        attach(&world, json!({"notes": {"where": format!("{owner} = :subject")}}));
        world.fails_saying("export --subject 42", "io_error", "as a number or a blob");
        assert_eq!(world.falls_short("forget subject 42 --mode delete --yes", "store_failed")["status"], "unfinished");
        attach(&world, json!({"notes": {"where": format!("CAST({owner} AS TEXT) = :subject")}}));
        assert_eq!(erase(&world, "042")["rows_deleted"], json!({}));
        assert_eq!((&erase(&world, "42")["rows_deleted"], count(&app, "notes")), (&json!({"notes": 1}), 1));
    }
}

#[test]
fn a_lookup_serves_plans_exports_and_deletes_and_leaves_no_trace() {
    let (world, app) = with_file(
        r#"CREATE TABLE notes (meta); INSERT INTO notes VALUES ('{"by": "ann"}'), ('{"by": "bo"}'), ('{"by": "cy"}')"#,
    );
    let write_map = |name: &str, query: &str| {
        let rule = json!({"where": format!("rowid IN (SELECT note FROM {name} WHERE author = :subject)")});
        world.write("map.json", json!({"lookups": {name: query}, "tables": {"notes": rule}}).to_string());
    };
    let query = "SELECT rowid AS note, meta ->> 'by' AS author FROM notes";
    for (name, query, cause) in [
        ("NOTES", query, "a table of that name"),
        ("authors", "SELECT :subject", "no parameter"),
        ("authors", "DELETE FROM notes RETURNING meta", "syntax error"),
        ("authors", "SELECT 1); DELETE FROM notes WHERE (1", "Multiple statements"),
    ] {
        write_map(name, query);
        world.fails_saying(&format!("{ADD} --map map.json"), "invalid_input", cause);
    }
    write_map("authors", query);
    let before = world.read("app.db");
    world.ok(&format!("{ADD} --map map.json"));
    world.fails_saying("forget subject Ann --mode delete --yes", "ambiguous_subject", "\"ann\"");
    assert_eq!(world.prints("export --subject ann").lines().count(), 1);
    assert!(world.read("app.db") == before);

    world.write("ids", "ann\ncy");
    assert_eq!(world.ok("forget subject --from-file ids --mode delete --yes")["unmatched"], json!([]));
    assert_eq!((remaining(&app, "meta ->> 'by'", "notes"), count(&app, "sqlite_schema")), ("bo".to_owned(), 1));
}

#[test]
fn tokens_leave_every_kind_of_full_text_index() {
    let notes = "CREATE TABLE notes (id INTEGER PRIMARY KEY, user, body); INSERT INTO notes VALUES (1, 'a', 'a Zeppelin'), (2, 'b', 'a marmot');";
    let fill = "INSERT INTO search (rowid, body) SELECT id, body FROM notes;";
    let on_delete = |action| format!("CREATE TRIGGER follow AFTER DELETE ON notes BEGIN {action}; END");
    let withdraw = on_delete("INSERT INTO search (search, rowid, body) VALUES ('delete', old.id, old.body)");
    for (module, trigger, rule) in [
        ("fts5(body)", String::new(), Some(json!({"where": "rowid IN (SELECT id FROM notes WHERE user = :subject)"}))),
        ("fts5(body)", on_delete("DELETE FROM search WHERE rowid = old.id"), None),
        ("fts5(body, content = 'notes', content_rowid = 'id')", withdraw.clone(), None),
        ("fts5(body, content = 'notes', content_rowid = 'id')", String::new(), None),
        ("fts5(body, content = '')", withdraw.clone(), None),
        ("fts4(body, content=\"notes\")", String::new(), None),
    ] {
        let (world, app) = with_file(&format!("{notes} CREATE VIRTUAL TABLE search USING {module}; {fill} {trigger}"));
        attach(&world, rule.map_or(json!({"notes": by_user()}), |rule| json!({"notes": by_user(), "search": rule})));
        assert!(world.holds("zeppelin"));
        assert_eq!(erase(&world, "a")["uncovered"], json!([]), "{module}");
        world.assert_gone("eppelin");
        world.ok("scan zeppelin");
        assert_eq!(count(&app, "search WHERE search MATCH 'marmot'"), 1);
        assert_intact(&app);
    }
    let (world, _app) =
        with_file(&format!("{notes} CREATE VIRTUAL TABLE search USING fts5(body, content = ''); {fill}"));
    attach(&world, json!({"notes": by_user()}));
    assert_eq!(erase(&world, "a")["uncovered"], json!(["search"]));
}

#[test]
fn a_query_that_never_ends_meets_the_time_limit() {
    let endless = "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n) SELECT 1 FROM n WHERE k < 0";
    let (world, app) = with_file("CREATE TABLE notes (user)");
    attach(&world, json!({"notes": {"where": format!("user = :subject OR EXISTS ({endless})")}}));
    app.execute_batch("INSERT INTO notes VALUES ('ida'), ('jon')").unwrap();
    assert_store_fails(&world, &(delete("ida") + " --map-timeout 0.05"), "time limit of 0.05 s");
    world.fails_saying(&format!("{ADD} --map map.json --map-timeout 0.05"), "invalid_input", "--map-timeout");
    assert_eq!(count(&app, "notes"), 2);
}

const THREADS: &str = "CREATE TABLE threads (thread, user, editor); CREATE TABLE posts (thread, body);
    INSERT INTO threads VALUES (1, 'ida', 'jon'), (2, 'jon', 'ida'); INSERT INTO posts VALUES (1, 'hers'), (2, 'his');";

#[test]
fn a_name_that_has_come_to_mean_another_column_fails_the_store() {
    let (exists, within) = (
        "EXISTS (SELECT 1 FROM threads WHERE thread = posts.thread AND user = :subject)",
        "thread IN (SELECT thread FROM threads WHERE user = :subject)",
    );
    let rename = "ALTER TABLE threads RENAME thread TO id";
    let swap = "ALTER TABLE threads RENAME user TO creator; ALTER TABLE threads RENAME editor TO user";
    for (condition, migration, cause) in [
        (exists, rename, "has no column \"thread\""),
        (within, rename, "has no column \"thread\""),
        (within, swap, "no longer means the column \"user\""),
    ] {
        let (world, app) = with_file(THREADS);
        attach(&world, json!({"posts": {"where": condition}}));
        app.execute_batch(migration).unwrap();
        assert_store_fails(&world, &delete("ida"), cause);
        world.fails_saying("export --subject ida", "invalid_input", cause);
        assert!(world.falls_short("check", "check_failed").to_string().contains("store_unreachable"));
        // Adding the same map again must not make the mistake its meaning.
        world.fails(&format!("{ADD} --map map.json"), "invalid_input");
        assert_eq!(count(&app, "posts"), 2);
    }
}

#[test]
fn a_migration_that_leaves_the_names_their_meaning_changes_nothing() {
    let (world, app) = with_file(&format!(
        "{THREADS} CREATE TABLE notes (spare, title, user); INSERT INTO notes VALUES (1, 2, 'ida')"
    ));
    attach(
        &world,
        json!({"notes": by_user(), "posts": {"where": "thread IN (SELECT thread FROM threads WHERE user = :subject)"}}),
    );
    let migration =
        "ALTER TABLE notes DROP spare; ALTER TABLE posts RENAME body TO text; ALTER TABLE threads ADD closed";
    app.execute_batch(migration).unwrap();
    assert_eq!(erase(&world, "ida")["rows_deleted"], json!({"notes": 1, "posts": 1}));
}

#[test]
fn the_schema_is_read_once_the_write_lock_is_held() {
    let (world, app) = with_file(
        "PRAGMA journal_mode = wal; CREATE TABLE notes (user, body); INSERT INTO notes VALUES ('ida', 'private')",
    );
    attach(&world, json!({"notes": by_user()}));
    app.execute_batch(
        "BEGIN IMMEDIATE; CREATE TABLE bin (body);
         CREATE TRIGGER late AFTER DELETE ON notes BEGIN INSERT INTO bin VALUES (old.body); END",
    )
    .unwrap();
    let erasing = world.spawn(&(delete("ida") + " --wait 60"));
    wait_until(|| count(&world.app(), "unfinished_erasures") == 1);
    app.execute_batch("COMMIT").unwrap();
    assert!(text(&assert_error(&erasing.wait_with_output().unwrap(), "store_failed")["message"]).contains("\"late\""));
    assert_eq!([count(&app, "notes"), count(&app, "bin")], [1, 0]);
}

#[test]
fn one_file_under_two_names_is_erased_as_one() {
    let (world, app) = with_file(THREADS);
    world.shell("ln -s app.db alias.db");
    let add = |name: &str, file: &str, lookup: &str, tables| {
        world.write("map.json", json!({"lookups": {"owners": lookup}, "tables": tables}).to_string());
        world.ok(&format!("store add {name} {file} --map map.json"));
    };
    let threads = json!({"threads": {"where": "rowid IN (SELECT at FROM owners WHERE user = :subject)"}});
    add("a", "app.db", "SELECT rowid AS at, user FROM threads", threads);
    let posts = json!({"posts": {"where": "thread IN (SELECT thread FROM owners WHERE user = :subject)"}});
    add("b", "alias.db", "SELECT thread, user FROM threads", posts);

    // If one of them cannot be erased, the other must keep the rows by which that one finds its own.
    app.execute_batch("ALTER TABLE posts RENAME TO away").unwrap();
    assert_store_fails(&world, &delete("ida"), "of the store b does not fit");
    app.execute_batch("ALTER TABLE away RENAME TO posts").unwrap();
    let receipt = world.delete_subject("ida");
    let deleted = [0, 1].map(|store| receipt["stores"][store]["rows_deleted"].clone());
    assert_eq!((deleted, &receipt["coverage"]), ([json!({"threads": 1}), json!({"posts": 1})], &json!("full")));
    assert_eq!(remaining(&app, "body", "posts"), "his");
}

#[test]
fn a_link_that_leads_elsewhere_fails_the_store_until_it_is_added_again() {
    let (world, _app) = with_file("CREATE TABLE notes (user); INSERT INTO notes VALUES ('usr_5')");
    world.shell("mv app.db old.db; ln -s old.db app.db");
    attach(&world, json!({"notes": by_user()}));
    world.shell("cp old.db new.db; ln -sf new.db app.db");
    assert_store_fails(&world, &delete("usr_5"), "now leads to");
    world.fails("scan absent", "io_error");
    assert_warns(&attach(&world, json!({"notes": by_user()})), "old.db");
    erase(&world, "usr_5");
    assert_eq!(world.files_with(&["usr_5"]), ["old.db"]);
}

#[test]
fn a_file_with_a_second_hard_link_is_not_written() {
    let (world, app) = with_file("CREATE TABLE notes (user); INSERT INTO notes VALUES ('ida')");
    attach(&world, json!({"notes": by_user()}));
    world.shell("ln app.db second.db");
    assert_store_fails(&world, &delete("ida"), "link");
    assert_eq!(count(&app, "notes"), 1);
}

#[test]
fn an_id_that_stays_in_a_sequence_makes_the_scrub_limited() {
    let (world, _app) = with_file(
        "CREATE TABLE chats (id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO chats VALUES (5550001), (5550002)",
    );
    attach(&world, json!({"chats": {"where": "id = :subject"}}));
    assert_eq!(world.delete_subject("5550001")["scrub"], "complete");
    let backup = world.read("ledger.db");
    let receipt = world.delete_subject("5550002");
    let show = format!("proof show {}", text(&receipt["forget_id"]));
    let proof = world.ok(&show);
    for document in [&receipt, &proof] {
        let store = &document["stores"][0];
        assert_eq!([&document["scrub"], &document["coverage"], &store["scrub"]], ["limited", "full", "limited"]);
        assert_eq!(store["out_of_reach"], json!(["sqlite_sequence"]));
    }
    assert!(world.prints(&show).contains("limited"));
    world.assert_sound();

    let verify = format!("proof verify proof.json --verifier-key {}", world.prints("log key"));
    world.write("proof.json", proof.to_string());
    world.ok(&verify);
    for (field, claim) in [("scrub", json!("complete")), ("scrub", json!(null)), ("out_of_reach", json!(["wal"]))] {
        let mut edited = proof.clone();
        edited[field] = claim;
        world.write("proof.json", edited.to_string());
        assert_eq!(world.fails(&verify, "verification_failed")["field"], field);
    }
    world.sql("UPDATE forget_receipts SET scrub = 'complete', scrub_limits = NULL");
    world.fails("log verify", "verification_failed");

    world.write("ledger.db", backup);
    world.ok("log replay --yes");
    assert_eq!(world.ok(&format!("receipt show {}", text(&receipt["forget_id"])))["scrub"], "limited");
}

#[test]
fn an_id_in_a_sequence_is_admitted_by_a_second_erasure_too() {
    let (world, _app) =
        with_file("CREATE TABLE chats (id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO chats VALUES (5550001)");
    attach(&world, json!({"chats": {"where": "id = :subject"}}));
    world.delete_subject("5550001");
    assert_eq!(erase(&world, "5550001")["out_of_reach"], json!(["sqlite_sequence"]));
}

#[test]
fn keys_that_only_the_primary_key_tells_apart_are_two_rows() {
    let (world, app) = with_file(
        "CREATE TABLE tags (tag COLLATE NOCASE, user, PRIMARY KEY (tag COLLATE BINARY)) WITHOUT ROWID;
         INSERT INTO tags VALUES ('Tea', 'ida'), ('tea', 'jon')",
    );
    attach(&world, json!({"tags": by_user()}));
    erase(&world, "ida");
    assert_eq!((count(&app, "tags"), count(&app, "tags WHERE user = 'jon'")), (1, 1));
}

#[test]
fn a_table_that_is_only_named_like_a_part_of_an_index_is_seen() {
    let (world, _app) = with_file(
        "CREATE TABLE notes (user); CREATE TABLE pages_content (user, body); INSERT INTO pages_content VALUES ('ida', 'private');
         CREATE VIRTUAL TABLE pages USING fts5(body, content=pages_content); INSERT INTO pages (pages) VALUES ('rebuild')",
    );
    assert_eq!(attach(&world, json!({"notes": by_user()}))["uncovered"], json!(["pages_content"]));
    attach(&world, json!({"pages_content": by_user()}));
    assert_eq!(world.delete_subject("ida")["scrub"], "complete");
    world.assert_gone("private");
}

#[test]
fn every_map_of_a_file_must_fit_before_any_erases() {
    let (world, app) = with_file("CREATE TABLE calls (user, callee); INSERT INTO calls VALUES ('ida', 'jon')");
    attach(&world, json!({"calls": by_user()}));
    world.write("other.json", json!({"tables": {"calls": {"where": "callee = :subject"}}}).to_string());
    world.ok("store add other app.db --map other.json");
    app.execute_batch("ALTER TABLE calls RENAME callee TO reached").unwrap();
    assert_store_fails(&world, &delete("ida"), "of the store other does not fit");
}

#[test]
fn a_key_that_does_not_cascade_is_not_followed() {
    let (world, app) = with_file(
        "CREATE TABLE notes (id PRIMARY KEY, user); INSERT INTO notes VALUES (1, 'ida');
         CREATE TABLE pins (user, note REFERENCES notes); INSERT INTO pins VALUES ('jon', 1)",
    );
    attach(&world, json!({"notes": by_user(), "pins": by_user()}));
    assert_store_fails(&world, &delete("ida"), "a foreign key of \"pins\"");
    assert_eq!(count(&app, "notes"), 1);
}
