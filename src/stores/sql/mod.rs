//! What a map means in an SQL database. SQLite and PostgreSQL share this code.

pub mod listings;
pub mod syntax;
