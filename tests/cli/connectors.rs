//! Connectors, which are the operator's own programs, and manual steps, which only a person can take.

use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

const EXAMPLE: &str = include_str!("../../examples/crm-connector.sh");

fn install(world: &World, script: &str) {
    world.write("source", script);
    // Another test's child could inherit this file while it is open for writing, and it could then not be run.
    assert!(world.shell("install source crm").status.success());
}

fn contact(key: &str, people: &[&str]) -> Value {
    json!({"table": "contacts", "key": key, "people": people, "data": {"note": format!("note of {key}")}})
}

fn with_crm(options: &str, contacts: &[Value]) -> World {
    let world = World::new();
    let app = "CREATE TABLE users (id TEXT PRIMARY KEY, email); CREATE TABLE threads (id, user_id TEXT);
               INSERT INTO users VALUES ('usr_1', 'eva@example.test'), ('usr_2', NULL);
               INSERT INTO threads VALUES ('thr_a', 'usr_1'), ('thr_b', 'usr_2')";
    world.connect("app.db").execute_batch(app).unwrap();
    let tables = json!({"users": {"where": "id = :subject"}, "threads": {"where": "user_id = :subject"}});
    world.ok(&adding(&world, "app", &json!({"aliases": "SELECT id, email FROM users", "tables": tables})));
    world.write("crm.json", json!(contacts).to_string());
    install(&world, EXAMPLE);
    world.ok(&format!("store add crm --program crm {options}"));
    world
}

fn usual() -> World {
    with_crm("", &[contact("c1", &["usr_1"]), contact("c2", &["eva@example.test"]), contact("c3", &["usr_2"])])
}

fn keys(world: &World) -> Vec<String> {
    parse(&world.read("crm.json")).as_array().unwrap().iter().map(|record| text(&record["key"])).collect()
}

#[test]
fn the_example_connector_erases_under_each_alias_and_vouches_for_the_result() {
    let world = usual();
    assert!(world.prints("export --subject usr_1").contains("note of c2"));
    let receipt = world.delete_subject("usr_1");
    let report = &receipt["stores"][1];
    assert_eq!((&report["rows_deleted"], &report["notes"]), (&json!({"contacts": 2}), &json!(["program_vouches"])));
    assert_eq!((&receipt["coverage"], &receipt["scrub"]), (&json!("full"), &json!("limited")));
    assert_eq!((report.get("searched"), keys(&world)), (None, vec!["c3".to_owned()]));
    assert_eq!(world.ok("scan absent")["warnings"], json!(["the store crm cannot be searched for a text"]));
}

#[test]
fn a_connector_may_be_given_thread_ids_but_cannot_be_a_parent() {
    let contacts = [
        contact("c1", &["thr_a"]),
        contact("c2", &["thr_b"]),
        contact("c3", &["usr_1"]),
        contact("c4", &["thr_a", "thr_b"]),
    ];
    let world = with_crm("--owned-via app.threads.id", &contacts);
    let export = world.prints("export --subject usr_1");
    assert!(export.contains("note of c1") && !export.contains("note of c3"), "{export}");
    assert_eq!(world.delete_subject("usr_1")["stores"][1]["rows_shared"], json!({"contacts": 1}));
    assert_eq!(keys(&world), ["c2", "c3", "c4"]);

    world.connect("notes.db").execute_batch("CREATE TABLE notes (contact)").unwrap();
    let map = json!({"tables": {"notes": {"owned_via": {"field": "contact", "from": "crm.contacts.key"}}}});
    world.fails_saying(&adding(&world, "notes", &map), "invalid_input", "names no table");
}

#[test]
fn a_connector_is_asked_for_each_spelling_of_a_uuid() {
    let plain = uuid(0xabc).replace('-', "");
    let contacts = [contact("c1", &[&plain]), contact("c2", &[&uuid(0xabc).to_uppercase()]), contact("c3", &["thr_b"])];
    let world = with_crm("--owned-via app.threads.id", &contacts);
    world.connect("app.db").execute("INSERT INTO threads VALUES (?1, 'usr_1')", [plain]).unwrap();
    world.delete_subject("usr_1");
    assert_eq!(keys(&world), ["c3"]);
}

#[test]
fn a_connector_that_misbehaves_fails_and_is_never_taken_for_empty() {
    let record = r#"echo '{"table": "contacts", "key": "c1", "subject": "usr_1"}'"#;
    for (body, cause) in [
        ("echo 'no token' >&2; exit 3", "exit status: 3: \"no token\""),
        ("sleep 600 & sleep 600", "did not end within"),
        ("exec >&- 2>&-; sleep 600", "did not end within"),
        ("yes", "printed more than 64 MiB"),
        ("echo '{\"table\": \"contacts\"'", "line 1"),
        (&record.replace("usr_1", "usr_2"), "was not asked for"),
        (&format!("[ $1 = erase ] || {record}"), "still returns a record"),
        (record, "must print nothing"),
    ] {
        let world = usual();
        install(&world, &format!("#!/bin/sh\n{body}\n"));
        let limit = if body.contains("sleep") { "0.3" } else { "60" };
        let output = world.json(&format!("{} --map-timeout {limit}", delete("usr_1")));
        assert!(text(&assert_error(&output, "store_failed")["message"]).contains(cause), "{body}: {}", stderr(&output));

        install(&world, EXAMPLE);
        assert_eq!(world.delete_subject("usr_1")["stores"][1]["rows_deleted"], json!({"contacts": 2}), "{body}");
        assert_eq!(keys(&world), ["c3"]);
    }
}

#[test]
fn a_program_that_was_not_attached_with_the_key_is_not_run() {
    let world = usual();
    assert!(world.shell("printf '#!/bin/sh\\ntouch ran\\n' > other; chmod +x other").status.success());
    world
        .sql("UPDATE attached_stores SET path = replace(path, '/crm', '/other'), given_path = NULL WHERE name = 'crm'");
    world.fails_saying(&delete("usr_1"), "store_failed", "not attached with the ledger's key");
    for line in ["export --subject usr_1", "check", "scan usr_1", "scrub", "log replay --yes", "subject list"] {
        world.run(line);
    }
    assert!(!world.path("ran").exists());
}

#[test]
fn a_connector_and_a_manual_step_go_through_a_configuration_file() {
    let world = usual();
    world.ok("store add printer --manual 'Mail the print shop'");
    let shown = world.prints("config show");
    assert!(shown.contains("program = ") && shown.contains("manual = \"Mail the print shop\""), "{shown}");
    world.write("shown.toml", shown);
    assert_eq!(world.ok("config apply shown.toml")["changes"], json!([]));
    // A new key authenticates nothing that was attached under the old one.
    world.remove("ledger.db.key");
    world.ok("init --rekey");
    world.fails(&format!("{} --dry-run", delete("usr_1")), "store_failed");
    world.ok("config apply shown.toml");
    world.ok(&format!("{} --dry-run", delete("usr_1")));
}

#[test]
fn a_manual_step_is_shown_and_stays_unreached_until_it_is_said_to_be_done() {
    let world = World::new();
    world.add_facts("default", "usr_1", 1);
    world.ok("store add printer --manual 'Mail the print shop'");
    assert!(world.prints("forget subject usr_1 --mode delete --dry-run").contains("printer: Mail the print shop"));
    world.fails(&format!("{} --require-full", delete("usr_1")), "partial_coverage");
    world.fails(&format!("{} --done post", delete("usr_1")), "store_not_found");
    world.fails("store prune printer --yes", "invalid_input");

    let receipt = world.delete_subject("usr_1");
    assert_eq!((&receipt["stores_not_reached"], &receipt["coverage"]), (&json!(["printer"]), &json!("partial")));
    let request = world.request("subjects", "usr_1");
    let receipt = &world.ok(&format!("request approve {request} --yes --done printer"))["receipt"];
    assert_eq!((&receipt["steps_done"], &receipt["coverage"]), (&json!(["printer"]), &json!("full")));
    assert!(world.read_text(AUDIT_LOG).contains("steps_done"));
    world.ok("check");
    world.assert_sound();
    world.ok("store remove printer");
}
