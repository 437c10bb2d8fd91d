//! Where it cannot be told whose a row is, the row is not deleted.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

/// Makes `NAME.db`, and attaches it with this map.
fn add_store(world: &World, name: &str, script: &str, map: &Value, options: &str) -> Connection {
    let db = world.connect(&format!("{name}.db"));
    db.execute_batch(script).unwrap();
    world.ok(&format!("{} {options}", adding(world, name, map)));
    db
}

fn users_map(aliases: &str) -> Value {
    json!({"aliases": format!("SELECT {aliases} FROM users"), "tables": {"users": {"where": "id = :subject"}}})
}

/// The CRM knows `eva@example.test` as 5, and the forum has a member 5.
fn with_crm_and_forum(forum_map: &Value, options: &str) -> (World, Connection) {
    let world = World::new();
    let crm = "CREATE TABLE users (id PRIMARY KEY, number); INSERT INTO users VALUES ('eva@example.test', 5)";
    add_store(&world, "crm", crm, &users_map("id, number"), "");
    let forum = "CREATE TABLE users (id INTEGER PRIMARY KEY, email); INSERT INTO users VALUES (5, 'ola@example.test')";
    let forum = add_store(&world, "forum", forum, forum_map, options);
    (world, forum)
}

fn by_id() -> Value {
    json!({"tables": {"users": {"where": "id = :subject"}}})
}

#[test]
fn a_row_number_from_one_store_takes_nothing_from_another() {
    for map in [by_id(), users_map("id, email")] {
        let (world, forum) = with_crm_and_forum(&map, "");
        world.fails_saying(&delete("eva@example.test"), "ambiguous_subject", "--same-ids-as crm");
        world.fails("export --subject eva@example.test", "ambiguous_subject");
        assert_eq!(count(&forum, "users"), 1);
    }
}

#[test]
fn a_row_number_applies_where_the_operator_says_so_and_in_the_ledger() {
    let (world, forum) = with_crm_and_forum(&by_id(), "--same-ids-as crm");
    world.delete_subject("eva@example.test");
    assert_eq!(count(&forum, "users"), 0);

    let (world, forum) = with_crm_and_forum(&by_id(), "");
    world.add_facts("default", "5", 2);
    assert_eq!(world.ok("forget subject eva@example.test --mode disable --yes")["facts_disabled"], 2);
    world.ok("subject link eva@example.test 5");
    world.delete_subject("eva@example.test");
    assert_eq!(count(&forum, "users"), 0);
}

#[test]
fn a_replay_takes_no_row_number_from_a_store_that_the_erasure_never_checked() {
    let world = World::new();
    let crm = "CREATE TABLE users (id PRIMARY KEY, number); INSERT INTO users VALUES ('eva@example.test', 5)";
    add_store(&world, "crm", crm, &users_map("id, number"), "");
    world.delete_subject("eva@example.test");
    let posts = "CREATE TABLE posts (user TEXT, at); INSERT INTO posts VALUES ('5', '2020-01-01')";
    let map = json!({"tables": {"posts": {"where": "user = :subject", "time": "at"}}});
    let forum = add_store(&world, "forum", posts, &map, "");
    world.ok("log replay --yes");
    assert_eq!(count(&forum, "posts"), 1);
}

#[test]
fn a_phone_number_alone_joins_nobody_until_they_are_linked() {
    for phone in ["+4790000001", "0701234567", "(555) 123-4567"] {
        let users = |id| {
            format!(
                "CREATE TABLE IF NOT EXISTS users (id PRIMARY KEY, phone); INSERT INTO users VALUES ('{id}', '{phone}');"
            )
        };
        let two_stores = World::new();
        add_store(&two_stores, "crm", &users("usr_eva"), &users_map("id, phone"), "");
        add_store(&two_stores, "app", &users("usr_ola"), &users_map("id, phone"), "");
        let one_store = World::new();
        add_store(&one_store, "app", &(users("usr_eva") + &users("usr_ola")), &users_map("phone, id"), "");
        for world in [two_stores, one_store] {
            world.fails_saying(&delete("usr_eva"), "ambiguous_subject", phone);
            world.ok("subject link usr_eva usr_ola");
            world.ok(&format!("subject link usr_eva '{phone}'"));
            world.delete_subject("usr_eva");
            assert_eq!(count(&world.connect("app.db"), "users"), 0);
        }
    }
}

#[test]
fn exact_admits_the_aliases_that_keep_data() {
    for (mail, left) in [("INSERT INTO mail VALUES ('eva@example.test')", json!(1)), ("", Value::Null)] {
        let world = World::new();
        let script = format!(
            "CREATE TABLE users (id PRIMARY KEY, email); INSERT INTO users VALUES ('usr_eva', 'eva@example.test');
             CREATE TABLE mail (user); {mail}"
        );
        let tables = json!({"users": {"where": "id = :subject OR email = :subject"}, "mail": by_user()});
        add_store(&world, "app", &script, &json!({"aliases": "SELECT id, email FROM users", "tables": tables}), "");
        let receipt = world.ok(&delete("usr_eva --exact"));
        assert_eq!(receipt["aliases_left"], left);
        assert_eq!(receipt["coverage"], if left.is_null() { "full" } else { "partial" });
    }
}

fn purge(world: &World) -> Value {
    world.ok("policy toggle purge-store:app --enabled true");
    world.ok("policy run --yes")
}

#[test]
fn under_a_hold_retention_leaves_rows_without_an_owner() {
    let (world, app) = with_file(
        "CREATE TABLE talks (id PRIMARY KEY, user, at);
         INSERT INTO talks VALUES ('a', NULL, '2020-01-01'), ('b', 'ola', '2020-01-01')",
    );
    attach(&world, json!({"talks": {"where": "user = :subject", "time": "at"}}));
    world.ok("hold add eva --reason case");
    assert_eq!(purge(&world)["receipts"][0]["stores"][0]["rows_held"], json!({"talks": 1}));
    assert_eq!(remaining(&app, "id", "talks"), "a");
    world.ok("hold release eva");
    purge(&world);
    assert_eq!(count(&app, "talks"), 0);
}

#[test]
fn under_a_hold_retention_does_not_take_a_conversations_name_for_its_owner() {
    let world = World::new();
    let script = "CREATE TABLE talks (id PRIMARY KEY, at);
        INSERT INTO talks VALUES ('conversation_1', '2020-01-01'), ('usr_7', '2020-01-01')";
    let map =
        json!({"pattern": "{subject}", "tables": {"talks": {"where": "id = :pattern", "time": "at", "expires": true}}});
    let app = add_store(&world, "app", script, &map, "");
    world.ok("hold add usr_42 --reason case");
    purge(&world);
    assert_eq!(remaining(&app, "id", "talks"), "conversation_1");
}

#[test]
fn retention_takes_only_names_that_fit_the_pattern() {
    for key in ["id", "name"] {
        let world = World::new();
        let script = "CREATE TABLE items (id INTEGER PRIMARY KEY, name, at);
            INSERT INTO items VALUES (1, 'notes-eva', '2020-01-01'), (2, 'settings', '2020-01-01')";
        let map = json!({"tables": {"items": {"where": "name = :pattern", "time": "at", "id_column": key}}});
        let app = add_store(&world, "app", script, &map, "--pattern notes-{subject}");
        purge(&world);
        assert_eq!(remaining(&app, "name", "items"), "settings");
    }
}

const MAIL: &str = "CREATE TABLE users (id PRIMARY KEY, email, at); CREATE TABLE mail (user, at);
    INSERT INTO users VALUES ('usr_eva', 'old@example.test', '2020-01-01');
    INSERT INTO mail VALUES ('old@example.test', '2020-01-01');";

fn with_mail() -> World {
    let world = World::new();
    let tables =
        json!({"users": {"where": "id = :subject", "time": "at"}, "mail": {"where": "user = :subject", "time": "at"}});
    add_store(&world, "app", MAIL, &json!({"aliases": "SELECT id, email FROM users", "tables": tables}), "");
    world
}

#[test]
fn a_hold_keeps_its_aliases_through_a_replay_and_a_new_key() {
    let world = with_mail();
    let backup = world.read("ledger.db");
    world.ok("hold add usr_eva --reason case");
    world.connect("app.db").execute_batch("UPDATE users SET email = 'new@example.test'").unwrap();
    world.write("ledger.db", backup);
    world.ok("log replay --yes");
    world.fails(&delete("old@example.test"), "legal_hold");
    world.ok("log verify");
    world.ok("init --rekey");
    world.fails(&delete("old@example.test"), "legal_hold");
    world.ok("hold release usr_eva");
    world.delete_subject("old@example.test");
}

#[test]
fn a_replay_takes_the_rows_under_an_alias_that_only_the_backup_has() {
    let world = with_mail();
    let backup = world.read("app.db");
    let change = "UPDATE users SET email = 'new@example.test'; UPDATE mail SET user = 'new@example.test'";
    world.connect("app.db").execute_batch(change).unwrap();
    world.delete_subject("usr_eva");
    for _ in 0..2 {
        world.write("app.db", &backup);
        assert_eq!(world.ok("log replay --yes")["count"], 1);
        world.assert_gone("old@example.test");
    }
}

#[test]
fn a_replay_leaves_the_aliases_of_a_new_user_with_the_erased_id() {
    let world = with_mail();
    world.delete_subject("usr_eva");
    let app = world.connect("app.db");
    app.execute_batch(
        "INSERT INTO users VALUES ('usr_eva', 'guest@example.test', datetime('now', '+2 days'));
         INSERT INTO mail VALUES ('guest@example.test', '2020-01-01'), ('usr_eva', '2020-01-01')",
    )
    .unwrap();
    assert_eq!(world.ok("log replay --yes")["receipts"][0]["aliases_left"], 1);
    assert_eq!(remaining(&app, "user", "mail"), "guest@example.test");
}

#[test]
fn a_request_by_key_counts_the_other_people_who_lose_rows() {
    for (ids, others) in [("own", Value::Null), ("group", json!(2)), ("own other", json!(1))] {
        let (world, _app) = with_file(
            "CREATE TABLE turns (thread, user);
             INSERT INTO turns VALUES ('own', 'eva'), ('other', 'ola'), ('group', 'eva'), ('group', 'ola'), ('group', 'per')",
        );
        let turns = json!({
            "where": "thread IN (SELECT t.thread FROM turns t WHERE t.user = :subject)",
            "shared": "EXISTS (SELECT 1 FROM turns t WHERE t.thread = turns.thread AND t.user <> :subject)",
            "id_column": "thread",
        });
        world.ok(&adding(&world, "app", &json!({"subjects": "SELECT user FROM turns", "tables": {"turns": turns}})));
        let approved = world.ok(&approval(&world, "app.turns", ids));
        assert_eq!(approved["receipt"]["stores"][0]["others_affected"], others, "{ids}");
    }
}

#[test]
fn all_projects_does_not_skip_a_project_whose_store_fails_on_an_alias() {
    let world = World::new();
    let script = "CREATE TABLE notes (user); INSERT INTO notes VALUES ('ola')";
    let fails_on_alias = "user = :subject OR json(iif(:subject = 'eva@example.test', '{', '1')) = user";
    add_store(&world, "app", script, &json!({"tables": {"notes": {"where": fails_on_alias}}}), "");
    world.ok("subject link usr_eva eva@example.test");
    world.fails(&delete("usr_eva --all-projects"), "store_failed");
}

#[test]
fn an_id_with_another_address_in_each_store_is_two_people_until_they_are_linked() {
    let users =
        |email| format!("CREATE TABLE users (id PRIMARY KEY, email); INSERT INTO users VALUES ('usr_1', '{email}')");
    let world = World::new();
    add_store(&world, "app", &users("eva@example.test"), &users_map("id, email"), "");
    let crm = add_store(&world, "crm", &users("ola@example.test"), &users_map("id, email"), "");
    world.ok("subject link usr_1 old-account");
    for id in ["eva@example.test", "usr_1"] {
        world.fails_saying(&delete(id), "ambiguous_subject", "ola@example.test");
    }
    world.ok("subject link eva@example.test ola@example.test");
    world.delete_subject("usr_1");
    assert_eq!(count(&crm, "users"), 0);
}

#[test]
fn a_chosen_user_name_from_one_store_takes_nothing_from_another() {
    for name in ["john.smith", "john1985"] {
        let world = World::new();
        let users = |row| format!("CREATE TABLE users (id PRIMARY KEY, name); INSERT INTO users VALUES ({row})");
        add_store(&world, "crm", &users(format!("'usr_1', '{name}'")), &users_map("id, name"), "");
        add_store(&world, "forum", &users(format!("'{name}', NULL")), &by_id(), "");
        world.fails_saying(&delete("usr_1"), "ambiguous_subject", "--same-ids-as crm");
    }
}

#[test]
fn a_phone_number_in_bare_digits_joins_nobody_in_stores_with_the_same_ids() {
    let users =
        |id| format!("CREATE TABLE users (id PRIMARY KEY, phone); INSERT INTO users VALUES ('{id}', '4790000001')");
    let world = World::new();
    add_store(&world, "crm", &users("usr_eva"), &users_map("id, phone"), "");
    add_store(&world, "app", &users("usr_ola"), &users_map("id, phone"), "--same-ids-as crm");
    world.fails_saying(&delete("usr_eva"), "ambiguous_subject", "only the phone number");
}

#[test]
fn a_phone_number_in_a_messaging_services_form_joins_nobody() {
    for phone in ["whatsapp:+4790000001", "tel:+4790000001", "4790000001@s.whatsapp.net"] {
        let users =
            |id| format!("CREATE TABLE users (id PRIMARY KEY, phone); INSERT INTO users VALUES ('{id}', '{phone}')");
        let world = World::new();
        add_store(&world, "crm", &users("usr_eva"), &users_map("id, phone"), "");
        add_store(&world, "app", &users("usr_ola"), &users_map("id, phone"), "--same-ids-as crm");
        world.fails(&delete("usr_eva"), "ambiguous_subject");
    }
}

#[test]
fn a_number_with_leading_zeros_does_not_take_the_rows_of_the_plain_number() {
    let (world, app) = with_file(
        "CREATE TABLE notes (user INTEGER); CREATE TABLE cards (user TEXT);
         INSERT INTO notes VALUES (7); INSERT INTO cards VALUES ('007'), ('7')",
    );
    attach(&world, json!({"notes": by_user(), "cards": by_user()}));
    let report = erase(&world, "007");
    assert_eq!([&report["rows_deleted"], &report["rows_shared"]], [&json!({"cards": 1}), &json!({"notes": 1})]);
    assert_eq!(count(&app, "notes"), 1);
}

#[test]
fn a_hold_covers_the_other_spellings_of_an_address() {
    let (world, app) = with_file(
        "CREATE TABLE talks (id PRIMARY KEY, user, at DEFAULT '2020-01-01');
         INSERT INTO talks (id, user) VALUES ('a', 'eva@example.test'), ('b', 'Eva@Example.test'), ('c', 'ola@example.test')",
    );
    attach(&world, json!({"talks": {"where": "user = :subject", "time": "at"}}));
    world.ok("hold add eva@example.test --reason case");
    purge(&world);
    assert_eq!((count(&app, "talks"), count(&app, "talks WHERE id = 'c'")), (2, 0));
}

#[test]
fn data_under_another_spelling_in_the_ledger_makes_a_receipt_partial() {
    let world = World::new();
    world.add_facts("default", "usr_eva", 1);
    world.add_facts("default", "USR_EVA", 1);
    assert_eq!(world.delete_subject("usr_eva")["coverage"], "partial");
}

#[test]
fn a_long_number_leaves_the_reason_of_someone_elses_hold() {
    let world = World::new();
    world.add_facts("default", "48213", 1);
    world.add_facts("default", "ola", 1);
    world.ok("hold add ola --reason 'dispute with 48213 over a refund'");
    world.delete_subject("48213");
    world.assert_gone("with 48213");
}

#[test]
fn a_replay_leaves_a_strangers_row_number_in_a_store_that_the_erasure_took_rows_from() {
    let world = World::new();
    let crm = "CREATE TABLE users (id PRIMARY KEY, number); INSERT INTO users VALUES ('eva@example.test', 5)";
    add_store(&world, "crm", crm, &users_map("id, number"), "");
    let evas = "INSERT INTO posts VALUES ('eva@example.test', '2020-01-01');";
    let map = json!({"tables": {"posts": {"where": "user = :subject", "time": "at"}}});
    let forum = add_store(&world, "forum", &format!("CREATE TABLE posts (user TEXT, at); {evas}"), &map, "");
    world.delete_subject("eva@example.test");
    forum.execute_batch(&format!("{evas} INSERT INTO posts VALUES ('5', '2020-01-01')")).unwrap();

    assert_eq!(world.ok("log replay --yes")["receipts"][0]["aliases_left"], 1);
    assert_eq!(remaining(&forum, "user", "posts"), "5");
    let advice = text(&world.falls_short("check", "check_failed")["problems"][0]["message"]);
    assert!(advice.contains("may now be someone else's") && !advice.contains("erase them"), "{advice}");
    world.ok("subject readmit 5 --exact");
    world.ok("check");
}

#[test]
fn a_replay_takes_a_row_number_where_an_erased_row_stands_under_it() {
    let (world, forum) = with_crm_and_forum(&by_id(), "--same-ids-as crm");
    world.delete_subject("eva@example.test");
    forum.execute_batch("INSERT INTO users VALUES (5, 'ola@example.test')").unwrap();
    world.ok("log replay --yes");
    assert_eq!(count(&forum, "users"), 0);
}

#[test]
fn a_plain_id_in_two_apps_of_one_store_is_refused_until_they_are_said_to_share_ids() {
    let (world, app) = with_file(
        "CREATE TABLE sessions (app_name, user_id, id);
         INSERT INTO sessions VALUES ('shop', '17', 'a'), ('forum', '17', 'b'), ('shop', '18', 'c'),
             ('shop', 'usr_42', 'd'), ('forum', 'usr_42', 'e')",
    );
    world.ok(&format!("{ADD} --preset google-adk"));
    world.fails_saying(&delete("17 --exact"), "ambiguous_subject", r#""forum", "shop""#);
    world.fails(&format!("request approve {} --output a.zip", crate::package::ask(&world, "17")), "ambiguous_subject");
    world.delete_subject("18");
    world.delete_subject("usr_42");
    assert_eq!(remaining(&app, "id", "sessions"), "a b");
    world.ok(&format!("{ADD} --preset google-adk --same-ids-as app"));
    world.delete_subject("17");
    assert_eq!(count(&app, "sessions"), 0);
}

#[test]
fn a_numbered_session_is_a_users_only_if_a_pattern_says_so() {
    let (world, app) = with_file(&crate::discovery::SESSIONS.replace("ida", "17"));
    world.ok(&format!("{ADD} --preset openai-agents"));
    world.fails_saying(&delete("17"), "ambiguous_subject", "anyone's session");
    world.ok(&format!("{ADD} --preset openai-agents --pattern {{subject}}"));
    world.delete_subject("17");
    assert_eq!(count(&app, "agent_sessions"), 0);
}
