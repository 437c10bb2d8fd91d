//! A scrub that runs after its erasure is complete only if it has checked that the erased rows are still gone.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

const EARLIER_WORDING: &str = "INSERT INTO notes VALUES ('n1', 'eva', 'as first written', NULL)";

fn with_note(condition: &str) -> (World, Connection) {
    let (world, app) = with_file(
        "CREATE TABLE notes (id PRIMARY KEY, user, body, at); INSERT INTO notes VALUES ('n1', 'eva', 'reworded', '2020-01-01')",
    );
    attach(&world, json!({"notes": {"where": condition, "id_column": "id", "time": "at"}}));
    (world, app)
}

fn first_receipt(world: &World) -> Value {
    let id = text(&world.ok("receipt list")["receipts"][0]["forget_id"]);
    world.ok(&format!("receipt show {id}"))
}

#[track_caller]
fn assert_scrub_is_limited(world: &World, reason: &str) {
    world.ok("scrub");
    let receipt = first_receipt(world);
    assert_eq!(receipt["scrub"], "limited");
    assert_eq!(receipt["stores"][0]["out_of_reach"], json!([reason]));
    world.ok("log verify");
}

#[test]
fn any_row_under_an_erased_id_limits_the_scrub() {
    for meanwhile in ["receipt list", "hold add eva --reason case", "subject readmit eva"] {
        let (world, app) = with_note("user = :subject");
        world.ok(&delete("eva --defer-scrub"));
        app.execute_batch(EARLIER_WORDING).unwrap();
        world.ok(meanwhile);
        assert_scrub_is_limited(&world, "rows_under_erased_id");
    }
}

#[test]
fn erasing_the_id_again_lets_the_scrub_complete() {
    for condition in ["user = :subject", "user || ',' = :subject || ','"] {
        let (world, app) = with_note(condition);
        world.ok(&delete("eva --defer-scrub"));
        app.execute_batch(EARLIER_WORDING).unwrap();
        world.delete_subject("eva");
        assert_eq!(first_receipt(&world)["scrub"], "complete");
    }
}

#[test]
fn a_row_under_an_erased_key_limits_the_scrub_and_is_reported_until_the_key_is_readmitted() {
    let (world, app) = with_note("user = :subject");
    world.ok(&format!("{} --defer-scrub", approval(&world, "app.notes", "n1")));
    app.execute_batch(EARLIER_WORDING).unwrap();
    assert_scrub_is_limited(&world, "rows_under_erased_id");
    assert_eq!(world.falls_short("check", "check_failed")["problems"][0]["type"], "subject_returned");
    world.ok("subject readmit n1");
    world.ok("check");

    world.ok(&approval(&world, "app.notes", "n1"));
    app.execute_batch(&EARLIER_WORDING.replace("first", "once")).unwrap();
    world.falls_short("check", "check_failed");
}

#[test]
fn a_scrub_that_cannot_check_says_why() {
    for (condition, meanwhile, reason) in [
        ("user = :subject", "store remove app", "not_checked:store_removed"),
        ("user = :subject", "init --rekey", "not_checked:key_lost"),
        ("user || ',' = :subject || ','", "receipt list", "not_checked:subjects_not_listed"),
    ] {
        let (world, _app) = with_note(condition);
        world.ok(&delete("eva --defer-scrub"));
        world.ok(meanwhile);
        assert_scrub_is_limited(&world, reason);
    }
}

#[test]
fn a_policy_run_with_nothing_due_finishes_the_last_runs_scrub() {
    let (world, _app) = with_note("user = :subject");
    world.ok("policy toggle purge-store:app --enabled true");
    world.ok("policy run --yes --defer-scrub");
    assert_eq!(world.ok("policy run --yes")["count"], 0);
    assert_eq!(first_receipt(&world)["scrub"], "complete");
    world.assert_gone("reworded");
}

#[test]
fn a_dry_run_foresees_the_limit_of_the_scrub() {
    let (world, _app) =
        with_file("CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO users VALUES (1), (88)");
    attach(&world, json!({"users": {"where": "id = :subject"}}));
    assert_eq!(world.ok(&delete("1 --dry-run"))["stores"][0]["out_of_reach"], json!([]));
    let foreseen = world.ok(&delete("88 --dry-run"))["stores"][0].clone();
    assert_eq!(foreseen["out_of_reach"], json!(["sqlite_sequence"]));
    assert_eq!(foreseen["scrub"], erase(&world, "88")["scrub"]);
}

#[test]
fn a_purged_row_that_is_back_in_an_earlier_wording_limits_the_scrub() {
    let (world, app) = with_note("user = :subject");
    world.ok("policy toggle purge-store:app --enabled true");
    world.ok("policy run --yes --defer-scrub");
    app.execute_batch(&EARLIER_WORDING.replace("NULL", "'2019-01-01'")).unwrap();
    world.ok("policy set purge-store:app --after 36500d");
    assert_scrub_is_limited(&world, "rows_under_erased_id");
}

#[test]
fn a_pruned_row_that_is_back_in_an_earlier_wording_limits_the_scrub() {
    let (world, app) = with_file("CREATE TABLE notes (user, body); INSERT INTO notes VALUES (NULL, 'reworded')");
    attach(&world, json!({"notes": {"where": "user = :subject", "orphans": "user IS NULL"}}));
    world.ok("store prune app --yes --defer-scrub");
    app.execute_batch("INSERT INTO notes VALUES (NULL, 'as first written')").unwrap();
    assert_scrub_is_limited(&world, "rows_under_erased_id");
}

#[test]
fn a_short_list_of_facts_that_is_killed_in_its_scrub_gets_no_second_receipts() {
    let world = World::with_sample();
    world.write("list", format!("{ALLERGY}\n{HOURS}\n"));
    let line = "forget fact --from-file list --mode delete --yes --wait 60";
    let reader = world.app();
    reader.execute_batch("BEGIN; SELECT * FROM facts").unwrap();
    let mut erasing = world.spawn(line);
    wait_until(|| count(&world.app(), "forget_receipts") == 2);
    erasing.kill().unwrap();
    erasing.wait().unwrap();
    drop(reader);
    world.ok(line);
    assert_eq!(world.ok("receipt list")["count"], 2);
    assert_eq!(first_receipt(&world)["scrub"], "complete");
}
