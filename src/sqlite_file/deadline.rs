//! A time at which a connection's running statement is interrupted.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Clone, Default)]
pub struct Deadline(Arc<Mutex<Option<Instant>>>);

impl Deadline {
    /// Runs `work` with the deadline set, and also returns whether it had passed by the end.
    pub fn within<T>(&self, limit: Duration, work: impl FnOnce() -> T) -> (T, bool) {
        self.set(Some(Instant::now() + limit));
        let outcome = work();
        let has_passed = self.has_passed();
        self.set(None);
        (outcome, has_passed)
    }

    pub fn has_passed(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|deadline| deadline < Instant::now())
    }

    fn set(&self, deadline: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = deadline;
    }
}
