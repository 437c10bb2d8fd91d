//! Retention in stores.

use chrono::{TimeDelta, Utc};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

pub const TALKS: &str = "
    CREATE TABLE talks (id TEXT PRIMARY KEY, owner TEXT);
    CREATE TABLE turns (talk TEXT REFERENCES talks ON DELETE CASCADE, body TEXT, at TEXT);";
pub const RUN: &str = "policy run --yes";

pub fn talks_map() -> Value {
    json!({"tables": {
        "talks": {"where": "owner = :subject", "id_column": "id"},
        "turns": {"where": "talk IN (SELECT id FROM talks WHERE owner = :subject)", "time": "at"},
    }})
}

pub fn days_ago(days: i64) -> String {
    ago(TimeDelta::days(days))
}

/// A conversation whose turns say `said-<id>`, of a user named like it.
pub fn talk(id: &str, times: &[&str]) -> String {
    let turns =
        String::from_iter(times.iter().map(|at| format!("INSERT INTO turns VALUES ('{id}', 'said-{id}', '{at}');")));
    format!("INSERT INTO talks VALUES ('{id}', '{id}'); {turns}")
}

pub fn turn_on(world: &World) {
    world.ok("policy set purge-store:app --after 90d");
    world.ok("policy toggle purge-store:app --enabled true");
}

fn purging(talks: &[String]) -> (World, Connection) {
    let (world, app) = with_file(&format!("{TALKS} {}", talks.concat()));
    assert_eq!(world.ok(&adding(&world, "app", &talks_map()))["expiring"], json!(["talks"]));
    turn_on(&world);
    (world, app)
}

#[test]
fn idle_conversations_go_whole_and_the_held_and_undated_are_counted() {
    let (old, new) = (&*days_ago(200), &*days_ago(2));
    let (world, app) = purging(&[
        talk("idle", &[old, old]),
        talk("revived", &[old, new]),
        talk("held", &[old]),
        talk("odd", &[old, "last spring"]),
    ]);
    world.ok("hold add held --reason case");
    assert_eq!(world.ok("policy run --dry-run")["receipts"][0]["records"].as_array().unwrap().len(), 3);
    let result = world.ok(RUN);
    let (receipt, store) = (&result["receipts"][0], &result["receipts"][0]["stores"][0]);
    assert_eq!((&receipt["policy"], &receipt["scrub"]), (&json!("purge-store:app"), &json!("complete")));
    assert_eq!(store["rows_deleted"], json!({"talks": 1, "turns": 2}));
    assert_eq!(store["rows_held"], json!({"talks": 1, "turns": 1}));
    assert_eq!(store["rows_undated"], json!({"talks": 1, "turns": 2}));
    assert_eq!(remaining(&app, "talk", "turns"), "revived revived held odd odd");
    world.assert_gone("said-idle");

    let again = world.ok(RUN);
    assert_eq!([&again["count"], &again["skipped_held"], &again["skipped_undated"]], [0, 2, 3]);
    world.ok(&format!("proof show {}", text(&receipt["forget_id"])));
    world.assert_sound();
}

#[test]
fn a_time_means_what_the_application_meant() {
    let cutoff = Utc::now() - TimeDelta::days(90);
    for (hours, is_due) in [(-3, true), (3, false)] {
        let time = cutoff + TimeDelta::hours(hours);
        let in_zone = |hours| time.with_timezone(&chrono::FixedOffset::east_opt(hours * 3_600).unwrap()).to_rfc3339();
        let spellings = [
            in_zone(-11),
            in_zone(13),
            // Without an offset, the clock may be 12 hours behind UTC.
            (time - TimeDelta::hours(12)).format("%Y-%m-%d %H:%M:%S").to_string(),
            time.timestamp().to_string(),
            format!("{}.25", time.timestamp()),
            time.timestamp_millis().to_string(),
        ];
        let (world, app) =
            purging(&Vec::from_iter(spellings.iter().enumerate().map(|(id, at)| talk(&id.to_string(), &[at]))));
        assert_eq!(world.ok(RUN)["skipped_undated"], 0);
        assert_eq!(count(&app, "talks"), if is_due { 0 } else { 6 });
    }
    let never_old = ["", "0", "17", "-1", "03/04/2020", "20200304", "2460000.5"];
    let (world, app) =
        purging(&Vec::from_iter(never_old.iter().enumerate().map(|(id, at)| talk(&id.to_string(), &[at]))));
    assert_eq!((&world.ok(RUN)["skipped_undated"], count(&app, "talks")), (&json!(14), 7));
}

#[test]
fn many_conversations_go_in_portions_under_one_receipt() {
    let times = [days_ago(100), days_ago(1)];
    let (world, app) = purging(&Vec::from_iter((0..1_500).map(|id| talk(&id.to_string(), &[&times[id % 3 / 2]]))));
    let receipt = &world.ok(RUN)["receipts"][0];
    assert_eq!(receipt["stores"][0]["rows_deleted"], json!({"talks": 1_000, "turns": 1_000}));
    assert_eq!((&receipt["leaf_count"], count(&app, "turns")), (&json!(2_000), 500));
}

#[test]
fn the_rule_is_off_at_first_and_does_not_pass_to_another_store_of_its_name() {
    let (world, app) = purging(&[talk("idle", &[&days_ago(200)])]);
    world.ok("init --rekey");
    let rule = || world.ok("policy list")["policies"].as_array().unwrap().last().unwrap().clone();
    assert_eq!((&rule()["id"], &rule()["enabled"]), (&json!("purge-store:app"), &json!(true)));
    world.assert_sound();
    world.ok("store remove app");
    world.fails("policy toggle purge-store:app", "policy_not_found");
    world.ok(&adding(&world, "app", &talks_map()));
    assert_eq!((&world.ok(RUN)["stores_not_reached"], count(&app, "talks")), (&json!(["app"]), 1));
    world.assert_sound();
    world.sql("UPDATE policy_settings SET enabled = 1");
    world.fails("log verify", "verification_failed");
}

#[test]
fn a_purge_that_fails_is_finished_by_the_next_run() {
    let (world, app) = purging(&[talk("idle", &[&days_ago(200)])]);
    app.execute_batch("CREATE TRIGGER no BEFORE DELETE ON turns BEGIN SELECT RAISE(ABORT, 'no'); END").unwrap();
    let stopped = world.falls_short(RUN, "store_failed");
    world.fails("check", "check_failed");
    app.execute_batch("DROP TRIGGER no").unwrap();
    assert_eq!(world.ok(RUN)["receipts"][0]["forget_id"], stopped["receipts"][0]["forget_id"]);
    world.assert_gone("said-idle");
    world.ok("check");
    world.remove("app.db");
    world.fails(RUN, "store_failed");
}

#[test]
fn a_table_of_people_does_not_expire_with_their_conversations() {
    let old = days_ago(200);
    let (world, app) = with_file(&format!(
        "CREATE TABLE users (id TEXT PRIMARY KEY, joined);
         CREATE TABLE notes (id INTEGER PRIMARY KEY, user REFERENCES users ON DELETE CASCADE, at);
         INSERT INTO users VALUES ('ann', '{old}'); INSERT INTO notes VALUES (1, 'ann', '{old}')"
    ));
    attach(
        &world,
        json!({"users": {"where": "id = :subject", "time": "joined"}, "notes": {"where": "user = :subject", "time": "at"}}),
    );
    turn_on(&world);
    world.ok(RUN);
    assert_eq!((count(&app, "users"), count(&app, "notes")), (1, 0));
}

#[test]
fn a_store_restored_before_the_scrub_of_its_purge_is_not_complete() {
    let (world, app) = purging(&[talk("idle", &[&days_ago(200)])]);
    drop(app);
    let backup = world.read("app.db");
    world.ok(&format!("{RUN} --defer-scrub"));
    world.write("app.db", backup);
    world.fails_saying("scrub", "scrub_pending", "are back");
    world.ok(RUN);
    world.ok("check");
    world.assert_gone("said-idle");
}
