//! A receipt admits all that it left.

use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

const CHATS: &str = "CREATE TABLE chats (id INTEGER PRIMARY KEY, user, folder REFERENCES folders); CREATE TABLE folders (id PRIMARY KEY);
    CREATE TABLE lines (chat REFERENCES chats, body);
    INSERT INTO chats VALUES (1, 'ida', NULL), (2, 'jon', 404); INSERT INTO lines VALUES (1, 'hers'), (2, 'his');";

fn with_chats(more: &str) -> (World, rusqlite::Connection) {
    let (world, app) = with_file(&format!("{CHATS} {more}"));
    attach(
        &world,
        json!({"chats": by_user(), "lines": {"where": "chat IN (SELECT id FROM chats WHERE user = :subject)"}}),
    );
    (world, app)
}

#[test]
fn each_kind_of_leftover_makes_the_coverage_partial_and_is_refused_on_demand() {
    for (more, field, left) in [
        ("INSERT INTO chats VALUES (3, NULL, NULL)", "rows_without_subject", json!({"chats": 1})),
        ("INSERT INTO lines VALUES (NULL, 'stray'), (9, 'orphan')", "rows_without_subject", json!({"lines": 2})),
        ("INSERT INTO folders VALUES (1)", "uncovered", json!(["folders"])),
        (
            "CREATE TABLE shapes (id PRIMARY KEY, outline) WITHOUT ROWID; CREATE INDEX nearby ON shapes (outline) WHERE 0;
             INSERT INTO shapes VALUES (1, 2); PRAGMA writable_schema = ON;
             UPDATE sqlite_schema SET sql = 'CREATE INDEX nearby ON shapes (their_function(outline))' WHERE name = 'nearby'",
            "uncovered",
            json!(["shapes"]),
        ),
    ] {
        let (world, _app) = with_chats(more);
        world.add_facts("default", "ida", 1);
        let before = (world.read("app.db"), world.export(), world.read(AUDIT_LOG));
        for flags in ["--require-full", "--require-full --dry-run"] {
            world.fails_saying(&format!("{} {flags}", delete("ida")), "partial_coverage", "the store app");
        }
        assert!((world.read("app.db"), world.export(), world.read(AUDIT_LOG)) == before);

        let receipt = world.delete_subject("ida");
        let proof = world.ok(&format!("proof show {}", text(&receipt["forget_id"])));
        for document in [&receipt, &proof] {
            assert_eq!([&document["coverage"], &document["scrub"], &document["stores"][0][field]], [&json!("partial"), &json!("complete"), &left]);
        }
        assert_warns(&receipt, "the store app");
    }
}

#[test]
fn a_full_erasure_passes_on_demand_and_is_counted_once() {
    let (world, _app) = with_chats("");
    let receipt = world.ok(&(delete("ida") + " --require-full"));
    assert_eq!(
        [&receipt["coverage"], &receipt["stores"][0]["rows_deleted"]],
        [&json!("full"), &json!({"chats": 1, "lines": 1})]
    );
    assert_eq!(receipt.get("warnings"), None);
    world.remove("app.db");
    world.fails_saying(&(delete("jon") + " --require-full"), "partial_coverage", "would fail");
}

#[test]
fn a_store_that_turns_partial_after_the_check_is_not_erased() {
    let (world, app) = with_chats("PRAGMA journal_mode = wal");
    app.execute_batch("BEGIN IMMEDIATE; INSERT INTO folders VALUES (1)").unwrap();
    let erasing = world.spawn(&(delete("ida") + " --require-full --wait 60"));
    wait_until(|| count(&world.app(), "unfinished_erasures") == 1);
    app.execute_batch("COMMIT").unwrap();
    assert_error(&erasing.wait_with_output().unwrap(), "store_failed");
    assert_eq!(count(&app, "chats"), 2);
}

#[test]
fn what_stays_in_the_ledger_or_is_not_reached_is_partial_too() {
    let world = World::with_sample();
    let coverage = |line: &str| text(&world.ok(&format!("{line} --mode delete --dry-run"))["coverage"]);
    let fact = format!("forget fact {ALLERGY}");
    assert_eq!(
        [coverage(&fact), coverage(&format!("{fact} --cascade")), coverage("forget subject usr_42")],
        ["partial", "full", "full"]
    );
    world.sql("CREATE TABLE cache (text); INSERT INTO cache VALUES (1)");
    assert_eq!(coverage("forget subject usr_42"), "partial");
    world.sql("DROP TABLE cache");
    crate::stores::attach_notes(&world, "app");
    world.fails_saying(
        &format!("{fact} --cascade --mode delete --yes --require-full"),
        "partial_coverage",
        "does not reach the store app",
    );
}

#[test]
fn another_fact_from_the_same_event_is_counted_unless_it_goes_too() {
    let world = World::with_sample();
    world.sql(&format!("UPDATE facts SET source_event_ids = json_array(upper('{ALLERGY_EVENT}')) WHERE id = '{CITY}'"));
    world.write("ids", format!("{ALLERGY}\n{CITY}"));
    let both = world.ok("forget fact --from-file ids --mode delete --cascade --dry-run");
    assert_eq!(both["receipts"][0]["remaining"].get("facts"), None);
    let receipt = world.ok(&format!("forget fact {ALLERGY} --mode delete --cascade --yes"));
    assert_eq!([&receipt["remaining"]["facts"], &receipt["coverage"]], [&json!(1), &json!("partial")]);
    assert_warns(&receipt, "1 other fact");
    assert_eq!(world.ok(&format!("forget fact {CITY} --mode delete --cascade --yes"))["remaining"].get("facts"), None);
}

#[test]
fn another_spelling_that_keeps_its_data_is_counted() {
    let (world, _app) = with_file(
        r#"CREATE TABLE notes (meta); INSERT INTO notes VALUES ('{"by": "zoë"}'), ('{"by": "ZOË "}'), ('{"by": "zoëy"}');
           CREATE TABLE logins (user COLLATE NOCASE); INSERT INTO logins VALUES ('Ida'), ('ida')"#,
    );
    attach(&world, json!({"notes": {"where": "meta ->> 'by' = :subject"}, "logins": by_user()}));
    world.add_facts("default", "Zoë", 1);
    let receipt = world.delete_subject("zoë");
    assert_eq!(receipt["other_spellings"], 2);
    assert_warns(&receipt, r#"like \"ZOË \", \"Zoë\", whose data stays"#);
    assert_eq!(world.delete_subject("ida").get("warnings"), None);
}

#[test]
fn a_prune_takes_the_orphans_and_no_row_that_has_an_owner() {
    let (world, app) = with_chats(
        "INSERT INTO lines VALUES (9, 'private'), (NULL, 'stray');
         CREATE TABLE mail (user, chat REFERENCES chats, body); INSERT INTO mail VALUES ('jon', 9, 'own'), (NULL, 2, 'by chat')",
    );
    let lines = json!({"where": "chat IN (SELECT id FROM chats WHERE user = :subject)"});
    let mail = json!({"where": "user = :subject OR chat IN (SELECT id FROM chats WHERE user = :subject)"});
    assert_eq!(attach(&world, json!({"chats": by_user(), "lines": lines, "mail": mail}))["rows_without_subject"], 2);
    world.fails("store prune app", "confirmation_required");
    world.fails("store prune other --yes", "store_not_found");
    let plan = world.ok("store prune app --dry-run");
    assert_eq!([&plan["records"][0]["keyspace"], &plan["records"][0]["key"]], ["app.lines", "3"]);

    let receipt = world.ok("store prune app --yes");
    assert_eq!(
        [&receipt["proof_hash"], &receipt["stores"][0]["rows_deleted"]],
        [&plan["proof_hash"], &json!({"lines": 1})]
    );
    assert_eq!([count(&app, "chats"), count(&app, "lines"), count(&app, "mail")], [2, 3, 2]);
    world.assert_gone("private");
    assert_eq!(world.ok(&format!("proof show {}", text(&receipt["forget_id"])))["target_ids"], json!(["app"]));
    let left = r#"the store app has 1 row of "lines" without a subject, which may be anyone's"#;
    assert_eq!(world.ok("store prune app --yes")["warnings"], json!([left]));
    world.assert_sound();
}

#[test]
fn under_four_eyes_a_prune_is_a_request() {
    let (world, app) = with_chats("INSERT INTO lines VALUES (9, 'orphan')");
    crate::stores::attach_notes(&world, "other");
    world.ok("policy toggle four-eyes");
    world.fails("store prune app --yes", "approval_required");
    world.fails("request create --keyspace orphans --id app other --reason tidy", "invalid_request");
    let receipt = world.ok(&(approval(&world, "orphans", "app") + " --actor second"))["receipt"].clone();
    assert_eq!((receipt["stores"].as_array().unwrap().len(), count(&app, "lines")), (1, 2));
}

#[test]
fn a_disable_knows_of_data_that_only_a_store_has() {
    let (world, _app) = with_chats("");
    let warnings = |subject: &str| world.ok(&format!("forget subject {subject} --mode disable"))["warnings"].clone();
    assert_eq!(warnings("ida"), json!(["disabling does not reach stores: app"]));
    assert_eq!(warnings("nobody")[0], "the subject has no data in this project");
}

#[test]
fn people_are_told_first_what_was_left_and_what_to_type() {
    let (world, app) = with_chats("");
    let plan = world.prints(&(delete("ida") + " --dry-run"));
    assert!(
        plan.starts_with("Dry run: nothing was changed. The real run would leave nothing in the ledger and 1 store."),
        "{plan}"
    );
    assert!(plan.lines().any(|line| line.split_whitespace().eq(["app.chats", "1"])), "{plan}");
    assert!(world.prints(&delete("ida")).starts_with(
        "Erased from the ledger and 1 store; a search found nothing of theirs left.\n  Next  forgetctl proof show "
    ));

    app.execute_batch("INSERT INTO lines VALUES (9, 'orphan')").unwrap();
    world.write("ids", "\nnobody\njon");
    let list = world.prints("forget subject --from-file ids --mode delete --yes");
    assert!(
        list.starts_with("Erased from the ledger and 1 store; some data was left.\n  Next  forgetctl store prune app"),
        "{list}"
    );
    let rows: Vec<Vec<_>> = list.lines().rev().take(2).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(
        rows.iter().map(|row| [row[0], row[1], row[4]]).collect::<Vec<_>>(),
        [["3", "jon", "2"], ["2", "nobody", "0"]]
    );
}

#[test]
fn a_coverage_cannot_be_edited_in_a_proof() {
    let (world, _app) = with_chats("INSERT INTO folders VALUES (1)");
    let proof = world.ok(&format!("proof show {}", text(&world.delete_subject("ida")["forget_id"])));
    for claim in [json!("full"), Value::Null] {
        let mut edited = proof.clone();
        edited["coverage"] = claim;
        world.write("proof.json", edited.to_string());
        world.fails(
            &format!("proof verify proof.json --verifier-key {}", world.prints("log key")),
            "verification_failed",
        );
    }
}

const ROOMS: &str = "
    CREATE TABLE rooms (id PRIMARY KEY, user); INSERT INTO rooms VALUES (1, 'ida'), (2, 'jon');
    CREATE TABLE lines (room, body); INSERT INTO lines VALUES (1, 'a'), (2, 'b'), (3, 'lost')";

#[test]
fn rows_that_have_lost_their_owner_are_counted_however_the_join_is_spelt_or_else_uncovered() {
    for (found, is_counted) in [
        ("EXISTS (SELECT 1 FROM rooms WHERE id = room AND user = :subject)", true),
        ("lines.room IN (SELECT r.id FROM rooms r WHERE r.user = :subject)", true),
        ("room = (SELECT id FROM rooms WHERE user = :subject)", true),
        ("(SELECT user FROM rooms WHERE id = room) = :subject", true),
        ("EXISTS (SELECT 1 FROM rooms WHERE id = room AND :subject IN (user))", false),
    ] {
        let (world, _app) = with_file(ROOMS);
        attach(&world, json!({"rooms": by_user(), "lines": {"where": found}}));
        let report = erase(&world, "ida");
        let expected = if is_counted { [json!({"lines": 1}), json!([])] } else { [json!({}), json!(["lines"])] };
        assert_eq!([report["rows_without_subject"].clone(), report["uncovered"].clone()], expected, "{found}");
    }
}

#[test]
fn an_empty_owner_is_no_subject_and_a_prune_says_that_it_left_the_row() {
    let (world, _app) = with_file("CREATE TABLE notes (user); INSERT INTO notes VALUES ('ida'), (''), (0)");
    attach(&world, json!({"notes": by_user()}));
    assert_eq!(erase(&world, "ida")["rows_without_subject"], json!({"notes": 1}));
    let pruned = world.prints("store prune app --yes");
    assert!(pruned.contains("some data may be left") && !pruned.contains("store prune"), "{pruned}");
}

#[test]
fn a_prune_leaves_a_row_with_a_dangling_key_that_still_has_an_owner_or_a_parent() {
    let by_room = json!({"where": "room IN (SELECT id FROM rooms WHERE user = :subject)"});
    let by_either = "rowid IN (SELECT l.rowid FROM lines l LEFT JOIN rooms r ON r.id = room WHERE r.user = :subject OR author = :subject)";
    for (rule, other_map) in [
        (json!({"where": "room IN (SELECT id FROM all_rooms WHERE user = :subject)"}), None),
        (json!({"where": by_either}), None),
        (by_room, Some(json!({"where": "author = :subject"}))),
        (json!({"id_column": "rowid"}), None),
    ] {
        let (world, app) = with_file(
            "PRAGMA foreign_keys = OFF; CREATE TABLE rooms (id PRIMARY KEY, user); CREATE TABLE old_rooms (id PRIMARY KEY, user);
             CREATE VIEW all_rooms AS SELECT * FROM rooms UNION ALL SELECT * FROM old_rooms; INSERT INTO old_rooms VALUES (1, 'ida');
             CREATE TABLE lines (room REFERENCES rooms, moved_from REFERENCES old_rooms, author);
             INSERT INTO lines VALUES (1, 1, 'ida'), (2, NULL, NULL)",
        );
        attach(&world, json!({"rooms": by_user(), "lines": rule}));
        if let Some(rule) = other_map {
            world.write("other.json", json!({"tables": {"lines": rule}}).to_string());
            world.ok("store add other app.db --map other.json");
        }
        world.ok("store prune app --yes");
        assert_eq!(count(&app, "lines WHERE room = 1"), 1, "{rule}");
    }
}

/// The second chat has no member left, and so no subject reaches its line.
pub const MEMBERS: &str = "
    CREATE TABLE chats (id int PRIMARY KEY); INSERT INTO chats VALUES (1), (2);
    CREATE TABLE members (chat int REFERENCES chats, member text); INSERT INTO members VALUES (1, 'usr_7');
    CREATE TABLE lines (chat int REFERENCES chats); INSERT INTO lines VALUES (1), (2);";
pub const BY_MEMBER: &str = "chat IN (SELECT id FROM chats JOIN members ON members.chat = id WHERE member = :subject)";

#[test]
fn a_row_whose_parent_has_lost_its_owner_is_counted() {
    let (world, _app) = with_file(MEMBERS);
    attach(&world, json!({"lines": {"where": BY_MEMBER}}));
    assert_eq!(erase(&world, "ida")["rows_without_subject"], json!({"lines": 1}));

    let (world, _app) =
        with_file(&format!("{MEMBERS} ALTER TABLE chats ADD who; UPDATE chats SET who = 'jon' WHERE id = 1"));
    let lines = json!({"where": "chat IN (SELECT id FROM chats WHERE who = :subject)"});
    attach(&world, json!({"chats": {"personal": false}, "lines": lines}));
    assert_eq!(erase(&world, "ida")["rows_without_subject"], json!({"lines": 1}));
}
