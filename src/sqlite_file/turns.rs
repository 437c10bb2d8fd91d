//! Taking the write lock in turns, so that the application's writers get in between.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// SQLite's busy handler sleeps about as long as it has waited so far, and never longer than this.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
const MARGIN: Duration = Duration::from_millis(3);

/// A pause after releasing the write lock. Work that needs no lock can be done during it.
pub struct Pause {
    until: Instant,
}

impl Pause {
    /// Starts a pause that is long enough for a writer that has waited since `locked_at` to try again.
    pub fn after_turn(locked_at: Instant) -> Self {
        Self { until: Instant::now() + locked_at.elapsed().min(LONGEST_SLEEP) + MARGIN }
    }

    pub fn wait_out(self) {
        sleep(self.until.saturating_duration_since(Instant::now()));
    }
}
