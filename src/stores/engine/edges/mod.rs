//! Ownership across stores. A table with `owned_via` is the *child* of a table in another store, its *parent*.
//! A child's row belongs to whoever owns the parent's rows that hold the same *value*, such as a thread id.

mod graph;
mod orphans;
mod parent;
mod selection;
mod session;

pub use self::graph::Graph;
pub use self::parent::{ParentField, values_of_person};
pub use self::session::{EdgeStatus, ParentDatabase, WithEdges};

/// What a receipt lists as out of reach if a parent's row has a path that leads out of the child.
pub const PATHS_NOT_FOLLOWED: &str = "paths_not_followed";
