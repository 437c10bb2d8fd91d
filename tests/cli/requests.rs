use chrono::TimeDelta;
use serde_json::json;

use crate::world::*;

const ADDRESS: &str = "person@example.com";

#[test]
fn a_request_is_decided_once() {
    let world = World::with_sample();
    let created = world.ok("request create --keyspace subjects --id usr_42 --reason asked");
    let (id, other) = (text(&created["id"]), world.request("subjects", "usr_7"));
    assert_eq!([&created["status"], &created["requester"], &created["stored_key"]], ["pending", "anonymous", &id]);
    world.fails(&format!("request approve {id}"), "confirmation_required");
    assert_eq!(world.ok(&format!("request approve {id} --dry-run"))["status"], "dry_run");
    assert_eq!(world.records().len(), 10);

    let approved = world.ok(&format!("request approve {} --yes", &id[..8]));
    assert_eq!(
        (&approved["status"], counters(&approved["receipt"]), approved.get("deletion_errors")),
        (&json!("approved"), [0, 3, 1, 2, 1], None)
    );
    let shown = world.ok(&format!("request show {id}"));
    assert!(shown["proof_hash"] == approved["proof_hash"] && shown["approved_at"].is_string());
    assert_eq!(world.ok(&format!("request reject {other} --reason unverified"))["status"], "rejected");
    for id in [id, other] {
        for decision in ["approve --yes", "reject --reason again", "extend --reason later"] {
            world.fails(&format!("request {decision} {id}"), "request_not_pending");
        }
    }
    let stats = world.ok("stats");
    assert_eq!(
        ["total", "pending", "approved", "rejected", "facts", "receipts"].map(|name| stats[name].clone()),
        [2, 0, 1, 1, 2, 1]
    );
    world.assert_sound();
}

#[test]
fn a_bad_request_is_refused() {
    let world = World::with_sample();
    for rest in [
        "--keyspace facts --reason asked",
        "--keyspace facts --id '' --reason asked",
        "--keyspace facts --id 1",
        "--keyspace facts --id 1 --reason ' '",
        "--keyspace requests --id 1 --reason asked",
        "--keyspace chat.messages --id 1 --reason asked",
        "--keyspace facts --id 1 --reason asked --received 01/02/2026",
        "--keyspace facts --id 1 --reason asked --received 2999-01-01",
    ] {
        world.fails(&format!("request create {rest}"), "invalid_request");
    }
    world.fails_saying(
        "request create --keyspace users --id 1 --reason asked",
        "invalid_request",
        "subjects, facts, events, conflict_sets, context_traces",
    );
    world.fails("request create --keyspace subjects --id nobody --reason asked --all-projects", "subject_not_found");
    assert_eq!(world.ok("request list")["count"], 0);
    let id = world.request("subjects", "USR_42");
    for unknown in ["''", "%", "zzz"] {
        world.fails(&format!("request approve {unknown} --yes"), "request_not_found");
    }
    world.fails(&format!("request approve {id} --yes"), "ambiguous_subject");
    assert_eq!(world.ok(&format!("request approve {id} --yes --exact"))["not_found_count"], 1);
}

#[test]
fn every_record_table_is_a_keyspace() {
    let world = World::with_sample();
    for (kind, expected) in [
        ("fact", [0, 1, 0, 0, 0]),
        ("conflict_set", [0, 0, 1, 0, 0]),
        ("event", [0, 0, 0, 1, 0]),
        ("context_trace", [0, 0, 0, 0, 1]),
    ] {
        let id = text(&world.records().iter().find(|record| record["type"] == kind).unwrap()["id"]);
        let receipt =
            &world.ok(&format!("request approve {} --yes", world.request(&format!("{kind}s"), &id)))["receipt"];
        assert_eq!((counters(receipt), &receipt["scope"]), (expected, &json!(kind)));
    }
    world.assert_gone("hazelnuts");
}

#[test]
fn all_projects_files_one_request_in_each() {
    let world = World::with_sample();
    let fact = world.add_facts("other", "usr_42", 1);
    for (keyspace, ids, in_support) in [
        ("subjects", "usr_42 usr_7".to_owned(), json!(["usr_42", "usr_7"])),
        ("facts", format!("{fact} {CITY}"), json!([CITY])),
    ] {
        let listing =
            world.ok(&format!("request create --keyspace {keyspace} --id {ids} --reason asked --all-projects"));
        assert_eq!(
            [&listing["count"], &listing["requests"][0]["project_id"], &listing["requests"][1]["target_ids"]],
            [&json!(2), &json!("other"), &in_support]
        );
    }
}

#[test]
fn due_dates_follow_the_calendar() {
    let world = World::new();
    let create = |rest: &str| world.ok(&format!("request create --keyspace subjects --id a --reason asked {rest}"));
    for (rest, due) in [
        ("--received 2025-01-31", "2025-02-28"),
        ("--received 2024-01-31", "2024-02-29"),
        ("--received 2024-12-15 --regulation ccpa", "2025-01-29"),
    ] {
        assert_eq!(&text(&create(rest)["due_at"])[..10], due);
    }
    create(&format!("--regulation ccpa --received {}", ago(TimeDelta::days(40))));
    create("");
    assert_eq!(
        [
            &world.ok("request list --overdue")["count"],
            &world.ok("stats")["overdue"],
            &world.ok("request list --limit 2")["count"]
        ],
        [3, 3, 2]
    );
    let problems = |line| world.falls_short(line, "check_failed")["count"].clone();
    assert_eq!([problems("check --due-within 3d"), problems("check"), problems("check --due-within 5w")], [3, 4, 5]);
}

#[test]
fn the_period_runs_from_the_day_of_receipt_where_it_was_received() {
    let world = World::new();
    for (rest, due) in [
        ("2025-04-30T21:00:00-05:00", "2025-05-30T23:59:59Z"),
        ("2025-01-27T20:00-10:00", "2025-02-27T23:59:59Z"),
        ("2025-06-10T08:00-07:00", "2025-07-10T15:00:00Z"),
        ("2025-03-01T02:00+09:00", "2025-04-01T00:00:00Z"),
        ("2025-05-31T23:30+13:00", "2025-06-30T10:30:00Z"),
        ("2024-12-15T17:00-08:00 --regulation ccpa", "2025-01-29T23:59:59Z"),
    ] {
        let request = world.ok(&format!("request create --keyspace subjects --id a --reason asked --received {rest}"));
        assert_eq!(request["due_at"], due, "{rest}");
        assert!(world.prints(&format!("request show {}", text(&request["id"]))).contains(&due[..10]));
    }
}

#[test]
fn only_an_extension_within_the_first_period_moves_the_due_day() {
    let world = World::new();
    for (regulation, age, added) in
        [("ccpa", 44, 45..=45), ("ccpa", 46, 0..=0), ("gdpr", 9, 59..=62), ("gdpr", 33, 0..=0)]
    {
        let received = ago(TimeDelta::days(age));
        let request = world.ok(&format!(
            "request create --keyspace subjects --id a --reason asked --regulation {regulation} --received {received}"
        ));
        let extend = format!("request extend {} --reason complex", text(&request["id"]));
        let extended = world.ok(&extend);
        let due =
            |request: &serde_json::Value| chrono::DateTime::parse_from_rfc3339(&text(&request["due_at"])).unwrap();
        assert!(added.contains(&(due(&extended) - due(&request)).num_days()), "{extended}");
        let is_late = added.contains(&0);
        assert_eq!([&extended["overdue"], &extended["extended_late"]], [is_late; 2]);
        assert_eq!((extended.get("warnings").is_some(), &extended["extension_reason"]), (is_late, &json!("complex")));
        world.fails(&extend, "illegal_status_transition");
    }
    assert_eq!(world.ok("stats")["overdue"], 2);
    world.assert_sound();
}

#[test]
fn of_two_approvals_at_once_exactly_one_succeeds() {
    let world = World::with_sample();
    for round in 0..12 {
        if round == 6 {
            crate::stores::attach_notes(&world, "notes");
        }
        world.add_facts("support", "raced", 200);
        let approve = format!("request approve {} --yes", world.request("subjects", "raced"));
        let mut outputs = [world.spawn(&approve), world.spawn(&approve)].map(|child| child.wait_with_output().unwrap());
        outputs.sort_by_key(|output| output.status.code());
        assert_eq!(parse(&outputs[0].stdout)["receipt"]["facts_deleted"], 200);
        assert_error(&outputs[1], "request_not_pending");
    }
    assert_eq!(world.ok("receipt list")["count"], 12);
    world.assert_sound();
}

fn world_with_a_request_by_its_subject() -> (World, String) {
    let world = World::new();
    let fact = world.add_facts("p", ADDRESS, 3);
    world.ok(&format!("hold add {ADDRESS} --reason 'dispute with {ADDRESS}'"));
    world.ok(&format!("hold release {ADDRESS}"));
    world.ok(&format!("request create --keyspace facts --id {fact} --reason 'a private matter' --requester {ADDRESS}"));
    world.ok(&format!(
        "request create --keyspace facts --id {fact} --reason 'asked for by <{}>.'",
        ADDRESS.to_uppercase()
    ));
    let request = world.ok(&format!(
        "request create --keyspace subjects --id {ADDRESS} --requester {ADDRESS} --reason 'mail from {ADDRESS}'"
    ));
    (world, text(&request["id"]))
}

fn assert_anonymous(world: &World, request: &str) {
    world.write("proof.json", world.prints(&format!("proof show {request} --json")));
    assert_eq!(world.files_with(&[ADDRESS, &ADDRESS.to_uppercase(), "a private matter"]), [""; 0]);
    assert!(world.holds("asked for by"));
    world.assert_sound();
}

#[test]
fn approval_leaves_the_subjects_id_in_no_byte() {
    let (world, request) = world_with_a_request_by_its_subject();
    let receipt = &world.ok(&format!("request approve {request} --yes"))["receipt"];
    assert_eq!(world.ok(&format!("request show {request}"))["target_ids"], json!([receipt["subject_ref"]]));
    assert_anonymous(&world, &request);
}

#[test]
fn a_direct_delete_does_too_and_the_request_can_still_be_approved() {
    let (world, request) = world_with_a_request_by_its_subject();
    world.delete_subject(ADDRESS);
    world.assert_gone(ADDRESS);
    let approved = world.ok(&format!("request approve {request} --yes"));
    assert_eq!([&approved["deleted_count"], &approved["not_found_count"]], [0, 1]);
    assert_anonymous(&world, &request);
}

#[test]
fn erasing_one_subject_leaves_others_requests_whole() {
    let world = World::new();
    for subject in ["a@example.com", "b.a@example.com", "7"] {
        world.add_facts("p", subject, 1);
    }
    let request = world.ok("request create --keyspace subjects --id b.a@example.com --requester b.a@example.com --reason 'Art. 17, ticket 7-11'");
    world.delete_subject("a@example.com");
    world.delete_subject("7");
    assert_eq!(world.ok(&format!("request show {}", text(&request["id"]))), request);
}

#[test]
fn an_id_that_is_also_a_word_or_another_subject_stays_in_others_text() {
    let world = World::new();
    let leavers = ["may", "2026", "anonymous", "Kim_1", "lee"];
    for subject in leavers.iter().chain(&["kim_1", "Lee"]) {
        world.add_facts("p", subject, 1);
    }
    let reason = "--reason 'kim_1 may appeal until May 2026'";
    world.ok(&format!("hold add kim_1 {reason}"));
    for requester in ["", "--requester 'desk 2026'", "--requester kim_1", "--requester Lee"] {
        world.ok(&format!("request create --keyspace subjects --id kim_1 {reason} {requester}"));
    }
    let texts = || [world.ok("request list"), world.ok("hold list")];
    let before = texts();
    for subject in leavers {
        world.ok(&format!("forget subject {subject} --mode delete --yes --exact"));
    }
    assert_eq!(texts(), before);
}

#[test]
fn a_requesters_text_and_an_unmistakable_id_go_with_the_subject() {
    let world = World::new();
    let unmistakable = ["cus_81", "+4915112345678", &uuid(7), ADDRESS];
    for requester in ["may", "' May'", &format!("'P. <{ADDRESS}>'")] {
        world
            .ok(&format!("request create --keyspace subjects --id bo --reason 'my own words' --requester {requester}"));
    }
    world.ok(&format!("hold add bo --reason 'sued by {}'", unmistakable.join(", ")));
    world.delete_subject("may");
    let references = unmistakable.map(|subject| text(&world.delete_subject(subject)["subject_ref"]));
    assert_eq!(world.ok("hold list")["holds"][0]["reason"], format!("sued by {}", references.join(", ")));
    world.assert_gone("my own words");
    assert_eq!(world.files_with(&unmistakable), [""; 0]);
}

#[test]
fn a_holds_id_has_the_limit_of_other_ids() {
    let world = World::new();
    world.ok(&format!("hold add {} --reason dispute", "é".repeat(256)));
    world.fails_saying(&format!("hold add {} --reason dispute", "é".repeat(257)), "invalid_input", "256");
}

#[test]
fn twenty_thousand_requests_are_all_listed_and_counted() {
    let world = World::new();
    world.request("subjects", "a");
    world.sql(
        "WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20000)
         INSERT INTO erasure_requests (id, status, project_id, target_keyspace, regulation, created_by, created_at, received_at, due_at)
         SELECT 'ab' || n, status, project_id, target_keyspace, regulation, created_by, created_at, received_at, due_at FROM numbers, erasure_requests",
    );
    let listing = world.ok("request list");
    assert_eq!(
        [&listing["count"], &listing["requests"].as_array().unwrap().len().into(), &world.ok("stats")["pending"]],
        [20_000; 3]
    );
    assert_eq!(world.prints("request list").lines().count(), 20_001);
    world.fails_saying("request show ab", "invalid_input", "more than one");
}

#[test]
fn a_request_is_overdue_only_after_its_last_day() {
    let world = World::with_sample();
    for days in [44, 45, 46] {
        let received = ago(TimeDelta::days(days));
        let request = world.ok(&format!(
            "request create --keyspace subjects --id usr_7 --reason asked --regulation ccpa --received {received}"
        ));
        let days_left = request["days_left"].as_i64().unwrap();
        assert!((44 - days..=45 - days).contains(&days_left));
        assert_eq!(request["overdue"], days_left < 0);
    }
}

#[test]
fn a_plain_id_goes_from_others_text_where_it_means_the_person() {
    let world = World::new();
    world.ok("hold add bo --reason 'ann and customer 17 sue by 17 May'");
    let [ann, number] = ["ann", "17"].map(|subject| text(&world.delete_subject(subject)["subject_ref"]));
    assert_eq!(world.ok("hold list")["holds"][0]["reason"], format!("{ann} and customer {number} sue by 17 May"));
}
