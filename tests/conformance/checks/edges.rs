//! Each kind of store as the child, and as the parent, of an SQLite file.

use serde_json::json;

use super::interruptions::assert_same_after_each_kill;
use crate::fixture::{Kind, Record};
use crate::site::*;
use crate::world::*;

checks! {
    kill_at_each_step_of_a_child_and_its_parent_gives_the_same_receipt: [],
    a_child_that_fails_blocks_its_parent_and_a_hold_crosses_the_edge: [],
    a_child_without_its_parent_is_replayed_or_pruned: [Listing],
    a_parent_waits_for_its_child: [Listing],
}

const THREADS: &str = "CREATE TABLE threads (id TEXT, person TEXT);
    INSERT INTO threads VALUES ('thr_1', 'usr_42'), ('thr_2', 'usr_42'), ('thr_3', 'usr_7'), ('thr_4', 'usr_9')";
const FROM: &str = "threads.threads.id";

/// The records of the subject's two threads.
fn own_records() -> Vec<Record> {
    vec![Record::new(1, &["thr_1"]), Record::new(2, &["thr_2"]), Record::new(3, &["thr_2"])]
}

/// The store under test is `app`, and has thread ids where other checks put people's. The store `threads` owns it.
fn child_site(kind: &'static Kind) -> Site {
    let mut site = Site::new(kind);
    site.put("notes", &[own_records(), vec![Record::new(4, &["thr_3"]), Record::new(5, &["thr_4"])]].concat());
    site.world.connect("threads.db").execute_batch(THREADS).unwrap();
    site.world.write("threads.json", json!({"tables": {"threads": {"where": "person = :subject"}}}).to_string());
    site.world.ok("store add threads threads.db --map threads.json");

    let options = site.store.attach_options(&site.world);
    let edge = match options.strip_prefix("--map ") {
        Some(file) => {
            let mut map = parse(&site.world.read(file));
            let rule = map["tables"]["notes"].as_object_mut().unwrap();
            let field = rule.remove("owner").unwrap_or(json!("owner"));
            rule.retain(|key, _| key != "where" && key != "shared");
            rule.insert("owned_via".to_owned(), json!({"field": field, "from": FROM}));
            site.world.write(file, json!({"tables": map["tables"]}).to_string());
            String::new()
        }
        // The fixtures of vector stores write a thread's id where mem0 does.
        None if options == "--preset chroma" => format!("--key run_id --owned-via {FROM}"),
        None => format!("--owned-via {FROM}"),
    };
    site.world.ok(&format!("store add app {} {options} {edge}", site.store.address()));
    site
}

fn ids_left(site: &Site) -> Vec<String> {
    site.store.dump().into_keys().map(|(_, id)| id).collect()
}

fn threads_left(site: &Site) -> u64 {
    count(&site.world.connect("threads.db"), "threads")
}

fn kill_at_each_step_of_a_child_and_its_parent_gives_the_same_receipt(kind: &'static Kind) {
    let mut site = child_site(kind);
    let receipt = assert_same_after_each_kill(&mut site, FORGET, &own_records());
    assert_eq!(report(&receipt)["rows_deleted"], json!({"notes": 3}));
    assert_eq!(receipt["coverage"], site.best_coverage());
    assert_eq!((ids_left(&site), threads_left(&site)), (vec![uuid(4), uuid(5)], 2));
    assert!(site.world.files_with(&["thr_1", "thr_2"]).iter().all(|file| !file.starts_with("ledger.db")));
}

fn a_child_that_fails_blocks_its_parent_and_a_hold_crosses_the_edge(kind: &'static Kind) {
    let mut site = child_site(kind);
    site.world.connect("threads.db").execute_batch("INSERT INTO threads VALUES ('thr_1', 'usr_9')").unwrap();
    site.world.ok("hold add usr_9 --reason dispute");
    site.store.set_reachable(false);
    site.world.fails(&format!("{FORGET} --wait 0.1"), "store_failed");
    assert_eq!(threads_left(&site), 5);

    site.store.set_reachable(true);
    assert_eq!(report(&site.world.ok(FORGET))["rows_held"], json!({"notes": 1}));
    assert_eq!((ids_left(&site), threads_left(&site)), (vec![uuid(1), uuid(4), uuid(5)], 3));
}

fn a_child_without_its_parent_is_replayed_or_pruned(kind: &'static Kind) {
    let mut site = child_site(kind);
    site.store.snapshot();
    site.world.ok(FORGET);
    site.store.restore();
    site.world.connect("threads.db").execute_batch("DELETE FROM threads WHERE id = 'thr_3'").unwrap();
    assert_eq!(site.world.falls_short("check", "check_failed")["problems"][0]["type"], "subject_returned");
    site.world.ok("log replay --yes");
    assert_eq!(ids_left(&site), [uuid(4), uuid(5)]);
    site.world.ok("check");
    site.world.ok("store prune app --yes");
    assert_eq!(ids_left(&site), [uuid(5)]);
}

fn a_parent_waits_for_its_child(kind: &'static Kind) {
    let site = Site::attached(kind);
    let rows = Vec::from_iter((0..12).map(|number| format!("('{}')", uuid(number)))).join(", ");
    let script = format!("CREATE TABLE votes (note); INSERT INTO votes VALUES {rows}");
    site.world.connect("votes.db").execute_batch(&script).unwrap();
    let map = json!({"tables": {"votes": {"owned_via": {"field": "note", "from": "app.notes.id"}}}});
    site.world.write("votes.json", map.to_string());
    site.world.ok("store add votes votes.db --map votes.json");
    let all = site.store.dump();
    let others = site.dump_without(SUBJECT);

    let file = site.world.read("votes.db");
    site.world.remove("votes.db");
    site.world.fails(FORGET, "store_failed");
    assert_eq!(site.store.dump(), all);
    site.world.write("votes.db", file);
    let receipt = site.world.ok(FORGET);
    assert_eq!(receipt["stores"][1]["rows_deleted"], json!({"votes": 4}));
    assert_eq!((site.store.dump(), count(&site.world.connect("votes.db"), "votes")), (others, 8));
}
