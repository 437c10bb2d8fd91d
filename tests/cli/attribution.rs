//! From a few words to the one record that holds them.

use serde_json::json;

use crate::app::*;
use crate::people::{ANN, bodies, with_users};
use crate::world::*;

#[test]
fn a_scan_names_the_record_and_its_owner_and_can_keep_to_one_person() {
    let (world, _app) = with_users("");
    let fact = world.add_facts("default", "usr_42", 1);
    let found = |line: &str| {
        let findings = world.falls_short(line, "text_found")["findings"].as_array().unwrap().clone();
        Vec::from_iter(
            findings.iter().map(|found| ["keyspace", "id", "owner"].map(|name| text(&found[name])).join(" ")),
        )
    };
    assert_eq!(found("scan nuts"), ["chat.messages 1 chat_9001", "chat.messages 2 usr_42", "chat.messages 3 usr_7"]);
    assert_eq!(found(&format!("scan nuts --subject {ANN}")), ["chat.messages 1 chat_9001", "chat.messages 2 usr_42"]);
    assert_eq!(found(&format!("scan secret- --subject {ANN}")), [format!("facts {fact} usr_42")]);
    assert_warns(&world.ok(&format!("scan walnuts --subject {ANN}")), "1 more place");
    assert!(stdout(&world.run("scan more")).contains("usr_42  --keyspace chat.messages --id 2"));
}

#[test]
fn a_record_that_is_shown_can_be_erased_alone() {
    let (world, _app) = with_users("");
    let records = world.ok(&format!("subject show {ANN} --records"))["records"].as_array().unwrap().clone();
    assert_eq!((&records[0]["keyspace"], &records[0]["id"]), (&json!("app.users"), &json!(null)));
    let record = records.iter().find(|record| text(&record["text"]).contains("more hazelnuts")).unwrap();
    world.ok(&approval(&world, &text(&record["keyspace"]), &text(&record["id"])));
    assert_eq!(bodies(&world), "hazelnuts walnuts");
}
