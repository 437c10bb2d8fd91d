use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, MAIN_DB};
use tempfile::TempDir;

use super::is_current;
use crate::ledger::{Ledger, Location, SCHEMA, links};
use crate::sqlite_file::Query;

const FIXTURES: [&str; 4] = ["format-1", "format-1-stopped", "format-2", "format-3"];

fn copy_of(fixture: &str) -> (TempDir, Location) {
    let folder = TempDir::new().unwrap();
    let location = Location {
        ledger: folder.path().join("ledger.db"),
        key: folder.path().join("ledger.db.key"),
        audit_log: folder.path().join("ledger.db.audit.jsonl"),
        wait: Duration::from_secs(5),
        map_timeout: None,
    };
    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture).join("ledger.db");
    fs::write(&location.ledger, fs::read(original).unwrap()).unwrap();
    (folder, location)
}

/// Reads every column of every table that a new ledger has.
fn contents(db: &Connection) -> BTreeMap<String, Vec<Vec<String>>> {
    let new = Connection::open_in_memory().unwrap();
    new.execute_batch(SCHEMA).unwrap();
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
    let mut contents = BTreeMap::new();
    for table in new.column::<String>(sql, []).unwrap() {
        let columns: Vec<String> = new.column("SELECT name FROM pragma_table_info(?1)", [&table]).unwrap();
        let sql = format!("SELECT {0} FROM {table} ORDER BY {0}", columns.join(", "));
        let rows =
            db.rows(&sql, [], |row| (0..columns.len()).map(|index| Ok(format!("{:?}", row.get_ref(index)?))).collect());
        contents.insert(table, rows.unwrap());
    }
    contents
}

fn count_views(db: &Connection) -> u64 {
    db.value("SELECT count(*) FROM sqlite_temp_schema", []).unwrap()
}

#[test]
fn the_views_show_what_the_migrations_produce() {
    for fixture in FIXTURES {
        let (_folder, location) = copy_of(fixture);
        let ledger = Ledger::open(&location).unwrap();
        let shown = contents(&ledger.db);
        ledger.write_transaction().unwrap().commit().unwrap();
        assert_eq!(count_views(&ledger.db), 0);
        assert_eq!(shown, contents(&ledger.db), "{fixture}");
    }
}

#[test]
fn a_connection_that_may_not_write_gets_the_views_and_changes_no_byte() {
    for fixture in FIXTURES {
        let (_folder, location) = copy_of(fixture);
        let before = fs::read(&location.ledger).unwrap();
        let query_only = Ledger::open_untouched(&location).unwrap();
        // The first connection's side files make the second one read-only.
        let read_only = Ledger::open_untouched(&location).unwrap();
        assert!(read_only.db.is_readonly(MAIN_DB).unwrap());
        assert_eq!(contents(&query_only.db), contents(&read_only.db));
        assert!(query_only.db.execute_batch("DELETE FROM facts").is_err());
        drop(read_only);
        drop(query_only);
        assert!(fs::read(&location.ledger).unwrap() == before, "{fixture}");
    }
}

#[test]
fn the_views_return_when_a_migration_is_rolled_back() {
    for fixture in FIXTURES {
        let (_folder, location) = copy_of(fixture);
        let ledger = Ledger::open(&location).unwrap();
        let shown = contents(&ledger.db);
        assert!(ledger.reading_transaction().unwrap().is_none());
        assert_eq!(shown, contents(&ledger.db));
        drop(ledger.write_transaction().unwrap());
        assert!(!is_current(&ledger.db).unwrap());
        assert_eq!(shown, contents(&ledger.db));
    }
}

#[test]
fn each_transaction_sees_what_another_connection_wrote_after_migrating() {
    for fixture in FIXTURES {
        let (_folder, location) = copy_of(fixture);
        let reader = Ledger::open_untouched(&location).unwrap();
        let dry_runner = Ledger::open(&location).unwrap();
        let writer = Ledger::open(&location).unwrap();
        for ledger in [&reader, &dry_runner, &writer] {
            // This fills the cache with statements that read the views.
            contents(&ledger.db);
        }

        let other = Ledger::open(&location).unwrap();
        let transaction = other.write_transaction().unwrap();
        links::link(&transaction, "support", &["ann", "ann@example.test"]).unwrap();
        transaction
            .execute_batch("UPDATE erasure_requests SET kind = 'access'; UPDATE commits_in_doubt SET ticket = 'new'")
            .unwrap();
        transaction.commit().unwrap();
        let expected = contents(&other.db);

        // New columns show even outside a transaction.
        assert_eq!(contents(&reader.db)["erasure_requests"], expected["erasure_requests"]);
        assert_eq!(contents(&reader.snapshot().unwrap().unwrap()), expected);
        assert_eq!(contents(&dry_runner.reading_transaction().unwrap().unwrap()), expected);
        assert_eq!(contents(&writer.write_transaction().unwrap()), expected);
        for ledger in [&reader, &dry_runner, &writer] {
            assert_eq!(count_views(&ledger.db), 0);
        }
    }
}
