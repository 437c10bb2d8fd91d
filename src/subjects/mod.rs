//! How subjects are named.

pub mod id_list;
mod rows;
