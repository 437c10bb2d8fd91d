//! Drafts how the stores of a deployment hang together, by comparing their values with those of the application's own
//! databases.

pub mod folders;
mod logs;
pub mod parents;
pub mod sessions;
mod uploads;

/// How many distinct values of a field are compared.
const MOST_VALUES: usize = 1_000;
