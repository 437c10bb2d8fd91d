//! Folders of files: what a map takes, what it leaves, and what stays of each file.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use chrono::TimeDelta;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::app::{approval, assert_store_fails, assert_warns, delete, erase};
use crate::world::*;

pub const ADD: &str = "store add app data --map map.json";

/// A world whose folder `data` has these files, and whose `map.json` has these tables. A path that ends with a slash is
/// an empty folder.
pub fn with_files(files: &[(&str, &str)], tables: Value) -> World {
    let world = World::new();
    for (path, contents) in files {
        fs::create_dir_all(world.path("data").join(path.rsplit_once('/').map_or("", |(folder, _)| folder))).unwrap();
        if !path.ends_with('/') {
            world.write(&format!("data/{path}"), contents);
        }
    }
    world.write("map.json", json!({"tables": tables}).to_string());
    world
}

fn attached(files: &[(&str, &str)], tables: Value) -> World {
    let world = with_files(files, tables);
    world.ok(ADD);
    world
}

pub fn chat() -> Value {
    json!({"chat": {"key": "chat.jsonl*", "records": "lines", "owner": "user", "time": "ts"}})
}

fn per_user() -> Value {
    json!({"artifacts": {"key": "users/{subject}/**"}})
}

/// Every file and folder in `data`.
pub fn listing(world: &World) -> String {
    let entries = WalkDir::new(world.path("data")).min_depth(1).sort_by_file_name().into_iter();
    let name = |entry: walkdir::DirEntry| entry.path().strip_prefix(world.path("data")).unwrap().display().to_string();
    Vec::from_iter(entries.map(Result::unwrap).map(name)).join(" ")
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(bytes: &[u8]) -> String {
    std::io::read_to_string(GzDecoder::new(bytes)).unwrap()
}

const THEIRS: &str = r#"{"user": "usr_42", "text": "figs"}"#;
const OTHERS: &str = r#"{"user": "usr_4", "text": "plums"}"#;

#[test]
fn a_persons_files_go_with_the_folder_that_is_named_after_them() {
    let files = [("users/usr_42/a/b.txt", "figs"), ("users/usr_42/empty/", ""), ("users/usr_4/c.txt", "plums")];
    let world = attached(&[&files[..], &[("users/usr_9/left/by/library/", "")]].concat(), per_user());
    let receipt = world.delete_subject("usr_42");
    assert_eq!(
        [&receipt["coverage"], &receipt["stores"][0]["rows_deleted"]],
        [&json!("full"), &json!({"artifacts": 1})]
    );
    assert_eq!(world.delete_subject("usr_9")["coverage"], "full");
    assert_eq!(listing(&world), "users users/usr_4 users/usr_4/c.txt");
    world.assert_gone("usr_42");
    world.delete_subject("usr_4");
    assert_eq!(listing(&world), "users");
}

#[test]
fn names_and_files_that_no_table_takes_are_counted_and_never_logged() {
    let files = [("users/usr_42/a.txt", ""), ("users/usr_42-old/", ""), ("usr_42.txt", ""), ("notes.txt", "to usr_42")];
    let world = attached(&files, per_user());
    let report = erase(&world, "usr_42");
    assert_eq!([&report["rows_mentioning"], &report["uncovered"]], [&json!({"files": 3}), &json!(["files"])]);
    assert_eq!(listing(&world), "notes.txt users users/usr_42-old usr_42.txt");
    assert_eq!(world.files_with(&["usr_42", "notes.txt"]), ["data/notes.txt"]);
}

#[test]
fn a_name_that_could_be_several_peoples_stays() {
    let world = attached(&[("usr_4_2.txt", ""), ("ann_1.txt", "")], json!({"notes": {"key": "{subject}_*.txt"}}));
    assert_eq!(erase(&world, "usr_4")["rows_shared"], json!({"notes": 1}));
    assert_eq!(erase(&world, "*")["rows_deleted"], json!({}));
    assert_eq!(erase(&world, "ann")["rows_deleted"], json!({"notes": 1}));
}

#[test]
fn the_most_precise_key_has_a_file_and_a_tie_is_refused() {
    let files = [("README.md", "read me"), ("a/usr_42.txt", "figs")];
    let tables =
        json!({"uploads": {"key": "{file}", "owner": "file"}, "readme": {"key": "README.md", "personal": false}});
    let world = attached(&files, tables);
    assert_eq!(erase(&world, "README.md")["rows_deleted"], json!({}));
    assert_eq!(erase(&world, "a/usr_42.txt")["rows_deleted"], json!({"uploads": 1}));
    assert_eq!(listing(&world), "README.md");

    let world = with_files(&[("a.b", "")], json!({"one": {"key": "a.{subject}"}, "two": {"key": "{subject}.b"}}));
    world.fails_saying(ADD, "invalid_input", "fits both");
}

#[test]
fn a_link_is_never_followed() {
    let world = with_files(&[("users/usr_42/a.txt", "figs")], per_user());
    fs::create_dir(world.path("outside")).unwrap();
    world.write("outside/b.txt", "plums");
    symlink(world.path("outside"), world.path("data/users/usr_42/folder")).unwrap();
    symlink(world.path("outside/b.txt"), world.path("data/users/usr_42/file")).unwrap();
    symlink(world.path("outside"), world.path("data/users/usr_7")).unwrap();
    world.ok(ADD);
    assert!(!world.prints("export --subject usr_42").contains("plums"));
    for (subject, deleted) in [("usr_42", json!({"artifacts": 1})), ("usr_7", json!({})), ("../../outside", json!({}))]
    {
        let report = erase(&world, subject);
        assert_eq!([&report["rows_deleted"], &report["not_searched"]], [&deleted, &json!(true)]);
    }
    assert_eq!(world.read_text("outside/b.txt"), "plums");
}

#[test]
fn hard_links_and_files_that_git_tracks_are_admitted() {
    let files = [("users/usr_42/a", "1"), ("users/usr_7/b", "2"), ("users/usr_8/c", "3"), ("users/usr_9/d", "4")];
    let world = attached(&files, per_user());
    fs::hard_link(world.path("data/users/usr_42/a"), world.path("backup")).unwrap();
    fs::hard_link(world.path("data/users/usr_8/c"), world.path("data/users/usr_8/copy")).unwrap();
    assert!(world.shell("git init -q . && git add data/users/usr_7").status.success());
    for (subject, expected) in
        [("usr_42", &["hard_links"][..]), ("usr_7", &["git_history"]), ("usr_8", &[]), ("usr_9", &[])]
    {
        let receipt = world.delete_subject(subject);
        assert_eq!(receipt["stores"][0]["out_of_reach"], json!(expected), "{subject}");
        assert_eq!(receipt["coverage"] == "full", expected.is_empty());
    }
}

#[test]
fn lines_are_erased_in_place_however_the_file_was_saved() {
    for (start, line_break, end) in [("", "\n", "\n"), ("\u{feff}", "\r\n", "\r\n"), ("", "\n", "")] {
        let saved = format!("{start}{}{end}", [THEIRS, OTHERS, THEIRS, THEIRS, OTHERS, THEIRS].join(line_break));
        let world = attached(&[("chat.jsonl", &saved)], chat());
        let mut held_open = File::open(world.path("data/chat.jsonl")).unwrap();
        let receipt = world.delete_subject("usr_42");
        assert_eq!(
            [&receipt["coverage"], &receipt["stores"][0]["rows_deleted"]],
            [&json!("full"), &json!({"chat": 4})]
        );

        let mut left = String::new();
        held_open.read_to_string(&mut left).unwrap();
        assert_eq!(left.len(), saved.len());
        let lines = left.strip_prefix(start).unwrap().split_terminator(line_break).map(|line| line.trim_matches(' '));
        assert_eq!(Vec::from_iter(lines), [OTHERS; 2]);
    }
}

#[test]
fn a_line_that_does_not_parse_is_left_searched_and_counted() {
    let escaped = r#"{"user": "\u0075sr_42"}"#;
    let mention = r#"{"user": "usr_4", "text": "dXNyXzQy"}"#;
    let world = attached(&[("chat.jsonl", &format!("{}\nnot json\n\n{escaped}\n{mention}\n", &THEIRS[..25]))], chat());
    let report = erase(&world, "usr_42");
    let counts = ["rows_deleted", "rows_without_subject", "rows_mentioning"].map(|field| report[field]["chat"].clone());
    assert_eq!(counts, [1, 2, 2]);
    assert!(world.read_text("data/chat.jsonl").starts_with(&format!("{}\nnot json\n", &THEIRS[..25])));
}

#[test]
fn the_numbers_that_only_python_writes_are_read() {
    let [theirs, others] = [THEIRS, OTHERS].map(|record| record.replace('}', r#", "score": [NaN, -Infinity]}"#));
    let mut tables = chat();
    tables["notes"] = json!({"key": "notes.json", "records": "array", "owner": "user"});
    let world = attached(&[("chat.jsonl", &theirs), ("notes.json", &format!("[{others}, {theirs}]"))], tables);
    assert_eq!(world.prints("export --subject usr_42").matches(r#""score":[null,null]"#).count(), 2);
    assert_eq!(erase(&world, "usr_42")["rows_deleted"], json!({"chat": 1, "notes": 1}));
    assert_eq!(world.read_text("data/notes.json"), format!("[{others}]"));
}

#[test]
fn long_lines_and_long_runs_of_erased_lines_are_read() {
    let long = json!({"text": "plums ".repeat(40_000), "user": "usr_7"}).to_string();
    let run = format!("{THEIRS}\n").repeat(10_000);
    let world = attached(&[("chat.jsonl", &format!("{run}{OTHERS}\n{run}{long}\n{OTHERS}\n"))], chat());
    for (subject, count) in [("usr_42", 20_000), ("usr_7", 1)] {
        let receipt = world.delete_subject(subject);
        assert_eq!(
            [&receipt["coverage"], &receipt["stores"][0]["rows_deleted"]["chat"]],
            [&json!("full"), &json!(count)]
        );
    }
    assert_eq!(Vec::from_iter(world.read_text("data/chat.jsonl").lines().map(str::trim)), [OTHERS; 2]);
}

/// As Linux stores it: a version, and then for each entry its kind, its rights and an account.
const ACCESS_LIST: [&[u8]; 6] = [
    b"\x02\0\0\0",
    b"\x01\0\x06\0\xff\xff\xff\xff", // The owner reads and writes.
    b"\x02\0\x04\0\x63\0\0\0",       // The account 99 reads.
    b"\x04\0\0\0\xff\xff\xff\xff",   // The group has no rights.
    b"\x10\0\x04\0\xff\xff\xff\xff", // The mask allows reading.
    b"\x20\0\0\0\xff\xff\xff\xff",   // Others have no rights.
];

#[test]
fn archives_are_written_anew_and_keep_their_mode_and_time() {
    let lines = format!("{THEIRS}\n{OTHERS}\n");
    let world = with_files(&[("chat.jsonl", "")], chat());
    world.write("data/chat.jsonl.1.gz", [gzip(&lines), gzip(&lines)].concat());
    world.write("data/chat.jsonl.2.gz", gzip(OTHERS));
    let frame = ruzstd::encoding::compress_to_vec(lines.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);
    world.write("data/chat.jsonl.3.zst", frame.repeat(2));
    world.write("data/chat.jsonl.4.xz", b"\xfd7zXZ\x00\x00");
    let archive = world.path("data/chat.jsonl.1.gz");
    fs::set_permissions(&archive, Permissions::from_mode(0o640)).unwrap();
    // Only root may give a file away. For anyone else, the owner that is kept is their own account.
    _ = std::os::unix::fs::chown(&archive, Some(1234), Some(4321));
    let attributes =
        || archive.metadata().map(|file| (file.mode(), file.uid(), file.gid(), file.modified().unwrap())).unwrap();
    let before = attributes();
    xattr::set(&archive, "system.posix_acl_access", &ACCESS_LIST.concat()).unwrap();
    world.ok(ADD);

    let report = erase(&world, "usr_42");
    assert_eq!([&report["rows_deleted"], &report["uncovered"]], [&json!({"chat": 4}), &json!(["files"])]);
    assert_eq!(attributes(), before);
    assert_eq!(xattr::get(&archive, "system.posix_acl_access").unwrap(), Some(ACCESS_LIST.concat()));
    let expected = format!("{OTHERS}\n{OTHERS}\n");
    assert_eq!(gunzip(&world.read("data/chat.jsonl.1.gz")), expected);
    assert_eq!(world.read("data/chat.jsonl.2.gz"), gzip(OTHERS));
    let zstd = ruzstd::decoding::StreamingDecoder::new(File::open(world.path("data/chat.jsonl.3.zst")).unwrap());
    assert_eq!(std::io::read_to_string(zstd.unwrap()).unwrap(), expected);
}

#[test]
fn a_log_that_is_named_after_the_person_goes_whole() {
    let files = [("logs/usr_42.jsonl", "{}\nnot json\n"), ("logs/usr_7.jsonl", "{}\n")];
    let world = attached(&files, json!({"logs": {"key": "logs/{subject}.jsonl", "records": "lines"}}));
    let receipt = world.delete_subject("usr_42");
    assert_eq!([&receipt["coverage"], &receipt["stores"][0]["rows_deleted"]], [&json!("full"), &json!({"logs": 2})]);
    assert_eq!(listing(&world), "logs logs/usr_7.jsonl");
}

#[test]
fn the_rest_of_a_document_stays_byte_for_byte() {
    let document = |notes: &str, chats: &str| {
        format!(
            "\u{feff}{{\r\n \"n\": 1.50, \"notes\": [{notes}],\r\n \"by\": {{\"user.id\": {{{chats}}}}}, \"z\": \"\\u00e9\"}}\r\n"
        )
    };
    let before = document(
        &format!("\r\n  {THEIRS},\r\n  {OTHERS},\r\n  {THEIRS},\r\n  {OTHERS},\r\n  {THEIRS}\r\n "),
        r#" "usr_4": [1e3], "usr_42": ["figs"] "#,
    );
    let tables = json!({
        "notes": {"key": "db.json", "records": "array", "at": "notes", "owner": "user"},
        "chats": {"key": "db.json", "records": "object", "at": ["by", "user.id"], "owner": "$key"},
    });
    let world = attached(&[("db.json", &before)], tables);
    let receipt = world.delete_subject("usr_42");
    assert_eq!(receipt["stores"][0]["rows_deleted"], json!({"notes": 3, "chats": 1}));
    assert_eq!(receipt["coverage"], "full");
    let after = document(&format!("\r\n  {OTHERS},\r\n  {OTHERS}\r\n "), r#" "usr_4": [1e3] "#);
    assert_eq!(world.read_text("data/db.json"), after);
    world.delete_subject("usr_4");
    assert_eq!(world.read_text("data/db.json"), document("", ""));

    world.write("data/db.json", document("", "").replace("1.50", "\"usr_42\""));
    assert_eq!(erase(&world, "usr_42")["rows_mentioning"], json!({"files": 1}));
    world.write("data/db.json", &before[..40]);
    assert_store_fails(&world, &delete("usr_42"), "not valid JSON");
}

#[test]
fn a_request_names_a_line_as_scan_shows_it_even_after_a_rotation() {
    let world = attached(&[("chat.jsonl", &format!("{THEIRS}\n{}\n", THEIRS.replace("figs", "dates")))], chat());
    let finding = &world.falls_short("scan figs", "text_found")["findings"][0];
    assert_eq!([&finding["keyspace"], &finding["owner"]], ["app.chat", "usr_42"]);
    let approve = approval(&world, "app.chat", &text(&finding["id"]));
    world.write("data/chat.jsonl.1.gz", gzip(&world.read_text("data/chat.jsonl")));
    world.write("data/chat.jsonl", "");
    assert_eq!(world.ok(&approve)["deleted_count"], 1);
    world.ok("scan figs");
    world.fails("scan dates", "text_found");
    assert!(!world.read_text(AUDIT_LOG).contains("chat.jsonl"));
}

#[test]
fn a_conversation_of_several_files_expires_whole_or_not_at_all() {
    let [old, recent] = [400, 1].map(|days| json!({"updated_at": ago(TimeDelta::days(days))}).to_string());
    let files = [
        ("session_s1/session.json", &*old),
        ("session_s1/agents/a/messages/message_0.json", &old),
        ("session_s1/multi_agents/", ""),
        ("session_s2/session.json", &old),
        ("session_s2/message_0.json", &recent),
    ];
    let world = with_files(&files, json!({}));
    assert_eq!(world.ok("store add app data")["preset"], "strands");
    world.ok("policy toggle purge-store:app --enabled true");
    assert_eq!(world.ok("policy run --yes")["receipts"][0]["stores"][0]["rows_deleted"], json!({"sessions": 2}));
    assert_eq!(listing(&world), "session_s2 session_s2/message_0.json session_s2/session.json");
}

#[test]
fn a_session_takes_its_runs_along_and_stays_if_one_is_someone_elses() {
    let sessions = json!([
        {"session_id": "own", "user_id": "usr_42"},
        {"session_id": "group", "user_id": "usr_42"},
        {"session_id": "old group", "user_id": "usr_42", "runs": [{"user_id": "usr_42"}, {"user_id": "usr_7"}]},
        {"session_id": "other", "user_id": "usr_7"},
    ]);
    let runs = [("own", None), ("group", Some("usr_42")), ("group", Some("usr_7")), ("other", Some("usr_7"))];
    let runs = Value::from_iter(runs.map(|(session, user)| json!({"session_id": session, "user_id": user})));
    let world =
        with_files(&[("agno_sessions.json", &sessions.to_string()), ("agno_runs.json", &runs.to_string())], json!({}));
    world.ok("store add app data");
    let report = erase(&world, "usr_42");
    assert_eq!(report["rows_deleted"], json!({"agno_sessions": 1, "agno_runs": 2}));
    assert_eq!([&report["rows_shared"], &report["rows_without_subject"]], [&json!({"agno_sessions": 2}), &json!({})]);
    world.ok(&approval(&world, "app.agno_sessions", "other"));
    assert_eq!(parse(&world.read("data/agno_runs.json")), json!([runs[2]]));
}

#[test]
fn a_pattern_says_where_a_session_id_has_the_subject() {
    let history = r#"[{"type": "human", "data": {"content": "hello"}}]"#;
    let world =
        with_files(&[("chat-usr_42.json", history), ("chat-usr_4.json", history), ("other.json", "[]")], json!({}));
    world.ok("store add app data --pattern chat-{subject}");
    let report = erase(&world, "usr_42");
    assert_eq!([&report["rows_deleted"], &report["rows_without_subject"]], [&json!({"histories": 1}); 2]);
    assert_eq!(listing(&world), "chat-usr_4.json other.json");
}

#[test]
fn kept_records_stay_and_a_package_withholds_secret_fields() {
    let line = json!({"user": "usr_42", "text": "figs", "auth": {"pin.code": "sesame", "kind": "pin"}}).to_string();
    let tables = json!({
        "chat": {"key": "chat.jsonl", "records": "lines", "owner": "user", "secret": ["auth.pin.code"]},
        "invoices": {"key": "invoices/{subject}/*", "secret": ["iban"], "keep": {"reason": "tax law"}},
    });
    let world = attached(
        &[("chat.jsonl", &line), ("invoices/usr_42/1.json", r#"{"iban": "DE89", "item": "quinces"}"#)],
        tables,
    );
    let request = text(&world.ok("request create --kind access --keyspace subjects --id usr_42 --reason asked")["id"]);
    world.ok(&format!("request approve {request} --yes --output package.zip"));
    let mut archive = zip::ZipArchive::new(File::open(world.path("package.zip")).unwrap()).unwrap();
    let package =
        String::from_iter((0..archive.len()).map(|at| std::io::read_to_string(archive.by_index(at).unwrap()).unwrap()));
    assert_eq!(["figs", "quinces", "sesame", "DE89"].map(|word| package.contains(word)), [true, true, false, false]);

    let report = erase(&world, "usr_42");
    assert_eq!([&report["rows_deleted"], &report["rows_kept"]], [&json!({"chat": 1}), &json!({"invoices": 1})]);
    assert!(world.holds("quinces"));
}

#[test]
fn a_hold_of_another_project_protects_the_same_lines_under_another_map() {
    let world = attached(&[("chat.jsonl", r#"{"user": "usr_42", "to": "usr_7"}"#)], chat());
    let tables = json!({"inbox": {"key": "chat.jsonl*", "records": "lines", "owner": "to"}});
    world.write("other.json", json!({"tables": tables}).to_string());
    world.ok("store add other data --map other.json --project second");
    world.ok("hold add usr_7 --reason dispute --project second");
    let receipt = world.ok(&format!("{} --project default", delete("usr_42")));
    assert_eq!(receipt["stores"][0]["rows_held"], json!({"chat": 1}));
}

#[test]
fn a_library_that_writes_its_memory_back_is_named_in_the_plan_and_the_receipt() {
    let world = with_files(&[("chat_store.json", r#"{"store":{"usr_42":[]}}"#)], json!({}));
    world.ok("store add app data");
    for option in ["--dry-run", "--yes"] {
        assert_warns(&world.ok(&format!("forget subject usr_42 --mode delete {option}")), "may write data back");
    }
}

#[test]
fn a_bad_map_is_refused_with_its_cause() {
    for (table, cause) in [
        (json!({"where": "user = :subject"}), "\"where\", which is for SQL databases"),
        (json!({"key": "{subject}", "id_column": "id"}), "both \"id_column\""),
        (json!({"owner": "user"}), "needs a \"key\""),
        (json!({"key": "a.txt"}), "needs an \"owner\""),
        (json!({"key": "../{subject}"}), "not a plain path"),
        (json!({"key": "/etc/{subject}"}), "not a plain path"),
        (json!({"key": "{subject"}), "has a brace"),
        (json!({"key": "{subject}", "owner": "user"}), "two owners"),
        (json!({"key": "{subject}", "at": "list"}), "\"array\" or \"object\""),
        (json!({"key": "{subject}", "records": "rows"}), "unknown variant"),
        (json!({"key": "a.txt", "owner": "a..b"}), "empty name"),
        (json!({"key": "{subject}.json"}), "nothing fits"),
        (json!({"key": "a.txt", "records": "array", "owner": "user"}), "expects an array"),
        (json!({"key": "{subject}", "keep": {"reason": "tax", "set": {"a": 1}}}), "cannot overwrite"),
    ] {
        let output = with_files(&[("a.txt", "{}")], json!({"notes": table})).json(ADD);
        assert_eq!(output.status.code(), Some(2), "{table}");
        assert!(text(&parse(&output.stderr)["error"]["message"]).contains(cause), "{table}: {}", stderr(&output));
    }
    let world = with_files(&[("a.txt", "{}")], chat());
    world.connect("app.db").execute_batch("CREATE TABLE chat (user)").unwrap();
    world.fails_saying("store add app app.db --map map.json", "invalid_input", "is for stores of records");
    world.fails_saying("store add app data", "invalid_input", "no library is recognised");
    world.fails_saying("store add app data --preset strands", "invalid_input", "nothing in the store fits");
}

#[test]
fn a_folder_with_the_ledger_or_its_audit_log_is_refused() {
    let world = with_files(&[("a", "")], json!({"all": {"key": "{subject}"}}));
    world.fails_saying("store add app . --map map.json", "invalid_input", "the ledger cannot be");
    fs::rename(world.path(AUDIT_LOG), world.path("data/audit.jsonl")).unwrap();
    world.fails_saying(&format!("{ADD} --audit-log data/audit.jsonl"), "invalid_input", "its audit log");
}

#[test]
fn discovery_finds_the_folders_of_libraries() {
    let files = [
        ("sessions/session_usr_42/session.json", "{}"),
        (".strands/session/usr_42/scopes/agent/latest.json", "{}"),
        ("artifacts/apps/a/users/usr_42/artifacts/b/versions/0/b", "figs"),
        ("agno/agno_memories.json", r#"[{"user_id": "usr_42"}]"#),
        ("history/usr_42.json", r#"[{"type": "human", "data": {}}]"#),
        ("llama/chat_store.json", r#"{"store": {"usr_42": []}}"#),
        ("other/package.json", "{}"),
    ];
    let world = with_files(&files, json!({}));
    let found = world.ok("store discover data --attach");
    let presets = Vec::from_iter(found["stores"].as_array().unwrap().iter().map(|store| text(&store["preset"])));
    assert_eq!(presets, ["strands", "agno", "google-adk", "langchain-history", "llamaindex-chat", "strands"]);
    assert_eq!(world.delete_subject("usr_42")["coverage"], "full");
    world.assert_gone("usr_42");
    assert!(!listing(&world).contains("usr_42"));
}

#[test]
fn a_json_file_that_holds_no_array_is_no_langchain_session() {
    let world = with_files(&[("config.json", r#"{"model": "small"}"#), ("ida.json", "\u{feff} []")], json!({}));
    world.ok("store add app data --preset langchain-history");
    assert_eq!(erase(&world, "config")["uncovered"], json!(["files"]));
    erase(&world, "ida");
    assert_eq!(listing(&world), "config.json");
}
