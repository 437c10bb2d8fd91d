//! Who or what an order names, and whether it may be erased.

pub mod aliases;
pub mod holds;
pub mod lookup;
pub mod refusals;
