//! Tests of the real binary on real SQLite files.

mod accounts;
mod compatibility;
mod forgetting;
mod formats;
mod full_text;
mod id_lists;
mod importing;
mod integer_keys;
mod ledger_files;
mod log;
mod model;
mod policies;
mod proofs;
mod replay;
mod requests;
mod samples;
mod scan;
mod scrubbing;
mod store_maps;
mod stores;
mod survival;
mod sweep;
mod terminal;
mod world;
