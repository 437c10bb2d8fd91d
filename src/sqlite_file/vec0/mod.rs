//! The `vec0` tables of sqlite-vec 0.1, read and edited without its module.
//!
//! Rows lie in the slots of chunks. `_rowids` gives each row's slot, `_chunks` says which slots are in use,
//! and each vector or metadata column has a table with one blob for each chunk.

mod layout;
mod reading;
mod slots;

pub use layout::Layout;
