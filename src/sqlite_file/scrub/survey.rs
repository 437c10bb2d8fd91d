//! Checks a whole file and finds its leftovers. Only pages without a summary are read, so checking again after a few
//! pages have changed costs little.

use std::fs::File;
use std::num::NonZero;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, available_parallelism, scope};

use anyhow::Result;

use super::dividers::Dividers;
use super::summary::PageSummary;
use crate::base::progress;
use crate::sqlite_file::page::{Layout, Role};
use crate::sqlite_file::walk::{PagePosition, Pages, damaged};

/// Small enough to stay in the processor's cache.
const BYTES_PER_READ: usize = 256 << 10;
/// More threads would only wait for the disk, and take cores from the application.
const MOST_THREADS: usize = 4;

#[derive(Default)]
pub struct Survey {
    /// By page number.
    summaries: Vec<Option<PageSummary>>,
}

pub struct Findings {
    /// The pages with leftovers, in file order.
    pub with_leftovers: Vec<(u32, Role)>,
    pub dividers: Dividers,
}

impl Survey {
    /// Summarises the pages of the main file without SQLite. The caller must then `forget` every page that is in the
    /// WAL.
    pub fn of_file(file: &File, page_size: usize) -> Result<Self> {
        let count = file.metadata()?.len() as usize / page_size;
        let per_read = BYTES_PER_READ / page_size;
        let mut summaries = vec![None; count + 1];
        let bar = progress::bar("Reading pages", count as u64);
        let runs = Mutex::new((1..).step_by(per_read).zip(summaries[1..].chunks_mut(per_read)));
        let next_run = || runs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            let mut bytes = vec![0; BYTES_PER_READ];
            let mut layout = Layout::default();
            while let Some((first, run)) = next_run() {
                let bytes = &mut bytes[..run.len() * page_size];
                // Pages that cannot be read here are read later through SQLite, which reports the cause.
                if file.read_exact_at(bytes, u64::from(first - 1) * page_size as u64).is_ok() {
                    for ((number, summary), page) in (first..).zip(&mut *run).zip(bytes.chunks(page_size)) {
                        *summary = Some(PageSummary::of(page, number, &mut layout));
                    }
                }
                bar.inc(run.len() as u64);
            }
        };
        let threads = available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        scope(|helpers| {
            // If a thread cannot be started, the others do its share.
            for _ in 1..threads {
                let _ = Builder::new().spawn_scoped(helpers, work);
            }
            work();
        });
        Ok(Self { summaries })
    }

    pub fn forget(&mut self, changed: impl IntoIterator<Item = u32>) {
        for number in changed {
            if let Some(summary) = self.summaries.get_mut(number as usize) {
                *summary = None;
            }
        }
    }

    pub fn has_summary(&self, number: u32, summary: &PageSummary) -> bool {
        self.summaries.get(number as usize).and_then(Option::as_ref) == Some(summary)
    }

    pub fn check(&mut self, pages: &mut Pages<'_>) -> Result<Findings> {
        self.summaries.resize(pages.count as usize + 1, None);
        let mut with_leftovers = Vec::new();
        let mut dividers = Dividers::new(pages.db)?;
        let mut layout = Layout::default();
        pages.follow_links(|pages, position @ PagePosition { number, role, .. }, links| {
            let summary = match &mut self.summaries[number as usize] {
                Some(summary) => summary,
                unknown => unknown.insert(pages.with(number, |page| Ok(PageSummary::of(page, number, &mut layout)))?),
            };
            let has_leftovers = if role == Role::FreeTrunk {
                let read =
                    pages.with(number, |page| Ok(layout.read(page, number, role).map(|()| layout.has_leftovers(page))));
                links.extend(&layout.links);
                read?
            } else {
                summary.read(role, pages.size, links)
            };
            if has_leftovers.ok_or_else(|| damaged(number, "is damaged"))? {
                with_leftovers.push((number, role));
            }
            dividers.visit(position, summary.keys());
            Ok(())
        })?;
        with_leftovers.sort_unstable_by_key(|&(number, _)| number);
        Ok(Findings { with_leftovers, dividers })
    }
}

impl Findings {
    /// How many pages are to be written, at most.
    pub fn count(&self) -> usize {
        self.with_leftovers.len() + self.dividers.stale.len()
    }
}
