//! An unedited draft erases one person, and nothing of anyone else's, on every SQL engine.

use serde_json::{Value, json};

use crate::fixture::{Engine, Kind};
use crate::site::*;

checks! {
    a_draft_follows_prefixed_names_and_unnamed_values: [Sql],
    a_draft_leaves_what_is_a_teams: [Sql],
    a_draft_tells_a_teams_rows_from_a_members: [Sql],
    a_draft_keeps_invoices_and_what_they_need: [Sql],
    a_draft_trusts_no_overlap_of_row_numbers: [Sql],
    a_draft_takes_only_unique_ids_for_aliases: [Sql],
    a_draft_calls_only_harmless_tables_impersonal: [Sql],
    a_draft_finds_the_steps_of_a_thread_without_an_owner: [Sql],
}

const USERS: &str = "CREATE TABLE users (id text PRIMARY KEY, email text NOT NULL UNIQUE, name text);
    INSERT INTO users VALUES ('usr_42', 'ann@example.test', 'Annika'), ('usr_7', 'bo@example.test', 'Bosse');";

/// Attaches the database with its draft, and returns that too.
fn drafted(kind: &'static Kind, subject: &str, script: &str) -> (Site, Value) {
    let site = Site::new(kind);
    let json = if site.sql().engine() == Engine::Postgres { "jsonb" } else { "text" };
    site.sql().execute(&script.replace("JSON", json));
    let map = site.world.ok(&format!("store draft {} --subject {subject}", site.store.address()));
    site.world.write("draft.json", map.to_string());
    site.world.ok(&format!("store add app {} --map draft.json", site.store.address()));
    (site, map)
}

fn left(site: &Site, columns: &str, table: &str) -> String {
    site.sql().rows(&format!("SELECT {columns} FROM {table} ORDER BY 1")).join(" ")
}

fn a_draft_follows_prefixed_names_and_unnamed_values(kind: &'static Kind) {
    let script = r#"CREATE TABLE "Proxy_UserTable" (user_id text PRIMARY KEY, user_email text);
        INSERT INTO "Proxy_UserTable" VALUES ('usr_42', 'ann@example.test'), ('usr_7', 'bo@example.test');
        CREATE TABLE "Proxy_Logs" (id int, "user" text); INSERT INTO "Proxy_Logs" VALUES (1, 'usr_42'), (2, 'usr_7');
        CREATE TABLE lib_threads (id text PRIMARY KEY, acct text); INSERT INTO lib_threads VALUES ('a', 'usr_42'), ('b', 'usr_7');
        CREATE TABLE lib_messages (id int, thread_id text NOT NULL, "userId" text);
        INSERT INTO lib_messages VALUES (1, 'a', 'usr_42'), (2, 'b', 'usr_7'), (3, 'a', NULL), (4, 'b', NULL);
        CREATE TABLE vectors (id int, metadata JSON);
        INSERT INTO vectors VALUES (1, '{"user": {"id": "usr_42"}}'), (2, '{"user": {"id": "usr_7"}, "updated_by": "usr_42"}');
        CREATE TABLE newsletter (id int, email text); INSERT INTO newsletter VALUES (1, 'ann@example.test'), (2, 'cy@example.test');"#;
    let (site, _) = drafted(kind, "Proxy_UserTable.user_id", script);
    site.world.delete_subject("ann@example.test");
    let tables = [r#""Proxy_Logs""#, "lib_threads", "lib_messages", "vectors", "newsletter"];
    assert_eq!(tables.map(|table| left(&site, "id", table)), ["2", "b", "2 4", "2", "2"]);
}

fn a_draft_leaves_what_is_a_teams(kind: &'static Kind) {
    let script = "CREATE TABLE teams (id int PRIMARY KEY, owner_id text REFERENCES users ON DELETE CASCADE);
        INSERT INTO teams VALUES (1, 'usr_42'), (2, 'usr_7');
        CREATE TABLE team_members (team_id int REFERENCES teams ON DELETE CASCADE, user_id text REFERENCES users);
        INSERT INTO team_members VALUES (1, 'usr_42'), (1, 'usr_7');
        CREATE TABLE models (id int PRIMARY KEY, created_by text NOT NULL, updated_by text);
        INSERT INTO models VALUES (1, 'usr_7', 'usr_42');
        CREATE TABLE invitations (id int, user_id text NOT NULL REFERENCES users, created_by text NOT NULL REFERENCES users);
        INSERT INTO invitations VALUES (1, 'usr_42', 'usr_7'), (2, 'usr_7', 'usr_7');
        CREATE TABLE rules (id int, team_id int REFERENCES teams, created_by text NOT NULL REFERENCES users ON DELETE CASCADE);
        INSERT INTO rules VALUES (1, 1, 'usr_7');
        CREATE TABLE boards (id int PRIMARY KEY, user_id text); INSERT INTO boards VALUES (1, 'usr_42'), (2, 'usr_42');
        CREATE TABLE board_members (board_id int, user_id text); INSERT INTO board_members VALUES (1, 'usr_42'), (2, 'usr_7');";
    let (site, _) = drafted(kind, "users.id", &format!("{USERS}{script}"));
    site.world.ok(FORGET);
    let tables = ["teams", "team_members", "models", "invitations", "boards"];
    let expected = ["1| 2|usr_7", "1|usr_7", "1|usr_7|", "2|usr_7|usr_7", "2|usr_42"];
    assert_eq!(tables.map(|table| left(&site, "*", table)), expected);
    assert_eq!(left(&site, "id", "users"), "usr_7");
    assert_eq!(report(&site.world.delete_subject("usr_7"))["rows_shared"]["rules"], 1);
    assert_eq!(left(&site, "id", "rules"), "1");
}

fn a_draft_tells_a_teams_rows_from_a_members(kind: &'static Kind) {
    let script = "CREATE TABLE user_groups (id int PRIMARY KEY, user_id text NOT NULL REFERENCES users, group_id int NOT NULL);
        INSERT INTO user_groups VALUES (1, 'usr_42', 1), (2, 'usr_7', 1);
        CREATE TABLE projects (id int PRIMARY KEY, user_id text, team_id int); INSERT INTO projects VALUES (1, 'usr_42', NULL), (2, 'usr_42', 1);
        CREATE TABLE tasks (id int, project_id int REFERENCES projects ON DELETE CASCADE); INSERT INTO tasks VALUES (1, 1), (2, 2);
        CREATE TABLE documents (id int, user_id text REFERENCES users, team_id int NOT NULL); INSERT INTO documents VALUES (1, 'usr_42', 1);
        CREATE TABLE api_keys (id text PRIMARY KEY, user_id text, team_id int); INSERT INTO api_keys VALUES ('key_901', 'usr_42', 1);
        CREATE TABLE team_totals (id int, team_id int, paid_with text); INSERT INTO team_totals VALUES (1, 1, 'key_901');";
    let (site, _) = drafted(kind, "users.id", &format!("{USERS}{script}"));
    site.world.ok(FORGET);
    let tables = ["users", "user_groups", "projects", "tasks", "documents", "api_keys", "team_totals"];
    assert_eq!(tables.map(|table| left(&site, "id", table)), ["usr_7", "2", "2", "2", "1", "", "1"]);
}

fn a_draft_keeps_invoices_and_what_they_need(kind: &'static Kind) {
    for constraint in ["", "NOT NULL"] {
        let script = format!(
            "CREATE TABLE orders (id int PRIMARY KEY, user_id text {constraint} REFERENCES users, ship_to text);
             INSERT INTO orders VALUES (1, 'usr_42', 'Larch Row'), (2, 'usr_7', 'Elm Row');
             CREATE TABLE invoices (id int PRIMARY KEY, order_id int {constraint} REFERENCES orders ON DELETE CASCADE, total int);
             INSERT INTO invoices VALUES (1, 1, 30), (2, 2, 40);
             CREATE TABLE invoice_lines (invoice_id int NOT NULL REFERENCES invoices); INSERT INTO invoice_lines VALUES (1), (2);
             CREATE TABLE payments (amount int, payer_id text REFERENCES users, payer_email text, payee_id text REFERENCES users);
             INSERT INTO payments VALUES (1, 'usr_42', 'ann@example.test', 'usr_7'), (2, 'usr_7', 'bo@example.test', 'usr_42');"
        );
        let (site, map) = drafted(kind, "users.id", &format!("{USERS}{script}"));
        assert!(map["tables"]["invoices"]["review"].is_string());
        site.world.delete_subject("ann@example.test");
        assert_eq!([left(&site, "total", "invoices"), left(&site, "*", "invoice_lines")], ["30 40", "1 2"]);
        assert_eq!(left(&site, "*", "payments"), "1|||usr_7 2|usr_7|bo@example.test|");
        let traces = ["Annika", "ann@example.test", "Larch Row"].map(|text| text.as_bytes().to_vec());
        site.assert_scrubbed(&traces);
        assert_eq!(report(&site.world.delete_subject("usr_7"))["rows_without_subject"], json!({}));
    }
}

fn a_draft_trusts_no_overlap_of_row_numbers(kind: &'static Kind) {
    let script = "CREATE TABLE auth_user (id int PRIMARY KEY); INSERT INTO auth_user VALUES (1), (2);
        CREATE TABLE posts (id int PRIMARY KEY, author_id int); INSERT INTO posts VALUES (1, 2), (2, 1);
        CREATE TABLE stock (id int PRIMARY KEY, shelf int); INSERT INTO stock VALUES (1, 1), (2, 2);
        CREATE TABLE pins (id int, owner_type text, owner_id int); INSERT INTO pins VALUES (1, 'Team', 1);
        CREATE TABLE imports (id int, user_id int); INSERT INTO imports VALUES (1, 1), (2, 901), (3, 902);";
    let (site, _) = drafted(kind, "auth_user.id", script);
    site.world.delete_subject("1");
    assert_eq!(["posts", "stock", "pins", "imports"].map(|table| left(&site, "id", table)), ["1", "1 2", "1", "1 2 3"]);
}

fn a_draft_takes_only_unique_ids_for_aliases(kind: &'static Kind) {
    for (second_address, aliases) in
        [("bo@example.test", r#""id", "email", "crm_id""#), ("ANN@example.test", r#""id", "crm_id""#)]
    {
        let script = format!(
            "CREATE TABLE users (id text PRIMARY KEY, email text, manager_email text, crm_id text, team_id text, username text UNIQUE);
             INSERT INTO users VALUES ('usr_42', 'ann@example.test', 'cy@example.test', 'crm_901', 'team_101', 'ann'),
                                      ('usr_7', '{second_address}', 'di@example.test', 'crm_902', 'team_102', 'bo');"
        );
        assert_eq!(drafted(kind, "users.id", &script).1["aliases"], format!(r#"SELECT {aliases} FROM "users""#));
    }
}

fn a_draft_calls_only_harmless_tables_impersonal(kind: &'static Kind) {
    let script = "CREATE TABLE _prisma_migrations (id text, logs text);
        CREATE TABLE products (sku text PRIMARY KEY, title text); INSERT INTO products VALUES ('pro', 'Pro plan');
        CREATE TABLE jobs (line text); INSERT INTO jobs VALUES ('export for usr_42');
        CREATE TABLE chunks (content text); INSERT INTO chunks VALUES ('no hazelnuts');
        CREATE TABLE places (id int PRIMARY KEY, line text); INSERT INTO places VALUES (1, 'Larch Row');
        CREATE TABLE trips (user_id text REFERENCES users, place_id int REFERENCES places);";
    let (_, map) = drafted(kind, "users.id", &format!("{USERS}{script}"));
    let impersonal = map["tables"].as_object().unwrap().iter().filter(|(_, entry)| entry["personal"] == false);
    let with_review = Vec::from_iter(impersonal.map(|(name, entry)| (&**name, entry["review"].is_string())));
    assert_eq!(with_review, [("_prisma_migrations", false), ("products", true)]);
}

fn a_draft_finds_the_steps_of_a_thread_without_an_owner(kind: &'static Kind) {
    let script = r#"CREATE TABLE threads (id text PRIMARY KEY, "userId" text REFERENCES users ON DELETE CASCADE, "userEmail" text);
        INSERT INTO threads VALUES ('t1', NULL, NULL), ('t2', 'usr_7', 'bo@example.test'), ('t3', 'usr_42', 'ann@example.test');
        CREATE TABLE steps (id text PRIMARY KEY, "threadId" text NOT NULL);
        INSERT INTO steps VALUES ('s0', 't0'), ('s1', 't1'), ('s2', 't2'), ('s3', 't3'), ('s4', 't1');"#;
    let (site, _) = drafted(kind, "users.email", &format!("{USERS}{script}"));
    site.world.ok("store prune app --yes");
    assert_eq!(left(&site, "id", "steps"), "s1 s2 s3 s4");
    site.world.ok(&format!("request approve {} --yes", site.world.request("app.threads", "t1")));
    site.world.ok(FORGET);
    assert_eq!(left(&site, "id", "steps"), "s2");
}
