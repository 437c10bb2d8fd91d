//! What a kind of store can do works, and what it cannot do is refused.

use chrono::TimeDelta;
use serde_json::json;

use crate::fixture::{Capability, Kind, Record};
use crate::site::*;
use crate::world::*;

checks! {
    a_map_that_keeps_records_works_or_is_refused: [],
    retention_works_or_is_refused: [],
    a_prune_takes_no_record_that_only_lacks_an_owner: [Listing],
}

fn a_map_that_keeps_records_works_or_is_refused(kind: &'static Kind) {
    let site = Site::filled(kind);
    let keep = json!({"reason": "tax", "set": {"owner": "erased", "body": null}});
    let add = site.adding("app", json!({"notes": {"where": "owner = :subject", "keep": keep}}));
    if !kind.can(Capability::Sql) {
        assert_eq!(site.world.json(&add).status.code(), Some(2));
        assert_eq!(site.world.ok("store list")["count"], 0);
        return;
    }
    site.world.ok(&add);
    let receipt = site.world.ok(FORGET);
    assert_eq!(report(&receipt)["rows_kept"], json!({"notes": 4}));
    assert_eq!(receipt["coverage"], "partial");
    assert_eq!(site.sql().rows("SELECT count(*), count(body) FROM notes WHERE owner = 'erased'"), ["4|0"]);
    assert_eq!(site.sql().rows("SELECT count(body) FROM notes"), ["8"]);
}

fn retention_works_or_is_refused(kind: &'static Kind) {
    let mut site = Site::new(kind);
    let recent = Record { written_at: ago(TimeDelta::days(1)), ..Record::new(1, &[SUBJECT]) };
    let undated = Record { written_at: "some day".to_owned(), ..Record::new(2, &[SUBJECT]) };
    site.put("notes", &[Record::new(0, &[SUBJECT]), recent, undated, Record::new(3, &["usr_9"])]);
    site.attach();
    site.world.ok("hold add usr_9 --reason dispute");
    let mut expected = site.store.dump();

    let turned_on = site.world.json("policy toggle purge-store:app --enabled true");
    assert_eq!(turned_on.status.success(), kind.can(Capability::Times), "{}", stderr(&turned_on));
    let result = site.world.ok("policy run --yes");
    if kind.can(Capability::Times) {
        assert_eq!(report(&result["receipts"][0])["rows_deleted"], json!({"notes": 1}));
        assert_eq!([&result["skipped_held"], &result["skipped_undated"]], [1, 1]);
        expected.remove(&("notes".to_owned(), uuid(0)));
    } else {
        assert_eq!(result["stores_not_reached"], json!(["app"]));
    }
    assert_eq!(site.store.dump(), expected);
}

/// An orphan is a record whose parent is gone. These never had one, and may be anybody's.
fn a_prune_takes_no_record_that_only_lacks_an_owner(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    site.put("notes", &[Record::new(100, &[])]);
    let all = site.store.dump();
    let receipt = site.world.ok("store prune app --yes");
    assert_eq!(report(&receipt)["rows_deleted"], json!({}));
    assert_eq!(report(&receipt)["rows_without_subject"], json!({"notes": 1}));
    assert_eq!(site.store.dump(), all);
}
