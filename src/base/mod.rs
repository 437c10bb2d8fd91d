//! Small pieces that every layer uses.

pub mod error;
pub mod files;
#[cfg(test)]
pub mod fuzz;
pub mod input;
pub mod json;
pub mod names;
pub mod new_file;
pub mod progress;
pub mod spellings;
pub mod text;
pub mod time;
