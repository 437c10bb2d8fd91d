//! Tries to refute the online sweep, with a writer that moves leftovers about and checkpoints while it runs.
//! `ROUNDS=200 cargo test --release online` is the long run.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::fallible_iterator::FallibleIterator;

use crate::world::*;

const ROWS: i64 = 16_000;
/// The keys of the rows that are deleted before the scrub end in these bits, and so do stale dividers.
const DEAD_KEY: i64 = 0xffff_ffff;

/// An application with `secure_delete` off, and a model of what its table should hold.
struct Application {
    db: Connection,
    random: fastrand::Rng,
    lengths: BTreeMap<i64, usize>,
}

impl Application {
    /// Nearly every page has a leftover, so the sweep takes several turns. `ballast` fills the first pages:
    /// as it shrinks, an auto-vacuum moves the last pages, leftovers and all, to where the sweep has been.
    fn new(world: &World, seed: u64) -> Self {
        let (db, mut random) = (world.connect("app.db"), fastrand::Rng::with_seed(seed));
        let page_size = random.choice([1_024, 4_096, 8_192]).unwrap();
        let auto_vacuum = ["full", "incremental", "none"][seed as usize % 3];
        db.execute_batch(&format!(
            "PRAGMA page_size = {page_size}; PRAGMA auto_vacuum = {auto_vacuum}; PRAGMA journal_mode = WAL;
             PRAGMA wal_autocheckpoint = 20;
             CREATE TABLE ballast (body); CREATE TABLE notes (key INTEGER PRIMARY KEY, body); CREATE INDEX by_start ON notes (substr(body, 1, 12));
             WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 400)
             INSERT INTO ballast SELECT zeroblob(10000) FROM numbers; BEGIN"
        ))
        .unwrap();
        let mut application = Self { db, random, lengths: BTreeMap::new() };
        for number in 0..ROWS {
            application.put(number << 32);
            let sql = "INSERT INTO notes VALUES (?1, 'DEAD-DEAD-DEAD-DEAD')";
            application.db.execute(sql, [number << 32 | DEAD_KEY]).unwrap();
        }
        application.db.execute_batch("COMMIT; DELETE FROM notes WHERE body GLOB 'DEAD*'").unwrap();
        application
    }

    fn put(&mut self, key: i64) {
        let length = if self.random.u8(..50) == 0 { self.random.usize(..12_000) } else { self.random.usize(..1_200) };
        self.db.execute("REPLACE INTO notes VALUES (?1, ?2)", (key, "x".repeat(length))).unwrap();
        self.lengths.insert(key, length);
    }

    fn step(&mut self) {
        let key = self.random.i64(0..ROWS) << 32;
        let script = match self.random.u8(..12) {
            0..=2 => return self.put(key),
            3 => return self.put(key + 1),
            4 => {
                let end = key + (self.random.i64(1..60) << 32);
                self.lengths.retain(|kept, _| !(key..end).contains(kept));
                &format!("DELETE FROM notes WHERE key >= {key} AND key < {end}")
            }
            5..=7 => "DELETE FROM ballast WHERE rowid = (SELECT min(rowid) FROM ballast)",
            8 => "PRAGMA cache_size = 5; BEGIN IMMEDIATE; INSERT INTO ballast VALUES (zeroblob(99000)); ROLLBACK",
            9 => "DROP TABLE IF EXISTS passing; CREATE TABLE passing AS SELECT zeroblob(9000)",
            10 => "PRAGMA incremental_vacuum",
            _ => &format!(
                "PRAGMA wal_checkpoint({})",
                self.random.choice(["PASSIVE", "FULL", "RESTART", "TRUNCATE"]).unwrap()
            ),
        };
        let mut batch = rusqlite::Batch::new(&self.db, script);
        while let Some(mut statement) = batch.next().unwrap() {
            statement.query_map([], |_| Ok(())).unwrap().for_each(Result::unwrap);
        }
    }

    fn assert_as_modelled(&self) {
        assert_intact(&self.db);
        let mut select = self.db.prepare("SELECT key, length(body) FROM notes WHERE body NOT GLOB '*[^x]*'").unwrap();
        let stored: BTreeMap<i64, usize> =
            select.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
        assert!(stored == self.lengths, "the scrub has changed a row");
    }

    fn has_dead_divider(&self) -> bool {
        let interior =
            "sqlite_dbpage WHERE pgno IN (SELECT pageno FROM dbstat WHERE name = 'notes' AND pagetype = 'internal')";
        count(&self.db, &format!("{interior} AND instr(data, x'ffffff7f')")) > 0
    }
}

#[test]
fn no_leftover_escapes_a_busy_writer_and_no_row_is_harmed() {
    for seed in 0..rounds(6) {
        let world = World::empty();
        let mut application = Application::new(&world, seed);
        assert!(world.holds("DEAD") && application.has_dead_divider());
        let (mut scrub, mut steps) = (world.spawn("scrub app.db --wait 60"), 0);
        while scrub.try_wait().unwrap().is_none() {
            application.step();
            steps += 1;
            sleep(Duration::from_micros(application.random.u64(..2_000)));
        }
        let output = scrub.wait_with_output().unwrap();
        assert!(output.status.success() && steps > 10, "{seed}, after {steps} steps: {}", stderr(&output));
        assert_eq!(parse(&output.stdout)["scrub"], "complete");
        world.assert_gone("DEAD");
        assert!(!application.has_dead_divider(), "{seed}");
        application.assert_as_modelled();
    }
}
