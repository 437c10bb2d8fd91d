use rusqlite::Connection;
use serde_json::{Value, json};

use crate::world::*;

const ADD: &str = "store add app app.db";

fn with_file(script: &str) -> (World, Connection) {
    let world = World::new();
    let app = world.connect("app.db");
    app.execute_batch(script).unwrap();
    (world, app)
}

fn attach(world: &World, tables: Value) -> Value {
    world.write("map.json", json!({"tables": tables}).to_string());
    world.ok(&format!("{ADD} --map map.json"))
}

fn erase(world: &World, subject: &str) -> Value {
    world.delete_subject(subject)["stores"][0].clone()
}

fn by_user() -> Value {
    json!({"where": "user = :subject"})
}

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
fn a_foreign_key_or_trigger_in_the_way_is_named() {
    for (script, named) in [
        ("CREATE TABLE orders (note REFERENCES notes); INSERT INTO orders VALUES (1)", "a foreign key of \"orders\""),
        (
            "CREATE TABLE trash (body); CREATE TRIGGER keep AFTER DELETE ON notes BEGIN INSERT INTO trash VALUES (old.body); END",
            "the trigger \"keep\"",
        ),
        ("CREATE TRIGGER soft BEFORE DELETE ON notes BEGIN SELECT RAISE(IGNORE); END", "a trigger kept the row"),
        ("CREATE TRIGGER own AFTER DELETE ON notes BEGIN SELECT notify_app(); END", "notify_app"),
        (
            "CREATE TRIGGER back AFTER DELETE ON notes BEGIN INSERT INTO notes VALUES (NULL, old.user, old.body); END",
            "putting deleted rows back",
        ),
    ] {
        let (world, app) = with_file(&format!(
            "CREATE TABLE notes (id INTEGER PRIMARY KEY, user, body); INSERT INTO notes VALUES (1, 'a', 'x'); {script}"
        ));
        attach(&world, json!({"notes": by_user()}));
        world.fails_saying("forget subject a --mode delete --yes", "store_failed", named);
        assert_eq!(count(&app, "notes"), 1);
    }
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
fn a_history_that_the_delete_itself_writes_is_deleted_too() {
    let (world, _app) = with_file(
        "CREATE TABLE notes (user, body); CREATE TABLE trash (user, body); INSERT INTO notes VALUES ('a', 'private');
         CREATE TRIGGER keep AFTER DELETE ON notes BEGIN INSERT INTO trash VALUES (old.user, old.body); END",
    );
    attach(&world, json!({"notes": by_user(), "trash": by_user()}));
    erase(&world, "a");
    world.assert_gone("private");
}

#[test]
fn a_copy_that_a_trigger_makes_and_the_erasure_misses_is_no_success() {
    let table = "CREATE TABLE bin (note, user, body)";
    let by_parent = json!({"where": "note IN (SELECT id FROM notes WHERE user = :subject)"});
    let by_lookup = json!({"where": "rowid IN (SELECT at FROM owners WHERE user = :subject)"});
    for (bin, rule, is_request) in [
        (table.to_owned(), by_parent.clone(), false),
        // The copy takes the rowid of this row, which goes first.
        (format!("{table}; INSERT INTO bin VALUES (1, 'a', 'older')"), by_parent.clone(), false),
        ("CREATE VIRTUAL TABLE bin USING fts5(note, user, body)".to_owned(), by_parent, false),
        (table.to_owned(), by_lookup, false),
        (table.to_owned(), by_user(), true),
    ] {
        let (world, app) = with_file(&format!(
            "CREATE TABLE notes (id INTEGER PRIMARY KEY, user, body); INSERT INTO notes VALUES (1, 'a', 'private');
             {bin};
             CREATE TRIGGER keep AFTER DELETE ON notes BEGIN INSERT INTO bin VALUES (old.id, old.user, old.body); END"
        ));
        let tables = json!({"notes": {"where": "user = :subject", "id_column": "id"}, "bin": rule});
        let lookups = json!({"owners": "SELECT rowid AS at, user FROM bin"});
        world.write("map.json", json!({"lookups": lookups, "tables": tables}).to_string());
        world.ok(&format!("{ADD} --map map.json"));
        let erasure = if is_request {
            format!("request approve {} --yes", world.request("app.notes", "1"))
        } else {
            "forget subject a --mode delete --yes".to_owned()
        };
        world.fails_saying(&erasure, "store_failed", "the trigger \"keep\"");
        assert_eq!((count(&app, "notes"), count(&app, "bin WHERE body = 'private'")), (1, 0));

        app.execute_batch("DROP TRIGGER keep").unwrap();
        world.ok(&erasure);
        world.assert_gone("private");
    }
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

fn remaining(app: &Connection, column: &str, table: &str) -> String {
    app.query_row(&format!("SELECT group_concat({column}, ' ' ORDER BY rowid) FROM {table}"), [], |row| row.get(0))
        .unwrap()
}

#[test]
fn langgraph_threads_go_whole_unless_shared() {
    let (world, app) = with_file(
        r#"CREATE TABLE checkpoints (thread_id TEXT, metadata BLOB); CREATE TABLE writes (thread_id TEXT);
           INSERT INTO checkpoints SELECT column1, CAST(column2 AS BLOB) FROM (VALUES ('own', '{"user_id": 42}'), ('own', '{}'),
               ('both', '{"user_id": "42"}'), ('both', '{"user_id": "7"}'), ('chat-42', '{}'), ('chat-421', '{}'), ('stray', NULL));
           INSERT INTO writes SELECT DISTINCT thread_id FROM checkpoints"#,
    );
    assert_eq!(world.ok(&format!("{ADD} --preset langgraph-checkpoints"))["rows_without_subject"], 6);
    let report = erase(&world, "42");
    assert_eq!(
        [&report["rows_deleted"], &report["rows_shared"]],
        [&json!({"checkpoints": 2, "writes": 1}), &json!({"checkpoints": 2, "writes": 1})]
    );
    assert_eq!(
        world.ok(&format!("{ADD} --preset langgraph-checkpoints --pattern chat-{{subject}}"))["rows_without_subject"],
        2
    );
    erase(&world, "42");
    assert_eq!(remaining(&app, "thread_id", "writes"), "both chat-421 stray");
}

#[test]
fn a_langgraph_namespace_is_matched_label_by_label() {
    let (world, app) = with_file(
        "CREATE TABLE store (prefix TEXT); INSERT INTO store VALUES ('m.a_'), ('m.a_.x'), ('m.ab'), ('m.a_b'), ('m.ab.c'), ('n.a_')",
    );
    world.ok(&format!("{ADD} --preset langgraph-store --pattern m.{{subject}}"));
    world.fails_saying("forget subject AB --mode delete --yes", "ambiguous_subject", "\"ab\"");
    assert_eq!(
        [erase(&world, "ab.c")["rows_deleted"].clone(), erase(&world, "a_")["rows_deleted"].clone()],
        [json!({}), json!({"store": 2})]
    );
    assert_eq!(remaining(&app, "prefix", "store"), "m.ab m.a_b m.ab.c n.a_");
}

#[test]
fn a_mem0_scope_is_matched_with_its_escapes() {
    let (world, app) = with_file(
        "CREATE TABLE history (memory_id); CREATE TABLE messages (id, session_scope);
         INSERT INTO messages VALUES (1, 'agent_id=x&user_id=a%26b%3D%25'), (2, 'user_id=a'), (3, 'agent_id=a'), (4, 'user_id=ab'), (5, 'run_id=user_id%3Da')",
    );
    assert_eq!(world.ok(&format!("{ADD} --preset mem0-history"))["rows_without_subject"], 2);
    erase(&world, "a");
    assert_eq!(remaining(&app, "id", "messages"), "1 3 4 5");
    erase(&world, "a&b=%");
    assert_eq!(remaining(&app, "id", "messages"), "3 4 5");
}

#[test]
fn the_agno_preset_covers_tables_made_later_but_not_the_applications_own() {
    let (world, app) = with_file(
        "CREATE TABLE agno_schema_versions (table_name); CREATE TABLE orders (user_id); INSERT INTO orders VALUES ('a')",
    );
    world.ok(&format!("{ADD} --preset agno"));
    app.execute_batch(
        "CREATE TABLE agno_memories AS SELECT 'a' AS user_id; CREATE TABLE my_sessions AS SELECT 'a' AS user_id;
         INSERT INTO agno_schema_versions VALUES ('my_sessions')",
    )
    .unwrap();
    let report = erase(&world, "a");
    assert_eq!(
        [&report["rows_deleted"], &report["uncovered"]],
        [&json!({"agno_memories": 1, "my_sessions": 1}), &json!(["orders"])]
    );
}
