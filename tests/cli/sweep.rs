use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;
use rusqlite::types::Value;

use crate::world::*;

const TABLES: [&str; 3] = ["plain", "keyed", "tiny"];

#[derive(Debug)]
struct Shape {
    page_size: usize,
    auto_vacuum: &'static str,
    journal_mode: &'static str,
    seed: u64,
}

fn generate(world: &World, Shape { page_size, auto_vacuum, journal_mode, seed }: &Shape) -> Connection {
    let db = world.connect("app.db");
    db.execute_batch(&format!(
        "PRAGMA page_size = {page_size}; PRAGMA auto_vacuum = {auto_vacuum}; PRAGMA journal_mode = {journal_mode}; BEGIN;
         CREATE TABLE plain (key INTEGER PRIMARY KEY, body TEXT); CREATE INDEX by_body ON plain (body);
         CREATE TABLE keyed (key INTEGER, body TEXT, PRIMARY KEY (body, key)) WITHOUT ROWID;
         CREATE TABLE dropped (key INTEGER, body TEXT);
         CREATE TABLE tiny (key PRIMARY KEY) WITHOUT ROWID; INSERT INTO tiny VALUES (0), (1), ('')"
    ))
    .unwrap();
    let mut random = fastrand::Rng::with_seed(*seed);
    for _ in 0..400 {
        let (table, key) = (
            random.choice(["plain", "keyed", "dropped"]).unwrap(),
            random.i64(-100..100) << random.choice([0, 20, 56]).unwrap(),
        );
        let word = if table == "dropped" || key % 3 == 0 { "DEAD" } else { "live" };
        let longest = random.choice([20, 20, 200, page_size / 4, *page_size]).unwrap();
        let body = word.repeat(random.usize(1..longest)) + &"-".repeat(random.usize(..4));
        db.execute(&format!("REPLACE INTO {table} VALUES (?1, ?2)"), (key, body)).unwrap();
    }
    db.execute_batch(
        "COMMIT; DROP TABLE dropped; DELETE FROM plain WHERE key % 3 = 0; DELETE FROM keyed WHERE key % 3 = 0;
         UPDATE plain SET body = substr(body, 3) WHERE key % 2 = 0; INSERT INTO plain VALUES (3, 'live'), (6, ''); PRAGMA incremental_vacuum(3)",
    )
    .unwrap();
    db
}

fn contents(db: &Connection) -> rusqlite::Result<Vec<Vec<Value>>> {
    let mut rows = Vec::new();
    for table in TABLES {
        let mut select = db.prepare(&format!("SELECT * FROM {table}"))?;
        let columns = select.column_count();
        rows.extend(
            select.query_map([], |row| (0..columns).map(|at| row.get(at)).collect())?.collect::<Result<Vec<_>, _>>()?,
        );
    }
    Ok(rows)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: rounds(40) as u32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn a_sweep_changes_no_content_and_leaves_no_marker(
        page_size in (9..=16_u32).prop_map(|bits| 1_usize << bits),
        auto_vacuum in select(&["none", "full", "incremental"][..]),
        journal_mode in select(&["wal", "delete", "persist"][..]),
        seed: u64,
    ) {
        let world = World::empty();
        let db = generate(&world, &Shape { page_size, auto_vacuum, journal_mode, seed });
        let before = contents(&db).unwrap();
        prop_assert!(world.holds("DEAD"));
        prop_assert_eq!(&world.ok("scrub app.db")["method"], "sweep");
        world.assert_gone("DEAD");
        prop_assert!(contents(&db).unwrap() == before);
        assert_intact(&db);
        prop_assert_eq!(&world.ok("scrub app.db")["pages_written"], 0);
    }
}

fn closed_database() -> (World, Vec<u8>, usize) {
    let world = World::empty();
    let db = generate(&world, &Shape { page_size: 512, auto_vacuum: "none", journal_mode: "delete", seed: 7 });
    let leaf: usize = db
        .query_row("SELECT pageno FROM dbstat WHERE name = 'plain' AND pagetype = 'leaf' AND ncell > 2", [], |row| {
            row.get(0)
        })
        .unwrap();
    drop(db);
    let bytes = world.read("app.db");
    (world, bytes, (leaf - 1) * 512)
}

#[test]
fn each_kind_of_damage_is_an_error_and_no_write() {
    let (world, good, leaf) = closed_database();
    let trunk = (u32::from_be_bytes(good[32..36].try_into().unwrap()) as usize - 1) * 512;
    for (what, at, bytes) in [
        ("a page type", leaf, vec![7]),
        ("an index page in a table", leaf, vec![10]),
        ("a cell too few", leaf + 4, vec![good[leaf + 4] - 1]),
        ("too many cells", leaf + 3, vec![0xff]),
        ("one cell twice", leaf + 8, good[leaf + 10..leaf + 12].to_vec()),
        ("a cell outside the page", leaf + 8, vec![0xff, 0xff]),
        ("a free block over a cell", leaf + 1, good[leaf + 8..leaf + 10].to_vec()),
        ("a count of fragments", leaf + 7, vec![good[leaf + 7] + 1]),
        ("a live page on the free list", trunk + 8, (leaf as u32 / 512 + 1).to_be_bytes().to_vec()),
        ("a free page past the end", trunk + 8, vec![0x7f; 4]),
        ("a loop of trunks", trunk, good[32..36].to_vec()),
        ("a lost free list", 32, vec![0; 8]),
    ] {
        let mut damaged = good.clone();
        damaged[at..at + bytes.len()].copy_from_slice(&bytes);
        world.write("app.db", &damaged);
        world.fails("scrub app.db", "ledger_corrupt");
        assert!(world.read("app.db") == damaged, "{what}");
    }
}

#[test]
fn random_damage_is_refused_or_does_no_harm() {
    let (world, good, _) = closed_database();
    let (mut random, mut refused) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..rounds(150) {
        let mut damaged = good.clone();
        for _ in 0..random.usize(1..4) {
            let reach = random.choice([16, 512]).unwrap();
            damaged[random.usize(1..good.len() / 512) * 512 + random.usize(..reach)] = random.u8(..);
        }
        world.write("app.db", &damaged);
        let before = contents(&world.connect("app.db")).ok();
        let output = world.json("scrub app.db");
        if output.status.success() {
            assert!(contents(&world.connect("app.db")).ok() == before);
        } else {
            assert_error(&output, "ledger_corrupt");
            assert!(world.read("app.db") == damaged);
            refused += 1;
        }
    }
    assert!(refused > 0);
}
