//! A store's backup brings an erased person back.

use chrono::TimeDelta;
use serde_json::json;

use crate::fixture::{Capability, Kind, Record};
use crate::site::*;
use crate::world::*;

checks! {
    a_restore_is_noticed_and_replayed: [Listing],
    a_replay_leaves_what_was_written_since: [Listing],
    a_restore_keeps_a_deferred_scrub_pending: [Listing],
    a_hold_does_not_hide_a_restore_from_a_deferred_scrub: [Listing],
    a_removed_store_cannot_be_checked_by_a_deferred_scrub: [],
}

#[track_caller]
fn assert_reported_as_returned(site: &Site) {
    let problems = site.world.falls_short("check", "check_failed")["problems"].to_string();
    assert!(problems.contains("subject_returned"), "{problems}");
}

fn a_restore_is_noticed_and_replayed(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    let others = site.dump_without(SUBJECT);
    let traces = site.traces_of(&site.records_of(SUBJECT));
    site.store.snapshot();
    let erased = site.world.ok(FORGET);
    site.store.restore();
    assert_reported_as_returned(&site);

    let replay = &site.world.ok("log replay --yes")["receipts"][0];
    assert_eq!(report(replay)["rows_deleted"], Site::usual_counts());
    assert_eq!(replay["replay_of"]["forget_id"], erased["forget_id"]);
    site.assert_scrubbed(&traces);
    assert_eq!(site.store.dump(), others);
    site.world.ok("check");
}

fn a_replay_leaves_what_was_written_since(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    site.store.snapshot();
    site.world.ok(FORGET);
    site.store.restore();
    site.put("notes", &[Record { written_at: ago(TimeDelta::zero()), ..Record::new(100, &[SUBJECT]) }]);

    let replay = &site.world.ok("log replay --yes")["receipts"][0];
    let field = if kind.can(Capability::Times) { "rows_newer" } else { "rows_undated" };
    assert_eq!(report(replay)[field], json!({"notes": 1}));
    assert_eq!(report(replay)["rows_deleted"], Site::usual_counts());
    assert!(site.store.dump().contains_key(&("notes".to_owned(), uuid(100))));
    assert_reported_as_returned(&site);
    site.world.ok("subject readmit usr_42");
    site.world.ok("check");
}

fn a_restore_keeps_a_deferred_scrub_pending(kind: &'static Kind) {
    let mut site = Site::attached(kind);
    site.store.snapshot();
    site.world.ok(&format!("{FORGET} --defer-scrub"));
    site.store.restore();
    site.world.fails_saying("scrub", "scrub_pending", "log replay");
    assert_eq!(site.receipts()[0]["scrub"], "pending");
    site.world.ok("log replay --yes");
    site.world.ok("check");
}

fn a_hold_does_not_hide_a_restore_from_a_deferred_scrub(kind: &'static Kind) {
    assert_limited_after(kind, &format!("hold add {SUBJECT} --reason case"), "rows_under_erased_id");
}

fn a_removed_store_cannot_be_checked_by_a_deferred_scrub(kind: &'static Kind) {
    assert_limited_after(kind, "store remove app", "not_checked:store_removed");
}

/// Restores the store between an erasure and its scrub, and runs the command `meanwhile`.
fn assert_limited_after(kind: &'static Kind, meanwhile: &str, reason: &str) {
    let mut site = Site::attached(kind);
    site.store.snapshot();
    site.world.ok(&format!("{FORGET} --defer-scrub"));
    site.store.restore();
    site.world.ok(meanwhile);
    site.world.ok("scrub");
    let receipt = &site.receipts()[0];
    assert_eq!(receipt["scrub"], "limited");
    assert!(report(receipt)["out_of_reach"].as_array().unwrap().contains(&json!(reason)), "{receipt}");
}
