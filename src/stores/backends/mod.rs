//! One folder for each kind of store.

pub mod chroma;
pub mod opaque;
pub mod postgres;
pub mod qdrant;
pub mod sqlite;
