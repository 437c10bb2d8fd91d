//! The life of a receipt: opened, sealed, and shown.

pub mod explain;
pub mod initial;

pub mod open;
pub mod paging;
pub mod seal;
pub mod superseded;
pub mod view;
