//! The files that this process reads without a lock. If another program changes one, what was read is worthless.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

static WATCHED: Mutex<Vec<Watch>> = Mutex::new(Vec::new());

/// A file, with its time and length from when the read began.
#[derive(Clone)]
pub struct Watch {
    path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
}

impl Watch {
    pub fn begin(path: &Path) -> Self {
        let watch = Self { path: path.to_owned(), stamp: stamp(path) };
        let mut watched = WATCHED.lock().unwrap_or_else(PoisonError::into_inner);
        watched.retain(|earlier| earlier.path != path);
        watched.push(watch.clone());
        watch
    }

    pub fn has_changed(&self) -> bool {
        stamp(&self.path) != self.stamp
    }
}

/// A file that changes under a reader looks damaged to it, although it is not.
pub fn any_has_changed() -> bool {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner).iter().any(Watch::has_changed)
}
