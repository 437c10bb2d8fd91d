//! The server is killed at a random moment, and the erasure is run again.

use std::collections::BTreeMap;
use std::process::Child;
use std::thread::sleep;
use std::time::Instant;

use serde_json::json;

use super::server::*;
use crate::world::*;

const ROWS: i64 = 300;

/// `kill` says whether it came in time to interrupt anything.
fn rerun_after(kills: u64, kill: impl Fn(&Server, Child) -> bool) {
    let (server, mut random) = (Server::new(), fastrand::Rng::with_seed(11));
    server.sql(
        "CREATE TABLE notes (id serial PRIMARY KEY, author text); INSERT INTO notes (author) VALUES ('usr_7');
         CREATE TABLE tags (note int REFERENCES notes ON DELETE CASCADE); CREATE INDEX ON tags (note)",
    );
    let fresh = || {
        server.sql(&format!(
            "WITH new AS (INSERT INTO notes (author) SELECT 'usr_42' FROM generate_series(1, {ROWS}) RETURNING id)
             INSERT INTO tags SELECT id FROM new"
        ));
        server.attached(&notes_map())
    };
    let (trial, started) = (fresh(), Instant::now());
    trial.ok(FORGET);
    let (duration, mut outcomes) = (started.elapsed(), BTreeMap::<_, u64>::new());

    for _ in 0..kills * 20 {
        let world = fresh();
        let erasure = world.spawn(FORGET);
        sleep(duration.mul_f64(random.f64()));
        let was_interrupted = kill(&server, erasure);
        let (left, receipts) =
            (server.count("tags"), || world.ok("receipt list")["receipts"].as_array().unwrap().clone());
        assert!(left == 0 || left == ROWS, "{left} rows are left");
        let state =
            receipts().first().map(|receipt| format!("{} {}", text(&receipt["status"]), text(&receipt["scrub"])));
        // Once the receipt is sealed, what is left to run is the scrub that `check` asks for.
        world.ok(if state.as_ref().is_some_and(|state| state.starts_with("ok")) { "scrub" } else { FORGET });

        let [receipt] = &receipts()[..] else { panic!("not one receipt, after {state:?}") };
        assert_eq!(deleted(receipt), &json!({"notes": ROWS, "tags": ROWS}), "after {state:?}");
        assert_eq!([&receipt["scrub"], &receipt["stores"][0]["scrub"]], ["limited", "vacuumed"]);
        assert_eq!((server.count("notes"), server.count("tags")), (1, 0));
        world.assert_sound();
        *outcomes.entry((state, left)).or_default() += u64::from(was_interrupted);
        if outcomes.values().sum::<u64>() == kills {
            return println!("{outcomes:?}");
        }
    }
    panic!("too few kills came in time: {outcomes:?}");
}

#[test]
fn kills_of_the_server_end_in_true_counts_and_one_receipt() {
    rerun_after(rounds(30).div_ceil(10), |server, erasure| {
        server.crash();
        let output = erasure.wait_with_output().unwrap();
        server.start(&[]);
        // These take any transaction ids that the crash gave back.
        (0..5).for_each(|_| server.sql("SELECT pg_current_xact_id()"));
        assert!(output.status.success() || stderr(&output).contains("connect"), "{}", stderr(&output));
        matches!(output.status.code(), Some(6))
    });
}

#[test]
fn a_commit_in_doubt_is_decided_by_the_server() {
    for (commits, left) in [(true, 1), (false, 3)] {
        let (server, world) = with_notes("");
        // The mark of the commit is refused, or the server goes down just before the commit.
        world.sql("CREATE TRIGGER refuse BEFORE UPDATE ON unfinished_leaves BEGIN SELECT raise(ABORT, 'refused'); END");
        let mut holder = server.session("BEGIN; SELECT FROM notes WHERE id = 2 FOR UPDATE");
        let erasure = world.spawn(&format!("--wait 30 {FORGET}"));
        server.await_blocked();
        let ledger = world.app();
        ledger.execute_batch("BEGIN IMMEDIATE").unwrap();
        holder.batch_execute("ROLLBACK").unwrap();
        server.await_row(
            "pg_stat_activity WHERE application_name = 'forgetctl' AND state = 'idle in transaction'
             AND state_change < now() - interval '0.5 s'",
        );
        if !commits {
            server.crash();
            server.start(&[]);
            (0..5).for_each(|_| server.sql("SELECT pg_current_xact_id()"));
        }
        ledger.execute_batch("ROLLBACK").unwrap();
        assert_error(&erasure.wait_with_output().unwrap(), "store_failed");
        assert_eq!((server.count("notes"), count(&ledger, "commits_in_doubt")), (left, 1));
        world.sql("DROP TRIGGER refuse");
        assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
    }
}
