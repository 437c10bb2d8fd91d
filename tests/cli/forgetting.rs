use serde_json::json;

use crate::world::*;

fn lines_without(export: &str, part: &str) -> String {
    export.split_inclusive('\n').filter(|line| !line.contains(part)).collect()
}

#[test]
fn a_subject_goes_and_everyone_else_stays_byte_identical() {
    let world = World::with_sample();
    world.add_facts("other", "usr_42", 3);
    let before = world.export();
    let receipt = world.ok("forget subject usr_42 --mode delete --yes --project support");
    assert_eq!(counters(&receipt), [0, 3, 1, 2, 1]);
    assert_eq!(
        [&receipt["status"], &receipt["scope"], &receipt["scrub"], &receipt["actor"]],
        ["ok", "subject", "complete", "ops"]
    );
    assert_eq!(world.export(), lines_without(&before, r#""project_id":"support","subject_id":"usr_42""#));
    assert_eq!(world.ok(&format!("receipt show {}", &text(&receipt["forget_id"])[..8])), receipt);
    world.assert_gone("hazelnuts");
    world.assert_sound();
}

#[test]
fn counts_are_exact_past_any_page_size() {
    let world = World::new();
    for (subject, facts) in [("few", 101), ("many", 40_000)] {
        world.add_facts("p", subject, facts);
        assert_eq!(world.delete_subject(subject)["facts_deleted"], facts);
    }
    assert_eq!(world.export(), "");
    world.assert_gone("secret-");
}

#[test]
fn an_id_is_never_a_pattern_or_a_prefix() {
    let world = World::new();
    let subjects = ["a%", "a_", "a*", "a", "ab", "a.b", "\" OR 1 --", "007", "7"];
    for subject in subjects {
        world.add_facts("p", subject, 2);
    }
    for (erased, subject) in subjects.iter().enumerate() {
        assert_eq!(world.delete_subject(subject)["facts_deleted"], 2);
        assert_eq!(world.records().len(), 2 * (subjects.len() - erased - 1));
    }
}

#[test]
fn ids_that_a_driver_bound_as_blobs_or_numbers_are_found() {
    let world = World::new();
    world.sql(
        "INSERT INTO facts (id, project_id, subject_id, predicate, value)
               VALUES ('1', CAST('p' AS BLOB), CAST('42' AS BLOB), 'a', '1'), ('2', 'p', 42, 'a', '1')",
    );
    assert_eq!(world.ok("subject list")["subjects"][0]["facts"], 2);
    assert_eq!(world.delete_subject("42")["facts_deleted"], 2);
}

#[test]
fn a_bad_scope_or_mode_changes_nothing() {
    let world = World::with_sample();
    world.write("ids", "usr_42\n");
    world.write("blank", "\n\n");
    let before = (world.read("ledger.db"), world.read(AUDIT_LOG));
    for line in [
        "",
        "--mode delete",
        "subject --mode delete --yes",
        "subject '' --mode delete --yes",
        "subject '  ' --mode disable",
        "fact '' --mode delete --yes",
        "subject usr_42 --yes",
        "subject usr_42 --mode shred --yes",
        "subject usr_42 usr_7 --mode delete --yes",
        "subject usr_42 --from-file ids --mode delete --yes",
        "subject --from-file blank --mode delete --yes",
        &format!("fact {ALLERGY} --mode disable --cascade"),
    ] {
        world.fails(&format!("forget {line}"), "invalid_forget_scope");
    }
    world.fails("forget subject usr_42 --mode delete", "confirmation_required");
    world.fails("forget subject usr_42 --mode delete --yes --project ''", "usage");
    world.fails("forget subject usr_42 --mode delete --yes --project suport", "project_not_found");
    world.fails("export --subject ''", "usage");
    assert!((world.read("ledger.db"), world.read(AUDIT_LOG)) == before);
}

#[test]
fn a_near_spelling_is_refused_and_named() {
    let world = World::new();
    for (stored, typed) in [
        ("Person@Example.com", "person@example.com"),
        ("usr_1", " usr_1 "),
        ("usr_2 ", "usr_2"),
        ("Jos\u{e9}", "Jose\u{301}"),
    ] {
        world.add_facts("p", stored, 1);
        world.fails_saying(
            &format!("forget subject '{typed}' --mode delete --yes"),
            "ambiguous_subject",
            &format!("\"{stored}\""),
        );
        world.fails(&format!("forget subject '{typed}' --mode delete --yes --all-projects"), "ambiguous_subject");
        assert_eq!(counters(&world.ok(&format!("forget subject '{typed}' --mode delete --yes --exact"))), [0; 5]);
    }
    assert_eq!(world.records().len(), 4);
}

#[test]
fn a_repeat_or_an_unknown_subject_succeeds_with_a_warning() {
    let world = World::with_sample();
    world.delete_subject("usr_42");
    world.add_facts("support", "USR_42", 1);
    let no_data = "the subject has no data in this project";
    let other_spelling = r#""usr_42" is spelt much like "USR_42", whose data stays"#;
    let why_partial = "data stays under 1 other spelling of the id";
    for (subject, warnings) in [("usr_42", json!([no_data, other_spelling, why_partial])), ("nobody", json!([no_data]))]
    {
        let receipt = world.delete_subject(subject);
        assert_eq!((counters(&receipt), &receipt["warnings"]), ([0; 5], &warnings));
        world.fails(&format!("forget subject {subject} --mode delete --yes --require-match"), "subject_not_found");
    }
    assert_eq!(world.ok("receipt list --subject usr_42")["count"], 2);
}

#[test]
fn a_project_stays_known_once_emptied() {
    let world = World::new();
    world.add_facts("p", "only", 1);
    world.delete_subject("only");
    assert_eq!(world.ok("forget subject only --mode delete --yes --project p")["project_id"], "p");
}

#[test]
fn another_projects_fact_reads_like_an_unknown_one() {
    let world = World::with_sample();
    let foreign = world.fails(&format!("forget fact {ALLERGY} --mode delete --yes --project other"), "fact_not_found");
    let unknown =
        World::new().fails(&format!("forget fact {ALLERGY} --mode delete --yes --project other"), "fact_not_found");
    assert_eq!(foreign, unknown);
    world.fails(&format!("forget fact {} --mode delete --yes", &ALLERGY[..8]), "fact_not_found");
}

#[test]
fn several_projects_need_one_named_or_all() {
    let world = World::with_sample();
    world.add_facts("other", "usr_42", 2);
    world.add_facts("third", "usr_1", 1);
    world.fails("forget subject usr_42 --mode delete --yes", "project_required");
    let listing = world.ok("forget subject usr_42 --mode delete --yes --all-projects");
    let erased: Vec<_> = listing["receipts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|receipt| (text(&receipt["project_id"]), counters(receipt)[1]))
        .collect();
    assert_eq!(erased, [("other".to_owned(), 2), ("support".to_owned(), 3)]);
    world.assert_gone("usr_42");
}

/// One record in each table, with a marker in every column that takes one.
fn mark_every_column(world: &World) {
    let db = world.app();
    for table in ["facts", "events", "conflict_sets", "context_traces"] {
        let columns: String =
            db.query_row("SELECT group_concat(name) FROM pragma_table_info(?1)", [table], |row| row.get(0)).unwrap();
        let values = columns.split(',').map(|column| match (table, column) {
            ("facts", "id") => format!("'{}'", uuid(1)),
            ("facts", "status") => "'active'".to_owned(),
            (_, "project_id") => "'p'".to_owned(),
            (_, "subject_id") => "'someone'".to_owned(),
            _ => format!("'MARKER-{table}-{column}'"),
        });
        db.execute(&format!("INSERT INTO {table} ({columns}) VALUES ({})", values.collect::<Vec<_>>().join(",")), [])
            .unwrap();
    }
}

#[test]
fn a_marker_in_every_column_is_gone() {
    let world = World::new();
    mark_every_column(&world);
    assert_eq!(world.ok(&format!("forget fact {} --mode delete --yes", uuid(1)))["facts_deleted"], 1);
    world.assert_gone("MARKER-facts");
    assert_eq!(counters(&world.delete_subject("someone")), [0, 1, 1, 1, 1]);
    world.assert_gone("MARKER");
    // Neither the id nor a hash of it that could be guessed.
    world.assert_gone("someone");
    world.assert_gone(&hex::encode(<sha2::Sha256 as sha2::Digest>::digest("someone")));
}

#[test]
fn a_reference_depends_on_the_key_and_the_project() {
    let reference = |world: &World, project| {
        world.add_facts(project, "someone", 1);
        world.ok(&format!("forget subject someone --mode disable --project {project}"))["subject_ref"].clone()
    };
    let (one, other) = (World::new(), World::new());
    assert_ne!(reference(&one, "p"), reference(&other, "p"));
    assert_ne!(reference(&one, "p"), reference(&one, "q"));
    assert_eq!(reference(&one, "p"), reference(&one, "p"));
}

#[test]
fn a_deleted_fact_keeps_only_ids_status_and_times() {
    let world = World::with_sample();
    let before = world.record(ALLERGY);
    let receipt = world.ok(&format!("forget fact {} --mode delete --yes", ALLERGY.to_uppercase()));
    assert_eq!(
        (counters(&receipt), &receipt["remaining"]),
        ([0, 1, 0, 0, 0], &json!({"events": 1, "conflict_sets": 0, "traces": 1}))
    );
    let after = world.record(ALLERGY);
    assert_eq!([&after["status"], &after["previous_status"], &after["predicate"]], ["deleted", "active", ""]);
    assert!(after["value"].is_null() && after["confidence"].is_null() && after["salt"] != before["salt"]);
    assert_eq!([&after["recorded_to"], &after["recorded_from"]], [&receipt["created_at"], &before["recorded_from"]]);

    assert!(world.holds("hazelnuts"));
    let cascaded = world.ok(&format!("forget fact {ALLERGY} --mode delete --yes --cascade"));
    assert_eq!(
        (counters(&cascaded), &cascaded["remaining"]),
        ([0, 0, 0, 1, 1], &json!({"events": 0, "conflict_sets": 0, "traces": 0}))
    );
    world.assert_gone("hazelnuts");
}

#[test]
fn a_deleted_fact_loses_what_an_application_put_in_columns_of_its_own() {
    let world = World::with_sample();
    world.sql(&format!(
        "ALTER TABLE facts ADD COLUMN \"a summary\"; ALTER TABLE facts ADD COLUMN source NOT NULL DEFAULT 'it''s unknown';
         ALTER TABLE facts ADD COLUMN loud AS (upper(source)); CREATE INDEX by_loud ON facts (loud);
         UPDATE facts SET \"a summary\" = 'canary one', source = 'canary two' WHERE id = '{HOURS}'"
    ));
    world.ok(&format!("forget fact {HOURS} --mode delete --yes"));
    world.assert_gone("canary");
    world.assert_gone("CANARY");
    assert_eq!(count(&world.app(), "facts WHERE source = 'it''s unknown'"), 5);
}

#[test]
fn a_record_that_two_facts_cascade_to_counts_once() {
    let world = World::with_sample();
    world.write("ids", format!("{CITY}\n{OLD_CITY}\n{}\n", CITY.to_uppercase()));
    let listing = world.ok("forget fact --from-file ids --mode delete --cascade --yes");
    assert_eq!(listing["count"], 2);
    assert_eq!(
        [counters(&listing["receipts"][0]), counters(&listing["receipts"][1])],
        [[0, 1, 1, 1, 0], [0, 1, 0, 0, 0]]
    );
    world.assert_gone("Bergen");
}

#[test]
fn a_fact_that_an_application_only_marked_deleted_is_still_emptied() {
    let world = World::with_sample();
    world.sql(&format!("UPDATE facts SET status = 'deleted' WHERE id = '{HOURS}'"));
    assert_eq!(world.ok(&format!("forget fact {HOURS} --mode delete --yes"))["facts_deleted"], 1);
    world.assert_gone("contact_hours");
}

#[test]
fn enabling_a_subject_leaves_facts_disabled_on_their_own() {
    let world = World::with_sample();
    let receipt = world.ok("forget subject usr_42 --mode disable");
    assert_eq!(
        (counters(&receipt), &receipt["scrub"], receipt.get("proof_hash")),
        ([2, 0, 0, 0, 0], &json!("not_needed"), None)
    );
    assert_eq!(count(&world.app(), "active_facts WHERE subject_id = 'usr_42'"), 0);
    assert_eq!(world.ok(&format!("forget fact {CITY} --mode disable"))["facts_disabled"], 0);
    assert_eq!(world.ok("enable subject usr_42")["facts_enabled"], 1);
    assert_eq!(
        [ALLERGY, CITY, OLD_CITY].map(|id| text(&world.record(id)["status"])),
        ["active", "disabled", "superseded"]
    );

    world.ok(&format!("forget fact {HOURS} --mode disable"));
    world.ok(&format!("enable fact {HOURS}"));
    assert_eq!(world.record(HOURS)["status"], "candidate");
    world.fails(&format!("forget fact {OLD_CITY} --mode disable"), "illegal_status_transition");
    world.fails(&format!("enable fact {OLD_CITY}"), "illegal_status_transition");
    world.fails("enable subject USR_9", "ambiguous_subject");
    assert_eq!(world.read_text(AUDIT_LOG).matches(r#""mode":"disable""#).count(), 3);
}

#[test]
fn an_applications_status_changes_are_checked_and_remembered() {
    let world = World::with_sample();
    let db = world.app();
    let moves = |from: &str, to: &str| {
        db.execute("REPLACE INTO facts (id, project_id, subject_id, predicate, value, status) VALUES ('x', 'p', 's', 'a', '1', ?1)", [from]).unwrap();
        db.execute("UPDATE facts SET status = ?1 WHERE id = 'x'", [to]).is_ok()
    };
    let statuses = ["candidate", "active", "disputed", "superseded", "disabled", "deleted"];
    let allowed = statuses
        .map(|from| statuses.into_iter().filter(|&to| to != from && moves(from, to)).collect::<Vec<_>>().join(" "));
    let expected = [
        "active disputed superseded disabled deleted",
        "disputed superseded disabled deleted",
        "active superseded disabled deleted",
        "disputed deleted",
        "active deleted",
        "",
    ];
    assert_eq!(allowed, expected);
    assert!(moves("active", "disputed"));
    assert_eq!(world.record("x")["previous_status"], "active");
    assert!(text(&world.record("x")["status_changed_at"]) > ago(chrono::TimeDelta::hours(1)));
}

#[test]
fn a_dry_run_lists_what_the_real_run_erases() {
    let world = World::with_sample();
    let (file, records) = (world.read("ledger.db"), world.records());
    let plan = world.ok("forget subject usr_42 --mode delete --dry-run");
    assert!(world.read("ledger.db") == file);
    let receipt = world.delete_subject("usr_42");
    assert_eq!(
        (&plan["status"], counters(&plan), &plan["proof_hash"]),
        (&json!("dry_run"), counters(&receipt), &receipt["proof_hash"])
    );
    let kept = world.records();
    let erased = records.iter().filter(|record| !kept.contains(record));
    assert_eq!(
        plan["records"],
        json!(
            erased
                .map(|record| json!({"keyspace": text(&record["type"]) + "s", "id": record["id"]}))
                .collect::<Vec<_>>()
        )
    );
}

#[test]
fn a_batch_names_all_that_blocks_it() {
    let world = World::with_sample();
    world.ok("hold add usr_9 --reason dispute");
    world.write("ids", "usr_42\nUSR_7\n\nusr_9\nnobody\n");
    let before = world.export();
    let message =
        text(&world.fails("forget subject --from-file ids --mode delete --yes", "ambiguous_subject")["message"]);
    assert!(message.contains("line 2: \"USR_7\"") && message.contains("line 4: the subject \"usr_9\""), "{message}");
    assert_eq!(world.export(), before);

    let listing = parse(
        &world
            .shell(r#"printf 'usr_42\n\nnobody\nusr_7' | "$0" forget subject --from-file - --mode delete --yes --json"#)
            .stdout,
    );
    assert_eq!(
        [&listing["count"], &listing["unmatched"], &listing["receipts"][2]["line"]],
        [&json!(3), &json!([3]), &json!(4)]
    );
    assert_eq!(world.read_text(AUDIT_LOG).matches(r#""type":"scrub""#).count(), 1);
}

#[test]
fn an_applications_own_tables_and_triggers_are_not_passed_over() {
    let world = World::with_sample();
    world.sql("CREATE TABLE history (value); CREATE TRIGGER keep AFTER DELETE ON facts BEGIN INSERT INTO history VALUES (old.value); END");
    assert_eq!(world.delete_subject("usr_42")["uncovered"], json!(["history"]));
    world.sql("CREATE TRIGGER refuse BEFORE DELETE ON events BEGIN SELECT RAISE(IGNORE); END");
    world.fails_saying("forget subject usr_7 --mode delete --yes", "io_error", "trigger");
    assert_eq!(world.record(LANGUAGE)["status"], "active");
}
