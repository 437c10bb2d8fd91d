//! Maps that `store draft` draws.

use serde_json::{Value, json};

use crate::app::*;
use crate::world::*;

/// 30 tables. Each row of a customer's has `secret` and their number in its `note`. It is valid in PostgreSQL too.
pub fn shop() -> String {
    let mut script = String::from(
        "CREATE TABLE regions (id int PRIMARY KEY, note text); INSERT INTO regions VALUES (1, 'north');
         CREATE TABLE settings (name text, note text); INSERT INTO settings VALUES ('theme', 'dark');
         CREATE TABLE customers (id int PRIMARY KEY, email text, region_id int REFERENCES regions, note text);
         INSERT INTO customers VALUES (1, 'a@example.test', 1, 'secret1'), (2, 'b@example.test', 1, 'secret2');
         CREATE TABLE products (id int PRIMARY KEY, last_buyer int REFERENCES customers ON DELETE SET NULL, note text);
         INSERT INTO products VALUES (1, 1, 'teapot');
         CREATE TABLE visits (customer_id int, note text); INSERT INTO visits VALUES (1, 'secret1'), (2, 'secret2');
         CREATE TABLE gifts (giver int NOT NULL REFERENCES customers, taker int NOT NULL REFERENCES customers, note text);
         INSERT INTO gifts VALUES (1, 1, 'secret1'), (2, 2, 'secret2');",
    );
    let keys = ["NOT NULL REFERENCES {}", "REFERENCES {} ON DELETE CASCADE"];
    for (branch, top) in ["order", "ticket", "review", "quote", "chat", "basket", "survey", "visa"].iter().enumerate() {
        let (middle, leaf, key) = (format!("\"{top} lines\""), format!("{top}_notes"), keys[branch % 2]);
        script += &format!(
            "CREATE TABLE {top}s (id int PRIMARY KEY, customer_id int REFERENCES customers, note text);
             INSERT INTO {top}s VALUES (12, 1, 'secret1'), (11, 2, 'secret2');
             CREATE TABLE {middle} (parent int {}, line int, product_id int REFERENCES products, note text, PRIMARY KEY (parent, line));
             INSERT INTO {middle} VALUES (12, 1, 1, 'secret1'), (11, 1, 1, 'secret2');
             CREATE TABLE {leaf} (a int NOT NULL, b int NOT NULL, note text, FOREIGN KEY (a, b) REFERENCES {middle});
             INSERT INTO {leaf} VALUES (12, 1, 'secret1'), (11, 1, 'secret2');",
            key.replace("{}", &format!("{top}s"))
        );
    }
    script
}

pub fn draft_and_erase(world: &World, store: &str, subject_column: &str, subject: &str) {
    let map = world.ok(&format!("store draft {store} --subject {subject_column}"));
    let tables = map["tables"].as_object().unwrap();
    let with = |key: &str| {
        Vec::from_iter(tables.iter().filter(|(_, entry)| entry.get(key).is_some()).map(|(name, _)| &**name))
    };
    assert_eq!((tables.len(), with("where").len()), (30, 27));
    assert_eq!(with("review"), ["gifts", "products", "regions", "settings", "visits"]);
    assert_eq!(tables["settings"]["personal"], Value::Null, "its notes may be anyone's");

    world.write("map.json", map.to_string());
    assert_warns(&world.ok(&format!("store add shop {store} --map map.json")), "still has a");
    let report = erase(world, subject);
    assert_eq!(report["uncovered"], json!(["products", "regions", "settings"]));
    assert_eq!(report["rows_without_subject"], json!({}));
    assert_eq!(
        Vec::from_iter(report["rows_deleted"].as_object().unwrap().values()),
        [1; 27].map(Value::from).each_ref()
    );
}

#[test]
fn a_draft_erases_one_customer_whole_and_marks_what_it_could_not_decide() {
    for (column, subject) in [("customers.id", "1"), ("Customers.EMAIL", "a@example.test")] {
        let (world, app) = with_file(&shop());
        draft_and_erase(&world, "app.db", column, subject);
        world.assert_gone("secret1");
        assert_eq!((count(&app, "products"), count(&app, "order_notes WHERE note = 'secret2'")), (1, 1));
    }
}

#[test]
fn a_draft_leaves_what_two_people_share_and_finds_an_id_of_any_type() {
    let (world, app) = with_file(
        "CREATE TABLE people (id INTEGER PRIMARY KEY); INSERT INTO people VALUES (1), (2);
         CREATE TABLE letters (id INTEGER PRIMARY KEY, sender NOT NULL REFERENCES people, reader NOT NULL REFERENCES people);
         INSERT INTO letters VALUES (1, 1, 1), (2, 1, 2);
         CREATE TABLE stamps (letter_id); INSERT INTO stamps VALUES (1), (2)",
    );
    world.write("map.json", world.prints("store draft app.db --subject people.id"));
    world.ok(&format!("{ADD} --map map.json"));
    assert_eq!(erase(&world, "1")["rows_shared"], json!({"letters": 1, "people": 1, "stamps": 1}));
    assert_eq!([remaining(&app, "id", "letters"), remaining(&app, "letter_id", "stamps")], ["2", "2"]);

    world.fails_saying("store draft app.db --subject people", "invalid_input", "TABLE.COLUMN");
    world.fails_saying("store draft app.db --subject people.name", "invalid_input", "no column");
}

#[test]
fn a_draft_marks_each_table_whose_rows_may_be_another_persons() {
    for (columns, is_shared) in [
        ("post_id REFERENCES posts ON DELETE CASCADE, user_id REFERENCES users ON DELETE SET NULL", true),
        ("post_id NOT NULL REFERENCES posts, author_id REFERENCES users", true),
        ("created_by NOT NULL REFERENCES users, user_id", true),
        ("post_id NOT NULL REFERENCES posts, user_id NOT NULL REFERENCES users", false),
        ("size, created_by NOT NULL REFERENCES users", false),
    ] {
        let (world, app) = with_file(&format!(
            "CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1), (2);
             CREATE TABLE posts (id INTEGER PRIMARY KEY, user_id int REFERENCES users); INSERT INTO posts VALUES (1, 1);
             CREATE TABLE remarks ({columns}); INSERT INTO remarks VALUES (1, 2)"
        ));
        let map = world.ok("store draft app.db --subject users.id");
        assert_eq!(
            ["posts", "remarks"].map(|table| map["tables"][table]["review"].is_string()),
            [false, true],
            "{columns}"
        );
        if is_shared {
            attach(&world, map["tables"].clone());
            assert_eq!(erase(&world, "1")["rows_shared"]["remarks"], 1, "{columns}");
            assert_eq!(count(&app, "remarks"), 1);
        }
    }
}

#[test]
fn a_drafted_configuration_maps_the_applications_tables_beside_a_librarys() {
    for people in ["user", "app_users", "Proxy_UserTable"] {
        let (world, app) = with_file(&format!(
            "CREATE TABLE {people} (id TEXT PRIMARY KEY, email TEXT);
             INSERT INTO {people} VALUES ('usr_42', 'ann@example.test'), ('usr_7', 'bo@example.test');
             CREATE TABLE team_members (id INTEGER PRIMARY KEY, user_id TEXT);
             CREATE TABLE chats (id TEXT PRIMARY KEY, user_id TEXT);
             INSERT INTO chats VALUES ('conversation_1', 'usr_42'), ('conversation_2', 'usr_7');
             CREATE TABLE agent_sessions (session_id TEXT PRIMARY KEY, created_at, updated_at);
             INSERT INTO agent_sessions (session_id) SELECT id FROM chats;
             CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id TEXT REFERENCES agent_sessions ON DELETE CASCADE,
                                          message_data TEXT, created_at);
             INSERT INTO agent_messages VALUES (1, 'conversation_1', 'hazelnuts', NULL), (2, 'conversation_2', 'lisbon', NULL);"
        ));
        world.write("forgetctl.toml", world.prints("store discover . --config"));
        assert!(!world.read_text("forgetctl.toml").contains("tables.agent_"));
        world.ok("config apply forgetctl.toml");
        assert_eq!(world.delete_subject("ann@example.test")["coverage"], "full", "{people}");
        assert_eq!(remaining(&app, "message_data", "agent_messages"), "lisbon");

        world.write("again.toml", world.prints("store discover . --config"));
        assert_eq!(world.ok("config apply again.toml --prune")["changes"], json!([]));
    }
}

#[test]
fn columns_named_like_passwords_and_tokens_are_proposed_as_secret() {
    let world = World::empty();
    let schema = "CREATE TABLE users (id PRIMARY KEY, email, PasswordHash, password_changed_at, api_key, input_tokens);
                  CREATE TABLE logins (user_id NOT NULL REFERENCES users, refresh_token, compass)";
    world.connect("shop.db").execute_batch(schema).unwrap();
    let tables = &world.ok("store draft shop.db --subject users.id")["tables"];
    assert_eq!(tables["users"]["secret"], json!(["PasswordHash", "api_key"]));
    assert_eq!(tables["logins"]["secret"], json!(["refresh_token"]));
}
