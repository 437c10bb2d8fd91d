//! Tests of the real binary on real SQLite files.

mod access;
mod accounts;
mod app;
mod attribution;
mod compatibility;
mod coverage;
#[path = "../support/discover.rs"]
mod discover;
mod discovery;
mod drafts;
mod faults;
mod forgetting;
mod formats;
mod full_text;
mod id_lists;
mod importing;
mod integer_keys;
mod keeping;
mod later_releases;
mod layers;
mod ledger_files;
mod letters;
mod library_layouts;
mod log;
mod model;
mod online;
#[path = "../support/package.rs"]
mod package;
mod people;
mod policies;
mod postgres;
mod proofs;
mod purging;
mod replay;
mod report;
mod requests;
mod returning;
mod rotation;
mod scan;
mod scrubbing;
mod store_holds;
mod store_maps;
mod store_presets;
mod store_recovery;
mod store_requests;
mod store_triggers;
mod stores;
mod survival;
mod sweep;
mod terminal;
mod time_zones;
mod turns;
mod vec0;
#[path = "../support/world.rs"]
mod world;
