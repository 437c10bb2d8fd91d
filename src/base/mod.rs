//! Small pieces that every layer uses.

pub mod error;
pub mod files;
#[cfg(test)]
pub mod fuzz;
pub mod id_forms;
pub mod input;
pub mod json;
pub mod names;
pub mod new_file;
pub mod phone_numbers;
pub mod progress;
pub mod scrub_method;
pub mod spellings;
pub mod sql;
pub mod text;
pub mod time;
pub mod unlocked_reads;
