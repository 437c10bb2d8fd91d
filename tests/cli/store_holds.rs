//! A held subject's rows stay, by every path.

use serde_json::json;

use crate::app::*;
use crate::world::*;

#[test]
fn a_row_that_is_also_a_held_subjects_stays_until_the_release() {
    let (world, app) = with_file(
        "CREATE TABLE calls (id INTEGER PRIMARY KEY, caller, callee); CREATE TABLE audio (call REFERENCES calls ON DELETE CASCADE);
         INSERT INTO calls VALUES (1, 'ida', 'jon'), (2, 'ida', NULL); INSERT INTO audio VALUES (1), (2)",
    );
    let audio = json!({"where": "call IN (SELECT id FROM calls WHERE caller = :subject)"});
    attach(&world, json!({"calls": {"where": "caller = :subject OR callee = :subject"}, "audio": audio}));
    world.ok("hold add jon --reason dispute");
    world.fails_saying(&(delete("ida") + " --require-full"), "partial_coverage", "legal hold");
    let receipt = world.delete_subject("ida");
    let report = &receipt["stores"][0];
    assert_eq!([&report["rows_held"], &report["rows_shared"]], [&json!({"calls": 1}), &json!({})]);
    assert_eq!((&receipt["coverage"], report.get("holds_unchecked")), (&json!("partial"), None));
    assert_eq!(remaining(&app, "id", "calls"), "1");
    assert!(!world.delete_subject("ida")["warnings"].to_string().contains("no data"));
    world.ok("hold release jon");
    assert_eq!(world.delete_subject("ida")["coverage"], "full");
}

#[test]
fn a_parent_stays_if_its_deletion_would_take_change_or_strand_a_held_row() {
    for action in ["CASCADE", "SET NULL", "RESTRICT"] {
        let (world, app) = with_file(&format!(
            "CREATE TABLE forums (id PRIMARY KEY, user); CREATE TABLE posts (id PRIMARY KEY, user, forum REFERENCES forums);
             CREATE TABLE replies (user, post REFERENCES posts ON DELETE {action});
             INSERT INTO forums VALUES (1, 'ida'), (2, 'ida'); INSERT INTO posts VALUES (1, 'ida', 1), (2, 'ida', 2);
             INSERT INTO replies VALUES ('jon', 1), ('ida', 1)"
        ));
        attach(&world, json!({"forums": by_user(), "posts": by_user(), "replies": by_user()}));
        world.ok("hold add jon --reason dispute");
        let report = erase(&world, "ida");
        assert_eq!(report["rows_held"], json!({"forums": 1, "posts": 1}), "{action}");
        assert_eq!(report["rows_deleted"], json!({"forums": 1, "posts": 1, "replies": 1}));
        assert_eq!(remaining(&app, "user || post", "replies"), "jon1");
    }
}

#[test]
fn a_hold_covers_the_ownerless_rows_that_hang_from_the_subjects() {
    let (world, app) = with_file(
        "CREATE TABLE notes (id PRIMARY KEY, user); INSERT INTO notes VALUES (1, 'jon'), (2, 'ida');
         CREATE TABLE links (id, a REFERENCES notes ON DELETE CASCADE, b REFERENCES notes ON DELETE CASCADE); INSERT INTO links VALUES (9, 1, 2)",
    );
    attach(&world, json!({"notes": by_user(), "links": {"id_column": "id"}}));
    world.ok("hold add jon --reason dispute");
    assert_eq!(erase(&world, "ida")["rows_held"], json!({"notes": 1}));
    world.fails(&approval(&world, "app.links", "9"), "legal_hold");
    assert_eq!(count(&app, "links"), 1);
}

#[test]
fn a_hold_in_another_project_protects_its_rows_of_the_same_file() {
    let (world, app) = with_file(
        "CREATE TABLE sales (id, buyer, seller); INSERT INTO sales VALUES (1, 'ida', 'jon'), (2, 'ida', 'kim')",
    );
    for project in ["buyer", "seller"] {
        let rule = json!({"where": format!("{project} = :subject"), "id_column": "id"});
        world.write("map.json", json!({"tables": {"sales": rule}}).to_string());
        world.ok(&format!("store add {project} app.db --map map.json --project {project}"));
    }
    world.ok("hold add jon --reason dispute --project seller");
    let (erasure, request) = (delete("ida") + " --project buyer", approval(&world, "buyer.sales", "1"));

    // A map that no longer fits cannot show which rows its holds cover.
    app.execute_batch("ALTER TABLE sales RENAME seller TO vendor").unwrap();
    assert_store_fails(&world, &erasure, "of the store seller does not fit");
    world.fails_saying(&request, "invalid_input", "of the store seller does not fit");
    app.execute_batch("ALTER TABLE sales RENAME vendor TO seller").unwrap();
    world.fails(&request, "legal_hold");
    assert_eq!(world.ok(&erasure)["stores"][0]["rows_held"], json!({"sales": 1}));

    // Without holds, another project's map is no concern.
    world.ok("hold release jon --project seller");
    app.execute_batch("ALTER TABLE sales RENAME seller TO vendor").unwrap();
    assert_eq!(world.ok(&erasure)["stores"][0]["rows_deleted"], json!({"sales": 1}));
}

#[test]
fn rows_whose_owner_cannot_be_told_stay_while_any_hold_stands() {
    let (world, _app) = with_file(
        "CREATE TABLE notes (id, user); INSERT INTO notes VALUES (1, 'ida'), (2, NULL);
         CREATE TABLE log (id); INSERT INTO log VALUES (1), (2)",
    );
    let notes = json!({"where": "user = :subject", "id_column": "id", "orphans": "user IS NULL"});
    attach(&world, json!({"notes": notes, "log": {"id_column": "id"}}));
    world.ok(&approval(&world, "app.log", "1"));
    world.ok("hold add jon --reason dispute");
    for keyspace in ["app.log", "app.notes"] {
        world.fails(&approval(&world, keyspace, "2"), "legal_hold");
    }
    assert_eq!(world.ok("store prune app --yes")["stores"][0]["rows_held"], json!({"notes": 1}));
    world.ok(&approval(&world, "app.notes", "1"));
}

#[test]
fn a_row_named_like_a_held_subjects_fact_stays() {
    let (world, app) = with_file("CREATE TABLE log (memory)");
    let fact = world.add_facts("default", "jon", 1);
    app.execute("INSERT INTO log VALUES (?1)", [&fact]).unwrap();
    app.execute_batch("CREATE TABLE notes (user)").unwrap();
    attach(&world, json!({"notes": by_user(), "log": {"id_column": "memory"}}));
    world.ok("hold add jon --reason dispute");
    world.fails_saying(&approval(&world, "app.log", &fact), "legal_hold", "\"jon\"");
}

#[test]
fn a_hold_that_lost_its_id_covers_every_row_until_its_subject_is_named_again() {
    let (world, _app) = with_file("CREATE TABLE notes (id, user); INSERT INTO notes VALUES (1, 'ida'), (2, 'jon')");
    // A plain comparison would let the replay find the id in the store.
    attach(&world, json!({"notes": {"where": ":subject IN (user)", "id_column": "id"}}));
    let backup = world.read("ledger.db");
    world.ok("hold add jon --reason dispute");
    world.write("ledger.db", backup);
    world.ok("log replay --yes");
    world.fails_saying(&approval(&world, "app.notes", "2"), "legal_hold", "lost its subject's id");
    assert_eq!(erase(&world, "ida")["rows_held"], json!({"notes": 1}));
    world.ok("hold add jon --reason dispute");
    assert_eq!(erase(&world, "ida")["rows_deleted"], json!({"notes": 1}));
}

#[test]
fn a_hold_that_comes_while_the_erasure_waits_stops_it() {
    for (first, held) in [("app", "jon"), ("a", "ida")] {
        let (world, app) = with_file("CREATE TABLE calls (caller, callee); INSERT INTO calls VALUES ('ida', 'jon')");
        attach(&world, json!({"calls": {"where": ":subject IN (caller, callee)"}}));
        crate::stores::attach_notes(&world, "a");
        let lock = world.connect(&format!("{first}.db"));
        lock.execute_batch("BEGIN IMMEDIATE").unwrap();
        let erasing = world.spawn(&(delete("ida") + " --wait 60"));
        wait_until(|| count(&world.app(), "unfinished_erasures") == 1);
        world.ok(&format!("hold add {held} --reason dispute"));
        drop(lock);
        let output = erasing.wait_with_output().unwrap();
        // It may have read the holds only after that one came.
        if held == "ida" || !output.status.success() {
            assert!(text(&assert_error(&output, "store_failed")["message"]).contains("legal hold"));
        }
        assert_eq!(count(&app, "calls"), 1);
    }
}

#[test]
fn the_rows_through_which_a_held_row_is_found_wait_with_it() {
    let found = "room IN (SELECT id FROM rooms WHERE user = :subject) OR user = :subject";
    let tied = json!({"where": found, "belongs_to": {"table": "rooms", "on": {"room": "id"}}});
    for (rule, rooms_held) in [(tied, 1), (json!({"where": found}), 2)] {
        let (world, app) = with_file(
            "CREATE TABLE rooms (id, user); INSERT INTO rooms VALUES (1, 'ida'), (2, 'ida');
             CREATE TABLE lines (room, user); INSERT INTO lines VALUES (1, 'jon'), (2, NULL)",
        );
        attach(&world, json!({"rooms": by_user(), "lines": rule}));
        world.ok("hold add jon --reason dispute");
        assert_eq!(erase(&world, "ida")["rows_held"], json!({"lines": 1, "rooms": rooms_held}));
        world.ok("hold release jon");
        assert_eq!(erase(&world, "ida")["rows_deleted"], json!({"lines": 1, "rooms": rooms_held}));
        assert_eq!(count(&app, "lines") + count(&app, "rooms"), 0);
    }
}

#[test]
fn under_a_hold_no_cascade_takes_rows_without_an_owner() {
    let (world, _app) = with_file(
        "CREATE TABLE notes (id PRIMARY KEY, user, at); INSERT INTO notes VALUES (1, 'ida', '2020-01-01');
         CREATE TABLE remarks (note REFERENCES notes ON DELETE CASCADE, author); INSERT INTO remarks VALUES (1, 'jon')",
    );
    attach(&world, json!({"notes": {"where": "user = :subject", "time": "at"}}));
    let held = || world.ok(&(delete("ida") + " --dry-run"))["stores"][0]["rows_held"].clone();
    assert_eq!(held(), json!({}));
    world.ok("hold add jon --reason dispute");
    assert_eq!(held(), json!({"notes": 1}));
    world.ok("policy toggle purge-store:app --enabled true");
    assert_eq!(world.ok("policy run --yes")["skipped_held"], 2);
}

#[test]
fn a_hold_is_not_passed_over_because_its_stores_map_no_longer_fits() {
    let (world, app) = with_file("CREATE TABLE calls (user, callee); INSERT INTO calls VALUES ('ida', 'jon')");
    attach(&world, json!({"calls": by_user()}));
    world.write("other.json", json!({"tables": {"calls": {"where": "callee = :subject"}}}).to_string());
    world.ok("store add other app.db --map other.json --project other");
    app.execute_batch("ALTER TABLE calls RENAME callee TO reached").unwrap();
    let forget = delete("ida") + " --project default";
    world.ok(&format!("{forget} --dry-run"));
    world.ok("hold add jon --reason dispute --project other");
    assert_store_fails(&world, &forget, "of the store other does not fit");
}

#[test]
fn rows_that_point_at_each_other_stay_or_go_together() {
    let (world, app) = with_file(
        "CREATE TABLE posts (id PRIMARY KEY, user, next REFERENCES posts ON DELETE CASCADE);
         INSERT INTO posts VALUES (1, 'ida', 2), (2, 'ida', 1), (3, 'jon', 1), (4, 'ida', 5), (5, 'ida', 4);
         CREATE TABLE pins (id PRIMARY KEY, post REFERENCES posts ON DELETE SET NULL, twin REFERENCES pins);
         INSERT INTO pins VALUES (1, 4, 1)",
    );
    attach(&world, json!({"posts": by_user()}));
    world.ok("hold add jon --reason dispute");
    let report = erase(&world, "ida");
    assert_eq!((&report["rows_held"], report.get("holds_unchecked")), (&json!({"posts": 2}), None));
    assert_eq!(remaining(&app, "id", "posts"), "1 2 3");
}
