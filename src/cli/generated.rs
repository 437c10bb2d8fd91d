//! The man pages and completions in the repository are made from the command tree, here.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, completions};

/// The date on the man pages: that of the release.
const DATE: &str = "2026-12-25";

fn commands(command: &Command) -> Vec<Command> {
    [command.clone()].into_iter().chain(command.get_subcommands().flat_map(commands)).collect()
}

fn tree() -> Vec<Command> {
    let mut root = Cli::command();
    root.build();
    commands(&root)
}

fn man_page(command: &Command) -> (String, String) {
    let examples = command.get_after_help().unwrap().to_string();
    let name = command.get_display_name().unwrap_or("forgetctl").to_owned();
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    let bare = command.clone().after_help(None::<&str>).version(None::<&str>).override_usage(usage);
    let man = Man::new(bare).title(name.to_uppercase()).date(DATE).source("forgetctl").manual("forgetctl manual");
    let mut page = Vec::new();
    man.render(&mut page).unwrap();

    // clap_mangen leaves trailing blanks and paragraph breaks that mandoc warns of.
    let mut lines: Vec<_> =
        str::from_utf8(&page).unwrap().lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    lines.dedup_by(|line, before| *line == ".br" && [".br", ".PP", ".sp"].contains(before));
    let (examples, rest) = examples.split_once("\n\n").unwrap_or((&examples, ""));
    let examples: Vec<_> = examples.lines().skip(1).map(|line| line.trim().replace('-', "\\-")).collect();
    let status =
        rest.strip_prefix("Exit status: ").map_or(String::new(), |status| format!(".SH \"EXIT STATUS\"\n{status}\n"));
    (format!("{name}.1"), format!("{}\n{status}.SH EXAMPLES\n.nf\n{}\n.fi\n", lines.join("\n"), examples.join("\n")))
}

fn assert_current(folder: &str, expected: BTreeMap<String, String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        expected.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    let files = fs::read_dir(&folder).unwrap().map(Result::unwrap);
    let committed: BTreeMap<_, _> =
        files.map(|file| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())).collect();
    assert!(committed == expected, "{} is stale: run `UPDATE_GENERATED=1 cargo test generated`", folder.display());
}

#[test]
fn man_pages_are_current() {
    assert_current("man", tree().iter().map(man_page).collect());
}

#[test]
fn completions_are_current() {
    let scripts = [("forgetctl.bash", Shell::Bash), ("_forgetctl", Shell::Zsh), ("forgetctl.fish", Shell::Fish)];
    assert_current(
        "completions",
        scripts.map(|(name, shell)| (name.to_owned(), completions::script(shell, Cli::command()))).into(),
    );
}

#[test]
fn every_command_has_an_example() {
    for command in tree() {
        let name = command.get_bin_name().unwrap_or("forgetctl");
        assert!(command.get_after_help().is_some_and(|help| help.to_string().contains(name)), "{name} has no example");
    }
}
