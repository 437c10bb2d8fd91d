//! Erasures that stop between stores, and what finishes them.

use std::process::Child;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::app::{approval, delete};
use crate::stores::attach_notes;
use crate::world::*;

fn with_two_stores() -> (World, Connection) {
    let world = World::with_sample();
    attach_notes(&world, "first");
    attach_notes(&world, "second");
    let second = world.connect("second.db");
    (world, second)
}

/// Runs the command while the second store is locked.
fn stop(world: &World, line: &str) -> Value {
    let lock = world.connect("second.db");
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    world.falls_short(&format!("{line} --wait 0"), "store_failed")
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

/// Kills a delete of usr_42 after it has noted the second store's rows, and before it marks the commit.
fn kill_in_doubt(world: &World, second: &Connection, commits: bool) {
    let ledger = world.app();
    second.execute_batch("BEGIN; SELECT * FROM notes").unwrap();
    let erasing = world.spawn(&(delete("usr_42") + " --wait 60"));
    wait_until(|| count(&ledger, "unfinished_leaves WHERE store = 'second'") == 1);
    if commits {
        ledger.execute_batch("BEGIN IMMEDIATE").unwrap();
        second.execute_batch("COMMIT").unwrap();
        wait_until(|| count(second, "notes") == 2);
        kill(erasing);
    } else {
        kill(erasing);
        second.execute_batch("COMMIT").unwrap();
    }
}

fn rows(receipt: &Value) -> [u64; 2] {
    [0, 1].map(|store| receipt["stores"][store]["rows_deleted"]["notes"].as_u64().unwrap_or(0))
}

fn receipts(world: &World) -> Vec<Value> {
    world.ok("receipt list")["receipts"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_all_finished(world: &World) {
    for receipt in receipts(world) {
        assert_eq!([&receipt["status"], &receipt["scrub"]], ["ok", "complete"]);
    }
    assert_eq!(world.files_with(&["usr_42", "private"]), [""; 0]);
    assert_eq!(count(&world.app(), "commits_in_doubt") + count(&world.app(), "unfinished_leaves"), 0);
    world.ok("check");
    world.assert_sound();
}

#[test]
fn a_commit_that_was_refused_is_not_counted_whatever_becomes_of_its_rows() {
    let (world, second) = with_two_stores();
    second.execute_batch("BEGIN; SELECT * FROM notes").unwrap();
    world.fails(&(delete("usr_42") + " --wait 0"), "store_failed");
    second.execute_batch("COMMIT; DELETE FROM notes WHERE id IN ('key-1', 'key-3')").unwrap();
    assert_eq!(rows(&world.delete_subject("usr_42")), [3, 1]);
    assert_all_finished(&world);
}

#[test]
fn a_kill_on_either_side_of_a_stores_commit_leaves_true_counts() {
    let reuse_keys =
        "INSERT INTO notes (rowid, id, user) VALUES (1, 'a', 'usr_7'), (3, 'b', 'usr_7'), (5, 'c', 'usr_42')";
    for (commits, meanwhile, deleted) in [
        (false, "UPDATE notes SET body = body || '!'", 3),
        (false, "DELETE FROM notes WHERE id = 'key-1'", 2),
        (false, "REPLACE INTO notes SELECT * FROM notes", 3),
        (true, "", 3),
        (true, reuse_keys, 4),
        (true, "INSERT INTO notes (rowid, id, user) VALUES (1, 'a', 'usr_42'), (3, 'b', 'usr_42')", 5),
    ] {
        let (world, second) = with_two_stores();
        kill_in_doubt(&world, &second, commits);
        second.execute_batch(meanwhile).unwrap();
        assert_eq!(rows(&world.delete_subject("usr_42")), [3, deleted], "{meanwhile}");
        assert_all_finished(&world);
    }
}

#[test]
fn any_erasure_in_the_store_settles_a_commit_in_doubt() {
    for commits in [false, true] {
        let (world, second) = with_two_stores();
        kill_in_doubt(&world, &second, commits);
        let approved = world.ok(&approval(&world, "subjects", "usr_7 usr_42"));
        let first = receipts(&world).remove(0);
        assert_eq!(
            (rows(&first), rows(&approved["receipt"])),
            if commits { ([3, 3], [2, 2]) } else { ([3, 0], [2, 5]) }
        );
        assert_eq!(
            (counters(&first), &first["finished_by"]),
            ([0, 3, 1, 2, 1], &json!([approved["receipt"]["forget_id"]]))
        );
        assert_all_finished(&world);
    }
}

#[test]
fn a_request_for_the_one_subject_goes_on_with_the_stopped_receipt() {
    let (world, _second) = with_two_stores();
    let stopped = stop(&world, &delete("usr_42"));
    let receipt = world.ok(&approval(&world, "subjects", "usr_42"))["receipt"].clone();
    assert_eq!(
        (&receipt["forget_id"], rows(&receipt), counters(&receipt)),
        (&stopped["forget_id"], [3, 3], [0, 3, 1, 2, 1])
    );
    assert_eq!(receipts(&world).len(), 1);
    assert_all_finished(&world);
}

#[test]
fn a_stopped_request_is_approved_once_deletes_have_overtaken_all_its_subjects() {
    let (world, second) = with_two_stores();
    second
        .execute_batch(
            "ALTER TABLE notes ADD reader; UPDATE notes SET reader = 'someone' WHERE id IN ('key-2', 'key-4')",
        )
        .unwrap();
    second.execute_batch("INSERT INTO notes VALUES ('key-6', 'usr_9', 'other', 'someone')").unwrap();
    let rule = json!({"where": "user = :subject", "shared": "reader IS NOT NULL"});
    world.write("shared.json", json!({"tables": {"notes": rule}}).to_string());
    world.ok("store add second second.db --map shared.json");
    // An earlier erasure of the same subject does not count.
    world.delete_subject("usr_9");
    let request = text(&stop(&world, &approval(&world, "subjects", "usr_42 usr_7 usr_9"))["id"]);
    for subject in ["usr_42", "usr_7", "usr_9"] {
        assert_eq!(world.ok(&format!("request show {request}"))["status"], "pending");
        world.delete_subject(subject);
    }
    let proof = world.ok(&format!("proof show {request}"));
    assert_eq!(
        (rows(&proof), &proof["stores"][1]["rows_shared"], &proof["coverage"]),
        ([5, 0], &json!({"notes": 3}), &json!("partial"))
    );
    assert_all_finished(&world);
}

#[test]
fn an_overtaken_receipt_waits_for_the_scrub_of_the_stores() {
    let (world, second) = with_two_stores();
    stop(&world, &delete("usr_42"));
    second.execute_batch("PRAGMA journal_mode = wal; BEGIN; SELECT * FROM notes").unwrap();
    world.fails(&(approval(&world, "subjects", "usr_42 usr_7") + " --wait 0.05"), "scrub_pending");
    assert_eq!([&receipts(&world)[0]["status"], &receipts(&world)[0]["scrub"]], ["ok", "pending"]);
    second.execute_batch("COMMIT").unwrap();
    assert_eq!(world.ok("scrub")["receipts_completed"], 2);
    assert_all_finished(&world);
}

#[test]
fn a_receipt_that_a_restore_brought_back_unfinished_is_seen_and_can_be_finished() {
    for cure in [&[&*delete("usr_42")][..], &["store remove first", "store remove second", "scrub"]] {
        let (world, _second) = with_two_stores();
        let backup = world.read("ledger.db");
        stop(&world, &delete("usr_42"));
        world.write("ledger.db", backup);
        world.ok("log replay --yes");
        for line in cure {
            assert_eq!(world.falls_short("check", "check_failed")["problems"][0]["type"], "erasure_unfinished");
            world.ok(line);
        }
        world.ok("check");
        assert_eq!(receipts(&world)[0]["coverage"], if cure.len() == 1 { "full" } else { "partial" });
        world.assert_sound();
    }
}

#[test]
fn a_stopped_erasure_is_overtaken_across_a_change_of_key() {
    let (world, _second) = with_two_stores();
    stop(&world, &delete("usr_42"));
    world.ok("init --rekey");
    world.ok(&approval(&world, "subjects", "usr_42 usr_7"));
    assert_eq!((&receipts(&world)[0]["status"], world.holds("usr_42")), (&json!("ok"), false));
}

#[test]
fn a_stopped_request_or_prune_can_be_finished_after_its_store_is_removed() {
    for keyspace in ["second.notes", "orphans"] {
        let (world, _second) = with_two_stores();
        let line = if keyspace == "orphans" {
            "store prune second --yes".to_owned()
        } else {
            approval(&world, keyspace, "key-1")
        };
        stop(&world, &line);
        world.ok("store remove second");
        // It is not given up on unasked.
        world.fails_saying("scrub", "store_failed", "again");
        world.ok(&line);
        assert_eq!(
            [&receipts(&world)[0]["status"], &receipts(&world)[0]["uncovered"]],
            [&json!("ok"), &json!(["second.*"])]
        );
        world.ok("check");
    }
}

#[test]
fn rows_without_a_key_are_known_by_their_values_after_a_kill() {
    for (commits, meanwhile, deleted) in [
        (false, "UPDATE notes SET rowid = rowid + 100", 3),
        (false, "UPDATE notes SET body = 'new' WHERE id <> 'key-5'", 3),
        (
            true,
            "INSERT INTO notes (rowid, id, user) VALUES (1, 'a', 'usr_42'), (3, 'b', 'usr_42'), (5, 'c', 'usr_42')",
            6,
        ),
    ] {
        let (world, second) = with_two_stores();
        second
            .execute_batch(
                "CREATE TABLE loose AS SELECT * FROM notes; DROP TABLE notes; ALTER TABLE loose RENAME TO notes",
            )
            .unwrap();
        kill_in_doubt(&world, &second, commits);
        second.execute_batch(meanwhile).unwrap();
        assert_eq!(rows(&world.delete_subject("usr_42")), [3, deleted], "{meanwhile}");
    }
}

#[test]
fn a_name_that_now_leads_to_another_file_does_not_vouch_for_the_first() {
    for (file, uncovered) in [("second.db", json!(null)), ("third.db", json!(["second.*"]))] {
        let (world, _second) = with_two_stores();
        world.write("third.db", world.read("second.db"));
        world.write("plain.json", json!({"tables": {"notes": {"where": "user = :subject"}}}).to_string());
        stop(&world, &delete("usr_42"));
        world.ok("store remove second");
        world.ok(&format!("store add second {file} --map plain.json"));
        assert_eq!(world.delete_subject("usr_42")["uncovered"], uncovered);
    }
}

#[test]
fn a_rerun_admits_the_shared_rows_that_only_the_first_pass_could_find() {
    for is_overtaken in [false, true] {
        let (world, _second) = with_two_stores();
        let script = "CREATE TABLE replies (note, user); INSERT INTO replies VALUES ('key-1', 'usr_9')";
        world.connect("first.db").execute_batch(script).unwrap();
        let found = "user = :subject OR note IN (SELECT id FROM notes WHERE user = :subject)";
        let tables =
            json!({"notes": {"where": "user = :subject"}, "replies": {"where": found, "shared": "user <> :subject"}});
        world.write("replies.json", json!({"tables": tables}).to_string());
        world.ok("store add first first.db --map replies.json");
        stop(&world, &delete("usr_42"));
        world.ok(&if is_overtaken { approval(&world, "subjects", "usr_42 usr_7") } else { delete("usr_42") });
        assert_eq!(receipts(&world)[0]["stores"][0]["rows_shared"], json!({"replies": 1}));
    }
}

#[test]
fn a_hold_that_is_added_between_two_stores_stops_the_second() {
    let (world, second) = with_two_stores();
    let (ledger, first) = (world.app(), world.connect("first.db"));
    first.execute_batch("BEGIN IMMEDIATE").unwrap();
    let erasing = world.spawn(&(delete("usr_42") + " --wait 60 --json"));
    wait_until(|| count(&ledger, "unfinished_erasures") == 1);
    world.ok("hold add usr_42 --reason dispute");
    first.execute_batch("COMMIT").unwrap();
    let stopped = erasing.wait_with_output().unwrap();
    assert!(
        stderr(&stopped).contains("second failed: the subject \\\"usr_42\\\" is under a legal hold"),
        "{}",
        stderr(&stopped)
    );
    assert_eq!((count(&first, "notes"), count(&second, "notes")), (5, 5));
}

#[test]
fn a_commit_in_doubt_is_forgotten_with_its_erasure() {
    let (world, second) = with_two_stores();
    kill_in_doubt(&world, &second, false);
    world.ok("store remove second");
    world.delete_subject("usr_42");
    assert_eq!(count(&world.app(), "commits_in_doubt"), 0);
}

#[test]
fn what_a_store_had_committed_is_counted_though_it_is_removed() {
    let (world, _second) = with_two_stores();
    stop(&world, &delete("usr_42"));
    world.ok("store remove first");
    let receipt = world.delete_subject("usr_42");
    assert_eq!((rows(&receipt), &receipt["uncovered"]), ([3, 3], &json!(["first.*"])));
    world.assert_sound();
}
