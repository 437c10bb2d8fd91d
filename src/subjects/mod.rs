//! How subjects are named, and where they have data.

pub mod id_list;
pub mod placement;
pub mod presence;
mod rows;
