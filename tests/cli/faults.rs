//! Kills beside a busy writer, while `strace` makes writes and syncs fail.
//! `ROUNDS=1000 cargo test --release faults` is the long run.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::Output;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use rusqlite::Connection;
use serde_json::Value;

use crate::world::*;

const DELETE: &str = "forget subject --from-file ids --mode delete --yes --wait 60";
const VICTIMS: u64 = 3;
const NOTES: u64 = 100;
/// How many facts each subject has. The larger list takes two turns.
const SIZES: [u64; 2] = [100, 6_500];
const FAULTS: [(&str, &str); 6] = [
    ("pwrite64", "EIO"),
    ("pwrite64", "ENOSPC"),
    ("fsync", "EIO"),
    ("fdatasync", "EIO"),
    ("ftruncate", "EIO"),
    ("write", "ENOSPC"),
];

/// The victims' rows stand among those of one who stays, and have been moved by an update.
fn with_victims(facts: u64) -> World {
    let world = World::new();
    world.sql(&format!(
        "{} INSERT INTO facts (id, project_id, subject_id, predicate, value)
         SELECT format('%08x-0000-4000-8000-000000000000', n), 'p', who, 'note', json_quote('secret-' || who) FROM rows;
         UPDATE facts SET qualifiers = value WHERE rowid % 3 = 0; CREATE TABLE ticks (body)",
        rows(facts)
    ));
    world.write("ids", String::from_iter((0..VICTIMS).map(|number| format!("s{number}\n"))));
    world.write("map.json", r#"{"tables": {"notes": {"where": "user = :subject"}}}"#);
    world
}

fn rows(each: u64) -> String {
    let subjects = VICTIMS + 1;
    format!(
        "WITH RECURSIVE rows(n, who) AS (
             SELECT 0, 's0' UNION ALL SELECT n + 1, 's' || ((n + 1) % {subjects}) FROM rows WHERE n + 1 < {each} * {subjects})"
    )
}

struct Scene {
    world: World,
    facts: u64,
    /// The application's connections to the ledger and the store. They stay open, as closing would checkpoint.
    files: [Connection; 2],
}

impl Scene {
    fn new(original: &World, facts: u64) -> Self {
        let world = World::copy_of(original.folder());
        let files = [world.app(), world.connect("app.db")];
        let script = format!(
            "PRAGMA journal_mode = WAL; CREATE TABLE notes (user, body); CREATE TABLE ticks (body);
             {} INSERT INTO notes SELECT who, 'secret-' || who FROM rows; UPDATE notes SET body = body || body WHERE rowid % 3 = 0",
            rows(NOTES)
        );
        files[1].execute_batch(&script).unwrap();
        world.ok("store add app app.db --map map.json");
        Self { world, facts, files }
    }

    /// Returns the command's output, and the calls that `strace` saw.
    fn erase(&mut self, injection: Option<String>, kill_after: Option<Duration>) -> (Output, String) {
        let (aside, done) = (World::empty(), AtomicBool::new(false));
        let mut strace = self.world.program("strace");
        strace.args(["-f", "--seccomp-bpf", "-s", "0", "-o"]).arg(aside.path("calls")).process_group(0);
        strace.args(["-e", "trace=pwrite64,write,fsync,fdatasync,ftruncate"]).args(injection);
        strace.args([BINARY, "--json"]).args(words(DELETE));
        aside.write("calls", "");
        let output = scope(|threads| {
            for db in &mut self.files {
                threads.spawn(|| write_until(db, &done));
            }
            let child = strace.spawn();
            if let (Ok(child), Some(delay)) = (&child, kill_after) {
                sleep(delay);
                // It fails only if the command has ended.
                let _ = killpg(Pid::from_raw(child.id() as i32), Signal::SIGKILL);
            }
            let output = child.and_then(|child| child.wait_with_output());
            done.store(true, Ordering::Relaxed);
            output.unwrap()
        });
        (output, aside.read_text("calls"))
    }

    /// Returns how far the first victim's erasure had come.
    fn assert_receipts_are_true(&self) -> String {
        // Before a command opens the ledger.
        let has_bytes = Vec::from_iter((0..VICTIMS).map(|victim| self.world.holds(&format!("secret-s{victim}"))));
        let mut stages = Vec::new();
        for (victim, has_bytes) in (0..).zip(has_bytes) {
            let (left, receipts) = (self.rows_of(victim), self.receipts_of(victim));
            let total = |pointer| receipts.iter().filter_map(|receipt| receipt.pointer(pointer)?.as_u64()).sum::<u64>();
            assert!([0, self.facts].contains(&left[0]) && [0, NOTES].contains(&left[1]), "torn: {left:?}");
            assert_eq!(left[0] + total("/facts_deleted"), self.facts);
            if receipts.iter().any(|receipt| receipt["status"] == "ok") {
                assert_eq!((left, total("/stores/0/rows_deleted/notes")), ([0, 0], NOTES));
            }
            assert!(!has_bytes || receipts.iter().all(|receipt| receipt["scrub"] != "complete"), "a false complete");
            stages.push(receipts.first().map_or("not begun".to_owned(), |receipt| {
                format!("{}, {}", text(&receipt["status"]), text(&receipt["scrub"]))
            }));
        }
        assert_eq!(self.rows_of(VICTIMS), [self.facts, NOTES]);
        self.files.iter().for_each(assert_intact);
        stages.swap_remove(0)
    }

    fn rows_of(&self, subject: u64) -> [u64; 2] {
        [
            count(&self.files[0], &format!("facts WHERE project_id = 'p' AND subject_id = 's{subject}'")),
            count(&self.files[1], &format!("notes WHERE user = 's{subject}'")),
        ]
    }

    fn receipts_of(&self, victim: u64) -> Vec<Value> {
        self.world.ok(&format!("receipt list --subject s{victim}"))["receipts"].as_array().unwrap().clone()
    }
}

/// No write of the application's may fail or be lost.
fn write_until(db: &mut Connection, done: &AtomicBool) {
    let (mut random, mut written) = (fastrand::Rng::with_seed(1), 0);
    while !done.load(Ordering::Relaxed) {
        written += db.execute("INSERT INTO ticks VALUES (randomblob(?1))", [random.u32(..6_000)]).unwrap() as u64;
        db.execute("UPDATE ticks SET body = '' WHERE rowid = ?1", [random.u64(..=written)]).unwrap();
        if random.u8(..8) == 0 {
            let mode = random.choice(["PASSIVE", "PASSIVE", "RESTART", "TRUNCATE"]).unwrap();
            let script =
                format!("PRAGMA busy_timeout = 20; PRAGMA wal_checkpoint({mode}); PRAGMA busy_timeout = 60000");
            db.execute_batch(&script).unwrap();
        }
        sleep(Duration::from_millis(1));
    }
    assert_eq!(count(db, "ticks"), written);
}

#[test]
fn faults_and_kills_beside_a_busy_writer_tear_nothing_and_a_rerun_finishes() {
    let plays = SIZES.map(|facts| {
        let original = with_victims(facts);
        let (mut scene, started) = (Scene::new(&original, facts), Instant::now());
        let (output, calls) = scene.erase(None, None);
        assert!(output.status.success(), "{}", stderr(&output));
        (original, facts, started.elapsed(), calls)
    });
    let (mut random, mut outcomes, mut kills) = (fastrand::Rng::with_seed(9), BTreeMap::<_, u64>::new(), 0);
    while kills < rounds(12) {
        let (original, facts, duration, calls) = &plays[usize::from(random.u8(..12) == 0)];
        let (call, error) = random.choice(FAULTS).unwrap();
        let when = random.usize(1..=calls.matches(&format!(" {call}(")).count().max(1));
        // A disk that is full stays so.
        let from_then_on = if error == "ENOSPC" || random.bool() { "+" } else { "" };
        let injection = format!("--inject={call}:error={error}:when={when}{from_then_on}");
        let kill_after = (random.u8(..5) > 0).then(|| duration.mul_f64(random.f64()));

        let mut scene = Scene::new(original, *facts);
        let (output, calls) = scene.erase(Some(injection), kill_after);
        let (stage, was_killed) = (scene.assert_receipts_are_true(), output.status.code().is_none());
        assert!(!output.status.success() || stage == "ok, complete", "it succeeded at {stage}");
        let fault = if calls.contains("(INJECTED)") { format!("{call} {error}") } else { "no fault".to_owned() };
        for outcome in [fault, format!("{}: {stage}", if was_killed { "killed" } else { "ended" })] {
            *outcomes.entry(outcome).or_default() += 1;
        }
        kills += u64::from(was_killed);

        scene.world.ok(DELETE);
        assert_eq!(scene.assert_receipts_are_true(), "ok, complete");
        assert_eq!(scene.world.files_with(&["secret-s0", "secret-s1", "secret-s2"]), [""; 0]);
        scene.world.assert_sound();
    }
    println!("{outcomes:#?}");
}

#[test]
fn the_cut_of_the_wal_is_synced_before_a_scrub_is_complete() {
    let scene = Scene::new(&with_victims(SIZES[0]), SIZES[0]);
    let mut strace = scene.world.program("strace");
    strace.args(["-f", "-y", "-e", "trace=fsync,ftruncate", BINARY]).args(words(DELETE));
    let calls = stderr(&strace.output().unwrap());
    let (_, after_the_cut) = calls.rsplit_once("app.db-wal>, 0)").expect(&calls);
    for synced in ["app.db>)", "app.db-wal>)"] {
        assert!(after_the_cut.contains(synced), "{after_the_cut}");
    }
}
