use crate::world::*;

fn with_history() -> World {
    let world = World::with_sample();
    world.ok(&format!("request approve {} --yes", world.request("subjects", "usr_42")));
    world.request("facts", LANGUAGE);
    world.ok("hold add usr_9 --reason dispute");
    world.ok("policy toggle purge-traces");
    world.ok("forget subject usr_7 --mode delete --yes --defer-scrub");
    world.assert_sound();
    world
}

#[test]
fn tampering_with_the_log_or_its_tables_is_caught() {
    let original = with_history();
    for edit in [
        r#"UPDATE log_entries SET entry = replace(entry, '"imported":10', '"imported":11')"#,
        "DELETE FROM log_entries WHERE log_index = 1",
        "DELETE FROM log_entries WHERE log_index = (SELECT max(log_index) FROM log_entries)",
        "DELETE FROM log_entries",
        "UPDATE log_entries SET log_index = -log_index WHERE log_index IN (1, 2); UPDATE log_entries SET log_index = 3 + log_index WHERE log_index < 0",
        "UPDATE forget_receipts SET facts_deleted = facts_deleted + 1",
        "UPDATE forget_receipts SET facts_deleted = 'many'",
        "UPDATE forget_receipts SET scrub = 'complete'",
        "UPDATE forget_receipts SET scrub = 'complete', scrub_method = 'sweep', scrub_index = (SELECT max(scrub_index) FROM forget_receipts)",
        "DELETE FROM forget_receipts WHERE position = 1",
        "UPDATE proof_leaves SET hashes = randomblob(length(hashes))",
        "UPDATE erasure_requests SET status = 'rejected' WHERE status = 'approved'",
        "UPDATE erasure_requests SET status = 'approved', log_index = NULL WHERE status = 'pending'",
        "UPDATE erasure_requests SET due_at = '2099-01-01T00:00:00Z'",
        "DELETE FROM erasure_requests WHERE status = 'pending'",
        "DELETE FROM legal_holds",
        "UPDATE policy_settings SET after = '1s'",
    ] {
        let world = World::copy_of(original.folder());
        world.sql(edit);
        // Without the audit log to compare with, the ledger alone must give it away.
        world.remove(AUDIT_LOG);
        assert_eq!(world.json("log verify").status.code(), Some(5), "{edit}");
    }
}

#[test]
fn an_edited_tree_is_never_signed() {
    let world = with_history();
    world.sql("UPDATE log_entries SET subtrees = randomblob(length(subtrees))");
    world.fails("policy toggle four-eyes", "verification_failed");
    world.ok("init --rekey");
    world.ok("policy toggle four-eyes");
    world.assert_sound();
}

#[test]
fn extends_catches_a_shortened_or_forked_log() {
    let world = World::with_sample();
    let behind = World::copy_of(world.folder());
    world.delete_subject("usr_42");
    let checkpoint = world.prints("log checkpoint");
    world.write("kept", checkpoint.replace('\n', "\r\n"));
    world.delete_subject("usr_7");
    assert_eq!(world.ok("log verify --extends kept")["extends"], 4);

    behind.write("kept", &checkpoint);
    behind.ok("log verify");
    behind.fails_saying("log verify --extends kept", "verification_failed", "shortened");
    behind.delete_subject("usr_9");
    behind.fails_saying("log verify --extends kept", "verification_failed", "forked");
    behind.write("kept", World::new().prints("log checkpoint"));
    behind.fails("log verify --extends kept", "verification_failed");
}

#[test]
fn an_auditor_can_verify_with_only_the_verifier_key() {
    let world = with_history();
    world.write("verifier.json", world.prints("log key --json"));
    world.remove("ledger.db.key");
    world.fails("log verify", "key_missing");
    world.ok("log verify --verifier-key verifier.json");
    world.fails(&format!("log verify --verifier-key {}", World::new().prints("log key")), "verification_failed");
}

#[test]
fn the_audit_log_catches_up_and_mends_a_torn_line() {
    let world = with_history();
    let whole = world.read(AUDIT_LOG);
    let torn = [&whole[..], b"{\"entry\":{\"ind"].concat();
    for damaged in [&whole[..whole.len() - 1], &whole[..whole.len() - 30], &whole[..700], &whole[..5], &[], &torn] {
        let world = World::copy_of(world.folder());
        world.write(AUDIT_LOG, damaged);
        world.export();
        world.ok("policy toggle purge-events");
        assert!(world.read(AUDIT_LOG).starts_with(&whole));
        world.assert_sound();
    }
}

#[test]
fn a_file_named_as_the_audit_log_by_mistake_is_left_alone() {
    let world = World::with_sample();
    for content in ["notes with no newline", "some\nnotes\n"] {
        world.write("notes", content);
        world.fails("policy toggle four-eyes --audit-log notes", "verification_failed");
        assert_eq!(world.read_text("notes"), content);
    }
}
