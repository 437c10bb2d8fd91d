use std::collections::BTreeSet;

use rusqlite::Connection;

use crate::world::*;

/// Every divider in the interior pages of `chats`, and the depth of its tree.
fn dividers(db: &Connection) -> (Vec<i64>, usize) {
    let sql = "SELECT data, path FROM dbstat JOIN sqlite_dbpage ON pgno = pageno WHERE name = 'chats' AND pagetype = 'internal'";
    let (mut select, mut keys, mut depth) = (db.prepare(sql).unwrap(), Vec::new(), 1);
    for row in select.query_map([], |row| <(Vec<u8>, String)>::try_from(row)).unwrap() {
        let (page, path) = row.unwrap();
        let number_at = |at: usize| usize::from(u16::from_be_bytes([page[at], page[at + 1]]));
        depth = depth.max(path.matches('/').count() + 1);
        for cell in 0..number_at(3) {
            let digits = &page[number_at(12 + 2 * cell) + 4..];
            let length = digits.iter().take(8).position(|&byte| byte < 0x80).map_or(9, |last| last + 1);
            let add = |key: i64, (at, &byte): (usize, &u8)| match at {
                8 => key << 8 | i64::from(byte),
                _ => key << 7 | i64::from(byte & 0x7f),
            };
            keys.push(digits[..length].iter().enumerate().fold(0, add));
        }
    }
    (keys, depth)
}

fn stale_dividers(db: &Connection) -> usize {
    dividers(db).0.iter().filter(|key| count(db, &format!("chats WHERE id = {key}")) == 0).count()
}

fn churn(db: &Connection, keys: &mut BTreeSet<i64>, random: &mut fastrand::Rng, rows: usize, body: usize) {
    db.execute_batch("BEGIN").unwrap();
    for _ in 0..rows {
        let key = random.i64(..) >> random.choice([0, 8, 30, 50]).unwrap();
        keys.insert(key);
        db.execute("REPLACE INTO chats VALUES (?1, zeroblob(?2))", (key, random.usize(..body))).unwrap();
    }
    keys.retain(|key| random.u8(..4) > 0 || db.execute("DELETE FROM chats WHERE id = ?1", [key]).unwrap() == 0);
    db.execute_batch("COMMIT").unwrap();
}

#[test]
fn no_deleted_key_stays_as_a_divider_and_the_application_writes_on() {
    for (page_size, rows, depth, pragmas) in [
        (512, 6_000, 4, "PRAGMA journal_mode = wal"),
        (512, 2_000, 3, "PRAGMA auto_vacuum = full"),
        (4_096, 3_000, 3, "PRAGMA journal_mode = delete"),
        (65_536, 100, 2, "PRAGMA journal_mode = wal"),
    ] {
        let (world, mut keys, mut random) = (World::empty(), BTreeSet::new(), fastrand::Rng::with_seed(rows as u64));
        let db = world.connect("app.db");
        let table = "CREATE TABLE chats (id INTEGER PRIMARY KEY, body)";
        db.execute_batch(&format!("PRAGMA page_size = {page_size}; {pragmas}; {table}")).unwrap();
        for _ in 0..2 {
            churn(&db, &mut keys, &mut random, rows, page_size * 5 / 4);
            assert!(stale_dividers(&db) > 0 && dividers(&db).1 >= depth, "{page_size}: {}", dividers(&db).1);
            assert_eq!(world.ok("scrub app.db").get("out_of_reach"), None);
            assert_eq!(stale_dividers(&db), 0);
            assert_intact(&db);
            assert_eq!(count(&db, "chats"), keys.len() as u64);
            assert!(keys.iter().all(|key| count(&db, &format!("chats WHERE id = {key}")) == 1));
            assert_eq!(world.ok("scrub app.db")["pages_written"], 0);
        }
    }
}

#[test]
fn hidden_rowids_are_left_alone() {
    let world = World::empty();
    let db = world.connect("app.db");
    db.execute_batch("PRAGMA secure_delete = ON; CREATE TABLE chats (id INT PRIMARY KEY, body)").unwrap();
    churn(&db, &mut BTreeSet::new(), &mut fastrand::Rng::with_seed(1), 500, 900);
    let before = dividers(&db);
    world.ok("scrub app.db");
    assert_eq!(dividers(&db), before);
}

#[test]
fn a_divider_whose_replacement_does_not_fit_is_admitted() {
    let world = World::empty();
    let db = world.connect("app.db");
    // The first leaf ends with the keys -1 and 0, and every later row adds a divider to the root.
    db.execute_batch(
        "PRAGMA page_size = 512; CREATE TABLE chats (id INTEGER PRIMARY KEY, body);
         INSERT INTO chats VALUES (-1, zeroblob(400)), (0, '')",
    )
    .unwrap();
    for key in 1..=71 {
        db.execute("INSERT INTO chats VALUES (?1, zeroblob(400))", [key]).unwrap();
    }
    db.execute_batch("DELETE FROM chats WHERE id = 0").unwrap();
    assert_eq!(world.ok("scrub app.db")["out_of_reach"], serde_json::json!(["integer_key:chats"]));
    assert_eq!(stale_dividers(&db), 1);
    assert_intact(&db);
    assert_eq!(world.ok("scrub app.db --rewrite").get("out_of_reach"), None);
    assert_eq!(stale_dividers(&db), 0);
}
