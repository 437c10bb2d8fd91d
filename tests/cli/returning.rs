//! Erased people who have data again.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::app::*;
use crate::people::{ANN, bodies, with_users};
use crate::world::*;

const REPLAY: &str = "log replay --yes";

/// A world as `with_users` makes it, and a function that puts files back as they were.
fn backed_up() -> (World, impl Fn(&World, &[&str])) {
    let (world, _) = with_users("");
    let copy = World::copy_of(world.folder());
    (world, move |world: &World, names: &[&str]| names.iter().for_each(|name| world.write(name, copy.read(name))))
}

fn says(world: &World, user: &str, body: &str, at: Option<String>) {
    world.connect("chat.db").execute("INSERT INTO messages VALUES (NULL, ?1, ?2, ?3)", (user, body, at)).unwrap();
}

#[track_caller]
fn returned(world: &World) -> Value {
    let problems = world.falls_short("check", "check_failed")["problems"].clone();
    assert_eq!(
        (problems.as_array().unwrap().len(), &problems[0]["type"]),
        (1, &json!("subject_returned")),
        "{problems}"
    );
    problems[0].clone()
}

#[test]
fn a_restored_store_is_noticed_and_erased_again_without_the_id() {
    for restored in [&["chat.db"][..], &["app.db"], &["app.db", "chat.db"]] {
        let (world, restore) = backed_up();
        let first = world.delete_subject(ANN);
        assert_eq!(world.ok(REPLAY)["count"], 0);
        restore(&world, restored);
        assert_eq!(returned(&world)["id"], first["forget_id"]);
        assert_eq!(world.ok("log replay --dry-run")["count"], 1);
        let again = &world.ok(REPLAY)["receipts"][0];
        assert_eq!((&again["replay_of"]["forget_id"], &again["scrub"]), (&first["forget_id"], &json!("complete")));
        assert_eq!(again["coverage"], "full");
        [ANN, "usr_42", "chat_9001", "hazelnuts"].iter().for_each(|text| world.assert_gone(text));
        assert_eq!(bodies(&world), "walnuts");
        world.ok("check");
        world.assert_sound();
    }
}

#[test]
fn a_ledger_and_a_store_that_are_restored_together_are_replayed_together() {
    let (world, restore) = backed_up();
    world.delete_subject(ANN);
    restore(&world, &["ledger.db", "chat.db"]);
    assert_eq!(world.ok(REPLAY)["not_replayed"], json!([]));
    world.assert_gone("hazelnuts");
    world.ok("check");
    world.assert_sound();
}

#[test]
fn what_was_written_since_stays_and_is_reported_until_the_person_is_readmitted() {
    let (world, restore) = backed_up();
    world.add_facts("default", "usr_42", 1);
    world.write("export", world.export());
    world.delete_subject(ANN);
    restore(&world, &["chat.db"]);
    says(&world, "usr_42", "almonds", Some(ago(TimeDelta::zero())));
    says(&world, "chat_9001", "pecans", None);
    let store = &world.ok(REPLAY)["receipts"][0]["stores"][1];
    assert_eq!(
        [&store["rows_deleted"], &store["rows_newer"], &store["rows_undated"]].map(|rows| &rows["messages"]),
        [2, 1, 1]
    );
    assert_eq!(bodies(&world), "walnuts almonds pecans");
    assert!(text(&returned(&world)["message"]).contains("2 rows in the store chat"));
    let again = world.ok(REPLAY);
    assert_eq!((&again["count"], &again["returned"][0]["type"]), (&json!(0), &json!("subject_returned")));

    world.fails("subject readmit usr_7", "subject_not_found");
    world.ok("subject readmit chat_9001 --exact");
    returned(&world);
    assert_eq!(world.ok("import export")["skipped_erased"], 1);
    world.ok(&format!("subject readmit {ANN}"));
    assert_eq!(world.ok("import export")["imported"], 1);
    world.ok("check");
    assert_eq!(world.ok(REPLAY)["count"], 0);

    world.delete_subject("usr_42");
    assert_eq!(world.ok("import export")["skipped_erased"], 1);
    world.add_facts("default", "usr_42", 1);
    assert!(text(&returned(&world)["message"]).contains("1 row in the ledger"));
    world.assert_sound();
}

#[test]
fn a_replay_spares_a_person_who_is_held_by_now() {
    let (world, restore) = backed_up();
    world.delete_subject(ANN);
    restore(&world, &["app.db", "chat.db"]);
    world.ok("hold add usr_42 --reason case");
    assert_eq!(world.ok(REPLAY)["count"], 0);
    world.ok("hold release usr_42");
    returned(&world);
}

#[test]
fn one_erased_memory_is_erased_again_and_a_new_row_with_its_key_is_not() {
    let (world, restore) = backed_up();
    world.ok(&approval(&world, "chat.messages", "3"));
    says(&world, "usr_7", "almonds", Some(ago(TimeDelta::zero())));
    world.ok("check");
    restore(&world, &["chat.db"]);
    returned(&world);
    world.ok(REPLAY);
    assert_eq!(bodies(&world), "hazelnuts more hazelnuts");
}

#[test]
fn a_replay_that_stops_in_a_store_is_finished_by_the_next() {
    let (world, restore) = backed_up();
    world.delete_subject(ANN);
    restore(&world, &["app.db", "chat.db"]);
    let refuse = "CREATE TRIGGER no BEFORE DELETE ON messages BEGIN SELECT RAISE(ABORT, 'no'); END";
    world.connect("chat.db").execute_batch(refuse).unwrap();
    let stopped = world.falls_short(REPLAY, "store_failed");
    world.connect("chat.db").execute_batch("DROP TRIGGER no").unwrap();
    let finished = &world.ok(REPLAY)["receipts"][0];
    assert_eq!((&finished["forget_id"], &finished["leaf_count"]), (&stopped["receipts"][0]["forget_id"], &json!(3)));
    [ANN, "usr_42", "chat_9001"].iter().for_each(|text| world.assert_gone(text));
    world.ok("check");
}

#[test]
fn a_store_restored_before_a_deferred_scrub_is_not_complete() {
    let (world, restore) = backed_up();
    let shown = format!("receipt show {}", text(&world.ok(&delete("usr_42 --defer-scrub"))["forget_id"]));
    restore(&world, &["chat.db"]);
    world.fails_saying("scrub", "scrub_pending", "log replay");
    world.fails(&delete("usr_7"), "scrub_pending");
    assert_eq!(world.ok(&shown)["scrub"], "pending");
    world.ok(REPLAY);
    assert_eq!(world.ok(&shown)["scrub"], "complete");
    world.assert_gone("hazelnuts");
    world.ok("subject readmit usr_42");
}

#[test]
fn a_store_that_cannot_list_its_subjects_is_named_and_still_checked_before_its_scrub() {
    let (world, app) = with_file("CREATE TABLE notes (users, body); INSERT INTO notes VALUES (',ann,', 'hazelnuts')");
    drop(app);
    assert_eq!(attach(&world, json!({"notes": {"where": "users = ',' || :subject || ','"}}))["lists_subjects"], false);
    let backup = world.read("app.db");
    world.ok(&delete("ann --defer-scrub"));
    world.write("app.db", backup);
    world.fails_saying("scrub", "scrub_pending", "run the erasure again");
    assert_eq!(world.ok(REPLAY)["not_replayed"], json!(["app"]));
    world.delete_subject("ann");
    world.ok("check");
}
