use super::*;
use crate::ledger::SCHEMA;
use crate::proof::merkle;

const FORGET_ID: &str = "an erasure";
const NOTES: StoreTable<'static> = StoreTable { store: "app", table: "notes" };
const TAGS: StoreTable<'static> = StoreTable { store: "app", table: "tags" };

fn ledger() -> Connection {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch(SCHEMA).unwrap();
    db.execute_batch("PRAGMA foreign_keys = ON").unwrap();
    db.run("INSERT INTO unfinished_erasures (forget_id, project_id) VALUES (?1, 'support')", [FORGET_ID]).unwrap();
    db
}

fn leaf_at(position: u32) -> Leaf {
    Leaf { target: position % 3, hash: merkle::leaf(position.to_string()) }
}

fn commit_with(db: &Connection, tables: &[(StoreTable<'_>, &[u32])]) -> InDoubtCommit {
    let commit = InDoubtCommit::open(db, "qdrant:/data", "a ticket", "").unwrap();
    for (table, positions) in tables {
        let leaves: Vec<_> = positions.iter().copied().map(leaf_at).collect();
        commit.add_leaves(db, FORGET_ID, *table, &leaves, positions).unwrap();
    }
    commit
}

fn counted_leaves(db: &Connection) -> Vec<(u32, Hash)> {
    let mut leaves = Vec::new();
    each_leaf(db, FORGET_ID, |_, leaf| leaves.push((leaf.target, leaf.hash))).unwrap();
    leaves
}

fn leaves_at(positions: &[u32]) -> Vec<(u32, Hash)> {
    positions.iter().copied().map(leaf_at).map(|leaf| (leaf.target, leaf.hash)).collect()
}

fn count(db: &Connection, table: &str) -> i64 {
    db.value(&format!("SELECT count(*) FROM {table}"), []).unwrap()
}

#[test]
fn a_partial_commit_keeps_only_the_applied_leaves_of_each_chunk() {
    let db = ledger();
    // Three chunks, in which a leaf's position differs from its index.
    let positions: Vec<u32> = (0..10_000).rev().map(|index| index * 2).collect();
    let commit = commit_with(&db, &[(NOTES, &positions), (TAGS, &[1, 3])]);
    assert_eq!(count(&db, "unfinished_leaves"), 4);
    assert!(counted_leaves(&db).is_empty());

    let applied = [positions[0], positions[LEAVES_PER_ROW - 1], positions[LEAVES_PER_ROW], 3];
    commit.mark_partly_committed(&db, &BTreeSet::from(applied)).unwrap();
    assert!(counted_leaves(&db) == leaves_at(&applied));
    assert_eq!(count(&db, "unfinished_leaves"), 3);
    assert_eq!(count(&db, "commits_in_doubt"), 0);
}

#[test]
fn a_partial_commit_leaves_other_commits_alone() {
    let db = ledger();
    let first = commit_with(&db, &[(NOTES, &[0, 1])]);
    let second = commit_with(&db, &[(TAGS, &[0, 1])]);
    first.mark_partly_committed(&db, &BTreeSet::new()).unwrap();
    assert!(counted_leaves(&db).is_empty());
    second.mark_committed(&db).unwrap();
    assert!(counted_leaves(&db) == leaves_at(&[0, 1]));
}

#[test]
fn leaves_without_a_position_each_cannot_be_partly_committed() {
    let db = ledger();
    let commit = commit_with(&db, &[]);
    let leaves = [leaf_at(0), leaf_at(1)];
    assert!(commit.add_leaves(&db, FORGET_ID, NOTES, &leaves, &[0]).is_err());
    commit.add_leaves(&db, FORGET_ID, NOTES, &leaves, &[]).unwrap();
    assert!(commit.mark_partly_committed(&db, &BTreeSet::from([0])).is_err());
    assert!(counted_leaves(&db).is_empty());
}
