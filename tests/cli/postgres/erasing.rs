//! Every command reaches a database through the one path.

use serde_json::json;

use super::server::*;
use crate::world::*;

#[test]
fn a_plan_an_export_a_scan_and_a_proof_agree_with_the_erasure() {
    let (server, world) = with_notes(
        "CREATE TABLE files (note int REFERENCES notes ON DELETE CASCADE, content bytea);
         INSERT INTO files VALUES (1, '\\xff00'::bytea || 'hazelnuts'), (3, NULL);",
    );
    let others = world.prints("export --subject usr_7");
    let export = world.prints("export --subject usr_42");
    assert!(
        export.contains(r#""table":"files","row":{"note":1,"content":{"$base64":"/wBoYXplbG51dHM="}}"#),
        "{export}"
    );
    let found = world.falls_short("scan hazelnuts", "text_found");
    let in_store = found["findings"].as_array().unwrap().iter().filter(|finding| finding["path"] == server.url());
    assert_eq!(Vec::from_iter(in_store.map(|finding| text(&finding["column"]))), ["content", "body", "body"]);

    let plan = world.ok(DRY_RUN);
    assert_eq!(server.count("notes"), 3);
    let receipt = world.ok(FORGET);
    assert_eq!(deleted(&receipt), &json!({"files": 1, "notes": 2}));
    assert_eq!(deleted(&plan), deleted(&receipt));
    let store = &receipt["stores"][0];
    assert_eq!([&receipt["scrub"], &store["scrub"]], ["limited", "vacuumed"]);
    assert_eq!(store["out_of_reach"], json!(["replicas", "server_logs", "wal"]));
    assert_eq!(store["uncovered"], json!(["files"]));

    let proof = world.prints(&format!("--json proof show {}", text(&receipt["forget_id"])));
    assert!(export.lines().all(|line| proof.contains(&leaf(line))));
    world.ok("scan hazelnuts");
    world.ok("check");
    world.assert_sound();
    server.run(&["psql", "-d", "app", "-c", "VACUUM FULL"]);
    assert_eq!(world.prints("export --subject usr_7"), others);
}

#[test]
fn a_list_reads_each_table_a_few_times_however_long_it_is() {
    let server = Server::new();
    server.sql(
        "CREATE TABLE notes AS SELECT n AS id, 'u' || n % 400 AS author FROM generate_series(1, 4000) n;
         CREATE TABLE tags AS SELECT id AS note FROM notes; ANALYZE",
    );
    let world = server.attached(&json!({"tables": {
        "notes": {"where": "author = :subject"},
        "tags": {"where": "note IN (SELECT id FROM notes WHERE author = :subject)"},
    }}));
    world.write("ids", String::from_iter((0..300).map(|number| format!("u{number}\n"))));
    let erased = world.ok("forget subject --from-file ids --mode delete --yes");
    let receipts = erased["receipts"].as_array().unwrap();
    assert_eq!(receipts.len(), 300);
    assert!(receipts.iter().all(|receipt| deleted(receipt) == &json!({"notes": 10, "tags": 10})));
    assert_eq!((server.count("notes"), server.count("tags")), (1000, 1000));
    server.await_row("(SELECT FROM pg_stat_activity HAVING every(application_name <> 'forgetctl')) AS quiet");
    assert_eq!(server.count("pg_stat_user_tables WHERE vacuum_count = 1 AND seq_tup_read < 30 * 4000"), 2);
}

#[test]
fn held_and_shared_rows_stay_and_a_request_takes_what_belongs_to_its_row() {
    let server = Server::new();
    server.sql(
        "CREATE TABLE mail (id uuid PRIMARY KEY, sender text, recipient text, is_public bool);
         CREATE TABLE parts (mail uuid, body text);
         INSERT INTO mail VALUES ('00000001-0000-4000-8000-000000000000', 'usr_42', 'usr_7', false),
             ('00000002-0000-4000-8000-000000000000', 'usr_42', NULL, true),
             ('00000003-0000-4000-8000-000000000000', NULL, 'usr_42', false),
             ('00000004-0000-4000-8000-000000000000', 'usr_9', NULL, false), (gen_random_uuid(), NULL, NULL, false);
         INSERT INTO parts SELECT id, 'text' FROM mail WHERE sender = 'usr_9' UNION SELECT gen_random_uuid(), 'lost'",
    );
    let world = server.attached(&json!({"tables": {
        "mail": {"where": "sender = :subject OR recipient = :subject", "shared": "is_public", "id_column": "id"},
        "parts": {
            "where": "mail IN (SELECT id FROM mail WHERE sender = :subject)",
            "belongs_to": {"table": "mail", "on": {"mail": "id"}},
        },
    }}));
    world.ok("hold add usr_7 --reason lawsuit");
    let receipt = world.ok(FORGET);
    let store = &receipt["stores"][0];
    for count in ["rows_deleted", "rows_held", "rows_shared"] {
        assert_eq!(store[count], json!({"mail": 1}), "{count}");
    }
    assert_eq!(store["rows_without_subject"], json!({"mail": 1, "parts": 1}));
    assert_eq!(receipt["coverage"], "partial");

    let request = world.request("app.mail", &format!("{} --id no-uuid", uuid(4)));
    world.ok(&format!("request approve {request} --yes"));
    assert_eq!((server.count("mail"), server.count("parts WHERE body = 'text'")), (3, 0));
    world.ok("hold release usr_7");
    assert_eq!(deleted(&world.ok("store prune app --yes")), &json!({"parts": 1}));
}

#[test]
fn a_request_may_not_take_two_peoples_rows_and_another_spelling_is_noticed() {
    let server = Server::new();
    server.sql(&format!("{NOTES} INSERT INTO notes VALUES (4, 'Ann', 'walnuts'), (5, 'ÉVA', '')"));
    let world = server.attached(&json!({"tables": {"notes": {"where": "author = :subject", "id_column": "body"}}}));
    for subject in ["ann", "éva"] {
        world.fails(&format!("forget subject {subject} --mode delete --yes"), "ambiguous_subject");
    }
    let refusal = world.json("request create --keyspace app.notes --reason asked --id walnuts");
    let refusal = match refusal.status.success() {
        true => world.json(&format!("request approve {} --yes", text(&parse(&refusal.stdout)["id"]))),
        false => refusal,
    };
    assert!(stderr(&refusal).contains("not all one subject's"), "{}", stderr(&refusal));
    assert_eq!(server.count("notes"), 5);
}

#[test]
fn other_spellings_are_found_by_stepping_through_an_index() {
    let server = Server::new();
    server.sql(
        "CREATE TABLE notes AS SELECT n AS id, (ARRAY['Ann', 'Bob', 'Zoe', NULL])[n % 4 + 1] AS author
         FROM generate_series(1, 4000) n; CREATE INDEX ON notes (author)",
    );
    server.sql("VACUUM ANALYZE notes");
    let world = server.attached(&notes_map());
    for subject in ["ann", "bob", "zoe"] {
        world.fails(&format!("forget subject {subject} --mode delete --yes"), "ambiguous_subject");
    }
}

#[test]
fn partitions_and_heirs_are_erased_and_a_materialized_view_is_named() {
    let server = Server::new();
    server.sql(
        "CREATE TABLE notes (id int, author text, body text) PARTITION BY HASH (id);
         CREATE TABLE notes_0 PARTITION OF notes FOR VALUES WITH (MODULUS 2, REMAINDER 0);
         CREATE TABLE notes_1 PARTITION OF notes FOR VALUES WITH (MODULUS 2, REMAINDER 1);
         INSERT INTO notes SELECT n, CASE WHEN n % 3 = 0 THEN 'usr_42' ELSE 'usr_7' END FROM generate_series(1, 30) n;
         CREATE TABLE logs (author text); CREATE TABLE old_logs (extra text) INHERITS (logs);
         INSERT INTO logs VALUES ('usr_7'), ('usr_42'); INSERT INTO old_logs VALUES ('usr_42', 'hazelnuts'), ('usr_7', '');
         CREATE SCHEMA reports; CREATE MATERIALIZED VIEW reports.authors AS SELECT 1 FROM notes; ANALYZE",
    );
    let by_author = json!({"where": "author = :subject"});
    let world = World::with_sample();
    world.ok(&format!(
        "{} --scrub rewrite",
        server.adding(&world, &json!({"tables": {"notes": by_author, "logs": by_author}}))
    ));
    assert!(world.prints("export --subject usr_42").contains(r#""extra":"hazelnuts""#));
    let receipt = world.ok(FORGET);
    assert_eq!(deleted(&receipt), &json!({"logs": 1, "notes": 10, "old_logs": 1}));
    assert_eq!(receipt["stores"][0]["uncovered"], json!(["reports.authors"]));
    assert_eq!((server.count("notes WHERE author = 'usr_7'"), server.count("logs WHERE author = 'usr_7'")), (20, 2));
    assert_eq!(server.files_with("usr_42"), [""; 0]);
    world.fails_saying(
        &server.adding(&world, &json!({"tables": {"notes_0": by_author}})),
        "invalid_input",
        "partition",
    );
}

#[test]
fn row_level_security_and_missing_rights_fail_the_plan_and_the_erasure() {
    let (server, world) = with_notes("");
    let fails = |cause| {
        world.fails_saying(DRY_RUN, "store_failed", cause);
        world.fails_saying(FORGET, "store_failed", cause);
        assert_eq!(server.count("notes"), 3);
    };
    server.sql("ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    fails("row-level security");
    world.fails_saying("export --subject usr_42", "store_failed", "row-level security");
    assert!(!world.run("scan walnuts").status.success());
    server.as_admin("ALTER ROLE app BYPASSRLS; REVOKE DELETE ON notes FROM app");
    fails("permission denied");
    server.as_admin("GRANT DELETE ON notes TO app");
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
}

#[test]
fn every_other_spelling_is_counted_in_any_collation() {
    for collation in ["default", "C", "und-x-icu"] {
        let server = Server::new();
        server.sql(&format!(
            "CREATE TABLE notes (id int, author text COLLATE \"{collation}\"); CREATE INDEX ON notes (author);
             INSERT INTO notes SELECT n, 'usr_' || n % 500 FROM generate_series(1, 10000) n;
             INSERT INTO notes SELECT 0, unnest(ARRAY['USR_42', ' usr_42', 'usr_42 ', 'uſr_42', 'ｕsr_42', 'usr_42é', '']);
             ANALYZE"
        ));
        assert_eq!(server.attached(&notes_map()).ok(FORGET)["other_spellings"], 5, "{collation}");
    }
}
