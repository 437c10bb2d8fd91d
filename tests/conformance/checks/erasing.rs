//! What an erasure takes, what it leaves, and what its receipt and proof say of both.

use serde_json::{Value, json};

use crate::fixture::{Capability, Kind, Record};
use crate::site::*;
use crate::world::*;

checks! {
    exactly_the_subjects_records_go: [],
    ids_are_literal: [],
    another_spelling_is_noticed: [Listing],
    a_dry_run_changes_nothing_and_foretells_the_receipt: [],
    the_export_hashes_to_the_proof_and_a_second_run_deletes_nothing: [],
    shared_held_and_ownerless_records_stay_and_are_counted: [],
    a_request_takes_exactly_the_records_that_it_names: [Listing],
    thousands_of_records_go_from_among_others: [],
    an_emptied_collection_takes_new_records: [],
    a_scrub_removes_every_byte_or_names_what_it_leaves: [],
    the_ledger_keeps_no_id_and_no_text: [],
}

fn exactly_the_subjects_records_go(kind: &'static Kind) {
    let site = Site::attached(kind);
    let others = site.dump_without(SUBJECT);
    assert_eq!(others.len(), 10);
    if kind.can(Capability::Listing) {
        site.world.falls_short("scan remark3x", "text_found");
    }

    let receipt = site.world.ok(FORGET);
    assert_eq!(report(&receipt)["rows_deleted"], Site::usual_counts());
    assert_eq!([&receipt["status"], &receipt["coverage"]], ["ok", site.best_coverage()]);
    for field in ["rows_shared", "rows_held", "rows_kept", "rows_without_subject"] {
        assert_eq!(report(&receipt)[field], json!({}), "{field}");
    }
    site.world.ok("scan remark3x");
    assert_eq!(site.store.dump(), others);
    site.world.ok("check");
    site.world.assert_sound();
}

fn ids_are_literal(kind: &'static Kind) {
    let erased = [
        "usr_4",
        "*",
        "?",
        "[a-z]",
        "%",
        "_",
        "usr%",
        "a:b",
        "a/b",
        "..",
        "o'neil",
        "say \"hi\"",
        "back\\slash",
        "x' OR true --",
        "caf\u{e9}",
        "7",
    ];
    let lookalikes = ["usr_42", "usrx4", "a", "a:b:c", "a/b/c", ".", "oneil", "backslash", "cafe\u{301}", "007", "7.0"];
    let mut site = Site::new(kind);
    let records: Vec<_> = (0..).zip(erased.iter().chain(&lookalikes)).map(|(at, id)| Record::new(at, &[id])).collect();
    site.put("notes", &records);
    site.attach();
    let mut expected = site.store.dump();
    for (id, record) in erased.iter().zip(records) {
        let output = site.world.command("--json forget subject --mode delete --yes --exact").arg(id).output().unwrap();
        assert!(output.status.success(), "{id}: {}", stderr(&output));
        assert_eq!(report(&parse(&output.stdout))["rows_deleted"], json!({"notes": 1}), "{id}");
        expected.remove(&("notes".to_owned(), record.id));
        assert_eq!(site.store.dump(), expected, "{id}");
    }
}

fn another_spelling_is_noticed(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    site.world.fails_saying("forget subject USR_42 --mode delete --yes", "ambiguous_subject", "\"usr_42\"");
    site.put("notes", &[Record::new(100, &["USR_42"])]);
    let others = site.dump_without(SUBJECT);
    assert_eq!(site.world.ok(FORGET)["other_spellings"], 1);
    assert_eq!(site.store.dump(), others);
}

fn a_dry_run_changes_nothing_and_foretells_the_receipt(kind: &'static Kind) {
    let mut site = Site::filled(kind);
    site.store.add_gaps(SUBJECT);
    site.attach();
    let records = site.store.dump();
    let files = site.store.raw_bytes();
    let ledger = site.world.read("ledger.db");

    let plan = site.world.ok(DRY_RUN);
    // A server writes to its files of its own accord.
    if kind.can(Capability::CompleteScrub) {
        assert!(site.store.raw_bytes() == files, "the dry run has changed the store's files");
    }
    assert!(site.world.read("ledger.db") == ledger, "the dry run has changed the ledger");
    assert_eq!(site.store.dump(), records);

    let receipt = site.world.ok(FORGET);
    assert_eq!(plan["stores"][0]["scrub"] == "not_needed", receipt["scrub"] == "complete");
    // The plan foresees only the limits of the scrub that are certain, so the receipt may name more.
    let out_of_reach = |receipt: &Value| report(receipt)["out_of_reach"].as_array().unwrap().clone();
    assert!(out_of_reach(&plan).iter().all(|name| out_of_reach(&receipt).contains(name)), "{plan} and {receipt}");
    if kind.can(Capability::CompleteScrub) {
        assert_eq!(out_of_reach(&plan), out_of_reach(&receipt));
    }
    let without_scrub = |receipt: &Value| {
        let mut report = report(receipt).clone();
        report["scrub"].take();
        report["out_of_reach"].take();
        report
    };
    assert_eq!(without_scrub(&plan), without_scrub(&receipt));
    for field in ["proof_hash", "leaf_count", "coverage"] {
        assert_eq!(plan[field], receipt[field], "{field}");
    }
}

fn the_export_hashes_to_the_proof_and_a_second_run_deletes_nothing(kind: &'static Kind) {
    let site = Site::attached(kind);
    let export = site.world.prints("export --subject usr_42");
    let export_of_another = site.world.prints("export --subject usr_7");
    assert!(site.records_of(SUBJECT).iter().all(|record| export.contains(&record.text)), "{export}");
    let receipt = site.world.ok(FORGET);

    let proof = site.world.ok(&format!("proof show {}", text(&receipt["forget_id"])));
    let mut leaves: Vec<_> = proof["merkle_leaves"].as_array().unwrap().iter().map(text).collect();
    let mut hashes: Vec<_> = export.lines().map(leaf).collect();
    leaves.sort();
    hashes.sort();
    assert_eq!(leaves, hashes);

    let auditor = World::empty();
    auditor.write("export", &export);
    auditor.write("proof", proof.to_string());
    let verify = format!("proof verify proof --records export --verifier-key {}", site.world.prints("log key"));
    assert_eq!(auditor.ok(&verify)["records_matched"], 5);

    assert_eq!(report(&site.world.ok(FORGET))["rows_deleted"], json!({}));
    assert_eq!(site.world.prints("export --subject usr_7"), export_of_another);
}

fn shared_held_and_ownerless_records_stay_and_are_counted(kind: &'static Kind) {
    let mut site = Site::filled(kind);
    let shared = Record::new(20, &["usr_7", SUBJECT]);
    let held = Record::new(21, &[SUBJECT, "usr_9"]);
    site.put("notes", &[shared, held, Record::new(22, &[]), Record::new(23, &[""])]);
    site.attach();
    site.world.ok("hold add usr_9 --reason dispute");
    let all = site.store.dump();
    let others = site.dump_without(SUBJECT);
    site.world.fails(&format!("{FORGET} --require-full"), "partial_coverage");
    assert_eq!(site.store.dump(), all);

    let receipt = site.world.ok(FORGET);
    assert_eq!(report(&receipt)["rows_deleted"], Site::usual_counts());
    assert_eq!(report(&receipt)["rows_shared"], json!({"notes": 1}));
    assert_eq!(report(&receipt)["rows_held"], json!({"notes": 1}));
    let ownerless = if kind.can(Capability::Listing) { json!({"notes": 2}) } else { json!({}) };
    assert_eq!(report(&receipt)["rows_without_subject"], ownerless);
    assert_eq!(receipt["coverage"], "partial");
    assert_eq!(site.store.dump(), others);
}

fn a_request_takes_exactly_the_records_that_it_names(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    // The same id in another collection.
    site.put("chats", &[Record { text: "a namesake".to_owned(), ..Record::new(0, &[SUBJECT]) }]);
    let mut expected = site.store.dump();
    let unknown = "request create --keyspace app.other --id 1 --reason asked";
    site.world.fails_saying(unknown, "invalid_request", "app.notes");
    let request = site.world.request("app.notes", &format!("{} {}", uuid(0), uuid(404)));
    let approve = format!("request approve {request} --yes");
    site.world.ok("hold add usr_42 --reason dispute");
    site.world.fails(&approve, "legal_hold");
    assert_eq!(site.store.dump(), expected);

    site.world.ok("hold release usr_42");
    let approved = site.world.ok(&approve);
    assert_eq!([&approved["deleted_count"], &approved["not_found_count"]], [1, 1]);
    assert_eq!(report(&approved["receipt"])["rows_deleted"], json!({"notes": 1}));
    site.assert_scrubbed(&[b"remark0x".to_vec(), uuid(404).into_bytes()]);
    assert!(site.world.files_with(&[uuid(0), uuid(404)]).iter().all(|file| !file.starts_with("ledger.db")));
    site.world.assert_sound();
    expected.remove(&("notes".to_owned(), uuid(0)));
    assert_eq!(site.store.dump(), expected);
}

/// More than a page of any listing, and more than a batch of any delete.
fn thousands_of_records_go_from_among_others(kind: &'static Kind) {
    let mut site = Site::new(kind);
    site.put("notes", &three_people(0..3600));
    site.attach();
    let mut others = site.dump_without(SUBJECT);
    others.retain(|_, content| !content.contains("usr_7"));
    site.world.write("ids", "usr_42\nusr_7\n");
    let erased = site.world.ok("forget subject --from-file ids --mode delete --yes");
    for at in 0..2 {
        assert_eq!(report(&erased["receipts"][at])["rows_deleted"], json!({"notes": 1200}));
    }
    assert!(others.len() == 1200 && site.store.dump() == others);
}

fn an_emptied_collection_takes_new_records(kind: &'static Kind) {
    let mut site = Site::new(kind);
    site.put("notes", &Vec::from_iter((0..12).map(|number| Record::new(number, &[SUBJECT]))));
    site.attach();
    site.world.ok(FORGET);
    assert_eq!(site.store.dump().len(), 0);
    site.put("notes", &[Record::new(12, &["usr_7"])]);
    assert_eq!(Vec::from_iter(site.store.dump().into_keys()), [("notes".to_owned(), uuid(12))]);
}

fn a_scrub_removes_every_byte_or_names_what_it_leaves(kind: &'static Kind) {
    let site = Site::attached(kind);
    let mut traces = site.traces_of(&site.records_of(SUBJECT));
    traces.push(SUBJECT.into());
    let of_another = site.traces_of(&site.records_of("usr_7"));
    assert!(site.found_in_raw_bytes(&traces).len() > traces.len() / 2, "the search does not see what is there");

    let receipt = site.world.ok(FORGET);
    if kind.can(Capability::CompleteScrub) {
        assert_eq!([&receipt["scrub"], &report(&receipt)["scrub"]], ["complete", "complete"]);
        assert_eq!(report(&receipt)["out_of_reach"], json!(kind.never_reaches));
    } else {
        assert_eq!(receipt["scrub"], "limited");
        assert!(report(&receipt)["out_of_reach"].as_array().unwrap().len() > kind.never_reaches.len());
    }
    site.assert_scrubbed(&traces);
    assert!(site.found_in_raw_bytes(&of_another).len() > of_another.len() / 2);
}

fn the_ledger_keeps_no_id_and_no_text(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    let mut private = vec![SUBJECT.to_owned(), "remark".to_owned()];
    private.extend(site.records_of(SUBJECT).into_iter().map(|record| record.id));
    let assert_free_of_them = |name: &str, bytes: &[u8]| {
        for text in &private {
            assert!(memchr::memmem::find(bytes, text.as_bytes()).is_none(), "{name} has {text}");
        }
    };

    site.store.set_reachable(false);
    let failed = site.world.json(FORGET);
    assert_error(&failed, "store_failed");
    assert_free_of_them("the error", &failed.stderr);
    site.store.set_reachable(true);

    let receipt = site.world.ok(FORGET);
    assert_free_of_them("the receipt", receipt.to_string().as_bytes());
    for file in ["ledger.db", AUDIT_LOG] {
        assert_free_of_them(file, &site.world.read(file));
    }
}
