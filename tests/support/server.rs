//! A PostgreSQL server for a test, and a ledger that is attached to it.
//!
//! Tests take turns on a server, each with a new database. Those that run at the same moment get a server each,
//! because an open transaction in any database can keep a scrub from removing rows.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use postgres::{Client, NoTls};
use serde_json::{Value, json};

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

/// The running servers that no test is using.
static IDLE: Mutex<Vec<Installation>> = Mutex::new(Vec::new());

/// A server's folder, and the process that stops the server and removes the folder.
struct Installation {
    folder: PathBuf,
    /// It acts when its input closes. So it also cleans up after the idle servers, and after tests that were killed.
    cleaner: Child,
}

impl Installation {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap().keep();
        let mut cleaner = Command::new("sh");
        cleaner.args(["-c", r#"trap '' INT; cat; "$0" crash "$1"; rm -rf "$1""#, SCRIPT]).arg(&folder);
        cleaner.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self { folder, cleaner: cleaner.spawn().unwrap() }
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        // This closes its input first.
        self.cleaner.wait().unwrap();
    }
}

/// It has the superuser `admin`, and the role `app`, which owns the empty database `app`.
pub struct Server {
    /// `None` only while it is dropped.
    installation: Option<Installation>,
    is_reusable: AtomicBool,
    pub port: u16,
}

impl Server {
    /// A server that earlier tests may have used.
    pub fn new() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        let server = match idle {
            Some(installation) => {
                let server = Self::at(installation);
                server.clear();
                server.create_app();
                server
            }
            None => Self::with(&[]),
        };
        server.is_reusable.store(true, Ordering::Relaxed);
        server
    }

    /// A new server with these settings, for this test alone.
    pub fn with(settings: &[&str]) -> Self {
        let server = Self::unstarted();
        server.start(&[&["fsync=off", "autovacuum=off"], settings].concat());
        server.create_app();
        server
    }

    pub fn unstarted() -> Self {
        Self::at(Installation::new())
    }

    fn at(installation: Installation) -> Self {
        Self { installation: Some(installation), is_reusable: AtomicBool::new(false), port: 5432 }
    }

    fn create_app(&self) {
        let mut admin = self.connect("admin", "postgres");
        admin.batch_execute("CREATE ROLE app LOGIN").unwrap();
        admin.batch_execute("CREATE DATABASE app OWNER app").unwrap();
    }

    /// Drops the databases and roles of the test before.
    fn clear(&self) {
        let mut admin = self.connect("admin", "postgres");
        let statements = "
            SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database
            WHERE datname <> 'postgres' AND NOT datistemplate
            UNION ALL
            SELECT format('DROP OWNED BY %1$I; DROP ROLE %1$I', rolname) FROM pg_roles
            WHERE rolname <> 'admin' AND rolname !~ '^pg_'
            ORDER BY 1";
        for statement in admin.query(statements, &[]).unwrap() {
            admin.batch_execute(statement.get(0)).unwrap();
        }
    }

    pub fn folder(&self) -> &Path {
        &self.installation.as_ref().unwrap().folder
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

    /// No later test gets this server, so its files and settings may be changed.
    pub fn crash(&self) {
        self.is_reusable.store(false, Ordering::Relaxed);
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
        if *self.is_reusable.get_mut() && !std::thread::panicking() {
            IDLE.lock().unwrap().extend(self.installation.take());
        }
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
