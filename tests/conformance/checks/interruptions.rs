//! An erasure that is stopped and run again ends with the receipt of one that was never stopped.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::{Value, json};

use crate::fixture::{Capability, Kind, Record};
use crate::site::*;
use crate::steps::steps_of;
use crate::world::*;

checks! {
    kill_at_each_step_gives_the_same_receipt: [],
    kill_at_each_step_of_a_request_gives_the_same_receipt: [Listing],
    kill_at_each_step_leaves_a_store_that_works: [],
    kill_among_many_collections_is_counted_exactly: [],
    rerun_keeps_gaps: [],
    rerun_erases_what_was_written_since: [],
}

/// The fields in which two runs of one erasure must differ.
const FIELDS_OF_A_RUN: [&str; 2] = ["forget_id", "created_at"];

fn comparable(receipt: &Value) -> Value {
    let mut fields = receipt.as_object().unwrap().clone();
    fields.retain(|name, _| !FIELDS_OF_A_RUN.contains(&name.as_str()));
    fields.into()
}

/// The first receipt as the ledger has it, and what its proof says of it.
fn outcome(site: &Site) -> Value {
    let receipts = site.receipts();
    for later in &receipts[1..] {
        assert_eq!(later["deleted_count"], 0, "a second receipt counts records too: {later}");
    }
    let proof = site.world.ok(&format!("proof show {}", text(&receipts[0]["forget_id"])));
    let signed = ["coverage", "scrub", "stores", "merkle_leaves"].map(|field| (field, proof[field].clone()));
    json!({"receipt": comparable(&receipts[0]), "proof": Value::from_iter(signed)})
}

/// A line for each field in which a stopped erasure differs from an uninterrupted one.
fn differences(path: &str, stopped: &Value, expected: &Value) -> String {
    match (stopped, expected) {
        _ if stopped == expected => String::new(),
        (Value::Object(left), Value::Object(right)) => {
            let names = BTreeSet::from_iter(left.keys().chain(right.keys()));
            let in_field = |name: &String| differences(&format!("{path}.{name}"), &stopped[name], &expected[name]);
            names.into_iter().map(in_field).collect()
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            (0..left.len()).map(|at| differences(&format!("{path}[{at}]"), &left[at], &right[at])).collect()
        }
        _ => format!("\n{path} is {stopped}, and without a stop {expected}"),
    }
}

#[track_caller]
fn assert_same(stopped: &Value, expected: &Value, context: impl Display) {
    assert!(stopped == expected, "{context}:{}", differences("", stopped, expected));
}

/// Whether all that `part` has is in `whole`, which may have more fields and more items.
fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Array(items), Value::Array(wanted)) => wanted.iter().all(|item| items.contains(item)),
        (_, Value::Object(wanted)) => wanted.iter().all(|(name, value)| includes(&whole[name], value)),
        _ => whole == part,
    }
}

/// Returns an attached site in which the subject has records in the ledger too, and leaves something of every
/// sort in the store, and the fields of the store's report that admit it.
fn site_with_gaps(kind: &'static Kind) -> (Site, Value) {
    let mut site = Site::filled(kind);
    site.world.ok(&format!("import '{SAMPLE}'"));
    site.put(
        "notes",
        &[Record::new(20, &[SUBJECT, "usr_7"]), Record::new(21, &[SUBJECT, "usr_9"]), Record::new(22, &[])],
    );
    let mut gaps = site.store.add_gaps(SUBJECT);
    let ownerless = kind.can(Capability::Listing).then_some("rows_without_subject");
    for field in ["rows_shared", "rows_held"].into_iter().chain(ownerless) {
        gaps[field]["notes"] = json!(1);
    }
    site.attach();
    site.world.ok("hold add usr_9 --reason dispute");
    (site, gaps)
}

/// An SQLite file with one row of the subject's. Its name sorts after `app`, so its turn comes second.
fn attach_other_store(site: &Site) {
    let script = "CREATE TABLE visits AS SELECT 'usr_42' AS visitor, 'a visit' AS body";
    site.world.connect("other.db").execute_batch(script).unwrap();
    site.world.write("other.json", json!({"tables": {"visits": {"where": "visitor = :subject"}}}).to_string());
    site.world.ok("store add other other.db --map other.json");
}

/// Runs the command once without a stop. Then, for each of its steps, restores everything, kills it there, runs it
/// again, and compares. No trace of `erased` may be left. Returns the receipt.
pub fn assert_same_after_each_kill(site: &mut Site, line: &str, erased: &[Record]) -> Value {
    let traces = site.traces_of(erased);
    site.snapshot();
    let steps = steps_of(&site.world, line);
    let expected = outcome(site);
    let records_left = site.store.dump();

    let mut states = BTreeSet::new();
    for step in steps {
        site.restore();
        if !step.kill(&site.world, line) {
            continue;
        }
        let state = match site.receipts().first() {
            None => "not begun".to_owned(),
            Some(receipt) if receipt["status"] != "ok" => text(&receipt["status"]),
            Some(receipt) if receipt["scrub"] == "pending" => "sealed".to_owned(),
            Some(_) => "scrubbed".to_owned(),
        };
        // A request is closed with its receipt, and cannot be approved twice.
        let is_closed = line.starts_with("request") && ["sealed", "scrubbed"].contains(&state.as_str());
        let rerun = site.world.json(if is_closed { "scrub" } else { line });
        assert!(rerun.status.success(), "{step}: {}", stderr(&rerun));
        assert_same(&outcome(site), &expected, &step);
        if site.kind.can(Capability::CompleteScrub) {
            assert_eq!(site.found_in_raw_bytes(&traces), [""; 0], "{step}");
        }
        assert_eq!(site.store.dump(), records_left, "{step}");
        site.world.assert_sound();
        states.insert(state);
    }
    assert_eq!(Vec::from_iter(states), ["not begun", "scrubbed", "sealed", "unfinished"]);
    expected["receipt"].clone()
}

fn kill_at_each_step_gives_the_same_receipt(kind: &'static Kind) {
    let (mut site, gaps) = site_with_gaps(kind);
    // The steps of a second store follow, and so do the moments between two stores.
    attach_other_store(&site);
    let erased = site.records_of(SUBJECT);
    let receipt = assert_same_after_each_kill(&mut site, FORGET, &erased);
    assert_eq!(receipt["stores"][1]["rows_deleted"], json!({"visits": 1}));
    assert_eq!(site.world.files_with(&["hazelnuts", "a visit"]), [""; 0]);
    assert!(includes(report(&receipt), &gaps), "{receipt} does not admit {gaps}");
    assert!(includes(&report(&receipt)["rows_deleted"], &Site::usual_counts()), "{receipt}");
    assert_eq!(counters(&receipt), [0, 3, 1, 2, 1]);
    site.world.ok("check");
}

fn kill_at_each_step_of_a_request_gives_the_same_receipt(kind: &'static Kind) {
    let (mut site, _) = site_with_gaps(kind);
    let request = site.world.request("app.notes", &format!("{} {} {}", uuid(0), uuid(1), uuid(404)));
    let receipt =
        assert_same_after_each_kill(&mut site, &format!("request approve {request} --yes"), &three_people(0..2));
    assert_eq!(report(&receipt)["rows_deleted"]["notes"], 2);
    assert_eq!([&receipt["deleted_count"], &receipt["not_found_count"]], [2, 1]);
}

/// Here the application comes back before the rerun does.
fn kill_at_each_step_leaves_a_store_that_works(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    let mut traces = site.traces_of(&site.records_of(SUBJECT));
    traces.push(SUBJECT.into());
    let all = site.store.dump();
    let others = site.dump_without(SUBJECT);
    let late = Record::new(100, &["usr_7"]);
    site.snapshot();

    let mut sizes_while_unfinished = BTreeSet::new();
    for step in steps_of(&site.world, FORGET) {
        site.restore();
        if !step.kill(&site.world, FORGET) {
            continue;
        }
        let found = site.store.dump();
        assert!(found.iter().all(|(key, content)| all.get(key) == Some(content)), "{step}: a record has changed");
        assert!(others.keys().all(|key| found.contains_key(key)), "{step}: another person's record is gone");
        if !kind.can(Capability::PartialCommits) {
            assert!(found == all || found == others, "{step}: only some of the subject's records are gone");
        }
        if site.receipts().first().is_some_and(|receipt| receipt["status"] == "unfinished") {
            sizes_while_unfinished.insert(found.len());
        }
        site.store.put("notes", std::slice::from_ref(&late));

        site.world.ok(FORGET);
        assert_eq!(report(&outcome(&site)["receipt"])["rows_deleted"], Site::usual_counts(), "{step}");
        if kind.can(Capability::CompleteScrub) {
            assert!(site.receipts().iter().all(|receipt| receipt["scrub"] == "complete"), "{step}");
            assert_eq!(site.found_in_raw_bytes(&traces), [""; 0], "{step}");
        }
        let mut left = site.store.dump();
        assert!(left.remove(&("notes".to_owned(), late.id.clone())).is_some(), "{step}: the new record is lost");
        assert_eq!(left, others, "{step}");
    }
    // So there were kills on both sides of the store's commit.
    assert!(sizes_while_unfinished.contains(&all.len()) && sizes_while_unfinished.contains(&others.len()));
}

/// SQLite commits at most eleven files together. The first collection has most of the subject's records, so that a
/// recovery which goes by the majority gets the others wrong.
fn kill_among_many_collections_is_counted_exactly(kind: &'static Kind) {
    let mut site = Site::new(kind);
    let mut counts = json!({});
    for number in 0..13 {
        let name = format!("notes{number:02}");
        let count = if number == 0 { 70 } else { 1 + number % 2 };
        site.put(&name, &three_people(number * 1000..number * 1000 + count * 3));
        counts[name] = json!(count);
    }
    site.attach();
    let all = site.store.dump();
    let others = site.dump_without(SUBJECT);
    site.snapshot();
    let steps = steps_of(&site.world, FORGET);
    let expected = outcome(&site);
    assert_eq!(report(&expected["receipt"])["rows_deleted"], counts);
    assert_eq!(site.store.dump(), others);

    let mut sizes = BTreeSet::from([all.len()]);
    for step in steps {
        site.restore();
        step.kill(&site.world, FORGET);
        let size = site.store.dump().len();
        // One rerun is enough for each set of records that a kill can leave.
        if sizes.insert(size) {
            site.world.ok(FORGET);
            assert_same(&outcome(&site), &expected, &step);
            assert_eq!(site.store.dump(), others, "{step}");
        }
        if size == others.len() {
            break;
        }
    }
    assert_eq!(sizes.len() > 2, kind.can(Capability::PartialCommits), "kills left {sizes:?} records");
}

/// The store under test commits in the first run, and another store fails. The rerun finds nothing in the first.
fn rerun_keeps_gaps(kind: &'static Kind) {
    let (mut site, gaps) = site_with_gaps(kind);
    attach_other_store(&site);
    let records_left = site.dump_without(SUBJECT);
    site.snapshot();
    let printed = site.world.ok(FORGET);
    let expected = outcome(&site);
    assert!(includes(report(&printed), &gaps), "{printed} does not admit {gaps}");

    for failed_runs in [1, 2] {
        site.restore();
        let file = site.world.read("other.db");
        site.world.remove("other.db");
        for _ in 0..failed_runs {
            site.world.fails(FORGET, "store_failed");
        }
        assert_eq!(site.store.dump(), records_left);
        site.world.write("other.db", file);
        assert_same(&comparable(&site.world.ok(FORGET)), &comparable(&printed), "the rerun's output");
        assert_same(&outcome(&site), &expected, "after the rerun");
    }
}

fn rerun_erases_what_was_written_since(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    let others = site.dump_without(SUBJECT);
    attach_other_store(&site);
    let file = site.world.read("other.db");
    site.world.remove("other.db");
    let stopped = site.world.falls_short(FORGET, "store_failed");
    assert_eq!(report(&stopped)["rows_deleted"], Site::usual_counts());
    assert_eq!(stopped["coverage"], "partial");

    // The first is, value for value, one that the first run deleted.
    site.put("notes", &[Record::new(0, &[SUBJECT]), Record::new(100, &[SUBJECT])]);
    site.world.write("other.db", file);
    let plan = site.world.ok(DRY_RUN);
    let receipt = site.world.ok(FORGET);
    assert_eq!(report(&receipt)["rows_deleted"], json!({"notes": 6, "chats": 1}));
    assert_eq!(receipt["proof_hash"], plan["proof_hash"]);
    site.world.ok("check");
    site.world.assert_sound();
    assert_eq!(site.store.dump(), others);
}
