//! Rotating the key that signs the log.

use std::fs;

use serde_json::{Value, json};

use crate::world::*;

fn prove(world: &World, receipt: &Value, file: &str) -> Value {
    let proof = world.ok(&format!("proof show {}", text(&receipt["forget_id"])));
    world.write(file, proof.to_string());
    proof
}

fn rotate(world: &World) -> String {
    text(&world.ok("log rotate-key")["verifier_key"])
}

/// usr_42 was erased under the first key, and usr_7 under the third.
fn rotated_twice() -> World {
    let world = World::with_sample();
    fs::create_dir(world.path("proofs")).unwrap();
    world.write("first.key", world.prints("log key"));
    world.write("first.secret", world.read("ledger.db.key"));
    world.write("first.checkpoint", world.prints("log checkpoint"));
    world.write("backup.db", world.read("ledger.db"));
    prove(&world, &world.delete_subject("usr_42"), "proofs/before.json");
    world.write("second.key", rotate(&world));
    world.write("third.key", rotate(&world));
    prove(&world, &world.delete_subject("usr_7"), "proofs/after.json");
    world
}

fn assert_remembers_both(world: &World) {
    for subject in ["usr_42", "usr_7"] {
        assert_ne!(world.ok(&format!("receipt list --subject {subject}"))["count"], 0);
    }
    world.ok(&format!("import '{SAMPLE}'"));
    assert_eq!(world.files_with(&["usr_42", "usr_7", "hazelnuts"]), ["backup.db"]);
    assert_eq!(world.prints("log key").trim(), world.read_text("third.key"));
    world.ok("log verify --verifier-key first.key --extends first.checkpoint");
    world.assert_sound();
}

#[test]
fn the_first_key_alone_verifies_proofs_from_before_and_after() {
    let world = rotated_twice();
    assert_ne!(world.read_text("first.key").trim(), world.read_text("third.key"));
    assert_eq!(world.ok("proof verify proofs --verifier-key first.key")["count"], 2);
    for key in ["second.key", "third.key"] {
        world.ok(&format!("proof verify proofs/after.json --verifier-key {key}"));
        world.ok(&format!("log verify --verifier-key {key}"));
        // Whoever has dropped a leaked key takes nothing that only it signed.
        world.fails(&format!("proof verify proofs/before.json --verifier-key {key}"), "verification_failed");
    }
    prove(&world, &parse(&world.read("proofs/before.json")), "again.json");
    world.ok("proof verify again.json --verifier-key third.key");
    assert_remembers_both(&world);
}

#[test]
fn a_key_that_was_never_vouched_for_proves_nothing() {
    let world = rotated_twice();
    let genuine = parse(&world.read("proofs/after.json"));
    let [first, second] = [0, 1].map(|at| text(&genuine["key_rotations"][at]));

    // Another ledger, which claims this one's origin and signs with keys of its own.
    let (other, origin) = (World::with_sample(), text(&world.ok("log key")["origin"]));
    let foreign = prove(&other, &other.delete_subject("usr_42"), "proof.json").to_string();
    let renamed = parse(foreign.replace(&text(&other.ok("log key")["origin"]), &origin).as_bytes());
    rotate(&other);
    let self_vouched = prove(&other, &other.delete_subject("usr_7"), "proof.json");

    // A copy, whose own rotation the log never saw.
    let copy = World::empty();
    copy.write("ledger.db", world.read("backup.db"));
    copy.write("ledger.db.key", world.read("first.secret"));
    let stray_key = rotate(&copy);
    let stray = prove(&copy, &copy.delete_subject("usr_7"), "proof.json");
    let redirected = second.replace(&world.read_text("third.key"), &stray_key);

    for (proof, rotations) in [
        (&genuine, json!([])),
        (&genuine, json!([first])),
        (&genuine, json!([second])),
        (&genuine, json!([second, first])),
        (&renamed, genuine["key_rotations"].clone()),
        (&self_vouched, self_vouched["key_rotations"].clone()),
        (&stray, json!([])),
        (&stray, json!([first, second])),
        (&stray, json!([first, redirected])),
    ] {
        let mut proof = proof.clone();
        proof["key_rotations"] = rotations;
        world.write("forged.json", proof.to_string());
        world.fails("proof verify forged.json --verifier-key first.key", "verification_failed");
    }
    world.write("forged.json", stray.to_string());
    world.fails("proof verify forged.json --verifier-key second.key", "verification_failed");
}

#[test]
fn a_backup_from_before_the_rotations_is_replayed_through_them() {
    let world = rotated_twice();
    world.write("ledger.db", world.read("backup.db"));
    world.fails("log rotate-key", "replay_required");
    world.fails_saying("log replay --yes --key-file first.secret", "key_mismatch", "before the log's key was rotated");
    assert_eq!(world.ok("log replay --yes")["count"], 2);
    assert_remembers_both(&world);
}

#[test]
fn a_lost_ledger_is_replayed_through_them() {
    let world = rotated_twice();
    world.remove("ledger.db");
    world.ok("init");
    world.ok("log replay --yes");
    assert_remembers_both(&world);
}

#[test]
fn a_replaced_key_can_neither_sign_nor_order_a_replay() {
    let world = rotated_twice();
    world.fails_saying("hold add usr_9 --reason x --key-file first.secret", "key_mismatch", "before the log's key");
    let copy = World::empty();
    copy.write("ledger.db", world.read("backup.db"));
    copy.write("ledger.db.key", world.read("first.secret"));
    copy.delete_subject("usr_9");
    let before = world.export();
    assert!(before.contains("usr_9"));
    world.ok(&format!("log replay '{}' --accept-loss --yes", copy.path(AUDIT_LOG).display()));
    assert_eq!(world.export(), before);
}

#[test]
fn a_rotation_that_stopped_before_its_commit_is_seen_and_can_be_repeated() {
    let world = World::with_sample();
    let (first, files) = (world.prints("log key"), ["ledger.db", AUDIT_LOG].map(|name| (name, world.read(name))));
    rotate(&world);
    files.iter().for_each(|(name, bytes)| world.write(name, bytes));
    world.fails_saying("log verify", "verification_failed", "replaced");
    let receipt = world.delete_subject("usr_42");
    rotate(&world);
    prove(&world, &receipt, "proof.json");
    world.ok(&format!("proof verify proof.json --verifier-key {first}"));
    world.assert_sound();
}

#[test]
fn a_rekey_after_a_rotation_starts_afresh() {
    let world = rotated_twice();
    let key = text(&world.ok("init --rekey")["verifier_key"]);
    assert_eq!(prove(&world, &world.delete_subject("usr_9"), "proof.json").get("key_rotations"), None);
    world.ok(&format!("proof verify proof.json --verifier-key {key}"));
    world.assert_sound();
}

#[test]
fn a_folder_fails_for_any_bad_proof_and_names_it() {
    let world = rotated_twice();
    let verify = "proof verify proofs --verifier-key first.key";
    world.write("proofs/._after.json", "a file manager's");
    world.write("proofs/notes.txt", "");
    assert_eq!(world.ok(verify)["warnings"], json!(["not checked: \"notes.txt\""]));
    let good = world.read_text("proofs/after.json");
    for bad in [&good.replace("\"not_found_count\":0", "\"not_found_count\":1"), &good[..100], &good] {
        world.write("proofs/z.JSON", bad);
        let verdict = world.falls_short(verify, "verification_failed");
        let valid = Vec::from_iter(verdict["proofs"].as_array().unwrap().iter().map(|proof| &proof["valid"]));
        assert_eq!(json!([verdict["valid"], verdict["failed"], valid]), json!([false, 1, [true, true, false]]));
    }
    world.fails(&format!("{verify} --records x"), "usage");
    fs::create_dir(world.path("empty")).unwrap();
    world.fails("proof verify empty --verifier-key first.key", "invalid_input");
}

#[test]
fn a_folder_fails_if_a_replaced_key_went_on_signing() {
    let world = rotated_twice();
    for (rotations, erasures) in [(0, 9), (1, 1)] {
        let copy = World::empty();
        copy.write("ledger.db", world.read("backup.db"));
        copy.write("ledger.db.key", world.read("first.secret"));
        (0..rotations).for_each(|_| drop(rotate(&copy)));
        let receipts = Vec::from_iter((0..erasures).map(|_| copy.delete_subject("usr_9")));
        let stray = prove(&copy, &receipts[0], "proof.json").to_string();
        for name in ["proofs/0.json", "proofs/z.json"] {
            world.write(name, &stray);
            let verdict = world.falls_short("proof verify proofs --verifier-key first.key", "verification_failed");
            assert!(verdict.to_string().contains("other rotations"), "{verdict}");
            world.remove(name);
        }
    }
}

#[test]
fn an_erasure_goes_on_under_a_key_that_was_rotated_while_it_waited() {
    let (world, app) = crate::app::with_file("CREATE TABLE notes (user); INSERT INTO notes VALUES ('eva')");
    crate::app::attach(&world, serde_json::json!({"notes": {"where": "user = :subject"}}));
    app.execute_batch("BEGIN IMMEDIATE").unwrap();
    let erasure = world.spawn(&crate::app::delete("eva"));
    let ledger = world.app();
    wait_until(|| count(&ledger, "forget_receipts") > 0);
    world.ok("log rotate-key");
    app.execute_batch("ROLLBACK").unwrap();
    let output = erasure.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    world.ok("log verify");
}
