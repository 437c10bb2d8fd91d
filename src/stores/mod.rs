//! Other programs' data, reached through maps. Nothing above this module sees a connection or SQL.

mod age;
mod boundary;
mod chroma;
mod database;
mod directory;
mod disclosure;
pub mod draft;
mod each_table;
pub mod expiry;
mod family;
pub mod history;
mod keep;
mod lines;
mod listings;
mod local;
pub mod map;
mod mentions;
mod postgres;
pub mod presets;
mod qdrant;
pub mod recognition;
mod records;
mod rows;
mod selection;
mod shown;
mod spellings;
mod sql_text;
mod sqlite;
mod vectors;
pub mod walk;

pub use self::age::NotOlder;
use self::boundary::Backend;
pub use self::boundary::{
    Claim, Commit, Deletion, Erased, Eraser, Gaps, Purpose, Reader, ScrubLevel, Scrubbed, Selector, Settings,
    TableCoverage, TableStanding, Timeouts,
};
pub use self::database::{Database, Store};
pub use self::disclosure::{Disclosure, disclosures};
pub use self::history::{scan, scrub};
pub use self::lines::each_line;
pub use self::mentions::mentions;
pub use self::postgres::refuse_password;
pub use self::records::RecordName;
pub use self::rows::{Row, Rows, count_by_table};
pub use self::selection::{Selection, Share, Spared, held_rows, select};
pub use self::shown::ShownRow;
use self::vectors::Vectors;

/// The kind of store that lives at an address.
pub fn backend(address: &str) -> &'static dyn Backend {
    if postgres::is_address(address) {
        return &postgres::Postgres;
    }
    Vectors::<chroma::Chroma>::at(address).or_else(|| Vectors::<qdrant::Qdrant>::at(address)).unwrap_or(&sqlite::Sqlite)
}
