//! Runs `store discover`, and the script that it prints.

use crate::world::*;

/// With the home folder in the test's own folder.
pub fn discover(world: &World, arguments: &str) -> std::process::Output {
    let mut command = world.command(&format!("store discover {arguments}"));
    command.env("HOME", world.path("home")).output().unwrap()
}

pub fn run_script(world: &World, script: &str) {
    let ran = world.shell(&format!("set -e; forgetctl() {{ \"$0\" \"$@\"; }}; {script}"));
    assert!(ran.status.success(), "{script}{}", stderr(&ran));
}
