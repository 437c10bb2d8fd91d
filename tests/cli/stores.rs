use serde_json::{Value, json};

use crate::world::*;

const DELETE: &str = "forget subject usr_42 --mode delete --yes";

/// Attaches `<name>.db`, in which usr_42 has three notes and usr_7 has two.
pub fn attach_notes(world: &World, name: &str) {
    let script = "CREATE TABLE notes (id TEXT PRIMARY KEY, user TEXT, body TEXT);
                  INSERT INTO notes SELECT 'key-' || value, iif(value % 2, 'usr_42', 'usr_7'), iif(value % 2, 'private', 'public') || value
                  FROM json_each('[1, 2, 3, 4, 5]')";
    world.connect(&format!("{name}.db")).execute_batch(script).unwrap();
    world
        .write("notes.json", json!({"tables": {"notes": {"where": "user = :subject", "id_column": "id"}}}).to_string());
    world.ok(&format!("store add {name} {name}.db --map notes.json"));
}

fn with_two_stores() -> World {
    let world = World::with_sample();
    attach_notes(&world, "first");
    attach_notes(&world, "second");
    world
}

fn notes(world: &World, store: &str) -> u64 {
    count(&world.connect(&format!("{store}.db")), "notes")
}

fn assert_finished(world: &World, receipt: &Value) {
    let store = |name| {
        json!({"name": name, "failed": false, "rows_deleted": {"notes": 3}, "rows_shared": {}, "rows_held": {}, "rows_kept": {},
               "rows_without_subject": {}, "searched": true, "uncovered": [], "out_of_reach": [], "scrub": "complete"})
    };
    assert_eq!((counters(receipt), &receipt["stores"]), ([0, 3, 1, 2, 1], &json!([store("first"), store("second")])));
    assert_eq!(world.files_with(&["private", "usr_42", "hazelnuts"]), [""; 0]);
    assert_eq!([notes(world, "first"), notes(world, "second")], [2, 2]);
    assert_eq!(world.ok("receipt list")["count"], 1);
    assert_eq!(
        world.ok(&format!("proof show {}", text(&receipt["forget_id"])))["merkle_leaves"].as_array().unwrap().len(),
        13
    );
    world.ok("check");
    world.assert_sound();
}

#[test]
fn one_delete_covers_the_ledger_and_its_stores() {
    let (world, auditor) = (with_two_stores(), World::empty());
    assert_eq!(world.ok("forget subject usr_42 --mode disable")["stores_not_reached"], json!(["first", "second"]));
    let world = with_two_stores();
    let export = world.prints("export --subject usr_42");
    let (file, plan) = (world.read("first.db"), world.ok("forget subject usr_42 --mode delete --dry-run"));
    assert!(world.read("first.db") == file && plan["records"].as_array().unwrap().len() == 13);

    let receipt = world.ok(DELETE);
    assert_eq!(receipt["proof_hash"], plan["proof_hash"]);
    assert_finished(&world, &receipt);
    auditor.write("export", &export);
    auditor.write("proof", world.prints(&format!("proof show {} --json", text(&receipt["forget_id"]))));
    assert_eq!(
        auditor.ok(&format!("proof verify proof --records export --verifier-key {}", world.prints("log key")))["records_matched"],
        13
    );
    auditor.ok("init");
    assert_eq!(auditor.ok("import export")["skipped_store_rows"], 6);
}

#[test]
fn a_missing_or_locked_store_is_never_a_success_and_a_rerun_finishes() {
    for (trouble, cure) in [("mv second.db away", "mv away second.db"), ("", "")] {
        let world = with_two_stores();
        let app = world.connect("second.db");
        if trouble.is_empty() {
            app.execute_batch("BEGIN IMMEDIATE").unwrap();
        }
        world.shell(trouble);
        let receipt = world.falls_short(&format!("{DELETE} --wait 0.1"), "store_failed");
        assert_eq!(
            [&receipt["status"], &receipt["scrub"], &receipt["stores"][0]["scrub"]],
            ["unfinished", "pending", "complete"]
        );
        assert_eq!(world.files_with(&["private", "hazelnuts"]).len(), 1);
        world.fails(&format!("proof show {}", text(&receipt["forget_id"])), "proof_unavailable");
        assert_eq!(world.falls_short("check", "check_failed")["problems"][0]["type"], "erasure_unfinished");
        world.assert_sound();

        drop(app);
        world.shell(cure);
        world.fails("scrub", "store_failed");
        let finished = world.ok(&format!("{DELETE} --require-match"));
        assert_eq!(finished["forget_id"], receipt["forget_id"]);
        assert_finished(&world, &finished);
    }
}

#[test]
fn a_store_that_cannot_commit_is_counted_once() {
    let world = with_two_stores();
    let reader = world.connect("second.db");
    reader.execute_batch("BEGIN; SELECT * FROM notes").unwrap();
    let approve = format!("request approve {} --yes --wait 0.1", world.request("subjects", "usr_42"));
    let failed = world.falls_short(&approve, "store_failed");
    assert_eq!([&failed["status"], &failed["deletion_errors"][0]["store"]], ["pending", "second"]);
    assert_eq!(world.ok("stats")["pending"], 1);
    world.fails(&format!("request reject {} --reason no", text(&failed["id"])), "request_not_pending");
    drop(reader);
    assert_finished(&world, &world.ok(&approve)["receipt"]);
}

#[test]
fn removing_a_lost_store_lets_the_erasure_end_and_the_receipt_says_so() {
    let world = with_two_stores();
    world.remove("second.db");
    world.fails(DELETE, "store_failed");
    world.fails("export --subject usr_7", "io_error");
    world.ok("store remove second");
    world.fails("store remove second", "store_not_found");
    let receipt = world.ok(DELETE);
    assert_eq!([&receipt["scrub"], &receipt["uncovered"]], [&json!("complete"), &json!(["second.*"])]);
    world.assert_sound();
}

#[test]
fn a_stores_reader_keeps_only_its_receipts_pending() {
    let world = with_two_stores();
    let reader = world.connect("second.db");
    reader.execute_batch("PRAGMA journal_mode = wal; BEGIN; SELECT * FROM notes").unwrap();
    let receipt = world.falls_short(&format!("{DELETE} --wait 0.1"), "scrub_pending");
    assert_eq!(
        [&receipt["scrub"], &receipt["stores"][0]["scrub"], &receipt["stores"][1]["scrub"]],
        ["pending", "complete", "pending"]
    );
    assert_eq!(world.ok(&format!("forget fact {HOURS} --mode delete --yes --wait 0.1"))["scrub"], "complete");
    world.ok("store remove second");
    world.fails("scrub --wait 0.1", "scrub_pending");
    reader.execute_batch("COMMIT").unwrap();
    assert_eq!(world.ok("scrub")["receipts_completed"], 1);
    world.assert_gone("private");
    world.assert_sound();
}

#[test]
fn a_copied_ledger_does_not_touch_the_originals_stores() {
    let world = with_two_stores();
    let copy = World::copy_of(world.folder());
    let before = (world.read("first.db"), world.read("second.db"));
    for line in [DELETE, "export --subject usr_42", "request create --keyspace first.notes --id key-1 --reason asked"] {
        copy.fails(line, "ledger_moved");
    }
    copy.fails("scrub", "scrub_pending");
    copy.fails("scan absent", "io_error");
    assert_eq!(copy.falls_short("check", "check_failed")["count"], 2);
    copy.ok("store add first first.db --map notes.json");
    copy.fails(DELETE, "ledger_moved");
    copy.ok("store remove second");
    assert_eq!(copy.ok(DELETE)["stores"][0]["rows_deleted"]["notes"], 3);
    assert!((world.read("first.db"), world.read("second.db")) == before);
}

#[test]
fn a_subject_that_only_a_store_holds_is_found_and_its_spelling_checked() {
    let world = World::new();
    attach_notes(&world, "first");
    world.fails_saying("forget subject USR_42 --mode delete --yes", "ambiguous_subject", "\"usr_42\"");
    let listing = world.ok(&format!("{DELETE} --all-projects --require-match"));
    assert_eq!(
        (&listing["receipts"][0]["stores"][0]["rows_deleted"]["notes"], listing.get("warnings")),
        (&json!(3), None)
    );
    assert_eq!(world.ok("policy run --yes")["stores_not_reached"], json!(["first"]));
}

#[test]
fn a_store_that_an_erasure_does_not_reach_cannot_refuse_it() {
    let original = World::with_sample();
    attach_notes(&original, "notes");
    let copy = World::copy_of(original.folder());
    copy.ok("forget subject usr_42 --mode disable");
    copy.fails("forget subject usr_42 --mode delete --yes", "ledger_moved");
}

#[test]
fn a_request_for_rows_of_a_missing_store_is_unfinished_unless_a_hold_might_cover_them() {
    let world = World::with_sample();
    attach_notes(&world, "notes");
    let approve = format!("request approve {} --yes", world.request("notes.notes", "key-1"));
    world.remove("notes.db");
    world.ok("hold add usr_7 --reason dispute");
    assert!(!world.run(&approve).status.success());
    assert_eq!(world.ok("receipt list")["count"], 0);
    world.ok("hold release usr_7");
    assert_eq!(world.falls_short(&approve, "store_failed")["receipt"]["status"], "unfinished");
}
