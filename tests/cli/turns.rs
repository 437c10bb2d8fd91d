//! Large erasures, which commit in turns, and dry runs, which take no write lock.

use serde_json::Value;

use crate::world::*;

const SUBJECTS: u64 = 40;
const FACTS: u64 = 1_000;
const DELETE: &str = "forget subject --from-file ids --mode delete --yes --require-match";

fn numbers(count: u64) -> String {
    format!("WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})")
}

/// A list with the work of several turns, and a subject that is not on it.
fn with_long_list() -> World {
    let world = World::new();
    world.sql(&format!(
        "{} INSERT INTO facts (id, project_id, subject_id, predicate, value)
         SELECT format('%08x-0000-4000-8000-000000000000', n), 'p', 's' || (n % {SUBJECTS}), 'note', '\"secret-listed\"' FROM numbers",
        numbers(SUBJECTS * FACTS)
    ));
    world.add_facts("p", "other", 10);
    world.write("ids", String::from_iter((0..SUBJECTS).map(|number| format!("s{number}\n"))));
    world
}

fn receipts(document: &Value) -> &[Value] {
    document["receipts"].as_array().unwrap()
}

fn sum(document: &Value, field: &str) -> u64 {
    receipts(document).iter().map(|receipt| receipt[field].as_u64().unwrap()).sum()
}

#[test]
fn a_hold_on_the_last_line_stops_a_long_list_before_its_first_turn() {
    let world = with_long_list();
    world.ok(&format!("hold add s{} --reason dispute", SUBJECTS - 1));
    world.fails_saying(DELETE, "legal_hold", &format!("line {SUBJECTS}"));
    assert_eq!((count(&world.app(), "facts"), &world.ok("receipt list")["count"]), (SUBJECTS * FACTS + 10, &0.into()));
}

#[test]
fn a_writer_gets_in_between_two_turns_and_a_list_that_stops_there_is_finished_by_its_rerun() {
    let world = with_long_list();
    let (app, erasure) = (world.app(), world.spawn(DELETE));
    wait_until(|| count(&app, "forget_receipts") > 0);
    app.execute_batch("CREATE TRIGGER keeps BEFORE DELETE ON facts BEGIN SELECT RAISE(IGNORE); END").unwrap();
    assert_error(&erasure.wait_with_output().unwrap(), "erasure_unfinished");
    let stopped = world.ok("receipt list");
    assert!(
        receipts(&stopped).iter().all(|receipt| receipt["facts_deleted"] == FACTS && receipt["scrub"] == "pending")
    );
    assert_eq!(count(&app, "facts") + sum(&stopped, "facts_deleted"), SUBJECTS * FACTS + 10);

    app.execute_batch("DROP TRIGGER keeps").unwrap();
    world.ok(DELETE);
    let all = world.ok("receipt list");
    assert!(receipts(&all).iter().all(|receipt| receipt["scrub"] == "complete"));
    assert_eq!((sum(&all, "facts_deleted"), count(&app, "facts")), (SUBJECTS * FACTS, 10));
    world.assert_gone("secret-listed");
    world.assert_sound();
    world.fails(DELETE, "subject_not_found");
}

#[test]
fn a_list_of_aliases_is_taken_in_turns_too() {
    let world = with_long_list();
    (0..SUBJECTS).for_each(|number| _ = world.ok(&format!("subject link s{number} mail{number}")));
    world.write("ids", String::from_iter((0..SUBJECTS).map(|number| format!("mail{number}\n"))));
    // It stops the erasure at the last subject, which in one transaction would undo all.
    let last = SUBJECTS - 1;
    world.sql(&format!(
        "CREATE TRIGGER keeps BEFORE DELETE ON facts WHEN old.subject_id = 's{last}' BEGIN SELECT RAISE(IGNORE); END"
    ));
    world.fails(DELETE, "erasure_unfinished");
    assert!(count(&world.app(), "facts") < SUBJECTS * FACTS);
}

#[test]
fn held_facts_are_skipped_though_a_long_list_ends_with_nothing_else() {
    const FREE: u64 = 12_000;
    let world = World::new();
    world.sql(&format!(
        "{} INSERT INTO facts (id, project_id, subject_id, predicate, value)
         SELECT format('%08x-0000-4000-8000-000000000000', n), 'p', iif(n < {FREE}, 's' || n, 'held'), 'note', '1' FROM numbers",
        numbers(FREE + 1)
    ));
    world.write(
        "ids",
        String::from_iter((0..=FREE).map(|number| format!("{number:08x}-0000-4000-8000-000000000000\n"))),
    );
    world.ok("hold add held --reason dispute");
    let shown = world.prints("forget fact --from-file ids --mode delete --yes --skip-held");
    assert_eq!(shown.lines().next(), Some("Erased from the ledger; some data was left."));
    assert_eq!(count(&world.app(), "active_facts"), 1);
}

#[test]
fn a_long_list_of_facts_says_what_its_dry_run_said() {
    const LISTED: u64 = 4_500;
    let world = World::new();
    // Facts that stand far apart in the list were drawn from one event.
    world.sql(&format!(
        "{} INSERT INTO facts (id, project_id, subject_id, predicate, value, source_event_ids)
         SELECT format('%08x-0000-4000-8000-000000000000', n), 'p', 's' || (n % 900), 'note', '\"secret-listed\"',
                json_array('event-' || (n % 900)) FROM numbers",
        numbers(LISTED + 1)
    ));
    world.write("ids", String::from_iter((0..LISTED).map(|number| uuid(number) + "\n")));
    let claims = |document: &Value| {
        let fields = ["line", "target_ids", "remaining", "coverage", "proof_hash"];
        Vec::from_iter(receipts(document).iter().map(|receipt| fields.map(|field| receipt[field].clone())))
    };
    let line = "forget fact --from-file ids --mode delete --yes";
    let (planned, for_people) = (world.ok(&format!("{line} --dry-run")), World::copy_of(world.folder()).prints(line));
    let done = world.ok(line);
    assert!(claims(&planned) == claims(&done) && planned["warnings"] == done["warnings"]);
    assert_eq!((&done["count"], sum(&done, "facts_deleted")), (&LISTED.into(), LISTED));
    assert!(receipts(&done).iter().all(|receipt| receipt["scrub"] == "complete"));
    assert!(count(&world.app(), "(SELECT DISTINCT created_at FROM forget_receipts)") > 1, "it took one turn");
    assert!(for_people.starts_with("Erased from the ledger; some data was left."));
    assert_eq!(for_people.matches("-0000-4000-8000-000000000000").count() as u64, LISTED);
}

#[test]
fn a_rule_with_many_records_gives_several_receipts_that_a_replay_repeats() {
    const EVENTS: u64 = 50_010;
    let world = World::new();
    world.sql(&format!(
        "{} INSERT INTO events (id, project_id, subject_id, kind, payload, recorded_at)
         SELECT format('%08x-0000-4000-8000-000000000000', n), 'p', 's', 'k', '\"secret-old\"', '2020-01-01' FROM numbers",
        numbers(EVENTS)
    ));
    world.ok("policy toggle purge-events");
    let backup = world.read("ledger.db");
    for line in ["policy run --yes", "log replay --yes"] {
        world.write("ledger.db", &backup);
        let done = world.ok(line);
        assert_eq!((&done["count"], sum(&done, "events_deleted")), (&2.into(), EVENTS));
        assert_eq!(world.ok(&format!("proof show {}", text(&receipts(&done)[1]["forget_id"])))["events_deleted"], 10);
        world.assert_gone("secret-old");
        let retention = &world.ok("report")["retention"][0];
        assert_eq!([&retention["runs"], &retention["deleted"]], [1, EVENTS]);
    }
    world.assert_sound();
}

#[test]
fn dry_runs_go_on_while_the_application_holds_the_write_locks() {
    let world = World::with_sample();
    crate::stores::attach_notes(&world, "notes");
    let request = world.request("subjects", "usr_42");
    world.ok("policy toggle purge-superseded");
    world.ok("policy set purge-superseded --after 1d");
    let app = world.app();
    let store = world.connect("notes.db");
    for db in [&app, &store] {
        db.execute_batch("BEGIN IMMEDIATE").unwrap();
    }
    let planned = |line: &str| world.ok(&format!("{line} --dry-run --wait 0"));
    assert_eq!(counters(&planned("forget subject usr_42 --mode delete")), [0, 3, 1, 2, 1]);
    assert_eq!(planned(&format!("forget fact {ALLERGY} --mode delete --cascade"))["events_deleted"], 1);
    assert_eq!(planned(&format!("request approve {request}"))["receipt"]["facts_deleted"], 3);
    assert_eq!(sum(&planned("policy run"), "facts_deleted"), 1);
    assert_eq!(planned("store prune notes")["status"], "dry_run");
    world.fails("forget subject usr_42 --mode delete --yes --wait 0", "ledger_busy");
}

#[test]
fn the_rerun_of_a_stopped_list_of_facts_gives_no_fact_a_second_receipt() {
    const LISTED: u64 = 5_000;
    let world = World::new();
    world.add_facts("default", "listed", LISTED);
    world.sql("UPDATE facts SET subject_id = 'usr_' || rowid");
    let app = world.app();
    world.write(
        "facts.txt",
        app.query_row("SELECT group_concat(id, char(10)) FROM facts", [], |row| row.get::<_, String>(0)).unwrap(),
    );
    world.sql(
        "CREATE TRIGGER stops BEFORE UPDATE ON facts WHEN (SELECT max(position) FROM forget_receipts) > 0
         BEGIN SELECT RAISE(ABORT, 'stop'); END",
    );
    let line = "forget fact --from-file facts.txt --mode delete --yes";
    world.fails(line, "erasure_unfinished");
    world.sql("DROP TRIGGER stops");
    let list: String = app.query_row("SELECT list_ref FROM unfinished_lists", [], |row| row.get(0)).unwrap();
    assert_eq!(world.ok(&format!("{line} --defer-scrub"))["unmatched"], serde_json::json!([]));
    assert_eq!(count(&app, "forget_receipts"), LISTED);

    // This is the state that a kill during the scrub leaves.
    app.execute("INSERT INTO unfinished_lists VALUES (?1)", [list]).unwrap();
    let rerun = world.ok(line);
    assert!(rerun["count"] == 0 && rerun["unmatched"] == serde_json::json!([]), "{rerun}");
    assert_eq!(count(&app, "forget_receipts WHERE scrub = 'complete'"), LISTED);
    assert_eq!(count(&app, "unfinished_lists"), 0);
}
