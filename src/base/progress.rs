//! Progress bars. They draw on standard error, only on a terminal, and vanish when dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work with fewer steps is over before a bar could be read.
const WORTH_SHOWING: u64 = 10_000;

pub fn bar(doing: &'static str, steps: u64) -> ProgressBar {
    if steps < WORTH_SHOWING {
        return ProgressBar::hidden();
    }
    styled(ProgressBar::new(steps), doing, "{msg} {wide_bar} {percent}%")
}

pub fn counter(doing: &'static str) -> ProgressBar {
    styled(ProgressBar::no_length(), doing, "{msg} {human_pos}")
}

fn styled(bar: ProgressBar, doing: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}
