//! Other programs' data, reached through maps. Nothing above this module sees a connection or SQL.

mod boundary;
mod chroma;
mod database;
pub mod draft;
pub mod history;
mod lines;
mod local;
pub mod map;
mod mentions;
mod postgres;
pub mod presets;
mod qdrant;
pub mod recognition;
mod rows;
mod selection;
mod shown;
mod spellings;
mod sql_text;
mod sqlite;
mod vectors;
pub mod walk;

use self::boundary::Backend;
pub use self::boundary::{
    Claim, Commit, Deletion, Erased, Eraser, Gaps, Purpose, Reader, ScrubLevel, Scrubbed, Selector, Settings,
    TableCoverage, TableStanding, Timeouts,
};
pub use self::database::{Database, Store};
pub use self::history::{scan, scrub};
pub use self::lines::each_line;
pub use self::mentions::mentions;
pub use self::postgres::refuse_password;
pub use self::rows::{Row, Rows, count_by_table};
pub use self::selection::{Selection, Share, held_rows, select};
use self::vectors::Vectors;

/// The kind of store that lives at an address.
pub fn backend(address: &str) -> &'static dyn Backend {
    if postgres::is_address(address) {
        return &postgres::Postgres;
    }
    Vectors::<chroma::Chroma>::at(address).or_else(|| Vectors::<qdrant::Qdrant>::at(address)).unwrap_or(&sqlite::Sqlite)
}
