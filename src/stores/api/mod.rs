//! The contract between the engine and each kind of store.

pub mod row;
pub mod session;
