//! Other programs' data, reached through maps. Nothing above this module sees a connection or SQL.

mod api;
mod backends;
pub mod discover;
pub mod engine;
mod local_path;
pub mod map;
mod records;
mod sql;

pub use self::api::row::{Row, Rows, count_by_table};
use self::api::session::Backend;
pub use self::api::session::{
    Claim, Commit, Deletion, Erased, Eraser, Gaps, Purpose, Reader, ScrubLevel, Scrubbed, Selector, Settings,
    TableCoverage, TableStanding, Timeouts,
};
pub use self::backends::postgres::refuse_password;
pub use self::engine::access::{Disclosure, disclosures};
pub use self::engine::export_line::each_line;
pub use self::engine::mem0_history::{scan, scrub};
pub use self::engine::mentions::mentions;
pub use self::engine::open::{Database, Store};
pub use self::engine::record_names::RecordName;
pub use self::engine::restored_rows::NotOlder;
pub use self::engine::select::{Selection, Share, Spared, held_rows, select};
pub use self::engine::shown_row::ShownRow;
use self::records::Vectors;

/// The kind of store that lives at an address.
pub fn backend(address: &str) -> &'static dyn Backend {
    if backends::postgres::is_address(address) {
        return &backends::postgres::Postgres;
    }
    Vectors::<backends::chroma::Chroma>::at(address)
        .or_else(|| Vectors::<backends::qdrant::Qdrant>::at(address))
        .unwrap_or(&backends::sqlite::Sqlite)
}
