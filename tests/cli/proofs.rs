use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::{Signer, SigningKey};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::world::*;

const VERIFY: &str = "proof verify proof.json --verifier-key verifier.key";

/// An auditor's folder, and the proof of a request for three facts, one of them unknown.
fn audited() -> (World, Value) {
    let world = World::with_sample();
    let auditor = World::empty();
    auditor.write("export.jsonl", world.export());
    let request = world.request("facts", &format!("{CITY} {} {ALLERGY} {}", uuid(404), CITY.to_uppercase()));
    let approved = world.ok(&format!("request approve {request} --yes"));
    assert_eq!([&approved["deleted_count"], &approved["not_found_count"]], [2, 1]);
    auditor.write("verifier.key", world.prints("log key"));
    auditor.write("proof.json", world.prints(&format!("proof show {request} --json")));
    let proof = parse(&auditor.read("proof.json"));
    assert_eq!([&proof["id"], &proof["proof_hash"]], [&approved["id"], &approved["proof_hash"]]);
    (auditor, proof)
}

#[test]
fn leaves_are_export_lines_in_the_targets_order() {
    let (auditor, proof) = audited();
    let export = auditor.read_text("export.jsonl");
    let line =
        |id: &str| export.lines().find(|line| line.starts_with(&format!(r#"{{"type":"fact","id":"{id}""#))).unwrap();
    assert_eq!(
        proof["merkle_leaves"],
        json!([leaf(line(CITY)), leaf(&format!("not_found:{}", uuid(404))), leaf(line(ALLERGY))])
    );
    assert_eq!(proof["remaining"], json!({"events": 2, "conflict_sets": 1, "traces": 1}));
    assert_eq!(auditor.ok(VERIFY)["valid"], true);
}

#[test]
fn a_subjects_leaves_are_its_export() {
    let world = World::with_sample();
    let leaves: Vec<_> = world.prints("export --subject usr_42").lines().map(leaf).collect();
    let proof = world.ok(&format!("proof show {}", text(&world.delete_subject("usr_42")["forget_id"])));
    assert_eq!((leaves.len(), &proof["merkle_leaves"]), (7, &json!(leaves)));
}

fn altered(value: &Value) -> Value {
    match value {
        Value::String(text) => json!(text.replacen(
            |first: char| first.is_ascii_alphanumeric(),
            if text.starts_with('1') { "2" } else { "1" },
            1
        )),
        Value::Number(number) => json!(number.as_u64().unwrap() + 1),
        Value::Array(items) if !items.is_empty() => json!([&items[1..], &items[..1]].concat()),
        Value::Array(_) => json!(["more"]),
        _ => json!({"events": 0, "conflict_sets": 0, "traces": 0}),
    }
}

#[test]
fn changing_any_field_fails_verification() {
    let (auditor, proof) = audited();
    let node = |left: &Value, right: &Value| {
        let bytes = hex::decode(format!("01{}{}", text(left), text(right))).unwrap();
        hex::encode(Sha256::digest(bytes))
    };
    let leaves = &proof["merkle_leaves"];
    let mut changes: Vec<_> =
        proof.as_object().unwrap().iter().map(|(name, value)| (name.as_str(), altered(value))).collect();
    changes.extend([
        ("backups_erased", json!(true)),
        ("due_at", Value::Null),
        ("merkle_leaves", json!([leaves[0], altered(&leaves[1]), leaves[2]])),
        // These give the same root.
        ("merkle_leaves", json!([node(&leaves[0], &leaves[1]), leaves[2]])),
        ("merkle_leaves", json!([proof["proof_hash"]])),
    ]);
    for (name, value) in changes {
        let mut forged = proof.clone();
        forged[name] = value;
        auditor.write("proof.json", forged.to_string());
        auditor.fails(VERIFY, "verification_failed");
    }
    auditor.write("proof.json", proof.to_string().replacen('{', r#"{"facts_deleted":9,"#, 1));
    auditor.fails(VERIFY, "verification_failed");
}

#[test]
fn changing_any_character_of_the_signed_part_fails_verification() {
    let (auditor, proof) = audited();
    let signed = text(&proof["tlog_proof"]);
    for (at, character) in signed.char_indices() {
        let mut forged = proof.clone();
        forged["tlog_proof"] = json!(format!(
            "{}{}{}",
            &signed[..at],
            if character == 'B' { 'C' } else { 'B' },
            &signed[at + character.len_utf8()..]
        ));
        auditor.write("proof.json", forged.to_string());
        auditor.fails(VERIFY, "verification_failed");
    }
}

#[test]
fn a_resaved_or_cosigned_proof_still_verifies() {
    let (auditor, mut proof) = audited();
    proof["tlog_proof"] = json!(text(&proof["tlog_proof"]) + "\u{2014} witness.example AAAAAAAA\n");
    auditor.write("proof.json", format!("\u{feff}{proof:#}").replace('\n', "\r\n\t"));
    let key = auditor.read_text("verifier.key");
    auditor.write("verifier.key", format!("\u{feff}{}\r\n", key.trim()));
    auditor.ok(VERIFY);
    auditor.ok(&format!("proof verify proof.json --verifier-key {key}"));
}

#[test]
fn another_key_or_a_malformed_file_is_a_typed_error() {
    let (auditor, proof) = audited();
    let key = auditor.read_text("verifier.key");
    auditor.fails(
        &format!("proof verify proof.json --verifier-key {}", World::new().prints("log key")),
        "verification_failed",
    );
    for bad in [&key[..key.len() - 5], "absent.key", "a+b+c", "''"] {
        auditor.fails(&format!("proof verify proof.json --verifier-key {bad}"), "invalid_input");
    }
    for bad in [&proof.to_string()[..900], "", "Certificate of erasure"] {
        auditor.write("proof.json", bad);
        auditor.fails(VERIFY, "invalid_input");
    }
}

#[test]
fn an_export_from_before_verifies_until_one_character_changes() {
    let (auditor, _) = audited();
    let export = auditor.read_text("export.jsonl");
    let verify = format!("{VERIFY} --records export.jsonl");
    auditor.write("export.jsonl", export.replace('\n', "\r\n"));
    let verdict = auditor.ok(&verify);
    assert_eq!([&verdict["records_matched"], &verdict["records_other"]], [2, 8]);
    for edited in [export.replace("0.95", "0.96"), String::new()] {
        auditor.write("export.jsonl", edited);
        auditor.fails(&verify, "verification_failed");
    }
}

#[test]
fn only_a_finished_deletion_has_a_proof() {
    let world = World::with_sample();
    let pending = world.request("facts", CITY);
    let rejected = world.request("facts", CITY);
    world.ok(&format!("request reject {rejected} --reason twice"));
    let [disabled, deferred] = ["disable", "delete --yes --defer-scrub"]
        .map(|mode| text(&world.ok(&format!("forget subject usr_7 --mode {mode}"))["forget_id"]));
    for id in [&pending, &rejected, &disabled, &deferred] {
        world.fails(&format!("proof show {id}"), "proof_unavailable");
    }
    world.ok("scrub");
    assert_eq!(world.ok(&format!("proof show {deferred}"))["status"], "deleted");
}

/// A ledger in which usr_42 was erased from the ledger and from the store `app`, and the receipt's id.
fn erased_from_a_store() -> (World, String) {
    let world = World::with_sample();
    let rows = "CREATE TABLE notes (user_id, body); INSERT INTO notes VALUES ('usr_42', 'tea'), ('usr_7', 'milk')";
    world.connect("app.db").execute_batch(rows).unwrap();
    world.write("map.json", json!({"tables": {"notes": {"where": "user_id = :subject"}}}).to_string());
    world.ok("store add app app.db --map map.json");
    let receipt = world.delete_subject("usr_42");
    assert_eq!([&receipt["coverage"], &receipt["scrub"]], ["full", "complete"]);
    (world, text(&receipt["forget_id"]))
}

/// Makes the ledger look as if a later release had written it: adds fields to the receipt, to its store's report and
/// to the scrub's limits, and signs the log again with the ledger's own key.
fn add_to_the_log(world: &World, to_receipt: &Value, to_report: &Value, limits: &Value) {
    let add = |object: &mut Value, fields: &Value| {
        object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    };
    let add_to_detail = |detail: &mut Value| {
        add(detail, to_receipt);
        add(&mut detail["stores"][0], to_report);
    };
    let db = world.app();
    let detail: String = db.query_row("SELECT detail FROM forget_receipts", [], |row| row.get(0)).unwrap();
    let mut detail = parse(detail.as_bytes());
    add_to_detail(&mut detail);
    db.execute("UPDATE forget_receipts SET detail = ?1", [detail.to_string()]).unwrap();
    if *limits != json!({}) {
        db.execute("UPDATE forget_receipts SET scrub = 'limited', scrub_limits = ?1", [limits.to_string()]).unwrap();
    }
    resign_log(world, |entry| match entry["type"].as_str().unwrap() {
        "forget" => add_to_detail(&mut entry["receipt"]),
        "scrub" => entry["limits"] = limits.clone(),
        _ => {}
    });
}

/// Edits each entry of the log, and signs it as docs/reference/proof-format.md describes.
fn resign_log(world: &World, edit: impl Fn(&mut Value)) {
    let secret = hex::decode(world.read_text("ledger.db.key").split_whitespace().nth(1).unwrap()).unwrap();
    let mut mac = Hmac::<Sha256>::new_from_slice(&secret).unwrap();
    mac.update(b"\0\0\0\x07signing");
    let signing_key = SigningKey::from_bytes(&mac.finalize().into_bytes().into());
    let verifier_key = world.prints("log key");
    world.write("verifier.key", &verifier_key);
    let (origin, rest) = verifier_key.split_once('+').unwrap();
    let key_id = hex::decode(&rest[..8]).unwrap();
    let node = |left: &[u8], right: &[u8]| Sha256::digest([&[1], left, right].concat()).to_vec();

    let db = world.app();
    let mut peaks: Vec<Vec<u8>> = Vec::new();
    for index in 0..count(&db, "log_entries") {
        let sql = "SELECT entry FROM log_entries WHERE log_index = ?1";
        let mut entry = parse(db.query_row(sql, [index], |row| row.get::<_, String>(0)).unwrap().as_bytes());
        edit(&mut entry);
        let entry = entry.to_string();

        let mut peak = hex::decode(leaf(&entry)).unwrap();
        let mut subtrees = peak.clone();
        for _ in 0..index.trailing_ones() {
            peak = node(&peaks.pop().unwrap(), &peak);
            subtrees.extend(&peak);
        }
        peaks.push(peak);
        let root = peaks.iter().rev().cloned().reduce(|right, left| node(&left, &right)).unwrap();
        let body = format!("{origin}\n{}\n{}\n", index + 1, BASE64_STANDARD.encode(root));
        let signature = [&key_id[..], &signing_key.sign(body.as_bytes()).to_bytes()].concat();
        let checkpoint = format!("{body}\n\u{2014} {origin} {}\n", BASE64_STANDARD.encode(signature));
        let sql = "REPLACE INTO log_entries VALUES (?1, ?2, ?3, ?4)";
        db.execute(sql, rusqlite::params![index, subtrees, checkpoint, entry]).unwrap();
    }
    world.remove("ledger.db.audit.jsonl");
}

/// A ledger with something unknown in each place that allows it, its receipt's id and its proof.
fn from_a_later_release() -> (World, String, Value) {
    let (world, id) = erased_from_a_store();
    add_to_the_log(
        &world,
        &json!({"coverage": "partial", "backups_left": 2}),
        &json!({"notes": ["expires\u{1b}[2J"], "versions_left": {"notes": 3}}),
        &json!({"stores": {"app": {"scrub": "logical\u{1b}[2J", "out_of_reach": [], "replicas": 4}}}),
    );
    world.write("proof.json", world.prints(&format!("proof show {id} --json")));
    let proof = parse(&world.read("proof.json"));
    (world, id, proof)
}

#[test]
fn what_a_later_release_adds_verifies_and_is_shown_escaped() {
    let (world, id, proof) = from_a_later_release();
    world.ok("log verify");
    assert_eq!(world.ok(VERIFY)["warnings"].as_array().unwrap().len(), 5);

    let receipt = world.ok(&format!("receipt show {id}"));
    assert_eq!(receipt["backups_left"], 2);
    for shown in [&proof, &receipt] {
        assert_eq!([&shown["coverage"], &shown["scrub"]], ["partial", "limited"]);
        let report = &shown["stores"][0];
        assert_eq!([&report["scrub"], &report["notes"][0]], ["logical\u{1b}[2J", "expires\u{1b}[2J"]);
        assert_eq!(report["versions_left"], json!({"notes": 3}));
    }
    for line in [VERIFY, &format!("proof show {id}"), &format!("receipt show {id}")] {
        let output = world.run(line);
        let printed = stdout(&output);
        for part in [r#""backups_left": 2"#, "versions_left", r#""replicas": 4"#, r"expires\u{1b}", r"logical\u{1b}"] {
            assert!(printed.contains(part), "{part} is not in {printed}");
        }
        assert!(!printed.contains("complete") && !printed.contains("full"), "{printed}");
        assert!(!printed.contains('\u{1b}') && !stderr(&output).contains('\u{1b}'));
    }
}

#[test]
fn a_proof_may_restate_an_unknown_field_only_as_it_was_logged() {
    let (world, _, mut proof) = from_a_later_release();
    proof["backups_left"] = json!(2);
    proof["stores"][0]["replicas"] = json!(4);
    world.write("proof.json", proof.to_string());
    world.ok(VERIFY);

    for (pointer, value) in [
        ("/backups_left", json!(0)),
        ("/coverage", json!("full")),
        ("/scrub", json!("complete")),
        ("/scrub", json!("perfect")),
        ("/stores/0/scrub", json!("complete")),
        ("/stores/0/scrub", json!("perfect")),
        ("/stores/0/notes", json!([])),
        ("/stores/0/replicas", json!(0)),
        ("/stores/0/versions_left", json!({})),
    ] {
        let mut forged = proof.clone();
        *forged.pointer_mut(pointer).unwrap() = value;
        world.write("proof.json", forged.to_string());
        assert_eq!(world.fails(VERIFY, "verification_failed")["field"], pointer.split('/').nth(1).unwrap());
    }
    let issued = proof.to_string();
    let versions = r#","versions_left":{"notes":3}"#;
    for forged in [
        issued.replacen(versions, "", 1),
        issued.replacen(versions, &format!(r#"{versions},"backups_erased":true"#), 1),
        issued.replacen(versions, &format!(r#","versions_left":0{versions}"#), 1),
        issued.replacen('{', r#"{"backups_left":0,"#, 1),
    ] {
        world.write("proof.json", forged);
        world.fails(VERIFY, "verification_failed");
    }
}

#[test]
fn an_unknown_field_cannot_stand_in_for_a_known_one() {
    let (world, id) = erased_from_a_store();
    let limit = json!({"scrub": "limited", "out_of_reach": ["wal"], "rows_deleted": {"notes": 9}});
    add_to_the_log(&world, &json!({"scrub": "complete"}), &json!({}), &json!({"stores": {"app": limit}}));
    let proof = world.ok(&format!("proof show {id}"));
    assert_eq!(proof["scrub"], "limited");
    for (pointer, value) in [("/scrub", json!("complete")), ("/stores/0/rows_deleted/notes", json!(9))] {
        let mut forged = proof.clone();
        *forged.pointer_mut(pointer).unwrap() = value;
        world.write("proof.json", forged.to_string());
        world.fails(VERIFY, "verification_failed");
    }
}

#[test]
fn an_unknown_kind_of_limit_makes_the_scrub_limited() {
    let (world, id) = erased_from_a_store();
    add_to_the_log(&world, &json!({}), &json!({}), &json!({"snapshots": ["nightly"]}));
    world.ok("log verify");
    assert_eq!(world.ok(&format!("proof show {id}"))["scrub"], "limited");
    assert!(world.prints(&format!("proof show {id}")).contains("nightly"));
}

#[test]
fn a_partial_coverage_that_only_something_unknown_explains_is_not_explained_away() {
    for (to_receipt, to_report) in [
        (json!({"coverage": "partial", "backups_left": 2}), json!({})),
        (json!({"coverage": "partial"}), json!({"versions_left": 3})),
        (json!({"coverage": "partial"}), json!({"notes": ["not_enumerable"]})),
    ] {
        let (world, id) = erased_from_a_store();
        add_to_the_log(&world, &to_receipt, &to_report, &json!({}));
        world.ok("log verify");
        assert!(
            world
                .prints(&format!("receipt show {id}"))
                .starts_with("Erased from the ledger and 1 store; some data was left.")
        );
    }
}

#[test]
fn log_verify_notices_an_edit_of_what_it_does_not_know() {
    for edit in [
        "detail = json_remove(detail, '$.backups_left')",
        "detail = json_set(detail, '$.coverage', 'full')",
        "detail = json_set(detail, '$.stores[0].versions_left', 0)",
        "scrub = 'complete'",
        "scrub = 'perfect'",
        "scrub_limits = json_set(scrub_limits, '$.stores.app.scrub', 'complete')",
        "scrub_limits = json_remove(scrub_limits, '$.stores.app.replicas')",
    ] {
        let (world, ..) = from_a_later_release();
        world.sql(&format!("UPDATE forget_receipts SET {edit}"));
        world.fails("log verify", "verification_failed");
    }
}
