use anyhow::Result;
use clap::ValueHint::Other;

use super::shared::globals::Context;
use crate::base::text::counted;
use crate::ops::enable;
use crate::proof::receipt::Scope;

/// Undo a disable
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  forgetctl enable subject usr_42")]
pub enum Action {
    /// Give a disabled fact back the status that it had
    #[command(after_help = "Example:\n  forgetctl enable fact 321e315b-b72d-452c-8654-d183d6804273")]
    Fact {
        /// The fact's id, in full
        #[arg(value_hint = Other)]
        id: String,
    },
    /// Undo a subject's disable; facts disabled on their own stay so
    #[command(after_help = "Example:\n  forgetctl enable subject usr_42")]
    Subject {
        /// The subject's id
        #[arg(value_hint = Other)]
        id: String,
        /// Take the id without its aliases
        #[arg(long)]
        exact: bool,
    },
}

impl Action {
    pub fn run(self, context: &Context) -> Result<()> {
        let (scope, id, exact) = match self {
            Self::Fact { id } => (Scope::Fact, id, true),
            Self::Subject { id, exact } => (Scope::Subject, id, exact),
        };
        context.with_writer(|writer| {
            let enabling = enable::enable(writer, context.project(), scope, &id, exact)?;
            context.show(&enabling, &[], || format!("Enabled {}", counted(enabling.facts_enabled, "fact")))
        })
    }
}
