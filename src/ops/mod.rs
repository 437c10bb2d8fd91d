//! What each command does.

pub mod attach;
pub mod attribution;
pub mod check;
pub mod config;
pub mod discover;
pub mod enable;
pub mod export;
pub mod forget;
pub mod holds;
pub mod import;
pub mod init;
pub mod inventory;
mod package;
pub mod padded_ids;
mod pages;
pub mod people;
pub mod policies;
pub mod proof_folder;
pub mod prune;
mod purges;
pub mod rekey;
pub mod replay;
pub mod report;
pub mod requests;
pub mod rotate_key;
pub mod scan;
pub mod stats;
