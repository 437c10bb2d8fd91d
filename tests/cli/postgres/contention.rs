//! An application that works beside the erasure.

use serde_json::json;

use super::server::*;
use crate::world::*;

#[test]
fn a_lock_is_waited_for_no_longer_than_asked_and_only_on_the_subjects_rows() {
    let (server, world) = with_notes("");
    let mut holder = server.session("BEGIN; SELECT FROM notes WHERE id = 2 FOR UPDATE");
    let process: i32 = holder.query_one("SELECT pg_backend_pid()", &[]).unwrap().get(0);
    let erasure = world.spawn(&format!("--wait 1 {FORGET}"));
    server.await_blocked();
    server.sql("SET lock_timeout = 100; UPDATE notes SET body = 'pecans' WHERE id = 3");
    let error = assert_error(&erasure.wait_with_output().unwrap(), "store_failed");
    assert!(text(&error["message"]).contains(&format!("the session {process} holds a lock")), "{error}");

    holder.batch_execute("LOCK notes").unwrap();
    world.fails_saying(&format!("--wait 0.2 {FORGET}"), "store_failed", "holds a lock");
    holder.batch_execute("ROLLBACK").unwrap();
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
}

#[test]
fn a_deadlock_or_a_concurrent_update_is_named_and_nothing_is_missed() {
    let (server, world) = with_notes("");
    server.as_admin("GRANT SET ON PARAMETER deadlock_timeout TO app; ALTER ROLE app SET deadlock_timeout = '2s'");
    for (next, cause) in [
        ("UPDATE notes SET body = 'edited' WHERE id = 1; COMMIT", "deadlock detected"),
        ("COMMIT", "changed a row meanwhile"),
    ] {
        server.sql("CLUSTER notes USING notes_pkey");
        let mut rival =
            server.session("SET deadlock_timeout = '50s'; BEGIN; UPDATE notes SET body = 'edited' WHERE id = 2");
        let erasure = world.spawn(&format!("--wait 30 {FORGET}"));
        server.await_blocked();
        rival.batch_execute(next).unwrap();
        let error = assert_error(&erasure.wait_with_output().unwrap(), "store_failed");
        assert!(text(&error["message"]).contains(cause), "{error}");
        assert_eq!(server.count("notes"), 3);
    }
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
}

#[test]
fn an_insert_in_flight_is_erased_too() {
    let (server, world) = with_notes("");
    let mut writer = server.session("BEGIN; INSERT INTO notes VALUES (4, 'usr_42', 'late hazelnuts')");
    let erasure = world.spawn(&format!("--wait 30 {FORGET}"));
    server.await_row("(SELECT FROM notes HAVING count(*) = 1) AS committed");
    writer.batch_execute("COMMIT").unwrap();
    assert_eq!(deleted(&parse(&erasure.wait_with_output().unwrap().stdout)), &json!({"notes": 3}));
    assert_eq!(server.count("notes"), 1);
    world.assert_sound();
}

#[test]
fn a_table_rewritten_under_the_snapshot_is_not_taken_for_empty() {
    let (server, world) = with_notes("");
    let mut migration = server.session("BEGIN; ALTER TABLE notes ALTER id TYPE bigint");
    // The survey of other spellings comes first, and gives up in its own time.
    let erasure = world.spawn(&format!("--wait 1 {FORGET}"));
    server.await_row(
        "pg_locks mine JOIN pg_locks awaited USING (pid) WHERE mine.locktype = 'advisory' AND NOT awaited.granted",
    );
    migration.batch_execute("COMMIT").unwrap();
    let error = assert_error(&erasure.wait_with_output().unwrap(), "store_failed");
    assert!(text(&error["message"]).contains("has rewritten \"notes\""), "{error}");
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
}

#[test]
fn an_insert_that_outlasts_the_wait_leaves_the_erasure_unfinished() {
    let (server, world) = with_notes("");
    let mut writer = server.session("BEGIN; INSERT INTO notes VALUES (4, 'usr_42', 'late hazelnuts')");
    world.fails_saying(&format!("--wait 0.1 {FORGET}"), "store_failed", "is still writing");
    writer.batch_execute("COMMIT").unwrap();
    world.fails("scrub", "store_failed");
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 3}));
    assert_eq!((server.count("notes"), &world.ok("receipt list")["count"]), (1, &json!(1)));
}

#[test]
fn a_subjects_first_row_is_erased_though_it_was_in_flight() {
    let (server, world) = with_notes("DELETE FROM notes WHERE author = 'usr_42'");
    let mut writer = server.session("BEGIN; INSERT INTO notes VALUES (4, 'usr_42', 'late hazelnuts')");
    let erasure = world.spawn(&format!("--wait 30 {FORGET}"));
    server.await_row("pg_stat_activity WHERE application_name = 'forgetctl' AND query LIKE '%RowExclusiveLock%'");
    writer.batch_execute("COMMIT").unwrap();
    assert_eq!(deleted(&parse(&erasure.wait_with_output().unwrap().stdout)), &json!({"notes": 1}));
}
