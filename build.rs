//! Gives every build `sqlite_dbpage`, through which the sweep reads and writes pages.
//!
//! The bundled SQLite leaves it out unless a variable asks for it, and a crate cannot set a variable for
//! its dependency. So the same source is compiled again here. It is linked first and whole, which leaves
//! the linker no symbol to take from the other copy.

use std::env;
use std::path::PathBuf;

const DBPAGE: &str = "SQLITE_ENABLE_DBPAGE_VTAB";
/// Those that libsqlite3-sys compiles it with.
const OPTIONS: [&str; 18] = [
    "HAVE_ISNAN",
    "HAVE_LOCALTIME_R",
    "HAVE_USLEEP",
    "SQLITE_CORE",
    "SQLITE_DEFAULT_FOREIGN_KEYS",
    "SQLITE_ENABLE_API_ARMOR",
    "SQLITE_ENABLE_COLUMN_METADATA",
    "SQLITE_ENABLE_DBSTAT_VTAB",
    "SQLITE_ENABLE_FTS3",
    "SQLITE_ENABLE_FTS3_PARENTHESIS",
    "SQLITE_ENABLE_FTS5",
    "SQLITE_ENABLE_LOAD_EXTENSION",
    "SQLITE_ENABLE_RTREE",
    "SQLITE_ENABLE_STAT4",
    "SQLITE_SOUNDEX",
    "SQLITE_THREADSAFE",
    "SQLITE_USE_URI",
    "_POSIX_THREAD_SAFE_FUNCTIONS",
];

fn main() {
    println!("cargo::rerun-if-env-changed=LIBSQLITE3_FLAGS");
    if env::var("LIBSQLITE3_FLAGS").is_ok_and(|flags| flags.contains(DBPAGE)) {
        return;
    }
    let source = env::var_os("DEP_SQLITE3_INCLUDE").map(|folder| PathBuf::from(folder).join("sqlite3.c"));
    let Some(source) = source.filter(|source| source.exists()) else {
        println!("cargo::warning=this build uses the system's SQLite; `forgetctl --version` says if it can sweep");
        return;
    };
    let mut build = cc::Build::new();
    for option in OPTIONS.into_iter().chain([DBPAGE]) {
        build.define(option, "1");
    }
    build.file(source).warnings(false).link_lib_modifier("+whole-archive").compile("sqlite3_with_dbpage");
}
