//! Tests on a real PostgreSQL server, which each starts for itself. They need PostgreSQL's programs, so
//! `cargo test` leaves them out: run `cargo test postgres -- --ignored`.

mod connecting;
mod contention;
mod erasing;
mod kills;
mod leftovers;
mod maps;
mod people;
mod presets;
mod scrubbing;
#[path = "../../support/server.rs"]
mod server;
mod side_effects;
