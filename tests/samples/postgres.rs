//! Haki's rows, and dumps that the libraries wrote, on a PostgreSQL server.

use serde_json::json;

use crate::package::Package;
use crate::samples;
use crate::server::*;
use crate::world::*;

#[test]
fn hakis_rows_give_hakis_counts() {
    let (server, world) = (Server::new(), World::new());
    let mut haki = server.session(
        "CREATE TABLE api_keys (project_id varchar);
         CREATE TABLE events (id uuid PRIMARY KEY, project_id varchar, subject_id varchar, payload jsonb);
         CREATE TABLE facts (LIKE events INCLUDING ALL, value jsonb, supersedes_id uuid REFERENCES facts);
         CREATE TABLE conflict_sets (LIKE events INCLUDING ALL, fact_ids uuid[]);
         CREATE TABLE context_traces (id uuid, project_id varchar, subject_id varchar, packet jsonb);
         CREATE TABLE feedback (project_id varchar, trace_id uuid, fact_id uuid REFERENCES facts ON DELETE SET NULL)",
    );
    let read = |name: &str| parse(&std::fs::read(samples("haki").join(format!("{name}.json"))).unwrap());
    for subject in ["usr_42", "usr_7"] {
        let reply = |name: &str| read(&format!("{subject}.{name}"));
        for (table, rows) in [
            ("events", reply("timeline")["events"].clone()),
            ("facts", reply("facts")["facts"].clone()),
            ("conflict_sets", reply("conflicts")["conflicts"].clone()),
            ("context_traces", json!([reply("inspect-1"), reply("inspect-2")])),
        ] {
            let sql =
                format!("INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, $1::text::json)");
            haki.execute(&sql, &[&rows.to_string()]).unwrap();
        }
    }
    world.ok(&format!("store add haki {} --preset haki --project prj_support", server.url()));
    // Haki's other calls only change the status of facts.
    let mut cases = read("expected").as_array().unwrap().clone();
    cases.retain(|case| case["call"]["mode"] == "delete" && case["call"]["subject_id"].is_string());
    assert_eq!(cases.len(), 3);
    for case in cases {
        let receipt = world.delete_subject(&text(&case["call"]["subject_id"]));
        for table in ["facts", "conflict_sets", "events", "context_traces"] {
            let counter = format!("{}_deleted", table.trim_start_matches("context_"));
            assert_eq!(case["result"][counter], deleted(&receipt)[table].as_u64().unwrap_or(0), "{table}: {case}");
        }
    }
}

#[test]
fn one_erasure_takes_a_subject_from_every_dump() {
    let (server, world, samples) = (Server::new(), World::with_sample(), samples("postgres"));
    for dump in ["agno", "langgraph-checkpoints", "langgraph-store", "mem0"] {
        let file = samples.join(format!("{dump}.sql")).display().to_string();
        server.run(&["psql", "-q", "-d", "app", "-v", "ON_ERROR_STOP=1", "-f", &file]);
    }
    server.as_admin(
        "ANALYZE; GRANT USAGE ON SCHEMA ai TO app; GRANT SELECT, DELETE ON ALL TABLES IN SCHEMA public, ai TO app",
    );
    world.write("history.db", std::fs::read(samples.join("mem0-history.db")).unwrap());
    world.connect("notes.db").execute_batch(&NOTES.replace("hazelnuts", "canary0r")).unwrap();
    world.write("map.json", notes_map().to_string());
    world.ok("store add notes notes.db --map map.json");
    for (name, map) in [
        ("agno", "agno"),
        ("threads", "langgraph-checkpoints"),
        ("memories", "langgraph-store --pattern memories.{subject}"),
        ("mem0", "mem0 --history history.db"),
    ] {
        let alone = World::new();
        alone.write("history.db", world.read("history.db"));
        for world in [&alone, &world] {
            world.ok(&format!("store add {name} {} --scrub rewrite --preset {map}", server.url()));
        }
        Package::of(&alone, "usr_42").assert_shows_usr_42_alone(name);
    }
    let (others, dump) = (world.prints("export --subject usr_7"), || server.run(&["pg_dump", "app"]));
    let (before, in_bytea) = (dump(), hex::encode("canary0r"));
    assert!(before.contains("canary0r") && before.contains(&in_bytea) && !server.files_with("canary0r").is_empty());

    let receipt = world.ok(FORGET);
    assert_eq!(receipt["scrub"], "limited");
    for store in receipt["stores"].as_array().unwrap() {
        assert_eq!([&store["uncovered"], &store["rows_without_subject"]], [&json!([]), &json!({})], "{store}");
    }
    let after = dump();
    assert!(!after.contains("canary0r") && !after.contains(&in_bytea) && !after.contains("usr_42"));
    let theirs = |line: &&str| ["usr_7", "canary1r", "thread-1-"].iter().any(|mark| line.contains(mark));
    assert!(before.lines().filter(theirs).eq(after.lines().filter(theirs)));
    assert_eq!(world.prints("export --subject usr_7"), others);
    assert_eq!(server.files_with("canary0r"), [""; 0]);
    world.assert_gone("canary0r");
}
