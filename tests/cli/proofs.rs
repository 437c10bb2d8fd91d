use serde_json::{Value, json};

use crate::world::*;

const VERIFY: &str = "proof verify proof.json --verifier-key verifier.key";

/// An auditor's folder, and the proof of a request for three facts, one of them unknown.
fn audited() -> (World, Value) {
    let (world, auditor) = (World::with_sample(), World::empty());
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
        hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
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
    let (export, verify) = (auditor.read_text("export.jsonl"), format!("{VERIFY} --records export.jsonl"));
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
    let (pending, rejected) = (world.request("facts", CITY), world.request("facts", CITY));
    world.ok(&format!("request reject {rejected} --reason twice"));
    let [disabled, deferred] = ["disable", "delete --yes --defer-scrub"]
        .map(|mode| text(&world.ok(&format!("forget subject usr_7 --mode {mode}"))["forget_id"]));
    for id in [&pending, &rejected, &disabled, &deferred] {
        world.fails(&format!("proof show {id}"), "proof_unavailable");
    }
    world.ok("scrub");
    assert_eq!(world.ok(&format!("proof show {deferred}"))["status"], "deleted");
}
