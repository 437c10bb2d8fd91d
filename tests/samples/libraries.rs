//! Files that Haki and the libraries really wrote.

use std::fs;

use rusqlite::types::Value as Cell;
use serde_json::json;

use crate::discover::{discover, run_script};
use crate::package::Package;
use crate::samples;
use crate::world::*;

fn import_all(world: &World, folder: &str) -> serde_json::Value {
    let files = fs::read_dir(samples(folder))
        .unwrap()
        .map(|file| file.unwrap().path())
        .filter(|path| !path.ends_with("expected.json"));
    world.ok(&format!("import {}", files.map(|path| format!("'{}'", path.display())).collect::<Vec<_>>().join(" ")))
}

#[test]
fn hakis_calls_give_hakis_answers() {
    let world = World::new();
    assert_eq!(import_all(&world, "haki")["imported"], 26);
    let cases = parse(&fs::read(samples("haki").join("expected.json")).unwrap());
    assert_eq!(cases.as_array().unwrap().len(), 10);
    for case in cases.as_array().unwrap() {
        let (call, expected) = (&case["call"], &case["result"]);
        let (scope, id) = call.get("fact_id").map_or(("subject", &call["subject_id"]), |id| ("fact", id));
        let line = format!(
            "forget {scope} {} --mode {} --project {} --yes",
            text(id),
            text(&call["mode"]),
            text(&call["project_id"])
        );
        if let Some(error) = expected.get("error") {
            world.fails(&line, &text(&error["type"]));
            continue;
        }
        let receipt = world.ok(&line);
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(name, value)| assert_eq!(&receipt[name], value, "{line}: {name}"));
    }
    assert_eq!(world.files_with(&["sesame", "Ouagadougou", "usr_42", "usr_7"]), [""; 0]);
}

#[test]
fn mem0s_subjects_can_be_forgotten() {
    let world = World::new();
    assert_eq!(import_all(&world, "mem0")["imported"], 24);
    for (subject, marker) in [("usr_42", "canary0r"), ("usr_7", "canary1r")] {
        assert!(world.holds(marker));
        assert_eq!(world.delete_subject(subject)["facts_deleted"], 12);
        world.assert_gone(marker);
    }
}

const PRESETS: [&str; 5] = ["agno", "langgraph-checkpoints", "langgraph-store", "mem0-history", "openai-agents"];

/// Every row of every store, as text.
fn rows(world: &World) -> Vec<String> {
    let mut rows = Vec::new();
    for preset in PRESETS {
        let db = world.connect(&format!("{preset}.db"));
        assert_intact(&db);
        assert_eq!(count(&db, "pragma_foreign_key_check"), 0);
        let tables: String = db
            .query_row("SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table'", [], |row| row.get(0))
            .unwrap();
        for table in tables.split(',') {
            let mut select = db.prepare(&format!("SELECT * FROM {table}")).unwrap();
            let columns = select.column_count();
            let show = |cell| match cell {
                Cell::Blob(bytes) => bytes.escape_ascii().to_string(),
                other => format!("{other:?}"),
            };
            let found = select
                .query_map([], |row| (0..columns).map(|at| row.get(at).map(show)).collect::<Result<String, _>>())
                .unwrap();
            rows.extend(found.map(Result::unwrap));
        }
    }
    rows
}

#[test]
fn one_delete_clears_the_libraries_files() {
    let world = World::new();
    for preset in PRESETS {
        world.write(&format!("{preset}.db"), fs::read(samples("stores").join(format!("{preset}.db"))).unwrap());
        let pattern = if preset == "langgraph-store" { "--pattern memories.{subject}" } else { "" };
        world.ok(&format!("store add {preset} {preset}.db --preset {preset} {pattern}"));
    }
    let others: Vec<_> =
        rows(&world).into_iter().filter(|row| !row.contains("canary0r") && !row.contains("usr_42")).collect();
    let receipt = world.delete_subject("usr_42");
    assert_eq!(
        (&receipt["stores"][3]["uncovered"], world.files_with(&["canary0r", "usr_42"])),
        (&json!(["history"]), vec!["mem0-history.db".to_owned()])
    );

    let memories = parse(&fs::read(samples("mem0").join("usr_42.json")).unwrap());
    let ids: Vec<_> = memories["results"].as_array().unwrap().iter().map(|memory| text(&memory["id"])).collect();
    assert_eq!(
        world.ok(&format!("request approve {} --yes", world.request("mem0-history.history", &ids.join(" "))))["deleted_count"],
        12
    );
    world.assert_gone("canary0r");
    world.ok("scan canary0r");
    assert!(rows(&world) == others);
}

#[test]
fn what_discover_prints_attaches_every_store_and_one_delete_clears_them() {
    let world = World::new();
    assert!(
        world.shell(&format!("cp -r '{}' stores && chmod -R u+w stores", samples("stores").display())).status.success()
    );
    let vectors = ["vectors.json", "vectors-qdrant.json"].map(|name| parse(&world.read(&format!("stores/{name}"))));
    world.shell("rm stores/*.json");
    let found = parse(&discover(&world, "stores --json").stdout);
    assert_eq!((&found["count"], &found["unrecognised"]), (&json!(11), &json!([])));
    for store in found["stores"].as_array().unwrap() {
        let alone = format!("store add alone {}", text(&store["path"]));
        if let Some(pattern) = store["pattern"].as_str() {
            assert!(world.fails(&alone, "usage").to_string().contains(pattern));
        } else {
            let added = world.ok(&alone);
            assert_eq!((&added["preset"], added["history"].is_null()), (&store["preset"], store["history"].is_null()));
            world.ok("store remove alone");
        }
    }
    run_script(&world, &stdout(&discover(&world, "stores")));

    let holding = |needle: &[u8]| {
        let files = stdout(&world.shell("find . -type f | sort"));
        Vec::from_iter(
            files.lines().filter(|file| memchr::memmem::find(&world.read(file), needle).is_some()).map(str::to_owned),
        )
    };
    let of = |user: &str| {
        Vec::from_iter(
            vectors.iter().flat_map(|all| all[user].as_array().unwrap()).map(|hex| hex::decode(text(hex)).unwrap()),
        )
    };
    assert!(of("usr_42").iter().all(|vector| !holding(vector).is_empty()));
    assert_eq!(world.delete_subject("usr_42")["scrub"], "complete");
    // That file has no vector store beside it to say whose its history is.
    assert_eq!([holding(b"canary0r"), holding(b"usr_42")], [vec!["./stores/mem0-history.db"], vec![]]);
    assert!(of("usr_42").iter().all(|vector| holding(vector).is_empty()));
    assert!(of("usr_7").iter().all(|vector| !holding(vector).is_empty()));
}

#[test]
fn a_package_shows_one_users_texts_from_each_store() {
    let world = World::new();
    assert!(
        world.shell(&format!("cp -r '{}' stores && chmod -R u+w stores", samples("stores").display())).status.success()
    );
    let found = parse(&discover(&world, "stores --json").stdout);
    assert_eq!(found["count"], 11);
    for store in found["stores"].as_array().unwrap() {
        let (name, command) = (text(&store["name"]), text(&store["command"]));
        run_script(&world, &command);
        let package = Package::of(&world, "usr_42");
        if store["preset"] == "mem0-history" {
            // mem0 keeps ten messages, and this file has no vector store beside it to say whose its history is.
            assert_eq!((package.messages().len(), &package.approval["package"]["coverage"]), (10, &json!("partial")));
            assert!(!package.holds("canary1r"));
        } else {
            package.assert_shows_usr_42_alone(&name);
        }
        world.ok(&format!("store remove {name}"));
    }
}
