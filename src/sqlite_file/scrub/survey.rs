//! Checks a whole file and finds its leftovers. Only pages without a sketch are read, so checking
//! again after a few have changed costs little.

use std::fs::File;
use std::num::NonZero;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, available_parallelism, scope};

use anyhow::Result;

use super::dividers::Dividers;
use super::summary::Sketch;
use crate::base::progress;
use crate::sqlite_file::page::{Layout, Role};
use crate::sqlite_file::walk::{Pages, Place, damaged};

/// Small enough to stay in the processor's cache.
const BYTES_PER_READ: usize = 256 << 10;
/// More would only wait for the disk, and take cores from the application.
const MOST_THREADS: usize = 4;

#[derive(Default)]
pub struct Survey {
    /// By page number.
    sketches: Vec<Option<Sketch>>,
}

pub struct Findings {
    /// The pages with leftovers, in file order.
    pub stained: Vec<(u32, Role)>,
    pub dividers: Dividers,
}

impl Survey {
    /// Sketches the main file without SQLite. The caller must forget every page that is in the WAL.
    pub fn of_file(file: &File, page_size: usize) -> Result<Self> {
        let count = file.metadata()?.len() as usize / page_size;
        let per_read = BYTES_PER_READ / page_size;
        let mut sketches = vec![None; count + 1];
        let bar = progress::bar("Reading pages", count as u64);
        let runs = Mutex::new((1..).step_by(per_read).zip(sketches[1..].chunks_mut(per_read)));
        let next_run = || runs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            let mut bytes = vec![0; BYTES_PER_READ];
            let mut layout = Layout::default();
            while let Some((first, run)) = next_run() {
                let bytes = &mut bytes[..run.len() * page_size];
                // What cannot be read here is read through SQLite, which reports the cause.
                if file.read_exact_at(bytes, u64::from(first - 1) * page_size as u64).is_ok() {
                    for ((number, sketch), page) in (first..).zip(&mut *run).zip(bytes.chunks(page_size)) {
                        *sketch = Some(Sketch::of(page, number, &mut layout));
                    }
                }
                bar.inc(run.len() as u64);
            }
        };
        let threads = available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        scope(|helpers| {
            // A thread that the system refuses leaves its share to the others.
            (1..threads).for_each(|_| drop(Builder::new().spawn_scoped(helpers, work)));
            work();
        });
        Ok(Self { sketches })
    }

    pub fn forget(&mut self, changed: impl IntoIterator<Item = u32>) {
        for number in changed {
            self.sketches.get_mut(number as usize).map(Option::take);
        }
    }

    pub fn has_sketched(&self, number: u32, sketch: &Sketch) -> bool {
        self.sketches.get(number as usize).and_then(Option::as_ref) == Some(sketch)
    }

    pub fn check(&mut self, pages: &mut Pages<'_>) -> Result<Findings> {
        self.sketches.resize(pages.count as usize + 1, None);
        let mut stained = Vec::new();
        let mut dividers = Dividers::new(pages.db)?;
        let mut layout = Layout::default();
        pages.follow_links(|pages, place @ Place { number, role, .. }, links| {
            let sketch = match &mut self.sketches[number as usize] {
                Some(sketch) => sketch,
                unknown => unknown.insert(pages.with(number, |page| Ok(Sketch::of(page, number, &mut layout)))?),
            };
            let has_leftovers = if role == Role::FreeTrunk {
                let read =
                    pages.with(number, |page| Ok(layout.read(page, number, role).map(|()| layout.has_leftovers(page))));
                links.extend(&layout.links);
                read?
            } else {
                sketch.read(role, pages.size, links)
            };
            if has_leftovers.ok_or_else(|| damaged(number, "is damaged"))? {
                stained.push((number, role));
            }
            dividers.visit(place, sketch.keys());
            Ok(())
        })?;
        stained.sort_unstable_by_key(|&(number, _)| number);
        Ok(Findings { stained, dividers })
    }
}

impl Findings {
    /// How many pages are to be written, at most.
    pub fn count(&self) -> usize {
        self.stained.len() + self.dividers.stale.len()
    }
}
