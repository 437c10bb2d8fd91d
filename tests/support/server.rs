//! A server of a test's own, and a ledger that is attached to it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::thread::sleep;
use std::time::{Duration, Instant};

use postgres::{Client, NoTls};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::world::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/postgres-server");

pub const FORGET: &str = "forget subject usr_42 --mode delete --yes";
pub const DRY_RUN: &str = "forget subject usr_42 --mode delete --dry-run";
pub const NOTES: &str = "
    CREATE TABLE notes (id int PRIMARY KEY, author text, body text);
    INSERT INTO notes VALUES (1, 'usr_42', 'hazelnuts'), (2, 'usr_42', 'more hazelnuts'), (3, 'usr_7', 'walnuts');";

pub fn notes_map() -> Value {
    json!({"tables": {"notes": {"where": "author = :subject", "id_column": "id"}}})
}

/// It has the superuser `admin`, and the role `app`, which owns the database `app`.
pub struct Server {
    folder: TempDir,
    pub port: u16,
}

impl Server {
    pub fn new() -> Self {
        Self::with(&[])
    }

    pub fn with(settings: &[&str]) -> Self {
        let server = Self::unstarted();
        server.start(&[&["fsync=off", "autovacuum=off"], settings].concat());
        let mut admin = server.connect("admin", "postgres");
        admin.batch_execute("CREATE ROLE app LOGIN").unwrap();
        admin.batch_execute("CREATE DATABASE app OWNER app").unwrap();
        server
    }

    pub fn unstarted() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), port: 5432 }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    fn script(&self, action: &str, arguments: &[&str]) -> Output {
        let mut command = Command::new(SCRIPT);
        command.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("PGPORT", self.port.to_string());
        command.arg(action).arg(self.folder()).args(arguments).output().unwrap()
    }

    #[track_caller]
    fn must(&self, action: &str, arguments: &[&str]) -> String {
        let output = self.script(action, arguments);
        assert!(output.status.success(), "{action} {arguments:?}: {}", stderr(&output));
        stdout(&output)
    }

    pub fn start(&self, settings: &[&str]) {
        self.must("start", settings);
    }

    pub fn crash(&self) {
        self.must("crash", &[]);
    }

    #[track_caller]
    pub fn run(&self, program: &[&str]) -> String {
        self.must("run", program)
    }

    pub fn url_as(&self, role: &str) -> String {
        format!("postgresql://{role}@/app?host={}&port={}", self.folder().display(), self.port)
    }

    pub fn url(&self) -> String {
        self.url_as("app")
    }

    pub fn connect(&self, role: &str, database: &str) -> Client {
        let mut config = Client::configure();
        config.host_path(self.folder()).port(self.port).user(role).dbname(database).application_name("agent");
        config.options("-c statement_timeout=60s").connect(NoTls).unwrap()
    }

    /// A session of the application that has run the script, and stays open.
    #[track_caller]
    pub fn session(&self, script: &str) -> Client {
        let mut client = self.connect("app", "app");
        client.batch_execute(script).unwrap();
        client
    }

    #[track_caller]
    pub fn sql(&self, script: &str) {
        self.session(script);
    }

    #[track_caller]
    pub fn as_admin(&self, script: &str) {
        self.connect("admin", "app").batch_execute(script).unwrap();
    }

    #[track_caller]
    pub fn count(&self, from: &str) -> i64 {
        self.connect("admin", "app").query_one(&format!("SELECT count(*) FROM {from}"), &[]).unwrap().get(0)
    }

    /// Until forgetctl waits for a lock.
    pub fn await_blocked(&self) {
        self.await_row("pg_stat_activity WHERE application_name = 'forgetctl' AND wait_event_type = 'Lock'");
    }

    #[track_caller]
    pub fn await_row(&self, from: &str) {
        let started = Instant::now();
        while self.count(from) == 0 {
            assert!(started.elapsed() < Duration::from_secs(30), "no row in {from}");
            sleep(Duration::from_millis(10));
        }
    }

    /// The files of the tables that hold the text, after a checkpoint.
    pub fn files_with(&self, text: &str) -> Vec<String> {
        self.as_admin("CHECKPOINT");
        let output = Command::new("grep").args(["-rlaF", text]).arg(self.path("data/base")).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{}", stderr(&output));
        stdout(&output).lines().map(str::to_owned).collect()
    }

    /// The command that attaches the database as the store `app`.
    pub fn adding(&self, world: &World, map: &Value) -> String {
        world.write("map.json", map.to_string());
        format!("store add app {} --map map.json", self.url())
    }

    #[track_caller]
    pub fn attached(&self, map: &Value) -> World {
        let world = World::with_sample();
        world.ok(&self.adding(&world, map));
        world
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.script("crash", &[]);
    }
}

pub fn with_notes(more: &str) -> (Server, World) {
    let server = Server::new();
    server.sql(&format!("{NOTES} {more}"));
    let world = server.attached(&notes_map());
    (server, world)
}

pub fn deleted(receipt: &Value) -> &Value {
    &receipt["stores"][0]["rows_deleted"]
}
