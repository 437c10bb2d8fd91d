//! The configuration file: all of a ledger's stores and policies, and who the controller is, in one TOML document.

mod apply;
mod draft;
mod file;
mod read;
mod show;

pub use self::apply::{Applied, apply};
pub use self::draft::{Draft, draft};
pub use self::show::show;
