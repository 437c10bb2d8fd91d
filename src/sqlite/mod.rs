//! Any SQLite file: opening it, its format, and removing and finding what deleted rows leave.
//! Knows nothing of the ledger.

pub mod catalog;
mod open;
mod page;
mod query;
pub mod scan;
pub mod scrub;
mod walk;

pub use open::{open, open_untouched};
pub use query::{Query, identifier, readable};
