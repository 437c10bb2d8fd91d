//! What an open store can do.

/// There are no defaults, so a new kind of store has to answer each question.
#[derive(Clone, Copy)]
pub struct Capabilities {
    pub atomicity: Atomicity,
    pub guard: Guard,
    /// Whether rows can be changed in place. If not, a map whose `keep` has a `set` is refused.
    pub can_overwrite: bool,
}

/// How much of a deletion a crash can leave done.
#[derive(Clone, Copy, PartialEq)]
pub enum Atomicity {
    /// All of it or none of it.
    Transaction,
    /// Any part of it, so recovery decides record by record. The store takes up to `batch` records in one call.
    PerRecord { batch: usize },
}

/// What protects a record between the moment when it is selected and the moment when it is deleted.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    /// Other writers are locked out, or the delete fails if one of them has changed the record.
    Enforced,
    /// The application may be running and writing. The receipt says so, with the note `running_not_checked`.
    Unchecked,
    /// Another program finds and deletes the records, and answers for them. The receipt has the note `program_vouches`.
    Vouched,
}
