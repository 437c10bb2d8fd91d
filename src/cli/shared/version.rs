//! What `--version` prints.

use crate::sqlite_file::scrub;

pub fn version() -> String {
    let scrub = if scrub::can_sweep() { "sweep" } else { "rewrite, as this build lacks sqlite_dbpage" };
    format!("forgetctl {} (SQLite {}; scrub: {scrub})", env!("CARGO_PKG_VERSION"), rusqlite::version())
}
