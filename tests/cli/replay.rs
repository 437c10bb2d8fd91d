use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::world::*;

const REPLAY: &str = "log replay --yes";

/// A deleted fact's salt is fresh each time.
fn unsalted(world: &World) -> Vec<Value> {
    let mut records = world.records();
    records.iter_mut().filter(|record| record["status"] == "deleted").for_each(|record| record["salt"] = Value::Null);
    records
}

#[test]
fn a_restored_backup_is_noticed_and_erased_again() {
    let (world, auditor) = (World::with_sample(), World::empty());
    let [own_fact, _] =
        [("asker", 3), ("leaver", 2)].map(|(subject, facts)| world.add_facts("support", subject, facts));
    let early_request = world.request("subjects", "leaver");
    let backup = world.read("ledger.db");

    let deleted = text(&world.delete_subject("usr_42")["forget_id"]);
    world.ok(&format!("forget fact {own_fact} --mode delete --yes"));
    world.ok("forget subject usr_7 --mode disable");
    world.ok("forget subject usr_9 --mode disable");
    world.ok("enable subject usr_9");
    let late_request = world.request("subjects", "asker");
    for request in [&early_request, &late_request] {
        world.ok(&format!("request approve {request} --yes"));
    }
    let lost_request = world.request("facts", HOURS);
    world.ok("hold add usr_9 --reason dispute");
    world.ok("policy toggle purge-events");
    world.ok("policy set purge-events --after 1d");
    assert_eq!(world.ok("policy run --yes")["count"], 1);
    let (expected, policies) = (unsalted(&world), world.ok("policy list"));
    auditor.write("key", world.prints("log key"));
    auditor.write("before.json", world.prints(&format!("proof show {late_request} --json")));
    world.write("checkpoint", world.prints("log checkpoint"));

    // Twice: the second replay meets the entries of the first.
    for _ in 0..2 {
        world.write("ledger.db", &backup);
        for line in [
            "export",
            "fact list",
            "subject list",
            "forget subject usr_7 --mode disable",
            "import -",
            "policy run --yes",
            "scrub",
            "init --rekey",
        ] {
            world.fails(line, "replay_required");
        }
        assert_eq!(world.falls_short("check", "check_failed")["problems"][0]["type"], "replay_required");
        world.fails("log replay", "confirmation_required");
        assert_eq!(world.ok("log replay --dry-run")["count"], 7);
        assert!(world.read("ledger.db") == backup);

        assert_eq!(world.ok(REPLAY)["lost"]["pending_requests"], json!([lost_request]));
        assert_eq!((unsalted(&world), world.ok("policy list")), (expected.clone(), policies.clone()));
        assert_eq!(world.files_with(&["hazelnuts", "usr_42", "asker", "leaver", "invoices in"]), [""; 0]);
        assert_eq!(world.ok("hold list")["holds"][0]["subject_id"], "usr_9");
        world.fails("forget subject usr_9 --mode delete --yes", "legal_hold");
        assert_eq!(world.ok("request list --status approved")["count"], 2);
        assert_eq!(world.ok(&format!("import '{SAMPLE}'"))["imported"], 0);
        world.ok("log verify --extends checkpoint");
        world.assert_sound();
        assert_eq!(world.ok(REPLAY)["replayed"], 0);
    }
    auditor.write("after.json", world.prints(&format!("proof show {deleted} --json")));
    for proof in ["before.json", "after.json"] {
        auditor.ok(&format!("proof verify {proof} --verifier-key key"));
    }
}

#[test]
fn a_replay_spares_only_records_written_after_the_erasure() {
    let world = World::with_sample();
    let soon = ago(TimeDelta::milliseconds(-1_500));
    world.sql(&format!("UPDATE facts SET recorded_from = '{soon}' WHERE id = '{CITY}'; UPDATE facts SET recorded_from = 'once' WHERE id = '{ALLERGY}'"));
    let backup = world.read("ledger.db");
    world.delete_subject("usr_42");
    while ago(TimeDelta::milliseconds(5)) < soon {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    world.write("ledger.db", backup);
    let newer = world.add_facts("support", "usr_42", 1);
    assert_eq!(counters(&world.ok(REPLAY)["receipts"][0]), [0, 3, 1, 2, 1]);
    assert_eq!(world.record(&newer)["status"], "active");
}

#[test]
fn no_receipt_is_complete_until_the_restored_file_is_scrubbed() {
    let world = World::with_sample();
    let backup = world.read("ledger.db");
    world.delete_subject("usr_42");
    world.write("ledger.db", backup);
    world.ok("log replay --yes --defer-scrub");
    assert_eq!(world.ok("stats")["scrub_pending"], 2);
    assert_eq!(world.ok("scrub")["receipts_completed"], 2);
    world.assert_sound();
}

/// A backup that is restored after usr_42, then usr_7, then usr_9 were deleted.
fn restored() -> World {
    let world = World::with_sample();
    let backup = world.read("ledger.db");
    for subject in ["usr_42", "usr_7", "usr_9"] {
        world.delete_subject(subject);
    }
    world.write("ledger.db", backup);
    world
}

fn subjects(world: &World) -> Vec<String> {
    world.ok("subject list")["subjects"]
        .as_array()
        .unwrap()
        .iter()
        .map(|subject| text(&subject["subject_id"]))
        .collect()
}

#[test]
fn nothing_is_erased_on_the_word_of_an_edited_log() {
    let original = restored();
    let lines: Vec<_> = original.read_text(AUDIT_LOG).split_inclusive('\n').map(str::to_owned).collect();
    let edited = [&lines[..4], &[lines[4].replace("\"ops\"", "\"eve\"")], &lines[5..]].concat();
    for damaged in [edited, [&lines[..4], &lines[5..]].concat(), [&lines[..4], &["garbage\n".to_owned()]].concat()] {
        let world = World::copy_of(original.folder());
        world.write(AUDIT_LOG, damaged.concat());
        world.fails(REPLAY, "verification_failed");
        assert_eq!(count(&world.app(), "facts"), 5);

        let replayed = world.ok("log replay --yes --accept-loss");
        assert_eq!(
            (&replayed["replayed"], subjects(&world)),
            (&json!(2), vec!["usr_7".to_owned(), "usr_9".to_owned()])
        );
        assert_eq!(world.read_text(&text(&replayed["set_aside"])), damaged.concat());
        assert!(world.read_text(AUDIT_LOG).contains(r#""type":"gap""#));
        world.assert_sound();
    }
}

#[test]
fn another_ledgers_log_is_refused_until_its_loss_is_accepted() {
    let world = World::with_sample();
    world.write(AUDIT_LOG, restored().read(AUDIT_LOG));
    for line in [REPLAY, "forget subject usr_7 --mode delete --yes", "export", "log verify"] {
        world.fails(line, "verification_failed");
    }
    assert_eq!(world.ok("log replay --yes --accept-loss")["replayed"], 0);
    assert_eq!(subjects(&world).len(), 3);
    world.delete_subject("usr_7");
    world.assert_sound();
}

#[test]
fn a_copy_of_the_log_serves_when_all_files_were_restored() {
    let world = restored();
    let whole = world.read_text(AUDIT_LOG);
    let first = |lines| whole.split_inclusive('\n').take(lines).collect::<String>();
    world.write("copy", first(4));
    world.fails("log replay copy --yes", "replay_required");
    world.fails("log replay absent --yes", "io_error");
    world.write(AUDIT_LOG, first(2));
    world.write("copy", whole.clone() + "{\"entry\":{\"torn");
    assert_eq!(world.ok("log replay copy --yes")["replayed"], 6);
    assert!(subjects(&world).is_empty() && world.read_text(AUDIT_LOG).starts_with(&whole));
    world.assert_sound();
}

#[test]
fn a_ledger_that_went_on_after_a_restore_can_still_take_the_erasures() {
    let world = restored();
    world.ok("policy toggle purge-traces --audit-log elsewhere");
    world.fails_saying(REPLAY, "verification_failed", "different ways");
    assert_eq!(world.ok("log replay --yes --accept-loss")["count"], 3);
    world.assert_gone("hazelnuts");
    world.assert_sound();
}

#[test]
fn a_new_ledger_learns_what_a_lost_one_had_erased() {
    let world = restored();
    world.remove("ledger.db");
    assert_eq!(world.ok("init")["replay_required"], true);
    assert_eq!(world.ok(REPLAY)["lost"]["imported_records"], 10);
    assert_eq!(world.ok(&format!("import '{SAMPLE}'"))["skipped_erased"], 10);
    world.assert_sound();
}

#[test]
fn a_store_that_the_backup_lacks_is_listed_as_not_replayed() {
    let world = World::with_sample();
    crate::stores::attach_notes(&world, "early");
    let backup = world.read("ledger.db");
    crate::stores::attach_notes(&world, "late");
    world.delete_subject("usr_42");
    world.write("ledger.db", backup);
    let replayed = world.ok(REPLAY);
    assert_eq!([&replayed["not_replayed"], &replayed["lost"]["stores"]], [&json!(["late"]), &json!(["late"])]);
    world.ok("check");
    world.assert_sound();
}

#[test]
fn a_rekey_names_each_hold_that_ends_with_the_key() {
    let world = World::with_sample();
    let backup = world.read("ledger.db");
    let nameless = world.ok("hold add newcomer --reason dispute");
    for line in ["add usr_7 --reason dispute", "add passer --reason dispute", "release passer"] {
        world.ok(&format!("hold {line}"));
    }
    world.write("ledger.db", backup);
    world.ok(REPLAY);
    world.remove("ledger.db.key");

    let rekeyed = world.ok("init --rekey");
    let ended = rekeyed["ended_holds"].as_array().unwrap();
    assert_eq!(Vec::from_iter(ended.iter().map(|hold| &hold["id"])), [&nameless["id"]]);
    assert!(rekeyed["warnings"].to_string().contains("forgetctl hold add"));
    world.fails("forget subject usr_7 --mode delete --yes", "legal_hold");
    assert_eq!(world.ok("init --rekey")["ended_holds"], json!([]));
}
