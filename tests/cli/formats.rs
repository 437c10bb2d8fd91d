//! Files that a release stored open in every later one.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::letters::assert_letter;
use crate::package::Package;
use crate::world::*;

/// Files that an earlier release wrote. They are never made again: a new format adds a folder beside them.
fn fixture(name: &str) -> World {
    World::copy_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name))
}

/// The format that this release writes.
fn current_format() -> u32 {
    format_of(&World::new())
}

fn format_one() -> World {
    fixture("format-1")
}

#[test]
fn format_one_opens_verifies_and_erases() {
    let world = format_one();
    assert_eq!(world.export(), world.read_text("export.jsonl"));
    world.ok("log verify --extends checkpoint.txt");
    world.ok("proof verify proof.json --verifier-key verifier.key --records erased.jsonl");
    let proof = parse(&world.read("proof.json"));
    assert_eq!(world.ok(&format!("proof show {}", text(&proof["id"]))), proof);
    assert_eq!(world.ok("import erased.jsonl")["skipped_erased"], 7);
    assert_eq!(world.ok("receipt list --subject usr_42")["count"], 1);
    world.fails("forget subject usr_9 --mode delete --yes", "legal_hold");

    let pending = text(&world.ok("request list --status pending")["requests"][0]["id"]);
    assert_eq!(world.ok(&format!("request approve {pending} --yes"))["deleted_count"], 1);
    assert_eq!(world.files_with(&["Portuguese"]), ["export.jsonl"]);
    world.ok("log verify --extends checkpoint.txt");
}

#[test]
fn format_ones_audit_log_replays() {
    let world = format_one();
    world.remove("ledger.db");
    world.ok("init");
    world.ok("log replay --yes");
    assert_eq!(world.ok("import erased.jsonl")["skipped_erased"], 7);
    world.ok("log verify --extends checkpoint.txt");
}

fn format_of(world: &World) -> u32 {
    world.app().query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_migrated_ledger_has_the_schema_of_a_new_one() {
    // An added column changes a table's text in another way than a new table has it, so tables are
    // compared by what they define.
    let sql = "SELECT json_array(type, name, tbl_name, iif(type = 'table', json_array(
                   sql LIKE '%AUTOINCREMENT%', sql LIKE '%CHECK%', (SELECT wr FROM pragma_table_list(own.name)),
                   (SELECT json_group_array(json_array(name, type, \"notnull\", dflt_value, pk)) FROM pragma_table_xinfo(own.name)),
                   (SELECT json_group_array(json_array(\"table\", \"from\", on_delete)) FROM pragma_foreign_key_list(own.name))
               ), sql)) FROM sqlite_schema AS own ORDER BY name";
    let schema = |world: &World| -> Vec<String> {
        world.app().prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    let new = World::new();
    for (format, old) in (1..).zip([format_one(), format_two(), format_three()]) {
        assert_eq!(format_of(&old), format);
        assert_eq!(schema(&old) == schema(&new), format == format_of(&new));
        old.ok("policy toggle purge-events");
        assert_eq!((format_of(&old), schema(&old)), (format_of(&new), schema(&new)));
        old.assert_sound();
    }
}

#[test]
fn reading_a_dry_run_and_a_refusal_leave_format_one_as_it_is() {
    let world = stopped();
    let before = world.read("ledger.db");
    for line in ["receipt list", "request list", "store list", "stats", "log verify", "export --subject usr_7"] {
        world.prints(line);
    }
    world.fails("check", "check_failed");
    world.ok("forget subject usr_42 --mode delete --dry-run");
    world.fails("forget subject USR_7 --mode delete --yes", "ambiguous_subject");
    assert!(world.read("ledger.db") == before);
}

#[test]
fn a_dry_run_leaves_an_old_ledger_as_it_is_in_either_journal_mode() {
    for mode in ["WAL", "DELETE"] {
        for world in [stopped(), format_two(), format_three()] {
            world.sql(&format!("PRAGMA journal_mode = {mode}"));
            let before = world.read("ledger.db");
            let plan = world.ok("forget subject usr_7 --mode delete --dry-run");
            assert!(world.read("ledger.db") == before);
            assert_eq!(plan["deleted_count"], 1);
            assert_eq!(plan["proof_hash"], world.delete_subject("usr_7")["proof_hash"]);
        }
    }
}

#[test]
fn an_old_ledger_can_be_rewritten_as_its_first_change() {
    let world = format_one();
    assert_eq!(world.ok("scrub --rewrite")["method"], "rewrite");
    assert_eq!(format_of(&world), current_format());
    world.assert_sound();
}

/// The erasure of usr_42 has committed in `first`, has noted its rows but not committed in `second`,
/// and has not reached `third`. That of usr_9 was overtaken by a request, and left unfinished.
fn stopped() -> World {
    with_stores_here(fixture("format-1-stopped"))
}

fn with_stores_here(world: World) -> World {
    let folder = world.folder().canonicalize().unwrap();
    let sql = "UPDATE attached_stores SET path = ?1 || '/' || name || '.db', ledger_path = ?1 || '/ledger.db'";
    world.app().execute(sql, [folder.to_str()]).unwrap();
    world
}

fn rows_deleted(receipt: &Value) -> Vec<Value> {
    receipt["stores"].as_array().unwrap().iter().map(|store| store["rows_deleted"]["notes"].clone()).collect()
}

#[test]
fn an_erasure_that_format_one_left_in_the_middle_migrates_and_finishes() {
    let world = stopped();
    let unfinished = world.ok("receipt list --subject usr_42")["receipts"][0].clone();
    assert_eq!((&unfinished["status"], unfinished.get("coverage")), (&json!("unfinished"), None));

    let receipt = world.delete_subject("usr_42");
    assert_eq!((&receipt["forget_id"], format_of(&world)), (&unfinished["forget_id"], current_format()));
    assert_eq!((counters(&receipt), rows_deleted(&receipt)), ([0, 3, 1, 2, 1], vec![json!(3); 3]));
    assert_eq!(
        [&receipt["scrub"], &receipt["coverage"], &receipt["leaf_count"]],
        [&json!("complete"), &json!("full"), &json!(16)]
    );
    assert_eq!(world.files_with(&["private", "usr_42", "hazelnuts"]), [""; 0]);
    world.ok("check");
    world.assert_sound();
}

#[test]
fn a_request_that_overtakes_it_leaves_no_row_counted_twice() {
    let world = stopped();
    let approved = world.ok(&format!("request approve {} --yes", world.request("subjects", "usr_42 nobody")));
    let first = world.ok("receipt list --subject usr_42")["receipts"][0].clone();
    assert_eq!(rows_deleted(&first), [json!(3), Value::Null, Value::Null]);
    assert_eq!(rows_deleted(&approved["receipt"]), [Value::Null, json!(3), json!(3)]);
    world.ok("check");
    world.assert_sound();
}

#[test]
fn a_receipt_that_format_one_left_unfinished_for_good_is_seen_and_finished() {
    let world = stopped();
    assert_eq!(world.ok("stats")["unfinished"], 2);
    world.fails_saying("scrub", "store_failed", "usr_42");
    let receipts = world.ok("receipt list --subject usr_9")["receipts"].clone();
    assert_eq!([&receipts[0]["status"], &receipts[0]["scrub"]], ["ok", "complete"]);
    assert_eq!(receipts[0]["finished_by"], json!([receipts[1]["forget_id"]]));
    world.assert_sound();
}

#[test]
fn format_ones_proof_of_stores_verifies_and_cannot_be_given_a_coverage() {
    let world = stopped();
    let verify = "proof verify proof.json --verifier-key verifier.key";
    world.ok(verify);
    let mut proof = parse(&world.read("proof.json"));
    proof["coverage"] = json!("full");
    world.write("proof.json", proof.to_string());
    assert_eq!(world.fails(verify, "verification_failed")["field"], "coverage");
}

/// usr_42 was erased on request, usr_5 was refused, usr_7's request is extended, and usr_9 is held.
/// The erasure of usr_8 has committed in `first`, and has not reached `second`.
fn format_two() -> World {
    let world = with_stores_here(fixture("format-2"));
    world.sql("UPDATE attached_stores SET given_path = path");
    world
}

/// A later release may add fields, and changes none.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value) {
    match (old, new) {
        (Value::Object(old), _) => {
            let lasting = old.iter().filter(|(name, _)| *name != "days_left");
            lasting.for_each(|(name, value)| assert_keeps(value, new.get(name).expect(name)));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new));
        }
        _ => assert_eq!(old, new),
    }
}

#[test]
fn format_two_is_read_whole_and_left_as_it_is() {
    let world = format_two();
    let before = world.read("ledger.db");
    assert_eq!(world.export(), world.read_text("export.jsonl"));
    assert_keeps(&parse(&world.read("receipts.json")), &world.ok("receipt list"));
    let requests = world.ok("request list");
    assert_keeps(&parse(&world.read("requests.json")), &requests);
    world.ok("log verify --verifier-key verifier.key --extends checkpoint.txt");
    let verdict = world.ok("proof verify proof.json --verifier-key verifier.key --records erased.jsonl");
    assert_eq!(verdict["records_matched"], 11);
    assert_eq!(world.ok(&format!("proof show {}", text(&verdict["id"])))["proof_hash"], verdict["proof_hash"]);

    for (request, state) in requests["requests"].as_array().unwrap().iter().zip(["done", "refused", "extended"]) {
        assert_eq!(request["kind"], "erasure");
        assert_letter(&world, &text(&request["id"]), state, &["to erase your data"]);
    }
    let total = &world.ok("report")["total"];
    assert_eq!([&total["fulfilled_in_whole"], &total["refused"], &total["pending"]], [1, 1, 1]);
    world.ok("subject show usr_7");
    world.fails("check", "check_failed");
    world.fails("forget subject usr_9 --mode delete --yes", "legal_hold");
    assert!(format_of(&world) == 2 && world.read("ledger.db") == before);
}

#[test]
fn format_two_migrates_finishes_its_erasure_and_rotates_its_key() {
    let world = format_two();
    let unfinished = world.ok("receipt list --subject usr_8")["receipts"][0].clone();
    let receipt = world.delete_subject("usr_8");
    assert_eq!((&receipt["forget_id"], format_of(&world)), (&unfinished["forget_id"], current_format()));
    assert_eq!((rows_deleted(&receipt), &receipt["scrub"]), (vec![json!(1); 2], &json!("complete")));
    world.assert_gone("stopped4");

    world.ok("log rotate-key");
    assert!(Package::of(&world, "usr_7").holds("public2"));
    let pending = text(&world.ok("request list --status pending")["requests"][0]["id"]);
    world.ok(&format!("request approve {pending} --yes"));
    assert_eq!(world.ok("import erased.jsonl")["skipped_erased"], 7);
    world.ok("report --proofs proofs");
    assert_eq!(world.ok("proof verify proofs --verifier-key verifier.key")["count"], 3);
    world.ok("log verify --verifier-key verifier.key --extends checkpoint.txt");
    world.assert_sound();
}

#[test]
fn format_twos_audit_log_replays() {
    let world = fixture("format-2");
    world.remove("ledger.db");
    world.ok("init");
    let lost = &world.ok("log replay --yes")["lost"]["pending_requests"];
    assert_eq!(world.ok("import erased.jsonl")["skipped_erased"], 7);
    // The log has no plain ids, so the pending request cannot come back.
    assert_eq!(*lost, json!([parse(&world.read("requests.json"))["requests"][2]["id"]]));
    assert_eq!(world.ok("request list")["count"], 2);
    world.ok("log verify --extends checkpoint.txt");
}

/// The folder in which the files of format 3 were written.
const FORMAT_THREE_FOLDER: &str = "/dev/shm/agent";

/// usr_42 was erased on request, and then the key was rotated. usr_5 is erased, and waits for the scrub.
/// usr_7 has a linked id and a pending request, and usr_9 is held.
///
/// The erasure of usr_8 and their alias was killed four times, and each store is in another state:
///
/// | Store      | Kind   | The delete    | The ledger   |
/// | ---------- | ------ | ------------- | ------------ |
/// | `first`    | SQLite | Committed     | Knows that   |
/// | `second`   | SQLite | Committed     | Has a ticket |
/// | `third`    | SQLite | Not committed | Has a ticket |
/// | `memories` | Qdrant | Committed     | Has a ticket |
/// | `vectors`  | Qdrant | Not committed | Has a ticket |
///
/// `finished.json` is the receipt that the same release gave when it went on from there.
fn format_three() -> World {
    let world = fixture("format-3");
    let folder = world.folder().canonicalize().unwrap();
    let ledger = world.app();
    for (table, column) in [
        ("attached_stores", "path"),
        ("attached_stores", "given_path"),
        ("attached_stores", "ledger_path"),
        ("store_scrubs", "path"),
        ("store_scrubs", "ledger_path"),
        ("commits_in_doubt", "path"),
    ] {
        let sql = format!("UPDATE {table} SET {column} = replace({column}, ?1, ?2)");
        ledger.execute(&sql, [FORMAT_THREE_FOLDER, folder.to_str().unwrap()]).unwrap();
    }
    world
}

#[test]
fn format_three_is_read_whole_and_left_as_it_is() {
    let world = format_three();
    let before = world.read("ledger.db");
    assert_eq!(world.export(), world.read_text("export.jsonl"));
    for (file, line) in
        [("receipts.json", "receipt list"), ("requests.json", "request list"), ("holds.json", "hold list")]
    {
        assert_keeps(&parse(&world.read(file)), &world.ok(line));
    }
    world.ok("log verify --verifier-key verifier.key --extends checkpoint.txt");
    let verdict = world.ok("proof verify proof.json --verifier-key verifier.key --records erased.jsonl");
    assert_eq!(verdict["records_matched"], 13);
    assert_eq!(world.ok(&format!("proof show {}", text(&verdict["id"])))["proof_hash"], verdict["proof_hash"]);

    assert_eq!(world.ok("store list")["count"], 5);
    assert!(world.prints("subject show chat_7007").contains("usr_7"));
    assert_eq!(world.prints("export --subject chat_7007").matches("public2").count(), 5);
    let problems = world.falls_short("check", "check_failed")["problems"].to_string();
    assert!(problems.contains("erasure_unfinished") && problems.contains("scrub_pending"), "{problems}");
    world.fails("forget subject jon@example.test --mode delete --yes", "legal_hold");
    let plan = world.ok("forget subject usr_8 --mode delete --dry-run");
    assert_eq!(plan["proof_hash"], parse(&world.read("finished.json"))["proof_hash"]);
    assert!(format_of(&world) == 3 && world.read("ledger.db") == before);
}

#[test]
fn format_three_migrates_and_finishes_its_erasure_by_either_id() {
    for id in ["usr_8", "ida@example.test"] {
        let world = format_three();
        let receipt = world.delete_subject(id);
        assert_eq!(format_of(&world), current_format());
        assert_eq!(rows_deleted(&receipt), vec![json!(3); 5]);
        // Only the first run could find this reply, through a note that is now gone.
        assert_eq!(receipt["stores"][0]["rows_shared"], json!({"replies": 1}));
        let finished = parse(&world.read("finished.json"));
        for field in ["forget_id", "status", "scrub", "coverage", "proof_hash", "leaf_count", "stores"] {
            assert_keeps(&finished[field], &receipt[field]);
        }
        for known_as in ["usr_8", "ida@example.test"] {
            let listed = world.ok(&format!("receipt list --subject {known_as}"));
            assert_eq!(listed["receipts"][0]["forget_id"], finished["forget_id"]);
        }
        assert_eq!(world.files_with(&["stopped", "deferred", "usr_8", "usr_5", "ida@"]), [""; 0]);
        assert_eq!(world.prints("export --subject usr_9").matches("held7").count(), 5);

        world.ok("report --proofs proofs");
        assert_eq!(world.ok("proof verify proofs --verifier-key verifier.key")["count"], 3);
        world.ok("log verify --verifier-key verifier.key --extends checkpoint.txt");
        world.assert_sound();
    }
}

#[test]
fn format_threes_commits_in_doubt_are_decided_after_another_change_has_migrated_it() {
    let world = format_three();
    let pending = text(&world.ok("request list --status pending")["requests"][0]["id"]);
    let approved = world.ok(&format!("request approve {pending} --yes"));
    assert_eq!(rows_deleted(&approved["receipt"]), vec![json!(1); 5]);
    assert_eq!(world.ok("receipt list --subject usr_5")["receipts"][0]["scrub"], "complete");
    world.assert_gone("deferred");

    let receipt = world.delete_subject("usr_8");
    assert_eq!(rows_deleted(&receipt), vec![json!(3); 5]);
    assert_eq!(receipt["proof_hash"], parse(&world.read("finished.json"))["proof_hash"]);
    world.ok("check");
    world.assert_sound();
}

#[test]
fn format_threes_audit_log_replays() {
    let world = fixture("format-3");
    world.remove("ledger.db");
    world.ok("init");
    world.ok("log replay --yes");
    assert_eq!(world.ok("import erased.jsonl")["skipped_erased"], 7);
    assert_eq!(world.ok("hold list")["count"], 1);
    world.ok("log verify --verifier-key verifier.key --extends checkpoint.txt");
}

#[test]
fn a_released_migration_never_changes() {
    let hash = hex::encode(Sha256::digest(include_bytes!("../../src/ledger/migrations/2.sql")));
    assert_eq!(hash, "2cd564402dae4e9218df9bfec66f55d69d708e9da49b81c8ab5473a9d47caea0");
    let hash = hex::encode(Sha256::digest(include_bytes!("../../src/ledger/migrations/3.sql")));
    assert_eq!(hash, "b4fc95c32006756b19f0d72e9daffa72057575a99146aba9bffa471c9e28b78f");
    let hash = hex::encode(Sha256::digest(include_bytes!("../../src/ledger/migrations/4.sql")));
    assert_eq!(hash, "e9a85bb66ea4658e0d62bd0e10a18a91eff1b4f5abb87c0677c37aa86fb3d7a3");
}
