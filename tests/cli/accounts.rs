//! Files that are another account's, or that cannot be written safely.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Output;

use crate::world::*;

const OWNER: u32 = 41_001;
const GUEST: u32 = 41_002;
const TEAM: u32 = 41_000;

/// A folder that all may write, with a copy of the binary that all may run. `None` unless root.
fn shared_folder() -> Option<World> {
    if !nix::unistd::geteuid().is_root() {
        eprintln!("skipped: only root can run commands as other accounts");
        return None;
    }
    let world = World::empty();
    assert!(world.shell(r#"chmod 777 . && cp "$0" forgetctl && chmod 755 forgetctl"#).status.success());
    Some(world)
}

fn run_as(world: &World, account: u32, line: &str) -> Output {
    world.program(world.path("forgetctl")).uid(account).gid(TEAM).arg("--json").args(words(line)).output().unwrap()
}

#[track_caller]
fn ok_as(world: &World, account: u32, line: &str) {
    let output = run_as(world, account, line);
    assert!(output.status.success(), "{line}: {}", stderr(&output));
}

fn owners(world: &World) -> String {
    stdout(&world.shell("stat -c %u ledger.db* | sort -u"))
}

#[test]
fn what_root_makes_beside_a_ledger_is_its_owners() {
    let Some(world) = shared_folder() else { return };
    ok_as(&world, OWNER, "init");
    for line in ["hold add usr_1 --reason dispute", "log replay --yes", "init --rekey"] {
        world.remove(AUDIT_LOG);
        world.ok(line);
        assert_eq!(owners(&world), format!("{OWNER}\n"), "{line}");
    }
    assert_eq!(world.path(AUDIT_LOG).metadata().unwrap().mode() & 0o777, 0o600);
    ok_as(&world, OWNER, "hold add usr_2 --reason dispute");

    // A log that root keeps in a folder of its own is kept from the ledger's owner on purpose.
    world.shell("mkdir vault");
    world.ok("hold add usr_3 --reason dispute --audit-log vault/log");
    assert_eq!(world.path("vault/log").metadata().unwrap().uid(), 0);
}

#[test]
fn another_account_makes_an_audit_log_only_if_the_owner_can_write_it() {
    let Some(world) = shared_folder() else { return };
    ok_as(&world, OWNER, "init");
    world.remove(AUDIT_LOG);
    world.shell("chmod 640 ledger.db ledger.db.key");
    assert_error(&run_as(&world, GUEST, "hold add usr_1 --reason dispute"), "io_error");
    assert_eq!(owners(&world), format!("{OWNER}\n"));
    world.shell("chmod 660 ledger.db");
    ok_as(&world, GUEST, "hold add usr_1 --reason dispute");
    ok_as(&world, OWNER, "hold add usr_2 --reason dispute");
}

#[test]
fn a_run_that_can_only_read_leaves_no_side_file() {
    let Some(world) = shared_folder() else { return };
    ok_as(&world, OWNER, "init");
    world.add_facts("p", "ann", 3);
    let app = world.connect("odd ?#%.db");
    app.execute_batch("PRAGMA journal_mode = wal; CREATE TABLE t (a); INSERT INTO t VALUES ('quince')").unwrap();
    world.shell("cp odd*.db crashed.db; cp odd*.db-wal crashed.db-wal");
    drop(app);
    for (reader, mode) in [(GUEST, 644), (OWNER, 444)] {
        world.shell(&format!("chown {OWNER} *.db*; chmod {mode} *.db*"));
        let before = world.shell("cksum *.db*").stdout;
        assert_eq!(parse(&run_as(&world, reader, "fact list").stdout)["count"], 3);
        for file in ["odd ?#%.db", "crashed.db"] {
            let scan = run_as(&world, reader, &format!("scan quince '{file}'"));
            assert_error(&scan, "text_found");
            assert!(stdout(&scan).contains(r#""row""#), "{}", stdout(&scan));
            let refusal = assert_error(&run_as(&world, reader, &format!("scrub '{file}'")), "io_error");
            assert!(text(&refusal["message"]).contains("this account cannot write"), "{refusal}");
        }
        assert_error(&run_as(&world, reader, "forget subject ann --mode delete --yes"), "io_error");
        assert_eq!(world.shell("cksum *.db*").stdout, before);
    }
    world.shell("chmod 644 *.db*");
    ok_as(&world, OWNER, "forget subject ann --mode delete --yes");
}

#[test]
fn a_read_without_locks_stops_when_the_file_changes() {
    let Some(world) = shared_folder() else { return };
    ok_as(&world, OWNER, "init");
    world.add_facts("p", "ann", 5_000);
    world.shell("chmod 644 ledger.db*");
    let mut export = world.program(world.path("forgetctl")).uid(GUEST).args(["export", "--json"]).spawn().unwrap();
    // The export has begun, and waits at the full pipe.
    std::io::Read::read_exact(export.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    world.sql("DELETE FROM facts WHERE rowid % 2 = 0");
    assert_error(&export.wait_with_output().unwrap(), "ledger_busy");
}

#[test]
fn a_folder_that_cannot_be_written_is_refused() {
    let Some(world) = shared_folder() else { return };
    world.shell("mkdir -m 755 data");
    world.connect("data/app.db").execute_batch("CREATE TABLE t (a)").unwrap();
    chown(world.path("data/app.db"), Some(OWNER), None).unwrap();
    let refusal = assert_error(&run_as(&world, OWNER, "scrub data/app.db"), "io_error");
    assert!(text(&refusal["message"]).ends_with("/data"), "{refusal}");
}

#[test]
fn a_hot_journal_is_named_with_its_remedy() {
    let world = World::empty();
    let app = world.connect("app.db");
    app.execute_batch(
        "CREATE TABLE t (a); INSERT INTO t VALUES ('kept'); PRAGMA cache_size = 1;
         BEGIN; INSERT INTO t VALUES (zeroblob(200000)); INSERT INTO t VALUES (zeroblob(200000))",
    )
    .unwrap();
    world.shell("cp app.db crashed.db; cp app.db-journal crashed.db-journal");
    let reason = text(&world.falls_short("scan nowhere crashed.db", "io_error")["unread"][0]["reason"]);
    assert!(reason.contains("middle of a transaction") && reason.contains("forgetctl scrub"), "{reason}");
    world.ok("scrub crashed.db");
    world.ok("scan nowhere crashed.db");
    assert_eq!(count(&world.connect("crashed.db"), "t"), 1);
}

#[test]
fn a_file_with_two_names_is_not_written() {
    let world = World::empty();
    let script = "CREATE TABLE t (a); INSERT INTO t VALUES ('the quince'), ('pear'); DELETE FROM t WHERE rowid = 1";
    world.connect("app.db").execute_batch(script).unwrap();
    world.shell("ln app.db backup.db; ln -s app.db current.db");
    let before = world.read("app.db");
    for line in ["scrub app.db", "scrub current.db --rewrite"] {
        world.fails_saying(line, "scrub_pending", "2 hard links");
    }
    assert!(world.read("app.db") == before);
    world.remove("backup.db");
    world.ok("scrub current.db");
    world.assert_gone("quince");
}

#[test]
fn a_file_with_page_checksums_is_not_written() {
    let world = World::empty();
    world.connect("app.db").execute_batch("PRAGMA page_size = 1024; PRAGMA user_version = 1").unwrap();
    let mut bytes = world.read("app.db");
    bytes[20] = 8;
    bytes[105..107].copy_from_slice(&1016_u16.to_be_bytes());
    world.write("app.db", bytes);
    world.connect("app.db").execute_batch("CREATE TABLE t (a); INSERT INTO t VALUES ('pear')").unwrap();
    // Only the second page has its sum, as if a program without the VFS had written the first.
    let mut bytes = world.read("app.db");
    let mut sums = [0_u32; 2];
    for (at, &word) in bytes[1024..2040].as_chunks().0.iter().enumerate() {
        sums[at % 2] = sums[0].wrapping_add(sums[1]).wrapping_add(u32::from_le_bytes(word));
    }
    bytes[2040..].copy_from_slice(sums.map(u32::to_le_bytes).as_flattened());
    world.write("app.db", &bytes);
    for line in ["scrub app.db", "scrub app.db --rewrite"] {
        world.fails_saying(line, "scrub_pending", "checksum VFS");
    }
    assert!(world.read("app.db") == bytes);
}
