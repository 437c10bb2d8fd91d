use anyhow::Result;
use serde::Serialize;

use super::shared::globals::Context;
use super::shared::output;
use crate::base::error::Kind;
use crate::base::text::counted;
use crate::base::time::Period;
use crate::ops::check::{self, Problem};

/// For monitoring: exit with 5 if anything needs attention
///
/// That is a request due or overdue, a pending scrub, an unfinished erasure, a store out of reach,
/// a missing key, a restored backup, or an erased subject who has data again.
/// Silent in cron if all is well.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  forgetctl check --due-within 3d")]
pub struct Args {
    /// Report requests that are due this soon
    #[arg(long, value_name = "PERIOD", default_value = "7d", allow_hyphen_values = true, value_hint = clap::ValueHint::Other)]
    due_within: Period,
}

#[derive(Serialize)]
struct Document<'a> {
    ok: bool,
    problems: &'a [Problem],
    count: usize,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let problems = check::check(&context.ledger()?, &context.location, context.project(), self.due_within)?;
        let ok = problems.is_empty();
        let count = problems.len();
        let rows = problems.iter().map(|problem| vec![problem.kind.clone(), problem.message.clone()]);
        let render_text =
            || if ok { output::if_terminal("All is well.") } else { output::table(&["PROBLEM", "DETAIL"], rows) };
        let shown = context.show(&Document { ok, problems: &problems, count }, &[], render_text);
        output::ending(
            shown,
            (!ok).then(|| Kind::CheckFailed.because(format!("found {}", counted(count as u64, "problem")))),
        )
    }
}
