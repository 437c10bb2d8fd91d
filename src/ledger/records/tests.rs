use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;

use super::*;
use crate::base::text::fold;

/// Letters, padding and marks whose folds meet in every way.
const CHARACTERS: &str = "aAsSßſkKKιΙᾳéEe\u{301}\u{323}\u{345}¨ﬁfi \u{a0}\u{200b}\0\u{fffd}가\u{1100}\u{1161}";

fn indexed_tables() -> Connection {
    let db = Connection::open_in_memory().unwrap();
    for table in Table::VARIANTS {
        db.execute_batch(&format!(
            "CREATE TABLE {table} (project_id TEXT, subject_id TEXT);
             CREATE INDEX {table}_by_subject ON {table} (project_id, subject_id)"
        ))
        .unwrap();
    }
    db
}

#[test]
fn near_spellings_are_those_that_a_look_at_every_subject_finds() {
    let db = indexed_tables();
    let mut random = Rng::with_seed(1);
    let characters = Vec::from_iter(CHARACTERS.chars());
    for _ in 0..6_000 {
        let mut id =
            String::from_iter((0..random.usize(1..5)).map(|_| random.choice(&characters).unwrap())).into_bytes();
        if random.u8(..10) == 0 {
            id.insert(random.usize(..=id.len()), random.choice([0x80, 0xc3, 0xe1, 0xff]).unwrap());
        }
        let [project, id] =
            [&b"p"[..], &id].map(|bytes| if random.bool() { ValueRef::Text(bytes) } else { ValueRef::Blob(bytes) });
        let table = random.choice(Table::VARIANTS).unwrap();
        db.run(&format!("INSERT INTO {table} VALUES (?1, ?2)"), params![project, id]).unwrap();
    }
    let all = Vec::from_iter(subjects(&db, "p").unwrap().into_iter().map(|id| (fold(&id), id)));
    for _ in 0..200 {
        let chosen = Vec::from_iter((0..random.usize(1..4)).map(|_| random.choice(&all).unwrap()));
        let expected = all.iter().filter(|(folded, _)| chosen.iter().any(|(wanted, _)| wanted == folded));
        let wanted = Vec::from_iter(chosen.iter().map(|(_, id)| id.as_str()));
        assert_eq!(
            near_spellings(&db, "p", &wanted).unwrap(),
            expected.map(|(_, id)| id.clone()).collect(),
            "{wanted:?}"
        );
    }
}

#[test]
fn near_spellings_cost_no_more_among_a_hundred_times_the_subjects() {
    let steps_among = |subjects: u32| {
        let mut db = indexed_tables();
        let steps = Arc::new(AtomicU64::new(0));
        let fill = "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?1)
                    INSERT INTO facts SELECT 'p', 'usr_' || n || '@example.com' FROM numbers";
        db.run(fill, [subjects]).unwrap();
        let counter = Arc::clone(&steps);
        db.progress_handler(1, Some(move || counter.fetch_add(1, Ordering::Relaxed) == u64::MAX)).unwrap();
        assert_eq!(near_spellings(&db, "p", &["USR_7@example.com"]).unwrap(), ["usr_7@example.com".to_owned()].into());
        steps.load(Ordering::Relaxed)
    };
    assert_eq!(steps_among(999), steps_among(99_999));
}
