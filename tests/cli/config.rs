//! The configuration file.

use serde_json::json;

use crate::world::*;

const FILE: &str = r#"[controller]
name = "Example Ltd"

[stores.chat]
path = "../data/chat.db"
[stores.chat.map.tables.messages]
owned_via = { field = "thread", from = "shop.threads.id" }
time = "at"

[stores.shop]
path = "../data/shop.db"
map = "shop.json"
label = "your account"

[policies]
"purge-store:chat" = { enabled = true, after = "30d" }
"#;

fn with_files() -> World {
    let world = World::new();
    world.shell("mkdir data etc");
    let shop = "CREATE TABLE threads (id, user_id TEXT); CREATE TABLE bills (user_id TEXT, total);
                INSERT INTO threads VALUES ('thr_1', 'usr_1'); INSERT INTO bills VALUES ('usr_1', 5)";
    world.connect("data/shop.db").execute_batch(shop).unwrap();
    let chat = "CREATE TABLE messages (thread, text, at); INSERT INTO messages VALUES ('thr_1', 'quince', NULL)";
    world.connect("data/chat.db").execute_batch(chat).unwrap();
    let map = json!({"tables": {
        "threads": {"where": "user_id = :subject"},
        "bills": {"where": "user_id = :subject", "keep": {"reason": "tax", "set": {"user_id": null}}},
    }});
    world.write("etc/shop.json", map.to_string());
    world.write("etc/forgetctl.toml", FILE);
    world
}

fn changes(world: &World, line: &str) -> Vec<String> {
    let applied = world.ok(&format!("config apply {line}"));
    let describe = |change: &serde_json::Value| {
        format!("{} {} {}", text(&change["action"]), text(&change["name"]), change["keys"])
    };
    applied["changes"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_file_is_applied_once_and_a_dry_run_changes_nothing() {
    let world = with_files();
    let log = world.read("ledger.db.audit.jsonl");
    let foreseen = changes(&world, "etc/forgetctl.toml --dry-run");
    assert_eq!((world.read("ledger.db.audit.jsonl"), &world.ok("store list")["stores"]), (log, &json!([])));
    assert_eq!(changes(&world, "etc/forgetctl.toml"), foreseen);
    let policy = r#"change purge-store:chat ["after","enabled"]"#;
    assert_eq!(foreseen, ["add chat []", "add shop []", policy, r#"add Example Ltd ["name"]"#]);

    let log = world.read("ledger.db.audit.jsonl");
    assert_eq!(changes(&world, "etc/forgetctl.toml"), [""; 0]);
    assert_eq!(world.read("ledger.db.audit.jsonl"), log);
    world.delete_subject("usr_1");
    world.assert_gone("quince");
}

#[test]
fn what_is_shown_can_be_applied_to_this_ledger_and_to_another() {
    let world = with_files();
    world.ok("config apply etc/forgetctl.toml");
    let shown = world.prints("config show");
    assert!(shown.contains(r#"clear = ["user_id"]"#), "{shown}");
    world.write("shown.toml", &shown);
    assert_eq!(changes(&world, "shown.toml"), [""; 0]);
    world.ok("init --ledger other.db");
    world.ok("config apply shown.toml --ledger other.db");
    assert_eq!(world.prints("config show --ledger other.db"), shown);
    world.ok("forget subject usr_1 --mode delete --yes --ledger other.db");
    assert_eq!(count(&world.connect("data/shop.db"), "bills WHERE user_id IS NULL"), 1);
}

#[test]
fn a_store_that_the_file_lacks_is_removed_only_by_a_prune_and_never_from_under_its_child() {
    let world = with_files();
    world.ok("config apply etc/forgetctl.toml");
    world.write("etc/child.toml", FILE.split("[stores.shop]").next().unwrap());
    assert_eq!(changes(&world, "etc/child.toml"), [""; 0]);
    world.fails_saying("config apply etc/child.toml --prune", "invalid_input", "needs the store shop");
    world.write("etc/parent.toml", "[stores.shop]\npath = '../data/shop.db'\nmap = 'shop.json'");
    assert_eq!(changes(&world, "etc/parent.toml --prune"), [r#"change shop ["label"]"#, "remove chat []"]);
}

#[test]
fn an_error_names_its_line_and_nothing_is_applied() {
    let world = with_files();
    for (good, bad, kind, message) in [
        ("label =", "lable =", "invalid_input", "line 13: the store \"shop\": \"lable\" is not a key"),
        ("\"your account\"", "7", "invalid_input", "line 13"),
        ("\"your account\"", "your account", "invalid_input", "line 13"),
        ("../data/shop.db", "../data/gone.db", "invalid_input", "line 11"),
        (
            "../data/shop.db",
            "${NOT_SET}/shop.db",
            "invalid_input",
            "line 11: the store \"shop\": the variable \"NOT_SET\"",
        ),
        ("../data/shop.db", "postgresql://me:hunter2@localhost/db", "invalid_input", "line 11"),
        ("field = \"thread\"", "field = \"topic\"", "invalid_input", "line 6"),
        ("shop.threads.id", "crm.threads.id", "invalid_input", "line 4"),
        ("purge-store:chat", "purge-store:shop", "policy_not_found", "line 16"),
        ("30d", "a month", "invalid_input", "line 16"),
        ("[controller]", "[controler]", "invalid_input", "line 1"),
    ] {
        world.write("etc/bad.toml", FILE.replace(good, bad));
        let error = world.fails("config apply etc/bad.toml", kind).to_string();
        assert!(error.contains(&message.replace('"', "\\\"")) && !error.contains("hunter2"), "{bad}: {error}");
        assert_eq!(world.ok("store list")["stores"], json!([]));
    }
}

#[test]
fn a_file_from_windows_with_variables_gives_the_same_result() {
    let world = with_files();
    world.ok("config apply etc/forgetctl.toml");
    world.write("etc/windows.toml", format!("\u{feff}{}", FILE.replace("../data", "${DATA}").replace('\n', "\r\n")));
    let output = world.command("config apply etc/windows.toml").env("DATA", "../data").output().unwrap();
    assert_eq!(stdout(&output), "The ledger already agrees with the file.\n");
}
