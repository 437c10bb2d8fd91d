use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

use super::shared::output;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(forgetctl completions bash)")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn script(shell: Shell, mut command: Command) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "forgetctl", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

impl Args {
    pub fn run(self, command: Command) -> Result<()> {
        output::print(script(self.shell, command).trim_end_matches('\n'))
    }
}
