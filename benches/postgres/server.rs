//! A server of the benchmark's own.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/postgres-server");

pub struct Server(TempDir);

impl Server {
    pub fn start() -> Result<Self> {
        let server = Self(tempfile::tempdir()?);
        // Autovacuum would do the work of whichever side came first.
        output(server.script("start").args(["autovacuum=off", "max_wal_size=256MB", "log_line_prefix='%a '"]))?;
        Ok(server)
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn url(&self) -> String {
        format!("postgresql://admin@/postgres?host={}", self.folder().display())
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(SCRIPT);
        command.arg(action).arg(self.folder());
        command
    }

    /// The path of one of PostgreSQL's programs, so that the script's own time is not measured.
    pub fn program(&self, name: &str) -> Result<String> {
        output(self.script("run").args(["sh", "-c", "command -v \"$0\"", name]))
    }

    pub fn sql(&self, sql: &str) -> Result<String> {
        output(self.script("run").args(["psql", "-XAtq", "-d", "postgres", "-c", sql]))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.script("crash").output();
    }
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
