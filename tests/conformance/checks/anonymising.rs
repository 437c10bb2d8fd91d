//! A `keep` that takes one person out of rows that other people have a part in.

use serde_json::{Value, json};

use crate::fixture::{Engine, Kind};
use crate::site::*;
use crate::steps::steps_of;
use crate::world::*;

checks! {
    anonymising_survives_a_kill_at_each_step: [Sql],
    anonymising_without_a_delete_is_scrubbed_after_a_kill: [Sql],
    anonymising_changes_only_what_names_the_person: [Sql],
    anonymising_two_parties_gives_the_same_rows_in_a_list_and_in_turn: [Sql],
    anonymising_waits_for_the_other_partys_hold: [Sql],
    anonymising_is_replayed_after_a_restore: [Sql],
    anonymising_a_row_by_its_key_clears_every_party: [Sql],
    anonymising_fails_where_an_id_would_stay: [Sql],
    anonymising_takes_ids_out_of_arrays_of_each_type: [Sql],
    anonymising_that_cannot_work_is_refused: [Sql],
    anonymising_keeps_the_children_in_another_store: [Sql],
}

const BEFORE: [&str; 3] = ["1|usr_42|Annika|usr_7|Bosse", "2|usr_4|Cyril|usr_42|Annika", "3|usr_4|Cyril|usr_7|Bosse"];
const AFTER: [&str; 3] = ["1||erased|usr_7|Bosse", "2|usr_4|Cyril||erased", "3|usr_4|Cyril|usr_7|Bosse"];

fn map(site: &Site) -> Value {
    let party = |side: &str| json!({"where": format!("{side} = :subject"), "clear": [side], "set": {format!("{side}_name"): "erased"}});
    let has_member = match site.sql().engine() {
        Engine::Sqlite => "EXISTS (SELECT 1 FROM json_each(members) WHERE value = :subject)",
        Engine::Postgres => "EXISTS (SELECT 1 FROM jsonb_array_elements_text(members) AS item WHERE item = :subject)",
    };
    json!({
        "aliases": "SELECT id, email FROM users",
        "tables": {
            "users": {"where": "id = :subject"},
            "accounts": {
                "where": "email = :subject",
                "keep": {"reason": "audit", "set": {"email": "{unique}@example.invalid"}},
            },
            "debts": {
                "where": "payer = :subject OR payee = :subject",
                "id_column": "id",
                "keep": {"reason": "balances", "when": [party("payer"), party("payee")]},
            },
            "rooms": {"where": has_member, "keep": {"reason": "shared", "remove_subject_from": ["members"]}},
        },
    })
}

fn adding(site: &Site, map: &Value) -> String {
    site.world.write("own-map.json", map.to_string());
    format!("store add app {} --map own-map.json", site.store.address())
}

fn attached(kind: &'static Kind) -> Site {
    let site = Site::new(kind);
    let json = if site.sql().engine() == Engine::Postgres { "jsonb" } else { "text" };
    site.sql().execute(&format!(
        r#"CREATE TABLE users (id text PRIMARY KEY, email text);
           INSERT INTO users VALUES ('usr_42', 'ann@example.test'), ('usr_7', 'bo@example.test'), ('usr_4', NULL);
           CREATE TABLE accounts (number int PRIMARY KEY, email text NOT NULL UNIQUE);
           INSERT INTO accounts VALUES (1, 'ann@example.test'), (2, 'bo@example.test');
           CREATE TABLE debts (id int PRIMARY KEY, payer text REFERENCES users, payer_name text NOT NULL,
                               payee text REFERENCES users ON DELETE CASCADE, payee_name text NOT NULL);
           INSERT INTO debts VALUES (1, 'usr_42', 'Annika', 'usr_7', 'Bosse'), (2, 'usr_4', 'Cyril', 'usr_42', 'Annika'),
                                    (3, 'usr_4', 'Cyril', 'usr_7', 'Bosse');
           CREATE TABLE rooms (id int PRIMARY KEY, members {json});
           INSERT INTO rooms VALUES (1, '["usr_7","usr_42",1.50,"ann@example.test",null,"usr_4"]'), (2, '["usr_42"]'),
                                    (3, '["usr_4"]');"#
    ));
    site.world.ok(&adding(&site, &map(&site)));
    site
}

fn rows(site: &Site, table: &str) -> Vec<String> {
    site.sql().rows(&format!("SELECT * FROM {table} ORDER BY 1")).iter().map(|row| row.replace(", ", ",")).collect()
}

#[track_caller]
fn assert_anonymised(site: &Site) {
    assert_eq!(rows(site, "debts"), AFTER);
    assert_eq!(rows(site, "rooms"), [r#"1|["usr_7",1.50,null,"usr_4"]"#, "2|[]", r#"3|["usr_4"]"#]);
    assert_eq!(rows(site, "users"), ["usr_4|", "usr_7|bo@example.test"]);
    let accounts = rows(site, "accounts");
    assert!(accounts[0].starts_with("1|erased-") && accounts[0].ends_with("@example.invalid"), "{accounts:?}");
    assert_eq!(accounts[1], "2|bo@example.test");
}

fn traces() -> [Vec<u8>; 3] {
    ["Annika", "usr_42", "ann@example.test"].map(|text| text.as_bytes().to_vec())
}

fn anonymising_changes_only_what_names_the_person(kind: &'static Kind) {
    let site = attached(kind);
    let planned = site.world.ok(DRY_RUN);
    assert_eq!(rows(&site, "debts"), BEFORE);
    let receipt = site.world.delete_subject("ann@example.test");
    assert_anonymised(&site);
    let columns =
        json!({"accounts": ["email"], "debts": ["payee", "payee_name", "payer", "payer_name"], "rooms": ["members"]});
    for report in [report(&planned), report(&receipt)] {
        assert_eq!(report["rows_kept"], json!({"accounts": 1, "debts": 2, "rooms": 2}));
        assert_eq!(report["columns_overwritten"], columns);
        assert_eq!(report["rows_without_subject"], json!({}));
        assert!(report.get("rows_mentioning").is_none_or(|counts| total(counts) == 0), "{report}");
    }
    site.assert_scrubbed(&traces());

    let accounts = rows(&site, "accounts");
    let again = site.world.ok(FORGET);
    assert_eq!(report(&again)["rows_without_subject"], json!({}));
    assert_eq!(rows(&site, "accounts"), accounts);
    assert_anonymised(&site);
    assert!(!site.world.ok("subject list").to_string().contains("erased-"));
    site.world.ok("check");
}

fn anonymising_two_parties_gives_the_same_rows_in_a_list_and_in_turn(kind: &'static Kind) {
    for is_list in [true, false] {
        let site = attached(kind);
        if is_list {
            site.world.write("list", "usr_42\nbo@example.test\n");
            site.world.ok("forget subject --from-file list --mode delete --yes");
        } else {
            site.world.ok(FORGET);
            let second = site.world.delete_subject("usr_7");
            assert_eq!(report(&second)["columns_overwritten"]["debts"], json!(["payee", "payee_name"]));
        }
        assert_eq!(rows(&site, "debts"), ["1||erased||erased", "2|usr_4|Cyril||erased", "3|usr_4|Cyril||erased"]);
        assert_eq!(rows(&site, "rooms")[0], r#"1|[1.50,null,"usr_4"]"#);
        assert_eq!(site.sql().rows("SELECT count(DISTINCT email) FROM accounts WHERE email LIKE 'erased-%'"), ["2"]);
        assert_eq!(report(&site.world.delete_subject("usr_4"))["rows_without_subject"], json!({}));
    }
}

fn anonymising_waits_for_the_other_partys_hold(kind: &'static Kind) {
    let site = attached(kind);
    site.world.ok("hold add usr_7 --reason dispute");
    let receipt = site.world.ok(FORGET);
    assert_eq!(report(&receipt)["rows_held"], json!({"debts": 1, "rooms": 1, "users": 1}));
    assert_eq!(rows(&site, "debts"), [BEFORE[0], AFTER[1], BEFORE[2]]);
    site.world.ok("hold release usr_7");
    site.world.ok(FORGET);
    assert_anonymised(&site);
}

fn anonymising_is_replayed_after_a_restore(kind: &'static Kind) {
    let mut site = attached(kind);
    site.store.snapshot();
    site.world.ok(FORGET);
    site.store.restore();
    site.world.falls_short("check", "check_failed");
    site.world.ok("log replay --yes");
    assert_anonymised(&site);
    site.assert_scrubbed(&traces());
    site.world.ok("check");

    // The second erasure saw rows that the first had changed, and the backup has them as they were before both.
    site.world.delete_subject("usr_7");
    let expected = [rows(&site, "debts"), rows(&site, "rooms"), rows(&site, "users")];
    site.store.restore();
    site.world.ok("log replay --yes");
    assert_eq!([rows(&site, "debts"), rows(&site, "rooms"), rows(&site, "users")], expected);
    site.world.ok("check");
}

fn anonymising_survives_a_kill_at_each_step(kind: &'static Kind) {
    let mut site = attached(kind);
    site.snapshot();
    let steps = steps_of(&site.world, FORGET);
    let expected = site.receipts()[0]["stores"].clone();
    for step in steps {
        site.restore();
        step.kill(&site.world, FORGET);
        site.world.ok(FORGET);
        assert_anonymised(&site);
        assert_eq!(site.receipts()[0]["stores"], expected, "{step}");
    }
}

fn anonymising_without_a_delete_is_scrubbed_after_a_kill(kind: &'static Kind) {
    let mut site = Site::new(kind);
    site.sql().execute("CREATE TABLE accounts (login text UNIQUE); INSERT INTO accounts VALUES ('usr_42')");
    let keep = json!({"reason": "audit", "set": {"login": "{unique}"}});
    site.world.ok(&site.adding("app", json!({"accounts": {"where": "login = :subject", "keep": keep}})));
    site.snapshot();
    for step in steps_of(&site.world, FORGET) {
        site.restore();
        step.kill(&site.world, FORGET);
        site.world.ok(FORGET);
        assert_eq!(report(&site.receipts()[0])["rows_kept"], json!({"accounts": 1}), "{step}");
        site.assert_scrubbed(&traces());
    }
}

fn anonymising_a_row_by_its_key_clears_every_party(kind: &'static Kind) {
    let site = attached(kind);
    site.world.ok(&format!("request approve {} --yes", site.world.request("app.debts", "1")));
    assert_eq!(rows(&site, "debts"), ["1||erased||erased", BEFORE[1], BEFORE[2]]);
}

fn anonymising_fails_where_an_id_would_stay(kind: &'static Kind) {
    let site = attached(kind);
    site.sql().execute(r#"INSERT INTO rooms VALUES (4, '["usr_42", {"admin": "usr_42"}]')"#);
    for line in [DRY_RUN, FORGET] {
        site.world.fails_saying(line, "store_failed", "remove_subject_from");
    }
    assert_eq!(rows(&site, "debts"), BEFORE);
}

fn anonymising_takes_ids_out_of_arrays_of_each_type(kind: &'static Kind) {
    let site = Site::new(kind);
    let mut arrays = vec![("text", r#"[70,7,"7"]"#, "[70]")];
    if site.sql().engine() == Engine::Postgres {
        arrays.extend([("json", r#"[70,7,"7"]"#, "[70]"), ("int[]", "{70,7,NULL}", "{70,NULL}")]);
        arrays.extend([("text[]", "{7,b,a}", "{b,a}"), ("varchar(9)[]", "{7}", "{}")]);
    }
    let mut tables = serde_json::Map::new();
    for (number, (data_type, before, _)) in arrays.iter().enumerate() {
        site.sql().execute(&format!(
            "CREATE TABLE t{number} (id text, value {data_type});
             INSERT INTO t{number} VALUES ('7', '{before}'), ('7', NULL), ('8', '{before}')"
        ));
        let keep = json!({"reason": "shared", "remove_subject_from": ["value"]});
        tables.insert(format!("t{number}"), json!({"where": "id = :subject", "keep": keep}));
    }
    site.world.ok(&site.adding("app", tables.into()));
    site.world.delete_subject("7");
    for (number, (_, before, after)) in arrays.iter().enumerate() {
        let left =
            site.sql().rows(&format!("SELECT id, CAST(value AS text) FROM t{number} ORDER BY id, value IS NULL"));
        assert_eq!(left, [format!("7|{after}"), "7|".to_owned(), format!("8|{before}")]);
    }
}

fn anonymising_that_cannot_work_is_refused(kind: &'static Kind) {
    let site = attached(kind);
    for (table, key, value, cause) in [
        ("accounts", "set", json!({"email": "erased"}), "must be unique"),
        ("accounts", "set", json!({"email": "{unique}{unique}"}), "only once"),
        ("accounts", "remove_subject_from", json!(["email"]), "twice"),
        ("debts", "when", json!([{"where": "payer = :subject", "clear": ["payer_name"]}]), "NOT NULL"),
        ("debts", "when", json!([{"where": "payer = :subject"}]), "in each"),
        ("debts", "when", json!([{"where": "payer = 'usr_42'", "clear": ["payer"]}]), "does not use the subject"),
        ("debts", "when", json!([{"where": "payer LIKE :subject", "clear": ["payer"]}]), "for a pattern"),
        ("rooms", "remove_subject_from", json!(["guests"]), "no such column"),
    ] {
        let mut map = map(&site);
        map["tables"][table]["keep"][key] = value;
        site.world.fails_saying(&adding(&site, &map), "invalid_input", cause);
    }
}

/// The child's rows stay with their kept parent, whichever party is erased.
fn anonymising_keeps_the_children_in_another_store(kind: &'static Kind) {
    let site = attached(kind);
    let scans = site.world.connect("scans.db");
    scans.execute_batch("CREATE TABLE scans (debt text); INSERT INTO scans VALUES ('1'), ('3')").unwrap();
    let map = json!({"tables": {"scans": {"owned_via": {"field": "debt", "from": "app.debts.id"}}}});
    site.world.write("scans.json", map.to_string());
    site.world.ok("store add scans scans.db --map scans.json");
    let receipt = site.world.ok(FORGET);
    assert_eq!(receipt["stores"][1]["rows_kept"], json!({"scans": 1}));
    assert_eq!(count(&scans, "scans"), 2);
    assert_anonymised(&site);
}
