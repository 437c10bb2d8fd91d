//! Aliases, kept rows, retention and returns.

use serde_json::json;

use super::server::*;
use crate::app::{approval, assert_store_fails, delete};
use crate::keeping::{PERSONAL, SHOP, anonymised, assert_two_invoices_kept, shop_map};
use crate::purging::{RUN, TALKS, days_ago, talk, talks_map, turn_on};
use crate::world::*;

#[test]
fn an_address_leads_to_a_row_number_and_to_a_uuid() {
    let server = Server::new();
    server.sql(&format!(
        "CREATE TABLE users (id int PRIMARY KEY, email text, device uuid); CREATE TABLE pings (device uuid);
         INSERT INTO users VALUES (17, 'ann@example.test', '{}'), (18, 'bo@example.test', NULL), (19, 'bo@example.test', NULL);
         INSERT INTO pings SELECT device FROM users WHERE id = 17",
        uuid(1)
    ));
    let tables = json!({"users": {"where": "id = :subject"}, "pings": {"where": "device = :subject"}});
    let world = server.attached(&json!({"aliases": "SELECT id, email, device FROM users", "tables": tables}));
    world.fails(&delete("18"), "ambiguous_subject");
    server.sql("INSERT INTO users VALUES (20, '017')");
    world.fails(&delete("20"), "ambiguous_subject");
    server.sql("DELETE FROM users WHERE id = 20");
    world.ok("hold add 17 --reason case");
    world.fails(&delete("ann@example.test"), "legal_hold");
    world.ok("hold release ann@example.test");
    assert_eq!(deleted(&world.delete_subject("ann@example.test")), &json!({"pings": 1, "users": 1}));
    assert_eq!(server.count("users"), 2);
}

#[test]
fn invoices_stay_with_their_personal_columns_overwritten() {
    let (server, world) = (Server::new(), World::new());
    server.sql(SHOP);
    world.fails_saying(&server.adding(&world, &shop_map(json!({"name": null}))), "invalid_input", "NOT NULL");
    world.ok(&server.adding(&world, &shop_map(json!({"customer": null, "total": 0}))));
    assert_store_fails(&world, FORGET, "check constraint");
    assert_eq!(world.ok("receipt list")["count"], 0);

    world.ok(&format!("{} --scrub rewrite", server.adding(&world, &shop_map(anonymised()))));
    assert_two_invoices_kept(&world.ok(FORGET)["stores"][0]);
    assert_eq!((server.count("invoices WHERE name = 'erased' AND total IN (30, 12)"), server.count("lines")), (2, 3));
    PERSONAL.iter().for_each(|text| assert_eq!(server.files_with(text), [""; 0]));
    world.ok("check");
}

#[test]
fn idle_conversations_go_whole_whatever_the_servers_zone_and_date_style() {
    let (server, old, new) =
        (Server::with(&["timezone=Pacific/Auckland", "datestyle=German"]), days_ago(91), days_ago(89));
    let talks = [
        talk("idle", &[&old, &old]),
        talk("revived", &[&old, &new]),
        talk("held", &[&old]),
        talk("odd", &["infinity"]),
    ];
    server.sql(&format!("{} {}", TALKS.replace("at TEXT", "at timestamp"), talks.concat()));
    let unsure = World::new();
    unsure.fails_saying(&server.adding(&unsure, &talks_map()), "invalid_input", "without a time zone");
    let mut with_zone = talks_map();
    with_zone["zone"] = "UTC".into();
    unsure.ok(&server.adding(&unsure, &with_zone));
    server.sql("ALTER TABLE turns ALTER at TYPE timestamptz USING at AT TIME ZONE 'UTC'");
    let world = server.attached(&talks_map());
    turn_on(&world);
    world.ok("hold add held --reason case");
    let result = world.ok(RUN);
    assert_eq!(deleted(&result["receipts"][0]), &json!({"talks": 1, "turns": 2}));
    assert_eq!([&result["skipped_held"], &result["skipped_undated"]], [2, 2]);
    assert_eq!(server.count("turns WHERE talk = 'revived'"), 2);
}

#[test]
fn rows_from_a_dump_are_erased_again_and_keep_a_deferred_scrub_from_finishing() {
    let (server, world) = with_notes("");
    world.ok(&format!("{FORGET} --defer-scrub"));
    server.sql(&format!("DROP TABLE notes; {NOTES} INSERT INTO notes VALUES (4, 'usr_42', 'almonds')"));
    world.fails_saying("scrub", "scrub_pending", "log replay");
    // Nothing says whether the last row is from the dump too.
    let replay = &world.ok("log replay --yes")["receipts"][0];
    assert_eq!(deleted(replay), &json!({"notes": 2}));
    assert_eq!(replay["stores"][0]["out_of_reach"], json!(["replicas", "rows_under_erased_id", "server_logs", "wal"]));
    let problems = world.falls_short("check", "check_failed")["problems"].clone();
    let types = Vec::from_iter(problems.as_array().unwrap().iter().map(|problem| text(&problem["type"])));
    assert_eq!(types, ["subject_returned"]);
    world.ok("subject readmit usr_42");
    world.ok("check");

    let found = &world.falls_short("scan almonds --subject usr_42", "text_found")["findings"][0];
    assert_eq!(found["owner"], "usr_42");
    world.ok(&approval(&world, &text(&found["keyspace"]), &text(&found["id"])));
    assert_eq!(server.count("notes"), 1);
}
