//! An application's file, attached as the store `app`.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::world::*;

pub const ADD: &str = "store add app app.db";

pub fn with_file(script: &str) -> (World, Connection) {
    let world = World::new();
    let app = world.connect("app.db");
    app.execute_batch(script).unwrap();
    (world, app)
}

pub fn attach(world: &World, tables: Value) -> Value {
    world.ok(&adding(world, "app", &json!({"tables": tables})))
}

/// The command that attaches `NAME.db` with this map.
pub fn adding(world: &World, name: &str, map: &Value) -> String {
    world.write("map.json", map.to_string());
    format!("store add {name} {name}.db --map map.json")
}

pub fn erase(world: &World, subject: &str) -> Value {
    world.delete_subject(subject)["stores"][0].clone()
}

pub fn by_user() -> Value {
    json!({"where": "user = :subject"})
}

pub fn remaining(app: &Connection, column: &str, table: &str) -> String {
    app.query_row(&format!("SELECT group_concat({column}, ' ' ORDER BY rowid) FROM {table}"), [], |row| row.get(0))
        .unwrap()
}

pub fn delete(subject: &str) -> String {
    format!("forget subject {subject} --mode delete --yes")
}

/// Files a request for rows, and returns the command that approves it.
pub fn approval(world: &World, keyspace: &str, ids: &str) -> String {
    format!("request approve {} --yes", world.request(keyspace, ids))
}

#[track_caller]
pub fn assert_warns(document: &Value, part: &str) {
    assert!(document["warnings"].to_string().contains(part), "{part:?} is not in {}", document["warnings"]);
}

/// The dry run must fail as the real run does.
#[track_caller]
pub fn assert_store_fails(world: &World, line: &str, cause: &str) {
    world.fails_saying(&format!("{line} --dry-run"), "store_failed", cause);
    world.fails_saying(line, "store_failed", cause);
}
