//! Stored times that have no offset.

use chrono::{TimeDelta, Utc};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

/// What a clock that is `hours` ahead of UTC shows now.
fn clock(hours: i64) -> String {
    (Utc::now() + TimeDelta::hours(hours)).format("%F %T").to_string()
}

fn with_talks(zone: Value) -> (World, Connection) {
    let (world, app) = with_file("CREATE TABLE talks (id TEXT PRIMARY KEY, user TEXT, at TEXT)");
    let map = json!({"zone": zone, "tables": {"talks": {"where": "user = :subject", "time": "at"}}});
    world.ok(&adding(&world, "app", &map));
    (world, app)
}

/// Writes a talk for each clock, named after its hours.
fn write_talks(app: &Connection, clocks: &[i64]) {
    for &hours in clocks {
        app.execute("INSERT INTO talks VALUES (?1, 'ann', ?2)", [hours.to_string(), clock(hours)]).unwrap();
    }
}

#[test]
fn a_purge_takes_a_row_only_if_it_is_old_enough_in_every_possible_zone() {
    for (zone, left) in
        [(json!(null), "-17 -8 -1 8"), (json!("UTC"), "-1 8"), (json!("-08:00"), "-8 -1 8"), (json!("Asia/Tokyo"), "8")]
    {
        let (world, app) = with_talks(zone.clone());
        write_talks(&app, &[-19, -17, -8, -1, 8]);
        world.ok("policy set purge-store:app --after 6h");
        world.ok("policy toggle purge-store:app --enabled true");
        world.ok("policy run --yes");
        assert_eq!(remaining(&app, "id", "talks"), left, "{zone}");
    }
}

#[test]
fn a_replay_calls_a_row_neither_older_nor_newer_if_that_depends_on_its_zone() {
    let (world, app) = with_talks(json!(null));
    write_talks(&app, &[-100]);
    erase(&world, "ann");
    write_talks(&app, &[-13, -8, 8, 15]);
    let replayed = world.ok("log replay --yes");
    assert_eq!(remaining(&app, "id", "talks"), "-8 8 15");
    let replayed = replayed.to_string();
    for count in [r#""rows_undated":{"talks":2}"#, r#""rows_newer":{"talks":1}"#] {
        assert!(replayed.contains(count), "{replayed}");
    }
}

#[test]
fn an_unknown_zone_is_refused() {
    let (world, _app) = with_file("CREATE TABLE talks (user TEXT, at TEXT)");
    let map = json!({"tables": {"talks": {"where": "user = :subject", "time": "at", "zone": "local"}}});
    world.fails_saying(&adding(&world, "app", &map), "invalid_input", "Europe/Stockholm");
}
