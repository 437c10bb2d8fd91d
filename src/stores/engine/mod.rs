//! The rules that are the same for every kind of store: which rows go, which stay, and why.

pub mod access;
pub mod attached;
pub mod cascade;
pub mod export_line;
pub mod keeps;
pub mod mem0_history;
pub mod mentions;
pub mod open;
pub mod owners;
pub mod record_names;
pub mod restored_rows;
pub mod retention;
pub mod select;
pub mod shown_row;
pub mod similar_ids;
pub mod subjects;
