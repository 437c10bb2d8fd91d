//! Through pgbouncer in transaction mode, where our server connections are the application's too.

use std::process::{Child, Command};

use postgres::{Client, NoTls, SimpleQueryMessage};
use serde_json::json;

use super::server::*;
use crate::world::*;

const PORT: u16 = 6432;
const POOL_SIZE: usize = 5;

struct Pooler<'a> {
    server: &'a Server,
    process: Child,
}

impl<'a> Pooler<'a> {
    fn start(server: &'a Server) -> Self {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/postgres-server"));
        let pooler = Self { server, process: command.arg("pool").arg(server.folder()).spawn().unwrap() };
        wait_until(|| pooler.connect().is_ok());
        pooler
    }

    fn connect(&self) -> Result<Client, postgres::Error> {
        Client::configure().host_path(self.server.folder()).port(PORT).user("app").dbname("app").connect(NoTls)
    }

    fn attached(&self, map: &serde_json::Value) -> World {
        let world = World::with_sample();
        world.write("map.json", map.to_string());
        let folder = self.server.folder().display();
        world.ok(&format!("store add app postgresql://app@/app?host={folder}&port={PORT} --map map.json"));
        world
    }

    /// Runs a script on every server connection of the pool, and returns the first column of all results, sorted.
    fn on_each_connection(&self, script: &str) -> Vec<String> {
        let mut clients = Vec::from_iter((0..POOL_SIZE).map(|_| self.connect().unwrap()));
        let mut values = Vec::new();
        for client in &mut clients {
            for message in client.simple_query(&format!("BEGIN; {script}")).unwrap() {
                if let SimpleQueryMessage::Row(row) = message {
                    values.push(row.get(0).unwrap().to_owned());
                }
            }
        }
        clients.iter_mut().for_each(|client| client.batch_execute("COMMIT").unwrap());
        values.sort();
        values
    }

    /// All that a client can leave on the pool's connections.
    fn state(&self) -> Vec<String> {
        self.on_each_connection(
            "SELECT pg_backend_pid() || ' ' || left_over FROM (
                 SELECT name || '=' || setting FROM pg_settings
                 UNION ALL SELECT 'statement ' || name FROM pg_prepared_statements
                 UNION ALL SELECT 'lock ' || objid FROM pg_locks WHERE locktype = 'advisory') AS state (left_over)",
        )
    }
}

impl Drop for Pooler<'_> {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn every_command_works_and_leaves_the_applications_connections_as_they_were() {
    let server = Server::with(&[]);
    server.sql(&format!(
        "{NOTES} CREATE TYPE mood AS ENUM ('calm'); ALTER TABLE notes ADD mood mood;
         INSERT INTO notes SELECT 10 + n, 'guest_' || n FROM generate_series(1, 6) AS n"
    ));
    let pooler = Pooler::start(&server);
    // The application's own setting, and a statement with the name that our client library tries first.
    pooler.on_each_connection("SET work_mem = '7MB'; PREPARE s0 AS SELECT");
    let before = pooler.state();

    // The client library looks up the type of `mood` with prepared statements of its own.
    let mut map = notes_map();
    map["lookups"] = json!({"moods": "SELECT id, mood FROM notes"});
    let world = pooler.attached(&map);
    world.falls_short("scan hazelnuts", "text_found");
    assert!(world.prints("export --subject usr_42").contains("more hazelnuts"));
    assert_eq!(deleted(&world.ok(DRY_RUN)), &json!({"notes": 2}));
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
    for guest in 1..=6 {
        let receipt = world.delete_subject(&format!("guest_{guest}"));
        assert_eq!((deleted(&receipt), &receipt["stores"][0]["scrub"]), (&json!({"notes": 1}), &json!("vacuumed")));
    }
    world.ok("scrub --rewrite");
    assert_eq!(server.files_with("hazelnuts"), [""; 0]);

    let after = pooler.state();
    assert_eq!(Vec::from_iter(after.iter().filter(|line| !before.contains(line))), [""; 0]);
    assert_eq!(after.len(), before.len());
}

#[test]
fn row_level_security_and_locks_still_fail_loudly() {
    let server = Server::with(&[]);
    server.sql(NOTES);
    let pooler = Pooler::start(&server);
    let world = pooler.attached(&notes_map());

    server.sql("ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    world.fails_saying(FORGET, "store_failed", "BYPASSRLS");
    server.sql("ALTER TABLE notes DISABLE ROW LEVEL SECURITY");

    let mut writer = server.session("BEGIN; SELECT FROM notes FOR UPDATE");
    world.fails_saying(&format!("--wait 0.3 {FORGET}"), "store_failed", "holds a lock");
    writer.batch_execute("ROLLBACK").unwrap();

    // This lock stops a vacuum, and no delete.
    writer.batch_execute("BEGIN; LOCK notes IN SHARE UPDATE EXCLUSIVE MODE").unwrap();
    let blocked = world.json(&format!("--wait 0.3 {FORGET}"));
    assert_eq!(blocked.status.code(), Some(6));
    assert!(stderr(&blocked).contains("holds a lock"), "{}", stderr(&blocked));
    writer.batch_execute("ROLLBACK").unwrap();
    world.ok("scrub");
}
