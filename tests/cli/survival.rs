//! Kills, rivals and a hostile disk. `ROUNDS=1000 cargo test --release kills` is the long run.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid};

use crate::world::*;

const FACTS: u64 = 600;
const DELETE: &str = "forget subject victim --mode delete --yes";
const VICTIM: &str = "facts WHERE value GLOB '*secret-victim-*'";

fn populated() -> World {
    let world = World::new();
    for _ in 0..3 {
        world.add_facts("p", "victim", FACTS / 3);
        world.add_facts("p", "other", FACTS / 3);
    }
    world
}

/// A ledger, and a command that ends with the victim erased, or for an import, with it there.
fn scenario(name: &str) -> (World, String) {
    let world = populated();
    let line = match name {
        "import" => {
            world.write("in.jsonl", world.prints("export --subject victim"));
            world.sql("DELETE FROM facts WHERE subject_id = 'victim'");
            "import in.jsonl".to_owned()
        }
        "forget" => DELETE.to_owned(),
        "approve" => format!("request approve {} --yes", world.request("subjects", "victim")),
        "policy run" => {
            world.sql(
                "UPDATE facts SET status = 'disabled', status_changed_at = '2020-01-01' WHERE subject_id = 'victim'",
            );
            world.ok("policy toggle purge-disabled");
            "policy run --yes".to_owned()
        }
        "replay" => {
            let backup = world.read("ledger.db");
            world.ok(DELETE);
            world.write("ledger.db", backup);
            "log replay --yes".to_owned()
        }
        _ => {
            world.ok(&format!("{DELETE} --defer-scrub"));
            "scrub".to_owned()
        }
    };
    (world, line)
}

/// Returns how far the command had come.
fn assert_whole_or_not_at_all(world: &World, name: &str) -> &'static str {
    // Before anything opens the ledger, which would checkpoint the WAL away.
    let has_bytes = world.holds("secret-victim-");
    let (left, receipts) =
        (count(&world.app(), VICTIM), world.ok("receipt list")["receipts"].as_array().unwrap().clone());
    assert!(left == 0 || left == FACTS, "{name} left {left}");
    assert_eq!(count(&world.app(), "facts WHERE subject_id = 'other'"), FACTS);
    if name == "replay" && left > 0 {
        world.fails("export", "replay_required");
        assert_intact(&world.app());
    } else {
        world.assert_sound();
    }
    if name == "import" {
        assert_eq!(world.ok("log list")["count"], 1 + left / FACTS);
        return if left == 0 { "not done" } else { "done" };
    }
    assert_eq!(receipts.is_empty(), left > 0, "{name}");
    assert!(receipts.iter().all(|receipt| receipt["facts_deleted"] == FACTS));
    assert_eq!(world.ok("stats")["approved"] == 1, name == "approve" && left == 0);
    let is_complete = receipts.iter().any(|receipt| receipt["scrub"] == "complete");
    assert!(!(is_complete && has_bytes), "{name} says complete while bytes remain");
    if left == 0 {
        world.ok("scrub");
        world.assert_gone("secret-victim-");
    }
    if is_complete {
        "done"
    } else if left == 0 {
        "pending"
    } else {
        "not done"
    }
}

#[test]
fn kills_at_random_moments_leave_nothing_half_done() {
    let scenarios = ["import", "forget", "approve", "policy run", "replay", "scrub"].map(|name| {
        let (original, line) = scenario(name);
        let (trial, started) = (World::copy_of(original.folder()), Instant::now());
        trial.ok(&line);
        (name, original, line, started.elapsed())
    });
    let (mut random, mut outcomes, mut kills) = (fastrand::Rng::with_seed(3), BTreeMap::<_, u64>::new(), 0);
    let mut attempts = 0..rounds(48) * 50;
    while kills < rounds(48) {
        attempts.next().expect("the commands end before they can be killed");
        let (name, original, line, duration) = &scenarios[kills as usize % scenarios.len()];
        let world = World::copy_of(original.folder());
        let mut child = world.command(line).stdout(Stdio::null()).spawn().unwrap();
        sleep(duration.mul_f64(random.f64()));
        child.kill().unwrap();
        // A command that ended before the signal is checked too, but is no kill.
        let was_killed = child.wait().unwrap().code().is_none();
        *outcomes.entry((*name, assert_whole_or_not_at_all(&world, name))).or_default() += u64::from(was_killed);
        kills += u64::from(was_killed);
    }
    println!("{outcomes:?}");
}

#[test]
fn kills_between_two_stores_leave_one_receipt_with_true_counts() {
    let with_stores = || {
        let world = populated();
        for (name, journal) in [("first", "wal"), ("second", "delete")] {
            let script = format!(
                "PRAGMA journal_mode = {journal}; CREATE TABLE notes (user, body);
                 WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2 * {FACTS})
                 INSERT INTO notes SELECT iif(n % 2, 'victim', 'other'), iif(n % 2, 'secret-victim-', 'kept-') || n FROM numbers"
            );
            world.connect(&format!("{name}.db")).execute_batch(&script).unwrap();
            world.write("map.json", r#"{"tables": {"notes": {"where": "user = :subject"}}}"#);
            world.ok(&format!("store add {name} {name}.db --map map.json"));
        }
        world
    };
    let (trial, mut random, mut outcomes) = (with_stores(), fastrand::Rng::with_seed(5), BTreeMap::<_, u64>::new());
    let started = Instant::now();
    trial.ok(DELETE);
    let duration = started.elapsed();
    for _ in 0..rounds(16) {
        let world = with_stores();
        let mut child = world.command(DELETE).stdout(Stdio::null()).spawn().unwrap();
        sleep(duration.mul_f64(random.f64()));
        child.kill().unwrap();
        child.wait().unwrap();

        let has_bytes = world.holds("secret-victim-");
        let notes = || ["first.db", "second.db"].map(|file| count(&world.connect(file), "notes"));
        let (left, stopped) = (notes(), world.ok("receipt list")["receipts"][0].clone());
        assert!(left.iter().all(|&rows| rows == FACTS || rows == 2 * FACTS), "{left:?}");
        assert!(stopped["status"] != "ok" || left == [FACTS; 2]);
        assert!(stopped["scrub"] != "complete" || !has_bytes, "it says complete while bytes remain");
        *outcomes.entry(format!("{} {left:?}", stopped["status"])).or_default() += 1;

        world.ok(if stopped["status"] == "ok" { "scrub" } else { DELETE });
        let receipts = world.ok("receipt list");
        let (receipt, stores) = (&receipts["receipts"][0], &receipts["receipts"][0]["stores"]);
        assert_eq!(
            [&receipt["facts_deleted"], &stores[0]["rows_deleted"]["notes"], &stores[1]["rows_deleted"]["notes"]],
            [FACTS; 3]
        );
        assert!(receipts["count"] == 1 && receipt["scrub"] == "complete" && notes() == [FACTS; 2]);
        world.assert_gone("victim");
        world.assert_sound();
    }
    println!("{outcomes:?}");
}

#[test]
fn eight_processes_and_an_application_write_at_once() {
    let (world, each, done) = (World::new(), rounds(4), AtomicBool::new(false));
    for subject in 0..8 * each {
        world.add_facts("p", &format!("s{subject}"), 20);
    }
    let operator = |first: u64| {
        let erased = (first * each..(first + 1) * each).filter(|subject| {
            let output = world.json(&format!("forget subject s{subject} --mode delete --yes"));
            let is_busy = output.status.code() == Some(7);
            if !output.status.success() {
                assert_error(&output, if is_busy { "ledger_busy" } else { "scrub_pending" });
            }
            !is_busy
        });
        erased.count() as u64
    };
    let (erased, written) = scope(|threads| {
        let application = threads.spawn(|| {
            let (app, mut written) = (world.app(), 0);
            while !done.load(Ordering::Relaxed) {
                written += app.execute("INSERT INTO events (id, project_id, subject_id, kind, payload) VALUES (?1, 'p', 'app', 'k', '1')", [uuid(written)]).unwrap() as u64;
                sleep(Duration::from_millis(2));
            }
            written
        });
        let operators = Vec::from_iter((0..8).map(|first| threads.spawn(move || operator(first))));
        let erased: Vec<_> = operators.into_iter().map(|operator| operator.join()).collect();
        done.store(true, Ordering::Relaxed);
        (erased.into_iter().map(Result::unwrap).sum::<u64>(), application.join().unwrap())
    });
    let stats = world.ok("stats");
    assert!(erased > 0 && written > 0);
    assert_eq!([&stats["receipts"], &stats["facts"], &stats["events"]], [erased, (8 * each - erased) * 20, written]);
    world.assert_sound();
}

/// No file may grow past the limit, which fails writes as a full disk does.
fn with_file_limit(world: &World, bytes: u64, line: &str) -> Output {
    world.shell(&format!(r#"trap "" XFSZ; ulimit -f {}; exec "$0" --json {line}"#, bytes / 512))
}

#[test]
fn a_full_disk_leaves_nothing_half_done() {
    for name in ["import", "forget"] {
        let (original, line) = scenario(name);
        let mut outcomes = Vec::new();
        for kibibytes in [0, 16, 64, 128, 256, 384, 4_096] {
            let world = World::copy_of(original.folder());
            let output = with_file_limit(&world, kibibytes << 10, &line);
            let outcome = assert_whole_or_not_at_all(&world, name);
            if outcome != "done" {
                assert_error(&output, if outcome == "pending" { "scrub_pending" } else { "io_error" });
            }
            outcomes.push(outcome);
        }
        assert_eq!([outcomes[0], outcomes[6]], ["not done", "done"]);
    }
}

#[test]
fn an_audit_log_that_fills_up_is_reported_and_catches_up() {
    const LIMIT: usize = 2 << 20;
    let world = populated();
    let log = world.read_text(AUDIT_LOG);
    // JSON allows space before a value, so this brings the file to the limit without spoiling it.
    world.write(AUDIT_LOG, " ".repeat(LIMIT - log.len()) + &log);
    let output = with_file_limit(&world, LIMIT as u64, DELETE);
    assert_error(&output, "audit_log_behind");
    assert_eq!(parse(&output.stdout)["scrub"], "complete");
    assert_error(&with_file_limit(&world, LIMIT as u64, "forget subject other --mode delete --yes"), "io_error");
    world.write(AUDIT_LOG, log);
    assert_eq!(assert_whole_or_not_at_all(&world, "forget"), "done");
}

/// Permissions do not bind root, so under root the command runs as a user who owns the folder.
fn unprivileged(world: &World, line: &str) -> Output {
    const USER: u32 = 65_534;
    if !Uid::effective().is_root() {
        return world.json(line);
    }
    for file in world.folder().read_dir().unwrap().map(|file| file.unwrap().path()).chain([world.folder().to_owned()]) {
        chown(file, Some(USER), None).unwrap();
    }
    let reachable = World::empty();
    reachable.shell(r#"cp "$0" forgetctl; chmod 755 . forgetctl"#);
    world.program(reachable.path("forgetctl")).arg("--json").args(words(line)).uid(USER).output().unwrap()
}

#[test]
fn what_cannot_be_written_gives_a_clear_error_and_no_change() {
    let world = populated();
    for (name, mode) in [(".", 0o555), (AUDIT_LOG, 0o400), ("ledger.db", 0o400)] {
        fs::set_permissions(world.path(name), Permissions::from_mode(mode)).unwrap();
        let output = unprivileged(&world, DELETE);
        world.shell("chmod -R u+w .");
        assert_error(&output, "io_error");
        assert_eq!(assert_whole_or_not_at_all(&world, "forget"), "not done");
    }
    world.fails(&format!("{DELETE} --audit-log /dev/null"), "io_error");
    world.fails(&format!("{DELETE} --audit-log absent/log"), "io_error");

    crate::stores::attach_notes(&world, "notes");
    world.shell("chmod 400 notes.db");
    assert_error(&unprivileged(&world, "forget subject usr_42 --mode delete --yes"), "store_failed");
}

#[test]
fn ctrl_c_ends_an_import_with_an_error_and_no_records() {
    let (world, export) = (World::new(), populated().export());
    let mut child = world.command("import - --json").stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the import is under way when this returns.
    let mut input = child.stdin.take().unwrap();
    input.write_all(export.as_bytes()).unwrap();
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert_error(&child.wait_with_output().unwrap(), "interrupted");
    assert_eq!(world.export(), "");
    world.assert_sound();
}

#[test]
fn a_closed_pipe_is_an_error_but_hides_no_other() {
    let world = populated();
    let into_closed_pipe = |line: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        world.command(&format!("--json {line}")).stdout(writer).output().unwrap()
    };
    for line in ["export", "fact list", "stats", "completions bash", DELETE] {
        assert_error(&into_closed_pipe(line), "io_error");
    }
    assert_eq!(assert_whole_or_not_at_all(&world, "forget"), "done");
    let reader = world.app();
    reader.execute_batch("BEGIN; SELECT * FROM facts").unwrap();
    assert_error(&into_closed_pipe("forget subject other --mode delete --yes --wait 0"), "scrub_pending");
}
