use chrono::{FixedOffset, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::world::*;

const RUN: &str = "policy run --yes";

/// Spellings of the times a minute before and a minute after the cutoff.
fn around(days: i64) -> [Vec<String>; 2] {
    [1, -1].map(|minutes| {
        let time = Utc::now() - TimeDelta::days(days) - TimeDelta::minutes(minutes);
        let shifted = |hours: i32| time.with_timezone(&FixedOffset::east_opt(hours * 3_600).unwrap());
        vec![
            time.to_rfc3339(),
            time.format("%F %T").to_string(),
            shifted(11).to_rfc3339(),
            shifted(-9).format("%F %T%:z").to_string(),
        ]
    })
}

/// `insert` takes an id and a time. Shows the rule off, on, at its cutoff, and with nothing left.
fn assert_age_rule(policy: &str, days: i64, insert: &str, expected: [u64; 5]) {
    let world = World::new();
    let ([due, not_due], app) = (around(days), world.app());
    for (kind, times) in [("due", due), ("kept", not_due), ("odd", vec!["last week".to_owned(), "1000".to_owned()])] {
        for (number, time) in times.iter().enumerate() {
            app.execute(insert, [&format!("{kind}{number}"), time]).unwrap();
        }
    }
    let before = world.records();
    assert_eq!(world.ok(RUN)["count"], 0);
    world.ok(&format!("policy toggle {policy}"));
    assert_eq!(world.ok("policy run --dry-run")["receipts"][0]["records"].as_array().unwrap().len(), 4);
    assert_eq!(world.records(), before);

    let run = world.ok(RUN);
    let receipt = &run["receipts"][0];
    assert_eq!((&run["count"], counters(receipt), &receipt["policy"]), (&json!(1), expected, &json!(policy)));
    assert_eq!(
        Vec::from_iter(run["unreadable"].as_array().unwrap().iter().map(|record| text(&record["id"]))),
        ["odd0", "odd1"]
    );
    let after = world.records();
    let changed: Vec<_> =
        before.iter().filter(|record| !after.contains(record)).map(|record| text(&record["id"])).collect();
    assert_eq!(changed, ["due0", "due1", "due2", "due3"]);
    if expected[0] == 0 {
        assert_eq!(world.ok(&format!("proof show {}", text(&receipt["forget_id"])))["deleted_count"], 4);
        world.assert_gone("text-due");
    }
    assert_eq!(world.ok(RUN)["count"], 0);
    world.assert_sound();
}

fn fact(status: &str, column: &str) -> String {
    format!(
        "INSERT INTO facts (id, project_id, subject_id, predicate, value, status, {column}) VALUES (?1, 'p', 's', 'text-' || ?1, '1', '{status}', ?2)"
    )
}

#[test]
fn expire_facts() {
    assert_age_rule("expire-facts", 0, &fact("candidate", "valid_to"), [4, 0, 0, 0, 0]);
}

#[test]
fn purge_disabled() {
    assert_age_rule("purge-disabled", 30, &fact("disabled", "status_changed_at"), [0, 4, 0, 0, 0]);
}

#[test]
fn purge_superseded() {
    assert_age_rule("purge-superseded", 180, &fact("superseded", "recorded_to"), [0, 4, 0, 0, 0]);
}

#[test]
fn purge_events() {
    let insert = "INSERT INTO events (id, project_id, subject_id, kind, payload, occurred_at) VALUES (?1, 'p', 's', 'text-' || ?1, '1', ?2)";
    assert_age_rule("purge-events", 365, insert, [0, 0, 0, 4, 0]);
}

#[test]
fn purge_traces() {
    let insert = "INSERT INTO context_traces (id, project_id, subject_id, query, created_at) VALUES (?1, 'p', 's', 'text-' || ?1, ?2)";
    assert_age_rule("purge-traces", 30, insert, [0, 0, 0, 0, 4]);
}

#[test]
fn redact_requests() {
    let world = World::with_sample();
    let create = |reason| {
        text(
            &world.ok(&format!("request create --keyspace facts --id {CITY} --reason {reason} --requester {reason}"))["id"],
        )
    };
    let closed = create("closed-matter");
    create("open-matter");
    world.ok(&format!("request reject {closed} --reason closed-matter"));
    world.ok("policy toggle redact-requests");
    assert_eq!(world.ok(RUN)["count"], 0);
    world.ok("policy toggle redact-requests");
    world.ok("policy set redact-requests --after 0d");
    assert_eq!(world.ok(RUN)["count"], 0);
    world.ok("policy toggle redact-requests");
    assert_eq!(world.ok(RUN)["receipts"][0]["target_ids"], json!([closed]));
    world.assert_gone("closed-matter");
    assert!(world.holds("open-matter"));
    assert_eq!(world.ok(RUN)["count"], 0);
    world.assert_sound();
}

#[test]
fn block_reimport() {
    let world = World::with_sample();
    world.delete_subject("usr_42");
    let import = || world.ok(&format!("import '{SAMPLE}'"))["imported"].clone();
    assert_eq!(import(), 0);
    assert_eq!(world.ok("policy toggle block-reimport")["enabled"], false);
    assert_eq!(import(), 7);
}

#[test]
fn four_eyes() {
    let world = World::with_sample();
    world.ok(&format!("request approve {} --yes", world.request("subjects", "usr_9")));
    for _ in 0..2 {
        assert_eq!(world.ok("policy toggle four-eyes --enabled true")["enabled"], true);
    }
    world.fails("forget subject usr_42 --mode delete --yes", "approval_required");
    world.fails(&format!("forget fact {CITY} --mode delete --yes"), "approval_required");
    world.ok("forget subject usr_42 --mode disable");
    let approve = format!("request approve {} --yes", world.request("subjects", "usr_42"));
    world.fails(&approve, "approval_required");
    assert_eq!(world.ok(&format!("{approve} --actor second"))["receipt"]["actor"], "second");
    world.ok("policy toggle four-eyes");
    assert_eq!(world.delete_subject("usr_7")["facts_deleted"], 1);
}

#[test]
fn a_run_gives_a_receipt_for_each_rule_and_project_and_one_scrub() {
    let world = World::with_sample();
    world.sql("INSERT INTO events (id, project_id, subject_id, kind, payload) VALUES ('e', 'other', 's', 'k', '1'), ('f', 'third', 's', 'k', '1')");
    for policy in ["purge-events", "purge-traces"] {
        world.ok(&format!("policy toggle {policy}"));
        world.ok(&format!("policy set {policy} --after 0s"));
    }
    world.fails("policy run", "confirmation_required");
    assert_eq!(world.ok("policy run --yes --project third --defer-scrub")["count"], 1);
    let describe = |receipt: &Value| {
        format!("{} {} {}", text(&receipt["policy"]), text(&receipt["project_id"]), text(&receipt["scrub"]))
    };
    let receipts: Vec<_> = world.ok(RUN)["receipts"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!(
        receipts,
        ["purge-events other complete", "purge-events support complete", "purge-traces support complete"]
    );
    assert_eq!(world.read_text(AUDIT_LOG).matches(r#""type":"scrub""#).count(), 1);
    for line in [RUN, "check"] {
        let output = world.run(line);
        assert_eq!((stdout(&output) + &stderr(&output), output.status.code()), (String::new(), Some(0)));
    }
}

#[test]
fn bad_settings_are_refused() {
    let world = World::new();
    let before = world.ok("policy list");
    assert_eq!(before["count"], 8);
    world.fails_saying("policy toggle purge-all", "policy_not_found", "block-reimport, four-eyes");
    for age in ["30", "-5d", "6m", "1.5d", "d", "99999999999d"] {
        world.fails(&format!("policy set purge-events --after {age}"), "invalid_input");
    }
    world.fails("policy set four-eyes --after 3d", "invalid_input");
    assert_eq!(world.ok("policy list"), before);
}

#[test]
fn a_held_subject_survives_every_path_until_released() {
    let world = World::with_sample();
    world.fails("hold add USR_42 --reason dispute", "ambiguous_subject");
    world.fails("hold add usr_42 --reason ''", "invalid_input");
    world.fails("hold release usr_42", "hold_not_found");
    world.ok("hold add usr_42 --reason dispute");
    assert_eq!(world.ok("hold add usr_42 --reason lawsuit --all-projects")["count"], 1);
    assert_eq!(
        world.ok("hold list")["holds"].as_array().unwrap().iter().map(|hold| text(&hold["reason"])).collect::<Vec<_>>(),
        ["lawsuit"]
    );
    world.ok("forget subject usr_42 --mode disable");
    for policy in ["purge-disabled", "purge-superseded", "purge-events", "purge-traces"] {
        world.ok(&format!("policy toggle {policy}"));
        world.ok(&format!("policy set {policy} --after 0d"));
    }
    // Someone else's fact that cites the held subject's event.
    world.sql(&format!("UPDATE facts SET source_event_ids = '[\"{ALLERGY_EVENT}\"]' WHERE id = '{HOURS}'"));
    let before = world.prints("export --subject usr_42");
    let approvals = [("subjects", "usr_42"), ("facts", CITY), ("events", ALLERGY_EVENT)]
        .map(|(keyspace, id)| format!("request approve {}", world.request(keyspace, id)));
    let deletes = ["subject usr_42".to_owned(), format!("fact {CITY}"), format!("fact {HOURS} --cascade")]
        .map(|scope| format!("forget {scope} --mode delete"));
    for line in approvals.iter().chain(&deletes) {
        world.fails(&format!("{line} --yes"), "legal_hold");
    }
    let run = world.ok(RUN);
    assert_eq!((&run["skipped_held"], counters(&run["receipts"][0])), (&json!(6), [0, 0, 0, 1, 0]));
    assert_eq!(world.prints("export --subject usr_42"), before);

    world.ok("hold release usr_42");
    assert_eq!(world.ok(RUN)["count"], 4);
    assert_eq!(world.ok(&format!("{} --yes", approvals[0]))["deleted_count"], 1);
    world.assert_gone("lawsuit");
}
