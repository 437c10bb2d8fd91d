use std::os::unix::fs::PermissionsExt;

use crate::world::*;

const DELETE: &str = "forget subject usr_42 --mode delete --yes";

#[test]
fn init_makes_three_private_files_once() {
    let world = World::empty();
    let created = world.ok("init");
    for name in ["ledger.db", "ledger.db.key", AUDIT_LOG] {
        assert_eq!(world.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
    assert_eq!(world.app().query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0)).unwrap(), "wal");
    let again = world.ok("init");
    assert_eq!([&created["created"], &again["created"]], [true, false]);
    assert_eq!(again["verifier_key"], created["verifier_key"]);
    assert_eq!(world.prints("log key").trim(), created["verifier_key"]);
}

#[test]
fn only_init_creates_a_ledger() {
    let world = World::empty();
    for line in
        [DELETE, "export", "stats", "import -", "scrub", "scan text", "init --rekey", "export --ledger :memory:"]
    {
        world.fails(line, "ledger_not_found");
    }
    assert_eq!(world.folder().read_dir().unwrap().count(), 0);
}

#[test]
fn a_foreign_truncated_or_newer_file_is_refused_untouched() {
    let world = World::with_sample();
    let good = world.read("ledger.db");
    world.connect("other.db").execute_batch("CREATE TABLE facts (id)").unwrap();
    world.sql("PRAGMA user_version = 5");
    for (bytes, kind) in [
        (world.read("ledger.db"), "ledger_too_new"),
        (world.read("other.db"), "not_a_ledger"),
        (b"some text".to_vec(), "not_a_ledger"),
        (good[..good.len() / 2].to_vec(), "ledger_corrupt"),
        (good[..good.len() - 100].to_vec(), "ledger_corrupt"),
        (good[..100].to_vec(), "ledger_corrupt"),
    ] {
        world.write("ledger.db", &bytes);
        for line in [DELETE, "export", "init"] {
            world.fails(line, kind);
        }
        assert!(world.read("ledger.db") == bytes);
    }
}

#[test]
fn without_its_key_a_ledger_can_be_read_but_not_changed() {
    let world = World::with_sample();
    let (before, key) = (world.export(), world.read("ledger.db.key"));
    for wrong in [World::new().read("ledger.db.key"), key[..40].to_vec(), Vec::new()] {
        world.write("ledger.db.key", wrong);
        world.fails(DELETE, "key_mismatch");
    }
    world.remove("ledger.db.key");
    world.fails(DELETE, "key_missing");
    assert_eq!(world.export(), before);
    for listing in ["subject", "fact", "receipt", "request", "policy", "hold", "store", "log"] {
        assert!(world.ok(&format!("{listing} list"))["count"].is_number());
    }
    world.fails("scan hazelnuts", "text_found");
    assert_eq!(world.falls_short("check", "check_failed")["problems"][0]["type"], "key_missing");
}

#[test]
fn a_new_key_keeps_records_holds_policies_and_open_requests() {
    let world = World::with_sample();
    let old_receipt = world.ok(&format!("forget fact {CITY} --mode delete --yes"));
    let (pending, rejected) = (world.request("subjects", "usr_42"), world.request("subjects", "usr_42"));
    world.ok(&format!("request reject {rejected} --reason twice"));
    world.ok(&format!("request approve {} --yes", world.request("subjects", "usr_7")));
    world.ok("hold add usr_9 --reason dispute");
    world.ok("policy toggle purge-traces");
    let (before, old_key) = (world.export(), world.prints("log key"));
    world.remove("ledger.db.key");

    let rekeyed = world.ok("init --rekey");
    assert!(rekeyed["warnings"].to_string().contains("no longer resolve"));
    assert!(world.read_text(&text(&rekeyed["set_aside"][0])).contains(&text(&old_receipt["forget_id"])));
    assert_ne!(world.prints("log key"), old_key);
    assert_eq!(world.export(), before);
    world.assert_sound();
    world.fails("forget subject usr_9 --mode delete --yes", "legal_hold");
    world.fails(&format!("proof show {}", text(&old_receipt["forget_id"])), "proof_unavailable");
    assert_eq!(world.ok(&format!("request approve {pending} --yes"))["deleted_count"], 1);
    world.assert_gone("usr_42");
    world.assert_sound();
}

#[test]
fn a_lock_that_outlasts_the_wait_is_ledger_busy() {
    let world = World::with_sample();
    let app = world.app();
    app.execute_batch("BEGIN IMMEDIATE").unwrap();
    world.fails(&format!("{DELETE} --wait 0.1"), "ledger_busy");
    assert_eq!(world.records().len(), 10);
}

#[test]
fn global_options_come_from_anywhere_on_the_line_or_the_environment() {
    let world = World::empty();
    let files =
        [("LEDGER", "m.db"), ("KEY_FILE", "k"), ("AUDIT_LOG", "a"), ("JSON", "1"), ("ACTOR", "cron"), ("WAIT", "1")];
    let with_environment = |line| {
        world.command(line).envs(files.map(|(name, value)| (format!("FORGETCTL_{name}"), value))).output().unwrap()
    };
    assert_eq!(parse(&with_environment("init").stdout)["key_file"], "k");
    assert_error(&with_environment("frobnicate"), "usage");
    assert_eq!(world.ok("--ledger m.db log --audit-log a list --key-file k")["entries"][0]["actor"], "cron");
    world.fails("init --ledger m.db --audit-log m.db", "usage");
}
